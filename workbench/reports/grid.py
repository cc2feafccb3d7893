"""The headings of the grid of questions, and its block for the HTML report."""

from collections.abc import Iterator, Sequence

from workbench.analysis.grid import Cluster, Grid, State, state_of
from workbench.analysis.grid_views import ALL_WRONG, EVERY_QUESTION, listed_rows, summary_of
from workbench.records import Arm, Condition, captions
from workbench.reports.blocks import Block, GridLine, Heading, Paragraph, QuestionGrid, Words
from workbench.reports.names import without_default_prompt
from workbench.reports.verdicts import headline
from workbench.store.database import Store
from workbench.suites import condition_title, task_of
from workbench.text import one_line, points

_MOST_ROWS = 1000


def arm_captions(grid: Grid) -> dict[Arm, str]:
    arms = list(dict.fromkeys(column.cell.arm for column in grid.columns))
    return dict(zip(arms, map(without_default_prompt, captions([arm.facts for arm in arms])), strict=True))


def short_title(condition: Condition) -> str:
    """Return three characters that stand for a condition: its stress test, its noise rate or its task."""
    if condition.perturbation:
        return condition.perturbation[:3]
    if condition.closed_book:
        return "cb"
    task = task_of(condition)
    if condition.noise is None or task.noise_rates == (condition.noise,):
        return task.name[:3]
    return ("" if task.name == "noise" else task.name[0]) + points(condition.noise)


def cell_mark(condition: Condition, cluster: Cluster | None) -> Words:
    if not cluster:
        return Words("·", "muted") if cluster is None else Words("!", "bad")
    task = task_of(condition)
    if state_of(task, cluster) == State.MIXED:
        return Words("±", "warning")
    glyph, _, tone = headline(task, cluster[0])
    return Words(glyph, tone)


def grid_blocks(store: Store, grid: Grid) -> Iterator[Block]:
    if len(grid.columns) < 2:
        return
    indexes: Sequence[int] = listed_rows(store, grid)
    yield Heading("Questions")
    yield Paragraph(summary_of(store, grid, indexes, EVERY_QUESTION))
    if len(indexes) > _MOST_ROWS:
        yield Paragraph(f"This page shows the {_MOST_ROWS:,} hardest of the {len(indexes):,} questions.", "warning")
    lines = []
    for index in indexes[:_MOST_ROWS]:
        row = grid.rows[index]
        applies = {
            ALL_WRONG: grid.all_wrong[index],
            "models disagree": grid.disagreement[index],
            "lost with noise": grid.lost_with_noise[index],
            **{f"cause: {cause}": True for cause, _ in row.causes},
            **{f"#{one.category}": True for one in row.annotations if one.category},
        }
        marks = [cell_mark(column.cell.condition, column.clusters[index]) for column in grid.columns]
        lines.append(GridLine(one_line(row.question.text, 200), marks, [name for name in applies if applies[name]]))
    names = arm_captions(grid)
    yield QuestionGrid([(names[one.cell.arm], condition_title(one.cell.condition)) for one in grid.columns], lines)
    yield Paragraph(
        "✓ right, ✗ wrong, ⊘ rejected, ± repeats differ, ! the request failed, · not asked. Labels count.", "muted"
    )
