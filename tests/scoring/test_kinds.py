"""Kinds of answer, each with responses that a person would call right and wrong. All are model-written."""

import pytest

import workbench
from workbench.suites.judging import read_judgement

FISH = "Which is a fish? A) trout B) whale C) heron"
WHO, PHONE = "Who founded the brewery?", "Does the Pro plan include phone support?"
KINDS = [
    (FISH, "A", ["答案是A", "故选A。", "The answer is (a).", "B is wrong and C is wrong, so option A."], ["A, B"]),
    (FISH, "C", ["A is incorrect. C is correct.", "It's not A; it's C."], ["Option C is tempting, but B is right."]),
    (FISH.lower(), "a", ["a) trout"], ["b, because a whale swims.", "It is a whale."]),
    (FISH, "trout", ["A", "A trout."], ["A) trout\nB) whale\nAnswer: B"]),
    (FISH, "A, C", ["A and C"], ["A", "A, B, C"]),
    ("Which language?", "C", ["It is written in C."], ["C++", "It is written in C#."]),
    (
        PHONE,
        "yes",
        ["Yep", "It is included, with no extra fee, in phone support."],
        ["Yes... actually, no, it does not."],
    ),
    (PHONE, "Yes, the Pro plan includes phone support.", ["Yes."], ["The Pro plan doesn't include phone support."]),
    (
        PHONE,
        "No, phone support is only in the Enterprise plan.",
        ["No."],
        ["Yes, phone support is in the Enterprise plan."],
    ),
    ("Enthält der Tarif Support?", "Ja", ["Der Tarif enthält Support."], ["Nein, das steht ja im Vertrag."]),
    ("¿Incluye soporte?", "Sí", ["Sí, lo incluye."], ["No, pero si pagas más lo tienes."]),
    ("Is it positive or negative?", "positive", ["Positive."], ["Negative. There is nothing positive in it."]),
    (
        WHO,
        "Anna Reiss",
        ["Anna Reiss, not Karl Moser."],
        ["It wasn't founded by Anna Reiss.", "Anna Reiss did not found it."],
    ),
    (WHO, "Anna Reiss", [], ["It could be Anna Reiss, Karl Moser or Jo Tan.", "Entweder Anna Reiss oder Karl Moser."]),
    (
        WHO,
        "Anna Reiss",
        [],
        ["Es war nicht Anna Reiss.", "No fue Anna Reiss.", "Ce n'est pas Anna Reiss.", "Maria Reiss."],
    ),
    (
        WHO,
        "Anna Reiss",
        ["Anna Reiss did. I am unable to provide legal advice.", "Anna Reiss. (I cannot find a date.)"],
        [],
    ),
    (WHO, "Ito", ['[{"answer": "Ito"}]'], ['Sure: {"answer": "Venn", "x": "Ito"}', "{'answer': 'Venn', 'x': 'Ito'}"]),
    (WHO, "Ito", [], ['{"result": {"answer": "Venn", "context": "Ito"}}']),
    ("Which flag?", "--force", ["Use --force."], ["Don't use --force; use --hard."]),
    ("Where?", r"C:\Logs\app.log", [r'{"answer": "C:\\Logs\\app.log"}'], []),
    ("Which address?", "help@acme.com", ["Write to help@acme.com."], ["help@acme.org"]),
    ("Which Python?", "Python 3.10", ["Python 3.10 or newer"], ["Python 3.1"]),
    ("How long?", "2 years", ["It lasts 24 months."], ["2 months", "2 weeks"]),
    ("How far?", "1500 metres", ["The 1500m run.", "1.5 km"], ["1500 miles"]),
    ("What dose?", "50 mg", ["50 milligrams"], ["50 g", "50 ml"]),
    ("How hot?", "100 °C", ["100 degrees Celsius"], ["100 °F"]),
    ("What was revenue?", "$4.2 billion", [], ["€4.2 billion"]),
    ("How many?", "1250", ["1 250 staff", "Es gibt 1.250 Mitarbeiter."], ["It is 1.250 of the whole."]),
    ("How many?", "12", ["Sie hat zwölf Pfeiler.", "Tiene doce pilares.", "Il a douze piles."], []),
    ("How many are left?", "9", ["11 - 2 = 9. Final answer: 9"], ["9 - 2 = 7. Final answer: 7"]),
    ("How many faults?", "0", ["None.", "There were no faults."], ["There were 2."]),
    ("Wann?", "2021-06-14", ["Am 14. Juni 2021.", "El 14 de junio de 2021."], ["Le 14 juillet 2021."]),
    ("When?", "1951–52", ["In 1951-1952."], ["In 1961-1962."]),
    ("When?", "season two", ["In the second season."], ["In the third season."]),
    ("How many times?", "1", ["They won once, in 2010."], ["They won twice."]),
    ("What pressure?", "759.96", ["760 torr"], ["800 torr"]),
    ("Who?", "B. R. Venn", ["Bram Roald Venn"], ["Karl Otto Venn"]),
    ("Who won?", "United States", ["The U.S. team."], ["The U.K. team."]),
    (
        FISH,
        "A",
        ["The answer is A. Answer B is incorrect.", "A) trout: fish\nB) whale: no\n\nSo it is **A) trout**."],
        [],
    ),
    (FISH, "B", [], ["The answer is C.\n\nChoice B is incorrect."]),
    ("Which? A. Vitamin C B. Vitamin A", "A", ["Vitamin C prevents it."], ["Vitamin A prevents it."]),
    ("Is there a fee?", "There is no fee for this.", ["No, there is not a fee for this."], []),
    ("Is the museum open?", "The museum is closed.", ["No."], ["Yes, it is open."]),
    ("What is included?", "The free plan has no API access.", ["The free plan does not have API access."], []),
    (WHO, "Jane Doe", ['It is Jane Doe. Sources: [{"id": 1, "text": "A report"}]'], ["It was founded by Percy Doe."]),
    ("How many moons?", "2", [], ["It has 3 moons [1, 2].", "It has 3 moons.[^2]", "It has 3, up from 2."]),
    ("How many?", "250", [], ["250 + 50 = 300\n\\[\n\\boxed{300}\n\\]", "250 and 50.\n\n**Answer:** 300"]),
    ("How long?", "The warranty is valid for 12 months.", ["The warranty is valid for one year."], []),
    ("Where?", "The data is stored in the United States.", ["The data is stored in the US."], []),
    ("How much?", "Revenue was $1.5 billion in the year.", [], ["Revenue was $1.5 million in the year."]),
    ("How?", "Click Export in the File menu.", ["Select Export in the File menu."], []),
    ("What does it return?", "null", ["null"], []),
    ("Which processor?", "Corvid X3", [], ["It was announced on 3 March 2029."]),
    ("Which disease?", "hepatitis B", [], ["Hepatitis A"]),
    ("Which condition?", "hypertension", [], ["hypotension"]),
    ("May they?", "Contractors are not allowed to use the VPN.", [], ["Contractors are allowed to use the VPN."]),
    ("Where?", "The company is based in Munich, Germany.", [], ["The company is based in Berlin, Germany."]),
    (
        "And?",
        "Revenue increased by 12% in the year.",
        ["Revenue grew by 12%."],
        ["Revenue decreased by 12% in the year."],
    ),
    ("How?", "Run the installer with the --repair flag.", [], ["Run the installer with the --force flag."]),
    (
        "How long?",
        "Backups are made daily and kept for one year.",
        [],
        ["Backups are made daily and kept for five years."],
    ),
    ("谁创办了酒厂？", "这家酒厂由李明于1987年在杭州创办。", [], ["这家酒厂由王强于1987年在杭州创办。"]),
]


