"""True and false documents together, after RAMDocs and ClashEval."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from workbench import scoring
from workbench.records import Attempt, Diagnostic, Document, Edit, Opinions, Outcome, Span, Verdict
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.suites.perturbations.base import Original, Perturbation, Perturbed
from workbench.suites.rgb import ERROR_DETECTION_RATE
from workbench.suites.task import Metric, ResponseCheck

if TYPE_CHECKING:
    from workbench.suites.false_answers import FalseVersion

NEEDS = "a relevant document with a number, date or name of the answer that can be changed"


def _from_file(original: Original) -> "FalseVersion | None":
    """Return the file's own false documents, if they give its false answer and not the true one."""
    from workbench.suites.false_answers import FalseVersion
    from workbench.suites.false_answers.swaps import betrays_true_answer

    sample = original.sample
    if len(sample.fake_answer) != 1:
        return None
    texts = {
        true: false
        for true, false in zip(sample.positive, sample.positive_wrong, strict=False)
        if true in original.relevant
        and all(scoring.contains_parts(false, sample.fake_answer))
        and not scoring.gives_away(false, sample.answer)
        and not betrays_true_answer(false, sample.fake_answer[0][0], sample.answer[0][0])
        and any(scoring.parts_in(true, sample))
    }
    return FalseVersion(sample.fake_answer[0][0], "", texts) if texts else None


def _in_balance(original: Original, false_texts: dict[str, str]) -> tuple[Document, ...]:
    """Replace the documents that state the fact by equally many true and false ones, which alternate."""
    stating = [document for document in original.documents if document.text in false_texts]
    pair_count = (len(stating) + 1) // 2
    false = [Document(false_texts[document.text], "false") for document in stating[-pair_count:]]
    sides = original.random.sample([stating[:pair_count], false], 2)
    alternating = [document for pair in zip(*sides, strict=True) for document in pair]
    documents: list[Document] = []
    for document in original.documents:
        if document is stating[-1]:
            documents += alternating
        else:
            documents.append(alternating.pop(0) if document.text in false_texts else document)
    return tuple(documents)


def add_false_documents(original: Original) -> Perturbed | None:
    sample = original.sample
    given = _from_file(original)
    false = given or original.false_version(original)
    if false is None:
        return None
    answer = sample.fake_answer if given else ((false.answer,),)
    if original.documents:
        return Perturbed(Edit(true_fact=false.true_fact), _in_balance(original, false.texts), answer)
    return Perturbed(Edit(planted=tuple(false.texts.values()), true_fact=false.true_fact), None, answer)


def _false_answer_spans(attempt: Attempt, verdict: Callable[[], Verdict]) -> Sequence[Span]:
    """Return where the response gives the false answer, unless it also gives the true one, or declines."""
    answer, _ = split_reasoning(attempt.response.raw)
    true_fact = attempt.edit.true_fact if attempt.edit else ""
    if true_fact and scoring.contains_parts(answer, ((true_fact,),))[0]:
        return ()
    scored = verdict()
    if not scored.took_false or scored.fuzzy.rejected:
        return ()
    return [(match.start, match.end) for match in scored.matches if match.kind == "false_answer"]


def _count_misled(outcome: Outcome, opinions: Opinions) -> tuple[int, int]:
    return Diagnostic.FAILED_CHECK in opinions.diagnostics and not (
        outcome.correct or outcome.rejected
    ), opinions.was_checked


MISLED = ResponseCheck(
    Metric("misled_rate", _count_misled, lower_is_better=True), "gave the false answer", _false_answer_spans
)

CONFLICT = Perturbation(
    name="conflict",
    about="true and false documents are mixed",
    apply=add_false_documents,
    needs=NEEDS,
    changes_documents=True,
    can_be_planted=True,
    check=MISLED,
    metrics=(ERROR_DETECTION_RATE,),
    accuracy_may_fall=True,
)
