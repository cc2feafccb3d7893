"""Choosing the cells on each side of a comparison, and pairing them."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from pathlib import PurePath
from typing import Any

from workbench.axes import AXES, split_pair, value_as_typed
from workbench.errors import WorkbenchError
from workbench.records import Cell, Condition, differing
from workbench.suites import TASKS, is_own_retrieval

_MAX_LISTED_OPTIONS = 12


@dataclass(frozen=True, slots=True)
class Sides:
    """The user's choice of what to compare: one run or two, and KEY=VALUE filters for each side."""

    runs: tuple[int, ...]
    a: tuple[str, ...] = ()
    b: tuple[str, ...] = ()

    def __str__(self) -> str:
        """Return the flags that choose these sides."""
        words = []
        for setting in self.a:
            words += ["--a", setting]
        for setting in self.b:
            words += ["--b", setting]
        return shlex.join(words)


class UnclearSides(WorkbenchError):
    """The runs do not give exactly one comparison. `options` holds the comparisons that the user could choose."""

    def __init__(self, cause: str, options: Sequence[Sides]) -> None:
        listed = [f"  {option}" for option in options[:_MAX_LISTED_OPTIONS]]
        way_out = "Choose the sides:" if options else "Name a second run to compare it with."
        super().__init__("\n".join([f"{cause} {way_out}", *listed]))
        self.options = options


@dataclass(frozen=True, slots=True)
class Pairing:
    """The cells on each side of a comparison."""

    a: Sequence[Cell]
    b: Sequence[Cell]
    varied: Sequence[str]
    """The names of the facts that the sides differ in. Cells are paired on all the rest."""

    def held_constant(self, cell: Cell) -> dict[str, Any]:
        """Return the facts of a cell that its partner must share."""
        return {name: value for name, value in cell.facts.items() if name not in self.varied and value is not None}

    def _match(self, a: Cell, b: Cell) -> bool:
        facts_a = self.held_constant(a)
        facts_b = self.held_constant(b)
        names = facts_a.keys() | facts_b.keys()
        only_one_retrieves = is_own_retrieval(a.condition) != is_own_retrieval(b.condition)
        if only_one_retrieves or (_only_one_is_closed_book(a, b) and "passages" in self.varied):
            # Without documents, it does not matter how they would have been chosen.
            names -= a.condition.settings.keys() - {"perturbation", "writer"}
        return all(facts_a.get(name) == facts_b.get(name) for name in names)

    def pairs(self) -> Iterator[tuple[Cell, Cell]]:
        """Yield the pairs of matching cells.

        A closed-book cell matches cells at any noise rate, but pairs only with cells that have no partner at their own
        noise rate.
        """
        matches = [(a, b) for a, b in product(self.a, self.b) if self._match(a, b)]
        matched_at_own_noise: set[Cell] = set()
        for a, b in matches:
            if a.condition.noise == b.condition.noise:
                matched_at_own_noise.update((a, b))
        for a, b in matches:
            is_fallback = _only_one_is_closed_book(a, b) and a.condition.noise != b.condition.noise
            if is_fallback and cell_with_documents(a, b) in matched_at_own_noise:
                continue
            yield a, b

    def has_pairs(self) -> bool:
        return any(self.pairs())


def _only_one_is_closed_book(a: Cell, b: Cell) -> bool:
    return a.condition.closed_book != b.condition.closed_book


def cell_with_documents(a: Cell, b: Cell) -> Cell:
    """Return the cell whose settings describe the pair. That is `a`, unless it is given no documents."""
    return b if a.condition.closed_book or is_own_retrieval(a.condition) else a


def _applies_to(name: str, condition: Condition) -> bool:
    """Return whether a fact applies to the condition. All facts do, except possibly the noise rate and factors."""
    is_factor = name in AXES and not AXES[name].of_model
    if name != "noise" and not is_factor:
        return True
    is_zero_passages = name == "passages" and condition.closed_book
    if not condition.passages and not is_zero_passages:
        return False
    task = TASKS[condition.task]
    if name == "noise":
        return not task.fixed_noise
    return name in task.factors


