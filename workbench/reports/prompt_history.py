"""Presents a prompt's history as blocks and as JSON data."""

from collections.abc import Iterator, Sequence
from typing import Any

from workbench.analysis.prompt_history import Version
from workbench.records import PromptTemplate
from workbench.reports.blocks import Block, Cell, Diff, Heading, Name, Paragraph, Table, Words
from workbench.reports.comparison import TONES, amount, difference
from workbench.reports.data import fields_of
from workbench.reports.diff import word_diff
from workbench.reports.rates import rate_of, with_n
from workbench.suites import condition_title
from workbench.text import local_time, metric_title, points

_WORDINGS = {"": "", "zh": ", in Chinese", "no_documents": ", without documents"}


def _diffs(version: Version) -> Iterator[Diff]:
    if version.previous is None:
        return
    for kind, where in _WORDINGS.items():
        old, new = (
            prompt.templates.get(kind, PromptTemplate("", "")).parts for prompt in (version.previous, version.prompt)
        )
        yield from (Diff(f"{part}{where}", word_diff(old[part], new[part])) for part in old if old[part] != new[part])


def version_blocks(version: Version) -> Iterator[Block]:
    yield Heading(
        " · ".join(
            filter(None, (version.title, version.created_at and local_time(version.created_at), version.prompt.note))
        )
    )
    changes: list[list[Cell]] = []
    for item in version.changes:
        change = Words(difference(item), TONES[item.winner])
        changes.append(
            [Name(f"{item.model} · {item.task}"), amount(item, item.a), amount(item, item.b), change, f"{item.n:,}"]
        )
    if changes:
        yield Table(["", "before", "after", "change (95%)", "n"], changes, numeric=range(1, 5))
    yield from _diffs(version)
    if version.previous is None and (template := version.prompt.templates.get("")):
        yield from (Diff(part, word_diff(text, text)) for part, text in template.parts.items() if text)
    rows: list[list[Cell]] = [
        [
            Name(f"{figure.cell.arm.model} · {data} · {condition_title(figure.cell.condition)}"),
            metric_title(figure.metric),
            rate_of(figure),
        ]
        for data, figure in version.figures
    ]
    yield (
        with_n(Table(["", "", ""], rows, "Results", (2,)))
        if rows
        else Paragraph("This version has not been run yet.", "muted")
    )


def history_data(versions: Sequence[Version]) -> list[dict[str, Any]]:
    return [
        {
            "version": version.title,
            "created_at": version.created_at,
            "note": version.prompt.note,
            "diff": {diff.title: diff.pieces for diff in _diffs(version)},
            "changes": [
                fields_of(item, "model task metric n a b difference low high p winner") for item in version.changes
            ],
            "rows": [
                {
                    "model": figure.cell.arm.model,
                    "data": data,
                    **fields_of(figure.cell.condition, "task noise"),
                    **fields_of(figure, "metric value n low high"),
                }
                for data, figure in version.figures
            ],
        }
        for version in versions
    ]


def history_table(versions: Sequence[Version]) -> Table:
    """Return a row for each version, with a column for its change on each model and task, in points."""
    places = list(dict.fromkeys((item.model, item.task) for version in versions for item in version.changes))
    has_one_task = len({task for _, task in places}) == 1
    rows: list[list[Cell]] = []
    for version in versions:
        changes = {
            (item.model, item.task): Words(f"{int(points(item.difference)):+}", TONES[item.winner])
            for item in version.changes
            if item.difference is not None
        }
        date = local_time(version.created_at) if version.created_at else ""
        rows.append(
            [
                Words(version.title, "strong", version),
                date,
                *(changes.get(place, "") for place in places),
                version.prompt.note,
            ]
        )
    columns: list[str | Name] = [Name(model if has_one_task else f"{model} {task}") for model, task in places]
    title = (
        f"Change from the previous version, in points{f' ({places[0][1]})' if has_one_task else ''}" if places else ""
    )
    return Table(["version", "date", *columns, "note"], rows, title, range(1, 2 + len(places)))
