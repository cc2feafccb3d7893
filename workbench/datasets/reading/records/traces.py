"""Reading a trace as one record: its outermost span's input and output, with what its retrievers found."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from workbench.datasets.reading.columns import plain_name
from workbench.datasets.reading.files import Note, Record
from workbench.datasets.reading.values import is_blank, structure_in
from workbench.text import plural

Span = dict[str, Any]

# Each matches the end of a field's plain name, in the formats of OpenInference, MLflow, Langfuse and LangSmith.
_PARENT = re.compile("^parent(?:span|run|observation)?id$")
_OWN_ID = re.compile("^(?:context)?(?:span|run|observation)?id$")
_TRACE_ID = re.compile("traceid$")
_KIND = re.compile("(?:^|span|run)(?:type|kind)$")
_INPUT = re.compile("(?:^|span)inputs?$|inputvalue$")
_OUTPUT = re.compile("retrievaldocuments$|(?:^|span)outputs?$|outputvalue$")
_LISTS_OF_SPANS = ("spans", "observations")


def _values(span: Span, name: re.Pattern[str]) -> list[Any]:
    attributes = span.get("attributes")
    fields = chain(span.items(), attributes.items() if isinstance(attributes, dict) else ())
    return [value for key, value in fields if name.search(plain_name(key)) and not is_blank(value)]


def _first(span: Span, name: re.Pattern[str]) -> Any:
    return next(iter(_values(span, name)), None)


def _outermost(spans: Sequence[Span]) -> list[Span]:
    ids = {str(value) for span in spans for value in _values(span, _OWN_ID)}
    return [span for span in spans if str(_first(span, _PARENT)) not in ids]


def _retrieved(spans: Sequence[Span]) -> dict[str, Any]:
    documents = []
    for span in spans:
        if "retriever" in str(_values(span, _KIND)).lower():
            documents += [structure_in(output) for output in _values(span, _OUTPUT)[-1:]]
    return {"retrieved_documents": documents} if documents else {}


def _spans_in(fields: dict[str, Any]) -> list[Span]:
    for holder in (fields, fields.get("data")):
        for name in _LISTS_OF_SPANS:
            spans = holder.get(name) if isinstance(holder, dict) else None
            if isinstance(spans, list) and spans and all(isinstance(span, dict) for span in spans):
                return spans
    return []


def with_trace_unfolded(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the object with any missing input, output and documents filled in from its spans."""
    spans = _spans_in(fields)
    root = next((span for span in _outermost(spans) if _values(span, _INPUT)), None)
    if root is None:
        return fields
    from_spans = {"input": _first(root, _INPUT), "output": _first(root, _OUTPUT)} | _retrieved(spans)
    return fields | {name: value for name, value in from_spans.items() if is_blank(fields.get(name))}


def _is_span(fields: dict[str, Any]) -> bool:
    names = [plain_name(name) for name in fields]
    return any(map(_PARENT.search, names)) and any(map(_TRACE_ID.search, names))


def without_inner_spans(records: Iterable[Record], note: Note) -> Iterator[Record]:
    """Keep only the outermost span of each trace, if the records are spans. Inner spans are intermediate steps."""
    records = iter(records)
    first = next(records, None)
    if first is None or not _is_span(first.fields):
        yield from chain([first] if first else [], records)
        return
    traces = defaultdict(list)
    for record in chain([first], records):
        traces[str(_first(record.fields, _TRACE_ID))].append(record)
    inner = 0
    for trace in traces.values():
        spans = [record.fields for record in trace]
        roots = {id(span) for span in _outermost(spans)}
        inner += len(spans) - len(roots)
        documents = _retrieved(spans) if len(roots) == 1 else {}
        yield from (record._replace(fields=record.fields | documents) for record in trace if id(record.fields) in roots)
    if inner:
        note(f"Only the outermost span of each trace is a response, which leaves out {plural(inner, 'inner span')}.")
