"""`data build`: from a folder of documents, and questions or a model to write them, to a dataset."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from workbench.config import Config
from workbench.datasets.building import storage
from workbench.datasets.building.passages import read_folder
from workbench.datasets.building.questions import read_question, writing_messages
from workbench.datasets.building.samples import DOUBTFUL, Corpus, build_samples
from workbench.datasets.columns import ReadOptions
from workbench.datasets.loading import read_questions
from workbench.engine.execution.adhoc_requests import AdhocRequests
from workbench.engine.planning.output_limits import request_parameters
from workbench.engine.planning.plan import arms_of, check_models
from workbench.errors import WorkbenchError
from workbench.records import Arm, Request, RunSpec, Sample
from workbench.steps import OnStep
from workbench.store.database import Store
from workbench.store.plans import Job
from workbench.text import one_line, plural

USUAL_QUESTIONS = 50
_MAX_TOKENS = 256
_MOST_LISTED = 20


@dataclass(slots=True)
class Built:
    """The report of a build."""

    name: str
    path: str = ""
    passages: int = 0
    samples: int = 0
    with_false_documents: int = 0
    with_one_relevant: int = 0
    unread: dict[str, str] = field(default_factory=dict)
    """The files that could not be read, each with the cause."""
    unsupported: list[str] = field(default_factory=list)
    """Questions whose answer is in no passage."""
    doubtful: list[str] = field(default_factory=list)
    """Questions whose passages hold the answer, and little of the question."""
    dropped: dict[str, int] = field(default_factory=dict)
    """How many of a model's questions were dropped, for each cause."""

    def lines(self) -> Iterator[str]:
        for name, cause in self.unread.items():
            yield f"Not read: {name}: {cause}."
        for question in self.unsupported:
            yield f"No support in the documents, so left out: {one_line(question, 150)}"
        if self.doubtful:
            yield (
                f"For {plural(len(self.doubtful), 'question')}, the passages hold the answer but little of "
                "the question, so it may be another fact's. Read them on the Bench, under the tag support=doubtful:"
            )
            for question in self.doubtful[:_MOST_LISTED]:
                yield f"  {one_line(question, 150)}"
        if self.dropped:
            causes = "; ".join(f"{cause}: {count}" for cause, count in self.dropped.items())
            yield f"The model's questions that were dropped: {causes}."
        if self.with_one_relevant > self.samples / 2:
            yield (
                "Most questions have one relevant passage, so their noise rises with the number of passages: "
                "run with --task noise --noise 0 --vary passages=1,3,5."
            )
        if self.path:
            yield (
                f"Built {self.name}: {plural(self.samples, 'sample')} over {plural(self.passages, 'passage')}, "
                f"{self.with_false_documents:,} with false documents. It is {self.path}."
            )


class Building:
    """A build in progress. It reads its input when made. If a model writes the questions, run `requests` first."""

    def __init__(
        self, folder: Path, name: str, questions: Path | None, spec: RunSpec, overwrite: bool, step: OnStep
    ) -> None:
        """`spec` says how the questions are read, or names the model that writes them and how many."""
        if bool(questions) == bool(spec.models):
            raise WorkbenchError("Give either a file of questions and answers, or a model to write them.")
        storage.check_free(name, overwrite or storage.is_built(name))
        self._spec = spec
        self._overwrite = overwrite
        self._step = step
        self._given_questions: list[Sample] = []
        if questions:
            self._given_questions = read_questions(questions, ReadOptions(**spec.reading))[: spec.limit]
        self._passages, unread = read_folder(folder, step)
        self._built = Built(name, passages=len(self._passages), unread=unread)
        self._requests: AdhocRequests | None = None

    def requests(self, store: Store, config: Config, say: Callable[[str], None]) -> AdhocRequests:
        """The requests that have the model write questions, one a passage, spread evenly over the folder."""
        check_models(self._spec, config)
        (arm,) = arms_of(self._spec, config)
        total = len(self._passages)
        wanted = min(total, self._spec.limit or USUAL_QUESTIONS)
        jobs = [self._writing_job(arm, number * total // wanted) for number in range(wanted)]
        self._requests = AdhocRequests(store, jobs, self._spec, config, say)
        return self._requests

    def _writing_job(self, arm: Arm, passage_index: int) -> Job:
        messages = writing_messages(self._passages[passage_index])
        request = Request(
            model=arm.model_id,
            messages=messages,
            parameters=request_parameters(arm, _MAX_TOKENS),
            question=messages[-1]["content"],
            has_default_max_tokens=arm.has_default_max_tokens,
        )
        return Job(id=passage_index, request=request, request_id=0, messages_hash="", sample=Sample("", ""))

    def _written_questions(self, requests: AdhocRequests) -> list[Sample]:
        """Read the model's questions, and count those that are dropped in the report."""
        _check_finished(requests)
        kept: dict[str, Sample] = {}
        dropped: Counter[str] = Counter()
        for passage_index, response in sorted(requests.responses.items()):
            if response.error:
                dropped["the request failed"] += 1
                continue
            sample_or_cause = read_question(response.raw, self._passages[passage_index])
            if isinstance(sample_or_cause, str):
                dropped[sample_or_cause] += 1
                continue
            sample = sample_or_cause
            if sample.question in kept:
                dropped["asked twice"] += 1
                continue
            tags = {"written_by": f"model-written ({self._spec.models[0]})"}
            kept[sample.question] = replace(sample, id=str(len(kept) + 1), tags=tags)
        self._built.dropped = dict(dropped)
        return list(kept.values())

    def finish(self) -> Built:
        """Build the samples and save the dataset."""
        questions = self._written_questions(self._requests) if self._requests else self._given_questions
        samples, unsupported = build_samples(Corpus(self._passages), questions, self._step)
        built = self._built
        built.unsupported = [sample.question for sample in unsupported]
        built.doubtful = [sample.question for sample in samples if DOUBTFUL in sample.tags.items()]
        if not samples:
            details = list(built.lines())[:_MOST_LISTED]
            lines = ["No question has support in the documents, so nothing is built.", *details]
            raise WorkbenchError("\n".join(lines))
        built.path = str(storage.save_dataset(built.name, samples, self._passages, self._overwrite))
        built.samples = len(samples)
        built.with_false_documents = sum(bool(sample.positive_wrong) for sample in samples)
        built.with_one_relevant = sum(len(sample.positive) == 1 for sample in samples)
        return built


def _check_finished(requests: AdhocRequests) -> None:
    """Raise unless every request has ended, and at least one was answered."""
    progress = requests.dispatcher.progress
    if progress.finished >= progress.total and progress.answered:
        return
    errors = [response.error for response in requests.responses.values() if response.error]
    example = f" {errors[0]}." if errors else ""
    raise WorkbenchError(
        f"Only {progress.answered:,} of {plural(progress.total, 'request')} were answered, so nothing is built."
        f"{example} Building again goes on from there, and pays only for the rest."
    )
