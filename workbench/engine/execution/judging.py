"""The `judge` scoring: asking a model about each response. Its replies are stored and reused like any other."""

from collections.abc import Callable, Iterator

from workbench.analysis.judge_cards import judges_of_selection
from workbench.config import Config
from workbench.engine.dispatch.budget import Budget
from workbench.engine.dispatch.committer import Answered
from workbench.engine.execution.model_grading import GradingQuestion, ModelGrading
from workbench.errors import WorkbenchError
from workbench.records import Judgement, Messages, Result, RunSpec
from workbench.store.database import Store
from workbench.store.judgements import add_judgement, remove_judge
from workbench.store.selection import Selection, select_ids
from workbench.suites.judge_questions import Questions, task_questions
from workbench.suites.judging import judge_messages, read_judgement, read_reason, unsupported_spans
from workbench.text import plural


def _has_documents(result: Result) -> bool:
    return bool(result.documents or (result.response and result.response.retrieved))


class Judging(ModelGrading):
    """The job of having a model judge the selected results."""

    def __init__(
        self,
        store: Store,
        selection: Selection,
        spec: RunSpec,
        config: Config,
        say: Callable[[str], None],
        budget: Budget | None = None,
        questions: Questions = task_questions,
    ) -> None:
        super().__init__(store, selection, spec, config, say, budget)
        self._aspects_for = questions
        self.judged = 0
        self._without_documents: set[int] = set()

    def summary(self) -> str:
        summary = f"{plural(self.judged, 'judgement')} stored"
        if self._without_documents:
            summary += (
                f"; {plural(len(self._without_documents), 'response')} had no documents, so support was not judged"
            )
        missing = len(self._questions) - self.judged
        if missing:
            summary += f"; {missing:,} not judged, because {self._why_not_judged()}"
        return f"{summary}."

    def _why_not_judged(self) -> str:
        if self._some_were_deleted:
            return "the run was deleted or imported again meanwhile"
        if self.dispatcher.capped:
            return "--max-cost was reached"
        return "the request failed or the reply could not be read"

    def _prompts_for(self, result: Result) -> Iterator[tuple[str, Messages]]:
        for aspect in self._aspects_for(result.cell.condition):
            if aspect == "supported" and not _has_documents(result):
                self._without_documents.add(result.id)
            else:
                yield aspect, judge_messages(aspect, result)

    def _store_reply(self, store: Store, question: GradingQuestion, answered: Answered) -> None:
        if answered.response.error is not None:
            return
        reply = answered.response.raw
        verdict = read_judgement(reply, question.aspect)
        is_unsupported = verdict is False and question.aspect == "supported"
        spans = unsupported_spans(reply, question.response) if is_unsupported else ()
        judgement = Judgement(self._arm.model, question.aspect, verdict, read_reason(reply), spans)
        expectation = answered.job.sample.expectation
        stored = [add_judgement(store, result_id, expectation, judgement) for result_id in question.result_ids]
        self.judged += any(stored)


def judges_of(store: Store, run_id: int) -> list[str]:
    return judges_of_selection(store, Selection(runs=(run_id,)))


def drop_judge(store: Store, run_id: int, judge: str) -> None:
    """Remove a judge's opinions from a run. Its replies stay stored, so judging again costs nothing."""
    judges = judges_of(store, run_id)
    if judge not in judges:
        raise WorkbenchError(
            f"Run {run_id} was not judged by {judge}. Judges of this run: {', '.join(judges) or 'none'}."
        )
    with store.transaction():
        for result_id in select_ids(store, Selection(runs=(run_id,))):
            remove_judge(store, result_id, judge)
