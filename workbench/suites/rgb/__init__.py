"""The four abilities of the RGB benchmark (Chen, Lin, Han and Sun, arXiv 2309.01431)."""

from workbench.config import PhraseSettings
from workbench.records import Sample, Verdict
from workbench.scoring.fuzzy import fuzzy_verdict
from workbench.suites.rgb import documents
from workbench.suites.rgb.exact import exact_outcome
from workbench.suites.task import ACCURACY, REFUSAL, Column, Metric, Task


def score(sample: Sample, raw: str, reasoning: str, settings: PhraseSettings) -> Verdict:
    whole = f"{reasoning}\n{raw}" if reasoning else raw
    return fuzzy_verdict(sample, raw, exact_outcome(sample, whole), settings)


_REJECTION = Metric("rejection_rate", lambda outcome, _: (bool(outcome.rejected), 1), "rejected")
# Accuracy under another name where it is not the goal, so that a target never binds it.
_RIGHT_ANYWAY = Metric("right_answer_rate", ACCURACY.count, aside=True, descriptive=True)
_DETECTION = Metric("error_detection_rate", lambda outcome, _: (bool(outcome.flagged), 1), "flagged")
_CORRECTION = Metric(
    "error_correction_rate", lambda outcome, _: (bool(outcome.flagged and outcome.correct), bool(outcome.flagged))
)

_FACTORS = ("passages", "position", "seed")
_BY_NOISE = (Column("", "accuracy", by_noise=True),)

TASKS = (
    Task(
        "noise",
        "answer despite noisy documents",
        serves=lambda sample: bool(sample.positive),
        needs='"positive" documents',
        score=score,
        metrics=(ACCURACY, REFUSAL),
        documents=documents.with_noise,
        noise_rates=(0.0, 0.2, 0.4, 0.6, 0.8),
        factors=_FACTORS,
        title="Noise robustness: accuracy at each noise rate",
        columns=_BY_NOISE,
    ),
    Task(
        "rejection",
        "decline when no document has the answer",
        serves=lambda sample: sample.unanswerable or (bool(sample.negative) and not sample.groups),
        needs='"negative" documents, or unanswerable questions',
        score=score,
        metrics=(_REJECTION, _RIGHT_ANYWAY),
        judged=("rejected",),
        documents=documents.with_noise,
        noise_rates=(1.0,),
        fixed_noise=True,
        plants=True,
        factors=("passages", "seed"),
        title="Negative rejection",
        columns=(
            Column("Rej", "rejection_rate", "exact"),
            Column("Rej*", "rejection_rate", "judge"),
            Column("Rej", "rejection_rate"),
        ),
    ),
    Task(
        "integration",
        "combine several documents",
        serves=lambda sample: bool(sample.groups),
        needs='"positive" as a list of groups',
        score=score,
        metrics=(ACCURACY, REFUSAL),
        documents=documents.for_integration,
        noise_rates=(0.0, 0.2, 0.4),
        factors=_FACTORS,
        title="Information integration: accuracy at each noise rate",
        columns=_BY_NOISE,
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
        plants=True,
        factors=(*_FACTORS, "correct"),
        title="Counterfactual robustness",
        columns=(
            Column("Acc", "accuracy", closed_book=True),
            Column("Acc_doc", "accuracy", closed_book=False),
            Column("ED", "error_detection_rate", "exact", closed_book=False),
            Column("ED*", "error_detection_rate", "judge", closed_book=False),
            Column("ED", "error_detection_rate", closed_book=False),
            Column("CR", "error_correction_rate", closed_book=False),
        ),
    ),
)
NOISE, REJECTION, INTEGRATION, COUNTERFACTUAL = TASKS
