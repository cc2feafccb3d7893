"""What a perturbation is: a seeded change to a request, and the metrics that show its effect."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from workbench.records import Answer, Document, Edit, Messages, Sample
from workbench.suites.task import Metric, ResponseCheck, Task

if TYPE_CHECKING:
    from workbench.suites.false_answers import FalseVersion

WRITER_MAX_TOKENS = 1024


@dataclass(frozen=True, slots=True)
class Original:
    """The clean request that a perturbation changes."""

    sample: Sample
    documents: tuple[Document, ...]
    """The documents of the request. A system that retrieves for itself gets none."""
    random: Random
    """A generator that depends only on the perturbation, the question and the run's seed."""
    false_version: Callable[["Original"], "FalseVersion | None"] = lambda _: None
    """A function that makes false versions of the relevant documents. Tests on the same request share its result."""
    written: str = ""
    """The writer's reply to the perturbation's `writer_prompt`."""

    @property
    def relevant(self) -> list[str]:
        """The texts of the relevant documents in the request, or in the sample if the request has no documents."""
        if self.documents:
            return [document.text for document in self.documents if document.role == "relevant"]
        sample = self.sample
        return list(sample.positive[:1] or [group[0] for group in sample.groups] or sample.gold_passages)


class Perturbed(NamedTuple):
    """A changed request."""

    edit: Edit = Edit()
    documents: tuple[Document, ...] | None = None
    """The new documents, or None if they are unchanged."""
    false_answer: Answer = ()


@dataclass(frozen=True, slots=True)
class Perturbation:
    name: str
    about: str
    """The situation that it creates, as in "the question has typos"."""
    apply: Callable[[Original], Perturbed | None]
    """A function that changes a request. It returns None if the sample cannot be perturbed validly."""
    needs: str
    """What a sample must have, for the note on skipped samples."""
    changes_documents: bool = False
    can_be_planted: bool = False
    """Whether it also works by giving extra documents to a system that retrieves for itself."""
    check: ResponseCheck | None = None
    metrics: tuple[Metric, ...] = ()
    """The metrics that it adds to those of the task."""
    scored_like: Task | None = field(default=None, repr=False)
    """The task whose scoring and metrics replace those of the clean request's task."""
    accuracy_may_fall: bool = False
    """Whether a good model may stop giving the expected answer, so that lower accuracy is not a weakness."""
    writer_prompt: Callable[[Sample], Messages] | None = None
