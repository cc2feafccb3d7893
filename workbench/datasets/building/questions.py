"""Asking a model to write a question about a passage, and checking the question that it wrote."""

import re

from workbench.datasets.building.mentions import is_extractive
from workbench.datasets.building.passages import Passage
from workbench.datasets.reading.samples.row import language_of
from workbench.records import Messages, Sample
from workbench.scoring.matching.finding import contains_parts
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
# "Label: value", in plain text, Markdown or JSON. The two gaps take the patterns of the label and of the value.
_LABELLED_VALUE = r"""(?im)(?:^|[{{,?？])[\s*"#-]*(?:{})[*"]*\s*[:：][\s*"]*({})"""
_QUESTION = re.compile(_LABELLED_VALUE.format("question|q|问题", r"[^\n?？]+[?？]"))
_ANSWER = re.compile(_LABELLED_VALUE.format("answer|a|答案", r'[^\n"}]+'))
# Words that make sense only to someone who has seen the passage.
_REFERS_TO_PASSAGE = re.compile(
    r"(?i)\b(?:the|this|that|given|provided) (?:\w+ )?"
    r"(?:passage|text|document|article|context|excerpt|section|paragraph|author)\b"
    r"|\b(?:this|these|those|above|mentioned|described|here)\b|^\w+(?: \w+){0,2} (?:he|she|it|they|his|her|its|their)\b"
    r"|文中|本文|上文|上述|这[段篇个]|该|^[他她它]"
)


def writing_messages(passage: Passage) -> Messages:
    """Return the few-shot request for one question about the passage."""
    messages = [{"role": "system", "content": _INSTRUCTION}]
    for text, question, answer in _EXAMPLES:
        messages.append({"role": "user", "content": f"Passage: {text}"})
        messages.append({"role": "assistant", "content": f"Question: {question}\nAnswer: {answer}"})
    return [*messages, {"role": "user", "content": f"Passage: {passage.text}"}]


def read_question(reply: str, passage: Passage) -> Sample | str:
    """Parse the model's reply into a sample, or return the reason for dropping it."""
    text, _ = split_reasoning(reply)
    question_match = _QUESTION.search(text)
    answer_match = _ANSWER.search(text)
    answer_text = answer_match[1].strip(" .。*") if answer_match else ""
    if not question_match or not answer_text:
        return "the reply has no question and answer"
    question = question_match[1].strip()
    answer = ((answer_text,),)

    min_length = 6 if language_of(question) == "zh" else 16
    if len(question) < min_length or _REFERS_TO_PASSAGE.search(question):
        return "the question is unclear without its passage"
    if not (is_extractive(answer) and can_stand_in_a_text(answer) and contains_parts(passage.text, answer)[0]):
        return "the answer is not in the passage"
    if contains_parts(question, answer)[0]:
        return "the question contains its answer"
    return Sample("", question, answer)