def values_of(cells: Sequence[Cell], name: str) -> list[Any]:
    """Return the distinct values of a fact, among the cells that it applies to."""
    values = [cell.facts.get(name) for cell in cells if _applies_to(name, cell.condition)]
    by_spelling = {value_as_typed(value): value for value in values}
    return list(by_spelling.values())


def _spelled_values(cells: Sequence[Cell], name: str) -> list[str]:
    return [value_as_typed(value) for value in values_of(cells, name)]


def _differing_facts(cells: Sequence[Cell]) -> list[str]:
    return differing([cell.facts for cell in cells])


def _varies_within_a_model(cells: Sequence[Cell], name: str) -> bool:
    cells_by_model: dict[str, list[Cell]] = defaultdict(list)
    for cell in cells:
        cells_by_model[cell.arm.model].append(cell)
    return any(len(values_of(model_cells, name)) > 1 for model_cells in cells_by_model.values())


def _options_by_fact(run_id: int, cells: Sequence[Cell]) -> Iterator[tuple[str, Sides]]:
    """Yield every comparison within a run, with the name of the fact that it varies."""
    for name in _differing_facts(cells):
        if name == "task":
            continue
        # A parameter that differs only between models would repeat the comparison of the models.
        if name != "model" and not _varies_within_a_model(cells, name):
            continue
        for value_a, value_b in combinations(_spelled_values(cells, name), 2):
            yield name, Sides((run_id,), a=(f"{name}={value_a}",), b=(f"{name}={value_b}",))


def options_in(run_id: int, cells: Sequence[Cell]) -> list[Sides]:
    """Return every comparison within a run."""
    return [sides for _, sides in _options_by_fact(run_id, cells)]


def _default_sides(run_id: int, cells: Sequence[Cell]) -> Sides:
    """Return the obvious comparison within a run.

    That is the only comparison of prompts, else the only one that is not of noise rates, else the only one.
    """
    options = list(_options_by_fact(run_id, cells))
    of_prompts = [sides for name, sides in options if name == "prompt"]
    besides_noise = [sides for name, sides in options if name != "noise"]
    besides_tests = [sides for name, sides in options if name not in ("noise", "perturbation", "writer")]
    all_sides = [sides for _, sides in options]
    for candidates in (of_prompts, besides_tests, besides_noise, all_sides):
        if len(candidates) == 1:
            return candidates[0]
    cause = "can be compared in several ways" if options else "has only one model, prompt and setting"
    raise UnclearSides(f"Run {run_id} {cause}.", all_sides)


def _parse_number(typed: str) -> float:
    number = float(typed.rstrip("%"))
    return number / 100 if "%" in typed else number


def _is_typed_as(value: Any, typed: str) -> bool:
    """Return whether the user's text stands for the value. A number may be written in any way, such as 0.4 or 40%."""
    if value_as_typed(value) == typed:
        return True
    try:
        return bool(abs(_parse_number(typed) - value) < 1e-9)
    except (ValueError, TypeError):
        return False


def _with_prompt(cells: Sequence[Cell], typed: str) -> list[Cell]:
    """Return the cells whose prompt has this stored name, or else matches it as `name@1` or as a file path."""
    exact = [cell for cell in cells if cell.arm.prompt == typed]
    if exact:
        return exact

    def is_named(prompt: str) -> bool:
        name, _, _ = prompt.partition("@")
        return typed == f"{prompt}@1" or PurePath(typed).stem == name

    return [cell for cell in cells if is_named(cell.arm.prompt)]


def _with_value(cells: Sequence[Cell], name: str, typed: str) -> list[Cell]:
    """Return the cells whose fact has the value that the user typed. Models and prompts also go by other names."""
    matching = [cell for cell in cells if _is_typed_as(cell.facts.get(name), typed)]
    if matching:
        return matching
    if name == "model":
        return [cell for cell in cells if cell.arm.alias_of == typed]
    if name == "prompt":
        return _with_prompt(cells, typed)
    return []


