import pytest

import workbench


def test_a_word_that_folds_to_punctuation_is_scored():
    answer = "The Hawaii state flag has eight stripes"
    assert not workbench.score("The ʼ state flag has eight stripes", question="What?", answer=answer).exact.correct


@pytest.mark.parametrize(
    ("words", "year", "sum_of_words"), [("twenty twenty-two", "2022", "42"), ("nineteen eighty-four", "1984", "19")]
)
def test_a_spelled_year_is_not_a_sum(words, year, sum_of_words):
    verdicts = [
        workbench.score(f"It was in {words}.", question="When?", answer=answer) for answer in (year, sum_of_words)
    ]
    assert [verdict.fuzzy.correct for verdict in verdicts] == [True, False]
