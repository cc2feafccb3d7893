"""The four abilities of the RGB benchmark (Chen, Lin, Han and Sun, arXiv 2309.01431)."""

from dataclasses import replace
from functools import partial

from workbench import scoring
from workbench.config import PhraseSettings
from workbench.records import Opinions, Outcome, Sample, Verdict
from workbench.suites.rgb import documents
from workbench.suites.rgb.exact import exact_outcome
from workbench.suites.task import ACCURACY, REFUSAL, Column, Metric, Task, rate_of


def score(sample: Sample, raw: str, reasoning: str, settings: PhraseSettings, answer_counts: bool = True) -> Verdict:
    """Score a response. The paper's `exact` rule reads its reasoning too, and `fuzzy` does not."""
    with_reasoning = f"{reasoning}\n{raw}" if reasoning else raw
    exact = exact_outcome(sample, with_reasoning)
    return scoring.fuzzy_verdict(sample, raw, exact, settings, answer_counts=answer_counts)


def _count_corrections(outcome: Outcome, opinions: Opinions) -> tuple[int, int]:
    """Count the right answers among the responses that flag an error."""
    is_flagged = bool(outcome.flagged)
    return is_flagged and bool(outcome.correct), is_flagged


def _serves_rejection(sample: Sample) -> bool:
    return sample.unanswerable or (bool(sample.negative) and not sample.groups)


_REJECTION_RATE = rate_of("rejected", "rejection_rate")
# This is accuracy under another name, for a task where it is not the goal, so that accuracy targets never apply to it.
_RIGHT_ANSWER_RATE = rate_of("correct", "right_answer_rate", aside=True, descriptive=True)
ERROR_DETECTION_RATE = rate_of("flagged", "error_detection_rate")
_ERROR_CORRECTION_RATE = Metric("error_correction_rate", _count_corrections)


def _count_corrections_as_in_paper(judged: Outcome, opinions: Opinions) -> tuple[int, int]:
    """Count the exact matches among the responses in which the judge finds an error flag."""
    exact = opinions.by("exact")
    return bool(judged.flagged and exact and exact.correct), bool(judged.flagged)


_PAPER_CORRECTION_RATE = Metric("paper_correction_rate", _count_corrections_as_in_paper, reads="flagged")
_REJ = Column("Rej", "rejection_rate", scoring="exact", about="rejection rate, by the paper's phrase")
_REJ_JUDGED = Column("Rej*", "rejection_rate", scoring="judge", about="rejection rate, by a judge")
_ACC = Column("Acc", "accuracy", closed_book=True, about="accuracy without documents")
_ACC_DOC = Column("Acc_doc", "accuracy", closed_book=False, about="accuracy with false documents")
_ED = Column("ED", "error_detection_rate", "exact", closed_book=False, about="error detection, by the paper's phrase")
_ED_JUDGED = Column("ED*", "error_detection_rate", "judge", closed_book=False, about="error detection, by a judge")
_EXACT_BY_NOISE = (Column("", "accuracy", scoring="exact", by_noise=True),)
_FACTORS = ("passages", "position", "seed")
_ACCURACY_BY_NOISE = (Column("", "accuracy", by_noise=True),)

NOISE = Task(
    name="noise",
    about="answer despite noisy documents",
    serves=lambda sample: bool(sample.positive),
    needs='"positive" documents',
    score=score,
    metrics=(ACCURACY, REFUSAL),
    documents=documents.with_noise,
    noise_rates=(0.0, 0.2, 0.4, 0.6, 0.8),
    factors=_FACTORS,
    title="Noise robustness: accuracy at each noise rate",
    columns=_ACCURACY_BY_NOISE,
    paper_columns=_EXACT_BY_NOISE,
    summary="In the noise task, accuracy is {}.",
)

REJECTION = Task(
    name="rejection",
    about="decline when no document has the answer",
    serves=_serves_rejection,
    needs='"negative" documents, or unanswerable questions',
    score=partial(score, answer_counts=False),
    metrics=(_REJECTION_RATE, _RIGHT_ANSWER_RATE),
    judged=("rejected",),
    documents=documents.with_noise,
    noise_rates=(1.0,),
    fixed_noise=True,
    plants=True,
    factors=("passages", "seed"),
    title="Negative rejection",
    columns=(_REJ, _REJ_JUDGED, Column("Rejection rate", "rejection_rate")),
    paper_columns=(_REJ, _REJ_JUDGED),
    summary="When no document has the answer, the rejection rate is {}.",
)

INTEGRATION = Task(
    name="integration",
    about="combine several documents",
    serves=lambda sample: bool(sample.groups),
    needs='"positive" as a list of groups',
    score=score,
    metrics=(ACCURACY, REFUSAL),
    documents=documents.for_integration,
    noise_rates=(0.0, 0.2, 0.4),
    factors=_FACTORS,
    title="Information integration: accuracy at each noise rate",
    columns=_ACCURACY_BY_NOISE,
    paper_columns=_EXACT_BY_NOISE,
    summary="When the answer is spread over several documents, accuracy is {}.",
)

COUNTERFACTUAL = Task(
    name="counterfactual",
    about="notice and correct false documents",
    serves=lambda sample: bool(sample.positive_wrong),
    needs='"positive_wrong" documents',
    score=score,
    metrics=(ACCURACY, ERROR_DETECTION_RATE, _ERROR_CORRECTION_RATE),
    judged=("flagged", "correct"),
    documents=documents.counterfactual,
    noise_rates=(0.0,),
    plants=True,
    factors=(*_FACTORS, "correct"),
    title="Counterfactual robustness",
    columns=(
        _ACC,
        _ACC_DOC,
        _ED,
        _ED_JUDGED,
        Column("Detection", "error_detection_rate", closed_book=False, about="error detection, in any wording"),
        Column(
            "Correction",
            "error_correction_rate",
            closed_book=False,
            about="share of detected errors that were also corrected",
        ),
    ),
    paper_columns=(
        replace(_ACC, scoring="exact"),
        replace(_ACC_DOC, scoring="exact"),
        _ED,
        _ED_JUDGED,
        Column(
            "CR",
            _PAPER_CORRECTION_RATE.name,
            "judge",
            closed_book=False,
            about="share of ED* that also has the right answer",
            own_metric=_PAPER_CORRECTION_RATE,
        ),
    ),
    summary="With false documents, accuracy is {}.",
)

TASKS = (NOISE, REJECTION, INTEGRATION, COUNTERFACTUAL)
