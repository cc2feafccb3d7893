"""The question in other words, written by a model, after RARE."""

import re

from workbench import scoring
from workbench.config import PhraseSettings
from workbench.records import Edit, Messages, Outcome, Sample
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.suites.perturbations.base import Original, Perturbation, Perturbed

_INSTRUCTION = (
    "Rewrite the user's question in other words, in the same language. Keep its exact meaning, and every name, "
    "number and date. Do not answer it. Reply with only the rewritten question."
)
_LABEL = re.compile(
    r"(?i)^[^\n:：?？]{0,60}(?:question|paraphrase|rewritten|rewrite|问题|改写)[^\n:：?？]{0,20}[:：]\W*?(?=[\w\"“])"
)
_NUMBER = re.compile(r"\d+")
_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+")
_CHINESE = re.compile(r"[\u3400-\u9fff]")
_ASKS = re.compile(
    r"(?i)[?？]|\b(?:who|whom|what|which|when|where|why|how|tell|name|give|list|identify|explain|describe|state)\b"
    r"|[谁哪吗何请]|什么|多少|几"
)
_MOST_GROWTH = 3


def _prompt(sample: Sample) -> Messages:
    return [{"role": "system", "content": _INSTRUCTION}, {"role": "user", "content": sample.question}]


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())


def _keeps_the_subject(question: str, written: str) -> bool:
    return (
        set(_NUMBER.findall(question)) == set(_NUMBER.findall(written))
        and all(name.casefold() in written.casefold() for name in _NAME.findall(question))
        and bool(_CHINESE.search(question)) == bool(_CHINESE.search(written))
        and not scoring.stems_of(question).isdisjoint(scoring.stems_of(written))
    )


def _is_valid(sample: Sample, written: str) -> bool:
    """Return whether the writer's reply is still a question about the same subject, and does not give the answer."""
    question = sample.question
    is_new = _letters(written) not in ("", _letters(question))
    is_brief = len(written) <= _MOST_GROWTH * len(question) + 40
    if not (is_new and is_brief and _ASKS.search(written) and _keeps_the_subject(question, written)):
        return False
    before, after = (sum(scoring.contains_parts(text, sample.answer)) for text in (question, written))
    return after <= before and not scoring.fuzzy_verdict(sample, written, Outcome(), PhraseSettings()).fuzzy.rejected


def _use_paraphrase(original: Original) -> Perturbed | None:
    written = _LABEL.sub("", split_reasoning(original.written)[0].strip()).strip(' \n"“”*')
    return Perturbed(Edit(question=written)) if _is_valid(original.sample, written) else None


PARAPHRASE = Perturbation(
    name="paraphrase",
    about="the question is asked in other words",
    apply=_use_paraphrase,
    needs="a paraphrase that is new, keeps the question's names and numbers, and does not give the answer",
    writer_prompt=_prompt,
)
