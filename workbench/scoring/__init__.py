"""The scorers. Each gives its opinion on every response, and has a column in every report."""

from collections.abc import Callable
from dataclasses import dataclass

from workbench.errors import WorkbenchError
from workbench.records import Opinion, Outcome, Sample, Verdict


@dataclass(frozen=True, slots=True)
class Scorer:
    about: str
    read: Callable[[Sample, str, Verdict], tuple[Outcome, float]]
    """An outcome and its doubt, from the sample, the raw response, and the verdict of the sample's task."""


SCORERS = {
    "exact": Scorer("the paper's substring rule", lambda sample, raw, verdict: (verdict.exact, 0.0)),
    "fuzzy": Scorer(
        "ours, which reads paraphrases and negation", lambda sample, raw, verdict: (verdict.fuzzy, verdict.doubt)
    ),
}


def scorings() -> dict[str, str]:
    """What `--scoring` takes, besides `judge:MODEL`, each with a few words on it."""
    stacked = {"judge": "a model's, on request", "final": "the label, else the judge, else fuzzy"}
    return {name: scorer.about for name, scorer in SCORERS.items()} | stacked


def check_scoring(name: str) -> str:
    if name == "corrected":
        raise WorkbenchError(
            '"corrected" is a rate, not a verdict on each response. It stands beside final, from 20 audit labels on.'
        )
    if name not in scorings() and not name.startswith("judge:"):
        raise WorkbenchError(f'"{name}" is not a scoring. Use {", ".join(scorings())} or judge:MODEL.')
    return name


def opinions_on(sample: Sample, raw: str, verdict: Verdict) -> tuple[Opinion, ...]:
    return tuple(Opinion(name, *scorer.read(sample, raw, verdict)) for name, scorer in SCORERS.items())
