"""Plain test cases: an input and its expected answer, with no documents."""

import re

from workbench.config import PhraseSettings
from workbench.records import Outcome, Sample, Verdict
from workbench.scoring.fuzzy import fuzzy_verdict
from workbench.scoring.matching.normalise import fold
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.suites.task import ACCURACY, REFUSAL, Task

# Signs, separators inside numbers and symbols such as % or + carry meaning, and stay.
_PUNCTUATION = re.compile(r"""(?<!\d)[,:](?!\d)|[.,:](?!\d)|(?<=[^\W\d])[-.]|-(?!\d)|["'!?;()\[\]，。、《》]""")


def _normalised(text: str) -> str:
    folded = fold(text)
    return " ".join(_PUNCTUATION.sub(" ", folded).split()) or folded


def _score(sample: Sample, raw: str, reasoning: str, settings: PhraseSettings) -> Verdict:
    given = _normalised(split_reasoning(raw)[0])
    whole = sample.answer[0] if len(sample.answer) == 1 else (" ".join(part[0] for part in sample.answer),)
    equal = any(given == _normalised(spelling) for spelling in whole)
    verdict = fuzzy_verdict(sample, raw, Outcome(equal, False, False), settings)
    if equal and (verdict.borderline or not verdict.fuzzy.correct):  # the expected answer can itself be "I don't know"
        return Verdict(
            verdict.exact,
            Outcome(True, False, verdict.fuzzy.flagged),
            reason="is the expected answer",
            matches=verdict.matches,
            confidence=0.99,
        )
    return verdict


TASK = Task(
    "cases",
    "answer plain questions, without documents",
    serves=lambda sample: bool(sample.answer) and not (sample.positive or sample.groups or sample.negative),
    needs="a question and an answer, without documents",
    score=_score,
    metrics=(ACCURACY, REFUSAL),
    title="Cases",
)
