"""Writes labels in a thread and shows them at once, so that no key press waits for another process's write."""

import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from workbench.config import Config
from workbench.engine.grading import labelling
from workbench.errors import StoreBusy, WorkbenchError
from workbench.records import Answer, Label, Result
from workbench.store.database import Store
from workbench.store.labels import get_labels, labels_on
from workbench.text import plural

_USUAL_WRITE = 0.01  # seconds; most writes finish in this time, so the label need not be drawn twice


class LabelWriter:
    def __init__(self, reader: Store, config: Callable[[], Config]) -> None:
        self._reader = reader
        self._config = config
        self._path: Path = reader.path
        self._thread = ThreadPoolExecutor(1, "labels")
        self._pending: deque[tuple[Future[None], str, labelling.Change]] = deque()
        self._undo: list[tuple[Result, Callable[[], None]]] = []
        self.problems: deque[str] = deque()

    @cached_property
    def _store(self) -> Store:
        return Store(self._path, verify=False)

    @property
    def any_given(self) -> bool:
        return bool(self._undo)

    @property
    def waiting(self) -> int:
        while self._pending and self._pending[0][0].done():
            self._pending.popleft()
        return len(self._pending)

    def _submit(self, work: Callable[[Store], None], subject: str = "", change: labelling.Change = list) -> None:
        def attempt() -> None:
            while True:
                try:
                    return work(self._store)
                except StoreBusy:
                    continue
                except Exception as error:
                    return self.problems.append(f"A label or correction was not saved. {error}")

        behind = self.waiting
        self._pending.append((written := self._thread.submit(attempt), subject, change))
        wait([written], 0 if behind else _USUAL_WRITE)

    def _labels_once_written(self, subject: str) -> list[Label]:
        changes = [change for _, own, change in self._pending if own == subject]
        labels = get_labels(self._reader, subject)
        for change in changes:
            labels = change(labels)
        return labels

    def shown(self, result: Result) -> Result:
        """Return the result with the labels that it will have once all pending writes are done."""
        if result.opinions is None:
            return result
        own = labels_on(self._reader, self._labels_once_written(result.subject), result.sample)
        return replace(result, labels=own, opinions=result.opinions.labelled(own, result.sample.expectation))

    def _write(self, subject: str, change: labelling.Change) -> None:
        self._submit(lambda store: labelling.change_labels(store, subject, change), subject, change)

    def _change(self, result: Result, change: labelling.Change) -> None:
        before = self._labels_once_written(result.subject)
        back = labelling.restoring(before, labelling.author_of(self._config()))
        self._undo.append((result, lambda: self._write(result.subject, back)))
        self._write(result.subject, change)

    def give(
        self,
        result: Result,
        judgement: str | None,
        note: str | None = None,
        *,
        category: str | None = None,
        audit: bool = False,
        settles: bool = False,
    ) -> None:
        self._change(
            result,
            labelling.giving(result, labelling.author_of(self._config()), judgement, note, category, audit, settles),
        )

    def remove(self, result: Result) -> None:
        me = labelling.author_of(self._config())
        given = self.shown(result).labels
        if any(label.author == me for label in given):
            self._change(result, labelling.removing(me))
        elif given:
            raise WorkbenchError(f"You cannot remove a label by {given[-1].author}. Add your own label to override it.")

    def correct(self, result: Result, answer: Answer) -> None:
        def to(answer: Answer) -> None:
            self._submit(lambda store: labelling.correct_answer(store, result.id, answer, self._config()))

        self._undo.append((result, lambda: to(result.sample.answer)))
        to(answer)

    def undo(self) -> Result:
        """Undo the last label or correction, and return the result that it was for."""
        if not self._undo:
            raise WorkbenchError("There is no label to undo.")
        result, back = self._undo.pop()
        back()
        return result

    def close(self) -> None:
        if wait([written for written, _, _ in self._pending], 1).not_done:
            print(
                f"Waiting for another process to finish writing, to save {plural(self.waiting, 'label')}…",
                file=sys.stderr,
            )
        if "_store" in vars(self):
            self._thread.submit(self._store.close)
        self._thread.shutdown()
        for problem in self.problems:
            print(problem, file=sys.stderr)
