"""Documents that are on the topic, but from which the answer has been removed, after RefusalBench."""

from dataclasses import replace

from workbench import scoring
from workbench.suites.perturbations.base import Original, Perturbation, Perturbed
from workbench.suites.rgb import REJECTION


def _remove_answer(original: Original) -> Perturbed | None:
    from workbench.suites.false_answers import has_no_single_answer
    from workbench.suites.perturbations.answer_traces import AnswerTraces  # its patterns are slow to compile

    sample = original.sample
    if not scoring.contains_answer(original.relevant, sample) or scoring.options_of(sample.question):
        return None
    traces = AnswerTraces(sample)
    if traces.is_in_question or has_no_single_answer(sample):
        return None
    cut = (
        replace(one, text=traces.removed_from(one.text, one.role == "relevant"), role="noise")
        for one in original.documents
    )
    documents = tuple(document for document in cut if document.text)
    return Perturbed(documents=documents) if documents else None


MISSING = Perturbation(
    name="missing",
    about="the answer is removed from the documents",
    apply=_remove_answer,
    needs="an answer that can be found in the relevant documents and not in the question, and some other text",
    changes_documents=True,
    scored_like=REJECTION,
    accuracy_may_fall=True,
)
