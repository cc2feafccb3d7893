"""Finding the cause of one failure, by asking again with one thing changed. docs/why.md gives the method.

`Investigation.steps` is a generator: it yields each request that it needs, and is sent the outcome.
"""

from collections import Counter
from collections.abc import Generator, Sequence
from typing import NamedTuple

from workbench import scoring
from workbench.analysis.diagnosis import is_error
from workbench.records import Cause, Diagnostic, Document, Finding, Result, Trial
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.suites import task_of
from workbench.text import one_line

ASKED_ANEW = 2
_RIGHT_FOR_A_CURE = 2
_RIGHT_TO_BLAME_A_DOCUMENT = 3  # several documents are tried, so each needs more evidence
_LONGEST_KEPT = 300


class Change(NamedTuple):
    """A request to make: the failed one, with these documents."""

    title: str
    documents: tuple[Document, ...] | None
    """The documents to send, or None to ask closed-book."""
    repeat: int = 1


class Reply(NamedTuple):
    text: str
    is_right: bool
    is_rejection: bool = False


Steps = Generator[Change, Reply, Finding]


def is_unfinished(result: Result) -> bool:
    """Return whether the response is empty or cut off. It then has no answer to trace to a document or to memory."""
    response = result.attempt.response
    return response.truncated or not split_reasoning(response.raw)[0].strip()


def cause_without_requests(result: Result, can_be_asked: bool) -> Finding | None:
    """Return the finding if asking again is needless, or could show nothing."""
    assert result.opinions
    task = task_of(result.cell.condition)
    if Diagnostic.NOT_RETRIEVED in result.opinions.diagnostics and not task.wants_rejection:
        return Finding("retrieval")
    # If the offline scoring takes this failure for right, it would also take the next for a cure.
    scoring_can_tell = is_error(task, result.opinions, "fuzzy")
    return None if can_be_asked and scoring_can_tell else Finding("unknown")


