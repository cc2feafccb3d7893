import workbench


def test_a_word_that_folds_to_punctuation_is_scored():
    answer = "The Hawaii state flag has eight stripes"
    assert not workbench.score("The ʼ state flag has eight stripes", question="What?", answer=answer).exact.correct
