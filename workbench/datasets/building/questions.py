"""Having a model write a question on a passage, and keeping only the good ones."""

import re

from workbench.datasets.building.passages import Passage
from workbench.datasets.samples import can_be_found, language_of
from workbench.records import Messages, Sample
from workbench.scoring.matching.finding import holds
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.scoring.provenance import can_stand_in_a_text

_INSTRUCTION = (
    "Write one quiz question about a fact in the passage, in the passage's language, and its answer. The answer is a "
    "name, number or date, copied exactly. The question names its subject, so that it is clear to someone who has "
    "never seen the passage. Reply with two lines: Question: … and Answer: …"
)
_EXAMPLES = (
    (
        "The Orlin ferry has run since 1962. It carries 340 cars, and it stops on Sundays.",
        "How many cars does the Orlin ferry carry?",
        "340",
    ),
    (
        "Refunds at Velmont Books take a week. They are approved by Mara Ito, who heads the shop.",
        "Who approves refunds at Velmont Books?",
        "Mara Ito",
    ),
)
_PART = r"""(?im)(?:^|[{{,?？])[\s*"#-]*(?:{})[*"]*\s*[:：][\s*"]*({})"""
_QUESTION = re.compile(_PART.format("question|q|问题", r"[^\n?？]+[?？]"))
_ANSWER = re.compile(_PART.format("answer|a|答案", r'[^\n"}]+'))
_LEANS = re.compile(
    r"(?i)\b(?:the|this|that|given|provided) (?:\w+ )?"
    r"(?:passage|text|document|article|context|excerpt|section|paragraph|author)\b"
    r"|\b(?:this|these|those|above|mentioned|described|here)\b|^\w+(?: \w+){0,2} (?:he|she|it|they|his|her|its|their)\b"
    r"|文中|本文|上文|上述|这[段篇个]|该|^[他她它]"
)


def writing_messages(passage: Passage) -> Messages:
    messages = [{"role": "system", "content": _INSTRUCTION}]
    for text, question, answer in _EXAMPLES:
        messages.append({"role": "user", "content": f"Passage: {text}"})
        messages.append({"role": "assistant", "content": f"Question: {question}\nAnswer: {answer}"})
    return [*messages, {"role": "user", "content": f"Passage: {passage.text}"}]


def read_question(reply: str, passage: Passage) -> Sample | str:
    """The sample, or why it is dropped."""
    text = split_reasoning(reply)[0]
    asked, answered = _QUESTION.search(text), _ANSWER.search(text)
    if not (asked and answered and answered[1].strip(" .。*")):
        return "no question and answer"
    question, answer = asked[1].strip(), ((answered[1].strip(" .。*"),),)
    if _LEANS.search(question) or len(question) < (6 if language_of(question) == "zh" else 16):
        return "does not stand alone"
    if not (can_be_found(answer) and can_stand_in_a_text(answer) and holds(passage.text, answer)[0]):
        return "the answer is not in the passage"
    return "gives its answer away" if holds(question, answer)[0] else Sample("", question, answer)
