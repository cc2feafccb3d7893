"""Filtering and sorting the grid's rows, and summing up why the listed questions fail."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import combinations

from workbench import scoring
from workbench.analysis.causes import is_covered
from workbench.analysis.grid import Grid, State
from workbench.records import Result
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.store.database import Store
from workbench.store.results import load_results
from workbench.suites import task_of
from workbench.text import listed, plural

EVERY_QUESTION = "all"
ALL_WRONG = "all wrong"
SAME_WRONG_ANSWER = "same wrong answer"
FILTERS = {
    EVERY_QUESTION: "every question",
    ALL_WRONG: "no model gets it right, at any noise rate",
    SAME_WRONG_ANSWER: "all models agree, so the expected answer may be wrong",
    "models disagree": "one passes and another fails, under the same condition",
    "lost with noise": "right at the lowest noise rate, and wrong at a higher one",
    "any wrong": "at least one failure",
    "noted": "a response has a note",
}
ORDERS = {
    "difficulty": "the most failures first",
    "disagreement": "the most disagreement first",
    "file": "as in the file",
}
_MOST_SUMMED_UP = 300
_MOST_TAG_VALUES = 200
_WRONG_REFERENCE = "may have a wrong expected answer"
_NOT_EXAMINED = "not yet examined for a cause"
_NOT_COVERED = "in a task whose causes cannot be tested"
_GROUPS = {
    "retrieval": "missed by retrieval",
    "chance": "wrong by chance",
    "position": "lost by the order of the documents",
    "distracted": "distracted by several documents",
    "named": "distracted by a named document",
    "memory": "answered from memory",
    "reading": "misread",
    "unknown": "without a known cause",
}


def shared_wrong_answer(store: Store, grid: Grid, index: int) -> Result | None:
    """Return one of a row's results if two or more models were asked, and all give the same wrong answer."""
    if not grid.all_wrong[index]:
        return None
    columns = [
        column
        for column in grid.columns
        if column.states[index] == State.FAILED
        and not (task_of(column.cell.condition).plants or column.cell.condition.perturbation)
    ]
    least_noise = {column.cell.arm.model: column for column in reversed(columns)}
    if len(least_noise) < 2:
        return None
    results = [one for one in load_results(store, grid.result_ids(store, index, least_noise.values())) if one.opinions]
    if any(not result.sample.answer or (result.opinions and result.opinions.final.rejected) for result in results):
        return None
    answers = [split_reasoning(result.attempt.response.raw)[0] for result in results]
    question = grid.rows[index].question.text
    agree = all(answers) and all(scoring.gives_same_answer(question, *pair) for pair in combinations(answers, 2))
    return min(results, key=lambda result: len(result.attempt.response.raw)) if agree else None


def filters_of(grid: Grid) -> dict[str, str]:
    """Return every filter that applies to the grid, with its description."""
    categories = {one.category for row in grid.rows for one in row.annotations if one.category}
    causes = {cause for row in grid.rows for cause, _ in row.causes}
    tags = {
        f"{name}={value}"
        for row in grid.rows
        if row.question.tags_json != "{}"
        for name, value in row.question.tags.items()
    }
    return {
        **FILTERS,
        **{f"#{name}": "category" for name in sorted(categories)},
        **{f"cause: {cause}": "found by asking again" for cause in sorted(causes)},
        **dict.fromkeys(sorted(tags)[:_MOST_TAG_VALUES], "tag"),
    }


def _test_for(store: Store, grid: Grid, name: str) -> Callable[[int], object]:
    rows = grid.rows
    fixed: dict[str, Callable[[int], object]] = {
        EVERY_QUESTION: lambda _: True,
        ALL_WRONG: lambda index: grid.all_wrong[index],
        SAME_WRONG_ANSWER: lambda index: shared_wrong_answer(store, grid, index),
        "models disagree": lambda index: grid.disagreement[index],
        "lost with noise": lambda index: grid.lost_with_noise[index],
        "any wrong": lambda index: grid.difficulty[index],
        "noted": lambda index: any(one.has_note for one in rows[index].annotations),
    }
    if name in fixed:
        return fixed[name]
    return lambda index: (
        any(f"#{one.category}" == name for one in rows[index].annotations)
        or any(f"cause: {cause}" == name for cause, _ in rows[index].causes)
        or any(f"{tag}={value}" == name for tag, value in rows[index].question.tags.items())
    )


def listed_rows(
    store: Store, grid: Grid, show: str = EVERY_QUESTION, order: str = "difficulty", search: str = ""
) -> list[int]:
    """Return the indexes of the rows that pass a filter of `filters_of`, in one of the `ORDERS`."""
    words = search.casefold()
    found = (
        index
        for index, row in enumerate(grid.rows)
        if not words or words in row.question.text.casefold() or search == row.question.sample_id
    )
    indexes = list(filter(_test_for(store, grid, show), found))
    if order != "file":
        amounts: Sequence[float] = grid.difficulty if order == "difficulty" else grid.disagreement
        indexes.sort(key=amounts.__getitem__, reverse=True)
    return indexes


def _group_of(store: Store, grid: Grid, index: int) -> str:
    """Describe why a question fails: by its most frequent cause, unless the models' agreement explains more."""
    causes = Counter("named" if names_document else cause for cause, names_document in grid.rows[index].causes)
    cause = causes.most_common(1)[0][0] if causes else None
    shared = shared_wrong_answer(store, grid, index) if cause in (None, "reading", "memory", "unknown") else None
    if shared and cause == "memory":  # the models may simply know the answer that the relevant documents give
        relevant = [document for document in shared.documents if document.role == "relevant"]
        shared = shared if scoring.documents_drawn_on(shared.sample, shared.attempt.response.raw, relevant) else None
    if shared:
        return _WRONG_REFERENCE
    if cause:
        return _GROUPS[cause]
    failed = (column.cell.condition for column in grid.columns if column.states[index] in (State.FAILED, State.MIXED))
    return _NOT_EXAMINED if any(map(is_covered, failed)) else _NOT_COVERED


def summary_of(store: Store, grid: Grid, indexes: Sequence[int], show: str) -> str:
    """Return a sentence that divides the listed questions that fail by their cause."""
    is_all_wrong = show in (EVERY_QUESTION, ALL_WRONG, SAME_WRONG_ANSWER)
    failing = [index for index in indexes if (grid.all_wrong[index] if is_all_wrong else grid.difficulty[index])]
    verb = "fails" if len(failing) == 1 else "fail"
    opening = f"{plural(len(failing), 'question')} {verb} {'everywhere' if is_all_wrong else 'somewhere'}"
    if not failing:
        return "No question fails for every model and condition." if is_all_wrong else "No listed question fails."
    if len(failing) > _MOST_SUMMED_UP:
        return f"{opening}."
    groups = Counter(_group_of(store, grid, index) for index in failing)
    parts = [
        f"{count:,} {'' if group == _WRONG_REFERENCE else 'is ' if count == 1 else 'are '}{group}"
        for group, count in groups.most_common()
    ]
    return f"{opening}: {listed(parts)}."
