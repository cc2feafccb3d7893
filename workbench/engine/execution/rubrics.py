"""Having a model apply one of the user's rubrics. Its requests are stored, paced, priced and reused like any other."""

from collections.abc import Callable, Iterator

from workbench.config import Config
from workbench.engine.dispatch.budget import Budget
from workbench.engine.dispatch.committer import Answered
from workbench.engine.execution.model_grading import GradingQuestion, ModelGrading
from workbench.engine.grading.user_scorers import scorer_named
from workbench.records import Messages, Response, Result, RunSpec, Score, ScorerInfo
from workbench.store.database import Store
from workbench.store.scores import put_scores
from workbench.store.selection import Selection
from workbench.suites.judging import read_judgement, read_reason, rubric_messages
from workbench.text import digest, plural

_NOT_ASKED = Score(None, "its model has not been asked yet")


def _score_of(reply: Response) -> Score:
    if reply.error is not None:
        return Score(None, f"the request failed: {reply.error}")
    verdict = read_judgement(reply.raw, "meets")
    reason = read_reason(reply.raw)
    return Score(verdict, f"the reply could not be read: {reason}" if verdict is None else reason)


class RubricScoring(ModelGrading):
    def __init__(
        self,
        store: Store,
        selection: Selection,
        name: str,
        config: Config,
        say: Callable[[str], None],
        budget: Budget | None = None,
    ) -> None:
        settings = scorer_named(name, config)
        super().__init__(store, selection, RunSpec((settings.model,)), config, say, budget)
        self._rubric = settings.rubric
        version = digest(settings.rubric, settings.model)[:8]
        self._scorer = ScorerInfo(name, version, lower_is_better=settings.lower_is_better, reads_expected=True)
        self._scored = 0

    def summary(self) -> str:
        unscored = sum(len(question.result_ids) for question in self._questions) - self._scored
        rest = f"; {unscored:,} unscored" if unscored else ""
        return f"The scorer {self._scorer.name} scored {plural(self._scored, 'response')}{rest}."

    def _prompts_for(self, result: Result) -> Iterator[tuple[str, Messages]]:
        yield "meets", rubric_messages(self._rubric, result)

    def _before_sending(self) -> None:
        """Mark every response as unscored, so that stopping early leaves no score of an earlier rubric."""
        with self._store.transaction():
            for question in self._questions:
                self._put(self._store, question, _NOT_ASKED)

    def _put(self, store: Store, question: GradingQuestion, score: Score) -> None:
        for result_id in question.result_ids:
            put_scores(store, result_id, {self._scorer: score})
            self._scored += score.value is not None

    def _store_reply(self, store: Store, question: GradingQuestion, answered: Answered) -> None:
        self._put(store, question, _score_of(answered.response))
