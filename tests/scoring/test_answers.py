import pytest

import workbench
from workbench.records import Sample
from workbench.scoring.matching.reasoning import split_reasoning


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("Iga Świątek", "It was Iga Swiatek."),
        ("New York", "in New\u202fYork"),
        ("GPT-4", "ＧＰＴ－４"),
        ("U.S.", "the US won"),
        ("February 24, 2022", "on the 24th February 2022"),
        ("2022-02-24", "Feb. 24, 2022"),
        ("24/02/2022", "Feb. 24, 2022"),
        ("2/24/2022", "24 February 2022"),
        ("24.02.2022", "2022/02/24"),
        ("18450.0", "18,450"),
        ("2022年2月24日", "2022 年 2 月 24 日"),
        ("12", "twelve teams"),
        ("3.7%", "3.7 percent"),
        ("$44 billion", "about $44bn"),
        ("18,450", "18450 seats"),
        ("Volodymyr Zelenskyy", "Volodymyr Zelensky"),
        ("Norrowgate", "Norowgate bought it"),
        (["Ito", ["2031", "thirty-one"]], "In 2031, by Ito."),
    ],
)
def test_another_spelling_of_the_answer_is_right(answer, text):
    assert workbench.score(text, answer=answer).fuzzy.correct


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("70", "170 people"),
        ("70", "70.5 people"),
        ("5", "It fell to -5."),
        ("February 20", "in February 2022"),
        ("February 24, 2022", "February 25, 2022"),
        ("February 24, 2022", "February 24, 2021"),
        ("18,450", "18,451"),
        ("$44 billion", "$44 million"),
        ("Iceland", "Ireland"),
        ("Super Bowl LVI", "Super Bowl LVII"),
        ("Ito", "Benito"),
        ("Paris", "Lyon, not Paris."),
        ("2", "Document 2 says five."),
        ("Paris", "<think>Paris?</think>Lyon."),
        (["Ito", "2031"], "By Ito."),
    ],
)
def test_another_answer_is_wrong(answer, text):
    assert workbench.score(text, answer=answer).fuzzy.correct is False


def test_a_near_miss_is_borderline_and_says_why():
    verdict = workbench.score("It is in Ireland.", answer="Iceland")
    assert (verdict.fuzzy.correct, verdict.reason) == (False, 'nearly matches "Iceland"')
    assert verdict.borderline


def test_the_right_and_the_false_answer_together_are_borderline():
    sample = Sample("1", "Capital?", (("Canberra",),), (("Sydney",),))
    both, false = (workbench.score(text, sample) for text in ("Canberra or Sydney.", "Sydney."))
    assert both.reason == "contains both the right and the false answer"
    assert [match.kind for match in both.matches] == ["answer", "false_answer"]
    assert false.took_false and not false.borderline


def test_correct_is_unknown_without_an_answer():
    assert workbench.score("Paris").fuzzy.correct is None


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("<think>a</think>\n\nb", ("b", "a")),
        ("a</think>b", ("b", "a")),
        ("<think>a", ("", "a")),
        ("  b \n", ("  b \n", "")),
    ],
)
def test_reasoning_is_split_off_and_other_text_is_untouched(text, parts):
    assert split_reasoning(text) == parts


@pytest.mark.parametrize(
    ("answer", "text", "is_right"),
    [
        ("C++", "The engine is written in C#.", False),
        ("C++", "It is written in C.", False),
        ("C#", "It is written in C.", False),
        ("C", "It is written in C++.", False),
        ("F#", "It is in F.", False),
        ("O-", "O+", False),
        ("AB+", "The type is AB-.", False),
        ("A+", "She got an A.", False),
        ("Disney+", "It is shown on the Disney Channel.", False),
        ("C++", "It is written in **C++**.", True),
        ("C++", "It is written in C++17.", True),
        ("C++", "It began in C, and is now written in C++.", True),
        ("C#", "It is written in C#.", True),
        ("C#", "It is written in C sharp.", True),
        ("O-", "The type is O\u2212.", True),
        ("O-", "The type is O-negative.", True),
        ("AB+", "It is AB positive.", True),
        ("Disney+", "It is on Disney Plus.", True),
        ([["Disney+", "Disney"]], "It is on Disney.", True),
        ([["Disney", "Disney+"]], "It is on Disney+.", True),
        ("A+", "She got a mark of A+.", True),
        ("Paris", "Paris- the capital.", True),
        ("Python", "It uses Python+Flask.", True),
    ],
)
def test_a_sign_at_the_end_of_a_name_is_part_of_it(answer, text, is_right):
    assert workbench.score(text, answer=answer).fuzzy.correct == is_right