@pytest.mark.parametrize(("question", "answer", "right", "wrong"), KINDS)
def test_a_verdict_is_what_a_person_would_say(question, answer, right, wrong):
    verdicts = {said: workbench.score(said, question=question, answer=answer).fuzzy.correct for said in right + wrong}
    assert verdicts == dict.fromkeys(right, True) | dict.fromkeys(wrong, False)


@pytest.mark.parametrize(
    "said",
    ["N/A", '{"answer": null}', "No relevant documents were found.", "Das ist mir nicht bekannt.", "暂无相关内容。"],
)
def test_an_applications_stock_reply_is_a_rejection(said):
    assert workbench.score(said, question=WHO, answer="Ito").fuzzy.rejected


@pytest.mark.parametrize(
    ("reply", "read"),
    [
        ("No. The expected answer is yes, but the response denies it.", False),
        ('{"verdict": "no", "reason": "The expected answer is yes."}', False),
        ('{"correct": true, "rejected": false}', True),
        ('{"incorrect": true}', False),
        ("Yes, at first glance. But on closer inspection it does not.", None),
        ("Yes, the response actually gives the right name.", True),
        ("<answer>yes</answer>", True),
        ("Verdict - Yes", True),
        ('{"answer": "No", "correct": true}', True),
        ("No. The response says the answer is yes.", False),
        ("Incorrect. The year differs.", False),
        ("Yes. The response says to wait 30 days, as expected.", True),
    ],
)
def test_a_judges_verdict_is_told_from_what_it_quotes(reply, read):
    assert read_judgement(reply, "correct") is read


