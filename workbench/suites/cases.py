"""Plain test cases: an input and its expected answer, with no documents."""

import re
from dataclasses import replace

from workbench import scoring
from workbench.config import PhraseSettings
from workbench.records import Outcome, Sample, Verdict
from workbench.scoring.matching.markers import WithoutMarkers
from workbench.scoring.matching.normalise import fold
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.suites.task import ACCURACY, REFUSAL, Task

# Signs, separators inside numbers and symbols such as % or + carry meaning, and stay.
_PUNCTUATION = re.compile(r"""(?<!\d)[,:](?!\d)|[.,:](?!\d)|(?<=[^\W\d])[-.]|-(?!\d)|["'!?;()\[\]，。、《》]""")


def _normalise(text: str) -> str:
    """Fold the text and drop its punctuation, unless that would leave nothing."""
    folded = fold(text)
    return " ".join(_PUNCTUATION.sub(" ", folded).split()) or folded


def _equals_expected(sample: Sample, response: str) -> bool:
    """Return whether the response equals the answer after normalising.

    Several parts must be in order. This is the `exact` scoring of a test case.
    """
    answer, _ = split_reasoning(response)
    given = _normalise(answer)
    if len(sample.answer) == 1:
        return any(given == _normalise(spelling) for spelling in sample.answer[0])
    return given == _normalise(" ".join(part[0] for part in sample.answer))


def _score(sample: Sample, raw: str, reasoning: str, settings: PhraseSettings) -> Verdict:
    is_equal = _equals_expected(sample, raw)
    exact = Outcome(correct=is_equal, rejected=False, flagged=False)
    verdict = scoring.fuzzy_verdict(sample, raw, exact, settings)
    is_surely_correct = verdict.fuzzy.correct and not verdict.borderline
    if is_surely_correct or not (is_equal or _equals_expected(sample, WithoutMarkers(raw).text)):
        return verdict
    # Equality overrules the fuzzy scoring, since the expected answer can itself be "I don't know".
    return Verdict(
        exact=exact,
        fuzzy=replace(verdict.fuzzy, correct=True),
        reason="equals the expected answer",
        matches=verdict.matches,
        confidence=0.99,
    )


def _serves(sample: Sample) -> bool:
    has_documents = sample.positive or sample.groups or sample.negative
    return bool(sample.answer) and not has_documents


TASK = Task(
    name="cases",
    about="answer plain questions, without documents",
    serves=_serves,
    needs="a question and an answer, without documents",
    score=_score,
    metrics=(ACCURACY, REFUSAL),
    title="Cases",
    summary="On the plain cases, accuracy is {}.",
)
