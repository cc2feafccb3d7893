"""`data build`: building a dataset from a folder of documents, with given or model-written questions."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from workbench.config import Config
from workbench.datasets.building import storage
from workbench.datasets.building.corpus import DOUBTFUL, Corpus
from workbench.datasets.building.passages import read_folder, summary_of_unread
from workbench.datasets.building.questions import read_question, writing_messages
from workbench.datasets.building.samples import build_samples, is_plain_case
from workbench.datasets.building.sources import candidate_columns, sources_of
from workbench.datasets.loading import is_built, read_questions
from workbench.datasets.reading.columns import ReadOptions
from workbench.datasets.reading.samples.row import Row
from workbench.engine.execution.adhoc_requests import AdhocRequests
from workbench.engine.planning.plain_requests import plain_request
from workbench.engine.planning.plan import arms_of, check_models
from workbench.errors import WorkbenchError
from workbench.records import Arm, RunSpec, Sample
from workbench.steps import OnStep
from workbench.store.database import Store
from workbench.store.plans import Job
from workbench.text import listed, one_line, plural

USUAL_QUESTIONS = 50
_MAX_TOKENS = 256
_MOST_LISTED = 5


def _some_of(questions: list[str]) -> Iterator[str]:
    yield from (f"  {one_line(question, 150)}" for question in questions[:_MOST_LISTED])
    if len(questions) > _MOST_LISTED:
        yield f"  and {len(questions) - _MOST_LISTED:,} more"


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
    """Questions whose answer is in no passage. They are kept as plain cases."""
    doubtful: list[str] = field(default_factory=list)
    """Questions whose passages contain the answer, but few of the question's words."""
    dropped: dict[str, int] = field(default_factory=dict)
    """The number of model-written questions that were dropped, by cause."""
    notes: list[str] = field(default_factory=list)
    """Notes on how the file of questions was read."""

    def lines(self) -> Iterator[str]:
        yield from summary_of_unread(self.unread)
        yield from self.notes[:_MOST_LISTED]
        if self.unsupported:
            yield (
                f"No passage supports {plural(len(self.unsupported), 'question')}. "
                "Such questions are kept under the task cases, without documents:"
            )
            yield from _some_of(self.unsupported)
        if self.doubtful:
            yield (
                f"For {plural(len(self.doubtful), 'question')}, the passages contain the answer but few of the "
                "question's words, so they may be about something else. "
                "Check them on the Bench, under the tag support=doubtful:"
            )
            yield from _some_of(self.doubtful)
        if self.dropped:
            causes = "; ".join(f"{cause}: {count}" for cause, count in self.dropped.items())
            yield f"Some of the model's questions were dropped ({causes})."
        if self.with_one_relevant > self.samples / 2:
            yield (
                "Most questions have one relevant passage, so their noise rises with the number of passages: "
                "run with --task noise --noise 0 --vary passages=1,3,5."
            )
        if self.path:
            yield (
                f"Built {self.name}: {plural(self.samples, 'sample')} over {plural(self.passages, 'passage')}, "
                f"{self.samples - len(self.unsupported):,} with passages and "
                f"{self.with_false_documents:,} with false documents. It is saved in {self.path}."
            )


class Building:
    """A build in progress. The constructor reads the input. If a model writes the questions, run `requests` first."""

    def __init__(
        self, folder: Path, name: str, questions: Path | None, spec: RunSpec, overwrite: bool, step: OnStep
    ) -> None:
        """Read the input. `spec` says how to read the questions, or which model writes them and how many."""
        if bool(questions) == bool(spec.models):
            raise WorkbenchError("Give either a file of questions and answers, or a model to write them.")
        storage.check_free(name, overwrite or is_built(name))
        self._spec = spec
        self._overwrite = overwrite
        self._step = step
        notes: list[str] = []
        self._given: list[tuple[Sample, Row]] = []
        if questions:
            self._given = read_questions(questions, ReadOptions(**spec.reading), notes.append)[: spec.limit]
        self._passages, unread = read_folder(folder, step, leaving_out=questions)
        self._built = Built(name, passages=len(self._passages), unread=unread, notes=notes)
        self._requests: AdhocRequests | None = None

    def requests(self, store: Store, config: Config, say: Callable[[str], None]) -> AdhocRequests:
        """Return the requests that ask the model for one question per passage, spread evenly over the folder."""
        check_models(self._spec, config)
        (arm,) = arms_of(self._spec, config)
        total = len(self._passages)
        wanted = min(total, self._spec.limit or USUAL_QUESTIONS)
        jobs = [self._writing_job(arm, number * total // wanted) for number in range(wanted)]
        self._requests = AdhocRequests(store, jobs, self._spec, config, say)
        return self._requests

    def _writing_job(self, arm: Arm, passage_index: int) -> Job:
        messages = writing_messages(self._passages[passage_index])
        request = plain_request(arm, messages, _MAX_TOKENS)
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

    def _named_files(self) -> Sequence[Collection[str] | None]:
        """Return the files to search for each given question."""
        rows = [row for _, row in self._given]
        column, files = sources_of(rows, {passage.file for passage in self._passages})
        notes = self._built.notes
        if column is None:
            if unused := [f'"{name}"' for name in candidate_columns(rows)]:
                notes.insert(0, f"No value in {listed(unused)} names a file in the folder, so every file was searched.")
            return files
        absent = [
            str(row.record.fields[column]) for row, named in zip(rows, files, strict=True) if named == frozenset()
        ]
        if absent:
            count = plural(len(absent), "question")
            notes.insert(0, f'The source of {count} is not among the files that were read, such as "{absent[0]}".')
        notes.insert(0, f'Each question was searched for only in the files that its column "{column}" names.')
        return files

    def finish(self) -> Built:
        """Build the samples and save the dataset."""
        built = self._built
        if self._requests:
            questions = self._written_questions(self._requests)
            files: Sequence[Collection[str] | None] = [None] * len(questions)
        else:
            questions = [sample for sample, _ in self._given]
            files = self._named_files()
        if not questions:
            raise WorkbenchError("\n".join(["The model wrote no question that can be used.", *built.lines()]))
        samples = build_samples(Corpus(self._passages), questions, files, self._step)
        built.unsupported = [sample.question for sample in samples if is_plain_case(sample)]
        built.doubtful = [sample.question for sample in samples if DOUBTFUL in sample.tags.items()]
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
        f"{example} Build again to continue. You pay only for the remaining requests."
    )