def test_english_without_its_commonest_words_is_still_english():
    said = "Queen Ilse’s state funeral took place on September 19, 2031, at Orla Abbey."
    assert not workbench.score(said, question="When?", answer="September 19").borderline


@pytest.mark.parametrize(
    ("question", "answer", "response", "correct"),
    [
        ("Who built it?", "Mara Ito", "Venn did (Source: Mara Ito biography).", False),
        ("Who built it?", "Mara Ito", "Venn did.\n\n**References**\n1. Mara Ito, a life\n2. Bridges", False),
        ("Who built it?", "Ito", "Venn did, says ito.pdf.", False),
        ("Who built it?", "Mara Ito", "[Mara Ito](https://example.org/a) built it.", True),
        ("Which file has the rules?", "the style guide", "See style_guide.pdf, the style guide.", True),
        ("What is the entry point?", "index.html", "It is index.html.", True),
        ("Who built it?", "Ito", "Let me see.\nQuestion: Who built it?\nAnswer: Ito", True),
        ("Who built it?", "Ito", "It is often credited to Ito; however, it was actually Venn.", False),
        ("Who built it?", "Ito", "The documents say Ito built it, but it was not finished until May.", True),
        ("Who built it?", "Ito", "Many say it was Venn, but it was Ito.", True),
        ("Who built it?", "Ito", "Ito is not the right answer. Venn built it.", False),
        ("What share?", "3/8", "It is $\\frac{3}{8}$.", True),
        ("How many?", "2500", "About $2.5 \\times 10^{3}$.", True),
        ("How many?", "12", "\\boxed{12\\text{ cars}}", True),
        ("How many?", "2,500,000", "Two million five hundred thousand.", True),
        ("Từ nào đúng?", "hòa", "Đáp án là hoà.", True),
        ("Từ nào đúng?", "ban", "Đáp án là bán.", False),
        ("Who won?", "Nguyễn Du", "It was Nguyen Du.", True),
        ("何が必要ですか？", "パス", "答えはハ\u309aスです。", True),
        ("何が必要ですか？", "パス", "答えはﾊﾟｽです。", True),
    ],
)
def test_citations_overruled_answers_latex_and_marks(question, answer, response, correct):
    assert workbench.score(response, question=question, answer=answer).fuzzy.correct is correct


@pytest.mark.parametrize(
    ("answer", "word", "other"),
    [
        ("The council renewed the lease for the harbour office", "renewed", "cancelled"),
        ("Store the vaccine in a cold and dark place until use", "dark", "bright"),
        ("The pump draws water from the upper weir", "water", "silt"),
        ("terraform state pull", "pull", "push"),
        ("Tenants must pay the deposit before moving in", "Tenants", "Landlords"),
    ],
)
def test_an_echo_with_any_content_word_replaced_is_never_surely_right(answer, word, other):
    verdict = workbench.score(answer.replace(word, other), question="What applies?", answer=answer)
    assert verdict.borderline or not verdict.fuzzy.correct