def _parse_filters(settings: Sequence[str], flag: str) -> dict[str, str]:
    filters = {}
    for setting in settings:
        name, value = split_pair(setting, flag, "model=groq:x")
        filters[name.replace("-", "_")] = value
    return filters


def _filter_cells(cells: Sequence[Cell], filters: Mapping[str, str], flag: str) -> Sequence[Cell]:
    """Return the cells that pass every filter. Raises if there are none."""
    for name, typed in filters.items():
        known = dict.fromkeys(fact for cell in cells for fact in cell.facts)
        if name not in known and typed != "default":
            raise WorkbenchError(f'{flag} {name}={typed}: "{name}" is not a setting here. Use {", ".join(known)}.')
        matching = _with_value(cells, name, typed)
        if not matching:
            choices = ", ".join(_spelled_values(cells, name)) or "default"
            raise WorkbenchError(f"{flag} {name}={typed}: no results have that value. Use {choices}.")
        cells = matching
    return cells


def _varied_facts(a: Sequence[Cell], b: Sequence[Cell], task_was_named: bool) -> list[str]:
    """Return the facts that have one value on side A, and another on side B.

    The task counts only if the user named it.
    """
    varied = []
    for name in _differing_facts([*a, *b]):
        if name == "task" and not task_was_named:
            continue
        values_a = _spelled_values(a, name)
        values_b = _spelled_values(b, name)
        if len(values_a) == 1 and len(values_b) == 1 and values_a != values_b:
            varied.append(name)
    if "task" in varied:  # each task has noise rates of its own
        varied.append("noise")
    return varied


def _narrower_sides(sides: Sides, pairing: Pairing) -> list[Sides]:
    """Suggest narrower sides for two runs whose cells do not pair.

    Each suggestion takes a fact in which the runs share no value, and chooses one value of it on each side.
    """
    options = []
    for name in _differing_facts([*pairing.a, *pairing.b]):
        if name == "task" or name in pairing.varied:
            continue
        values_a = _spelled_values(pairing.a, name)
        values_b = _spelled_values(pairing.b, name)
        if set(values_a) & set(values_b):
            continue
        for value_a, value_b in product(values_a, values_b):
            options.append(Sides(sides.runs, a=(*sides.a, f"{name}={value_a}"), b=(*sides.b, f"{name}={value_b}")))
    return options


def choose(sides: Sides, first: Sequence[Cell], second: Sequence[Cell]) -> Pairing:
    """Choose the cells on each side.

    `first` and `second` are the cells of the two runs. For one run, they are the same.
    """
    is_one_run = len(set(sides.runs)) == 1
    if is_one_run and not sides.a and not sides.b:
        sides = _default_sides(sides.runs[0], first)
    filters_a = _parse_filters(sides.a, "--a")
    filters_b = _parse_filters(sides.b, "--b")
    a = _filter_cells(first, filters_a, "--a")
    b = _filter_cells(second, filters_b, "--b")
    # Within one run, a side without filters gets all the remaining cells.
    if is_one_run and not filters_a:
        a = [cell for cell in a if cell not in b]
    elif is_one_run and not filters_b:
        b = [cell for cell in b if cell not in a]
    pairing = Pairing(a, b, _varied_facts(a, b, task_was_named="task" in filters_a))

    if is_one_run:
        if not pairing.varied or not pairing.has_pairs():
            raise UnclearSides(
                f"{sides} does not select two sides that can be compared.", options_in(sides.runs[0], first)
            )
    elif not pairing.has_pairs():
        options = _narrower_sides(sides, pairing)
        if options:
            raise UnclearSides(f"Runs {sides.runs[0]} and {sides.runs[1]} can be compared in several ways.", options)
    return pairing
