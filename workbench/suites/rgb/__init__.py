"""The four abilities of the RGB benchmark (Chen, Lin, Han and Sun, arXiv 2309.01431)."""

from workbench.config import PhraseSettings
from workbench.records import Sample, Verdict
from workbench.scoring.matching.verdict import read
from workbench.suites.rgb import documents
from workbench.suites.rgb.exact import exact_outcome
from workbench.suites.task import ACCURACY, Metric, Task


def score(sample: Sample, raw: str, reasoning: str, settings: PhraseSettings) -> Verdict:
    whole = f"{reasoning}\n{raw}" if reasoning else raw
    return read(sample, raw, exact_outcome(sample, whole), settings)


_REJECTION = Metric("rejection_rate", lambda outcome, _: (bool(outcome.rejected), 1), "rejected")
# The same counts under other names where they are not the goal, so that a target never binds them.
_REFUSAL = Metric("refusal_rate", _REJECTION.count, "rejected", aside=True)
_RIGHT_ANYWAY = Metric("right_answer_rate", ACCURACY.count, aside=True)
_DETECTION = Metric("error_detection_rate", lambda outcome, _: (bool(outcome.flagged), 1), "flagged")
_CORRECTION = Metric(
    "error_correction_rate", lambda outcome, _: (bool(outcome.flagged and outcome.correct), bool(outcome.flagged))
)

TASKS = (
    Task(
        "noise",
        "answer despite noisy documents",
        serves=lambda sample: bool(sample.positive),
        needs='"positive" documents',
        score=score,
        metrics=(ACCURACY, _REFUSAL),
        documents=documents.with_noise,
        noise_rates=(0.0, 0.2, 0.4, 0.6, 0.8),
    ),
    Task(
        "rejection",
        "decline when no document has the answer",
        serves=lambda sample: bool(sample.negative) and not sample.groups,
        needs='"negative" documents',
        score=score,
        metrics=(_REJECTION, _RIGHT_ANYWAY),
        judged=("rejected",),
        documents=documents.with_noise,
        noise_rates=(1.0,),
        fixed_noise=True,
    ),
    Task(
        "integration",
        "combine several documents",
        serves=lambda sample: bool(sample.groups),
        needs='"positive" as a list of groups',
        score=score,
        metrics=(ACCURACY, _REFUSAL),
        documents=documents.for_integration,
        noise_rates=(0.0, 0.2, 0.4),
    ),
    Task(
        "counterfactual",
        "notice and correct false documents",
        serves=lambda sample: bool(sample.positive_wrong),
        needs='"positive_wrong" documents',
        score=score,
        metrics=(ACCURACY, _DETECTION, _CORRECTION),
        judged=("flagged", "correct"),
        documents=documents.counterfactual,
        noise_rates=(0.0,),
    ),
)