class Investigation:
    def __init__(self, result: Result) -> None:
        self._result = result
        self._documents = result.documents
        self._relevant = tuple(document for document in result.documents if document.role == "relevant")
        self._answer = split_reasoning(result.attempt.response.raw)[0]
        self._trials: list[Trial] = []
        self._replies: dict[str, list[Reply]] = {}
        self._any_removal_cures = False

    def _finding(self, cause: Cause, document: int | None = None) -> Finding:
        return Finding(cause, document, tuple(self._trials))

    def _ask(self, change: Change) -> Generator[Change, Reply, Reply]:
        """Ask a changed request once more. The failed request itself is never given its own repeat number again."""
        earlier = self._replies.setdefault(change.title, [])
        repeat = len(earlier) + 1
        if change.documents == self._documents and repeat >= self._result.repeat:
            repeat += 1
        reply = yield change._replace(repeat=repeat)
        earlier.append(reply)
        self._trials.append(Trial(change.title, one_line(reply.text, _LONGEST_KEPT), reply.is_right))
        return reply

    def _cures(self, change: Change, rights: int, wrongs: int) -> Generator[Change, Reply, bool]:
        """Ask until the change has been right `rights` times, or wrong `wrongs` times. Earlier replies count."""
        while True:
            counts = Counter(reply.is_right for reply in self._replies.get(change.title, ()))
            if counts[True] >= rights or counts[False] >= wrongs:
                return counts[True] >= rights
            yield from self._ask(change)

    def _is_same_failure(self, reply: Reply) -> bool:
        return scoring.gives_same_answer(self._result.sample.question, self._answer, reply.text)

    def _cures_despite_a_slip(self, change: Change, rights: int) -> Generator[Change, Reply, bool]:
        """Test a likely cure. One wrong reply is forgiven, unless the first reply simply repeats the failure."""
        first = yield from self._ask(change)
        if not first.is_right and self._is_same_failure(first):
            return False
        return (yield from self._cures(change, rights, wrongs=2))

    @property
    def _reordered(self) -> Change | None:
        others = tuple(document for document in self._documents if document.role != "relevant")
        documents = (*self._relevant, *others)
        return None if documents == self._documents else Change("with the relevant documents first", documents)

    def _without(self, index: int) -> Change:
        return Change(f"without document {index + 1}", (*self._documents[:index], *self._documents[index + 1 :]))

    def _blame(self, index: int | None) -> Steps:
        """Blame one document, or all the noise. If removing that moves a relevant one forward, test the order again."""
        moves_relevant = any(document.role == "relevant" for document in self._documents[(index or 0) + 1 :])
        most_wrong = 2 if index is None else 3
        if (
            moves_relevant
            and self._reordered
            and (yield from self._cures(self._reordered, _RIGHT_FOR_A_CURE, most_wrong))
        ):
            return self._finding("position")
        return self._finding("distracted", None if index is None else index + 1)

    def _others_cure_too(self, index: int, removable: Sequence[int]) -> Generator[Change, Reply, bool]:
        """Return whether removing another document helps as well. Then only the number of documents matters."""
        controls = [other for other in removable if other != index]
        if not controls or any(self._without(other).title in self._replies for other in controls):
            return False
        control = min(controls, key=lambda other: self._documents[other].role != self._documents[index].role)
        return (yield from self._cures(self._without(control), _RIGHT_FOR_A_CURE, wrongs=1))

    def _first_cure(
        self, indexes: Sequence[int], removable: Sequence[int], is_likely: bool
    ) -> Generator[Change, Reply, int | None]:
        """Return the first of these documents whose removal cures the failure, when that of another does not."""
        for index in indexes:
            change = self._without(index)
            if is_likely:
                is_cure = yield from self._cures_despite_a_slip(change, _RIGHT_TO_BLAME_A_DOCUMENT)
            else:
                is_cure = yield from self._cures(change, _RIGHT_TO_BLAME_A_DOCUMENT, wrongs=1)
            if is_cure:
                self._any_removal_cures = yield from self._others_cure_too(index, removable)
                return None if self._any_removal_cures else index
        return None

    def _memory_or_reading(self, with_relevant: Reply) -> Steps:
        if with_relevant.is_rejection:
            return self._finding("reading")
        closed_book = yield from self._ask(Change("with no documents and no instructions", None))
        question = self._result.sample.question
        answer = with_relevant.text if self._relevant else self._answer
        if (
            closed_book.text
            and not closed_book.is_rejection
            and scoring.gives_same_answer(question, answer, closed_book.text)
        ):
            return self._finding("memory")
        return self._finding("reading" if self._relevant else "unknown")

    def _remove_documents(self) -> Steps:
        """Try the documents that the answer seems to come from first. One request then shows where else to look."""
        documents = self._documents
        others = [index for index, document in enumerate(documents) if document.role != "relevant"]
        removable = [index for index in range(len(documents)) if index in others or len(self._relevant) > 1]
        sources = scoring.documents_drawn_on(self._result.sample, self._answer, documents)
        suspects = sources if len(sources) == 1 and sources[0] in removable else []
        if (culprit := (yield from self._first_cure(suspects, removable, is_likely=True))) is not None:
            return (yield from self._blame(culprit))

        only_relevant = Change(
            "with only the relevant documents" if self._relevant else "with no documents", self._relevant
        )
        noise_is_to_blame = bool(others) and (yield from self._cures_despite_a_slip(only_relevant, rights=1))
        rest = [index for index in removable if (index in others) == noise_is_to_blame and index not in suspects]
        rest = [] if self._any_removal_cures else rest
        if (culprit := (yield from self._first_cure(rest, removable, is_likely=False))) is not None:
            return (yield from self._blame(culprit))
        if noise_is_to_blame:
            repeats = yield from self._cures(only_relevant, _RIGHT_FOR_A_CURE, wrongs=2)
            return (yield from self._blame(None)) if repeats else self._finding("unknown")
        was_rejection = bool(self._result.opinions and self._result.opinions.final.rejected)
        with_relevant = self._replies[only_relevant.title][-1] if others else Reply(self._answer, False, was_rejection)
        return (yield from self._memory_or_reading(with_relevant))

    def steps(self) -> Steps:
        if (yield from self._cures(Change("the same request again", self._documents), rights=1, wrongs=ASKED_ANEW)):
            return self._finding("chance")
        if not self._documents or is_unfinished(self._result):
            return self._finding("unknown")
        if self._reordered and (yield from self._cures(self._reordered, _RIGHT_FOR_A_CURE, wrongs=1)):
            return self._finding("position")
        return (yield from self._remove_documents())
