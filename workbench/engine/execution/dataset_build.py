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
from workbench.records import Request, RunSpec, Sample
from workbench.steps import OnStep
from workbench.store.database import Store
from workbench.store.plans import Job
from workbench.text import one_line, plural

USUAL_QUESTIONS = 50


@dataclass(slots=True)
class Built:
    name: str
    path: str = ""
    passages: int = 0
    samples: int = 0
    with_false_documents: int = 0
    with_one_relevant: int = 0
    unread: dict[str, str] = field(default_factory=dict)
    unsupported: list[str] = field(default_factory=list)
    doubtful: list[str] = field(default_factory=list)
    """Questions whose passages hold the answer, and little of the question."""
    dropped: dict[str, int] = field(default_factory=dict)
    """How many of a model's questions, for each cause."""

    def lines(self) -> Iterator[str]:
        yield from (f"Not read: {name}: {cause}." for name, cause in self.unread.items())
        yield from (f"No support in the documents, so left out: {one_line(one, 150)}" for one in self.unsupported)
        if self.doubtful:
            yield (
                f"For {plural(len(self.doubtful), 'question')}, the passages hold the answer but little of "
                "the question, so it may be another fact's. Read them on the Bench, under the tag support=doubtful:"
            )
            yield from (f"  {one_line(one, 150)}" for one in self.doubtful[:20])
        if self.dropped:
            causes = "; ".join(f"{cause}: {n}" for cause, n in self.dropped.items())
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
    """Reads its input when made. With a model, run the `errand` before `finish`."""

    def __init__(
        self, folder: Path, name: str, questions: Path | None, spec: RunSpec, overwrite: bool, step: OnStep
    ) -> None:
        """`spec` says how the questions are read, or names the model that writes them and how many."""
        if bool(questions) == bool(spec.models):
            raise WorkbenchError("Give either a file of questions and answers, or a model to write them.")
        storage.check_free(name, overwrite or storage.is_built(name))
        self._spec, self._overwrite, self._step = spec, overwrite, step
        self._given = read_questions(questions, ReadOptions(**spec.reading))[: spec.limit] if questions else []
        self._passages, unread = read_folder(folder, step)
        self._built = Built(name, passages=len(self._passages), unread=unread)
        self._requests: AdhocRequests | None = None

    def requests(self, store: Store, config: Config, say: Callable[[str], None]) -> AdhocRequests:
        """One request for each of some passages, spread evenly over the folder."""
        check_models(self._spec, config)
        (arm,), total = arms_of(self._spec, config), len(self._passages)
        wanted, jobs = min(total, self._spec.limit or USUAL_QUESTIONS), []
        for place in (n * total // wanted for n in range(wanted)):
            messages = writing_messages(self._passages[place])
            request = Request(arm.model_id, messages, request_parameters(arm, 256), messages[-1]["content"])
            jobs.append(Job(place, replace(request, limit_is_ours=arm.limit_is_ours), 0, "", Sample("", "")))
        self._requests = AdhocRequests(store, jobs, self._spec, config, say)
        return self._requests

    def _written(self, requests: AdhocRequests) -> list[Sample]:
        progress, kept, dropped = requests.dispatcher.progress, dict[str, Sample](), Counter[str]()
        if progress.finished < progress.total or not progress.answered:
            causes = "".join(list({f" {one.error}." for one in requests.responses.values() if one.error})[:1])
            raise WorkbenchError(
                f"Only {progress.answered:,} of {plural(progress.total, 'request')} were answered, so nothing is built."
                f"{causes} Building again goes on from there, and pays only for the rest."
            )
        for place, response in sorted(requests.responses.items()):
            found = "the request failed" if response.error else read_question(response.raw, self._passages[place])
            if isinstance(found, str) or found.question in kept:
                dropped[found if isinstance(found, str) else "asked twice"] += 1
            else:
                mark = {"written_by": f"model-written ({self._spec.models[0]})"}
                kept[found.question] = replace(found, id=str(len(kept) + 1), tags=mark)
        self._built.dropped = dict(dropped)
        return list(kept.values())

    def finish(self) -> Built:
        built, questions = self._built, self._written(self._requests) if self._requests else self._given
        samples, unsupported = build_samples(Corpus(self._passages), questions, self._step)
        built.unsupported = [one.question for one in unsupported]
        built.doubtful = [one.question for one in samples if DOUBTFUL in one.tags.items()]
        if not samples:
            raise WorkbenchError(
                "\n".join(["No question has support in the documents, so nothing is built.", *list(built.lines())[:20]])
            )
        built.path = str(storage.save_dataset(built.name, samples, self._passages, self._overwrite))
        built.samples, built.with_false_documents = len(samples), sum(bool(one.positive_wrong) for one in samples)
        built.with_one_relevant = sum(len(one.positive) == 1 for one in samples)
        return built
