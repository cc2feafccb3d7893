"""Telling the user how a file was read."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from workbench.datasets.reading.fields.layout import Layout
from workbench.records import Sample
from workbench.text import one_line, plural

_ROLE_TITLES = {
    "positive": "relevant documents",
    "negative": "noise documents",
    "positive_wrong": "false documents",
    "assertion": "answer",
    "document_ids": "document ids",
}


def _describe_layout(layout: Layout) -> Iterator[str]:
    assignments = [
        f"{_ROLE_TITLES.get(role, role)} ← {one_line(', '.join(names), 80)}" for role, names in layout.roles.items()
    ]
    yield f"Columns: {'; '.join(assignments)}."
    if layout.tags:
        yield f"Tags: {one_line(', '.join(layout.tags))}."
    if layout.ignored:
        yield f"Ignored: {one_line(', '.join(layout.ignored), 2000)}."


def _describe_answer(sample: Sample) -> str:
    if sample.unanswerable:
        return "unanswerable"
    parts = [" | ".join(spellings[:4]) for spellings in sample.answer]
    return " + ".join(parts) or "none"


def _describe_sample(sample: Sample) -> Iterator[str]:
    yield f"First sample: {one_line(sample.question, 120)}"
    if sample.history:
        first_turn = one_line(sample.history[0]["content"], 90)
        yield f"  after {plural(len(sample.history), 'earlier turn')}: {first_turn}"
    yield f"  expected: {one_line(_describe_answer(sample), 120)}"

    relevant = list(chain(sample.positive, *sample.groups))
    documents = [*relevant, *sample.negative, *sample.positive_wrong]
    if not documents:
        return
    if sample.answer:
        counts = f"{len(relevant)} relevant, {len(sample.negative)} noise"
        counts += f", {len(sample.positive_wrong)} false" if sample.positive_wrong else ""
    else:
        counts = plural(len(documents), "document")
    yield f"  documents: {counts}. The first: {one_line(documents[0], 80)}"


@dataclass(slots=True)
class Reading:
    """A report of how a file was read: each column's role, and the first sample with its response."""

    layout: Layout = field(default_factory=Layout)
    first_sample: Sample | None = None
    first_response: str | None = None

    def _first_sample_data(self) -> dict[str, Any] | None:
        sample = self.first_sample
        if sample is None:
            return None
        return {
            "id": sample.id,
            "question": sample.question,
            "answer": sample.answer,
            "negative": sample.negative,
            "unanswerable": sample.unanswerable,
            "history": sample.history,
            "positive": sample.positive or sample.groups,
            "positive_wrong": sample.positive_wrong,
            "tags": dict(sample.tags),
            "response": self.first_response,
        }

    def as_data(self) -> dict[str, Any]:
        """Return the report, ready for JSON."""
        return {
            "columns": {role: [name.strip() for name in names] for role, names in self.layout.roles.items()},
            "tags": self.layout.tags,
            "ignored": self.layout.ignored,
            "first": self._first_sample_data(),
        }

    def lines(self) -> list[str]:
        """Return the report as text."""
        lines = list(_describe_layout(self.layout))
        if self.first_sample is None:
            return lines
        lines += _describe_sample(self.first_sample)
        if self.first_response is not None:
            lines.append(f"  response: {one_line(self.first_response, 120)}")
        return lines
