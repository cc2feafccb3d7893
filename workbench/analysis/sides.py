"""Which cells stand on each side of a comparison, and which of them pair."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import PurePath
from typing import Any

from workbench.axes import AXES, spelled, split_pair
from workbench.errors import WorkbenchError
from workbench.records import Cell, differing
from workbench.suites import TASKS

_MOST_LISTED = 12


@dataclass(frozen=True, slots=True)
class Sides:
    """One run or two, and for each side any KEY=VALUE that its cells must have."""

    runs: tuple[int, ...]
    a: tuple[str, ...] = ()
    b: tuple[str, ...] = ()

    def __str__(self) -> str:
        return shlex.join(
            [word for flag, side in (("--a", self.a), ("--b", self.b)) for one in side for word in (flag, one)]
        )


class UnclearSides(WorkbenchError):
    def __init__(self, cause: str, options: Sequence[Sides]) -> None:
        listed = [f"  {option}" for option in options[:_MOST_LISTED]]
        way_out = "Choose the sides:" if options else "Name a second run to compare it with."
        super().__init__("\n".join([f"{cause} {way_out}", *listed]))
        self.options = options


@dataclass(frozen=True, slots=True)
class Pairing:
    a: Sequence[Cell]
    b: Sequence[Cell]
    varied: Sequence[str]
    """What the sides differ in. They are paired on all the rest."""

    def held(self, cell: Cell) -> dict[str, Any]:
        return {name: value for name, value in cell.facts.items() if name not in self.varied and value is not None}

    def _fits(self, a: Cell, b: Cell) -> bool:
        one, other = self.held(a), self.held(b)
        # Without documents, it is all the same how they would have been chosen.
        moot = (
            a.condition.settings
            if a.condition.closed_book != b.condition.closed_book and "passages" in self.varied
            else ()
        )
        return all(one.get(name) == other.get(name) for name in {*one, *other} if name not in moot)

    def pairs(self) -> Iterator[tuple[Cell, Cell]]:
        fitting = [(a, b) for a in self.a for b in self.b if self._fits(a, b)]
        alike = {
            cell
            for a, b in fitting
            if a.condition.noise == b.condition.noise
            for cell in (a, b)
            if not cell.condition.closed_book
        }
        for a, b in fitting:
            spare = a.condition.closed_book != b.condition.closed_book and a.condition.noise != b.condition.noise
            if not (spare and (b if a.condition.closed_book else a) in alike):
                yield a, b


def values_of(cells: Sequence[Cell], name: str) -> list[Any]:
    """Among the cells that the name applies to."""
    factor = name == "noise" or (name in AXES and not AXES[name].of_model)
    with_documents = [
        cell for cell in cells if cell.condition.passages or (name == "passages" and cell.condition.closed_book)
    ]
    if name == "noise":
        with_documents = [cell for cell in with_documents if not TASKS[cell.condition.task].fixed_noise]
    elif factor:
        with_documents = [cell for cell in with_documents if name in TASKS[cell.condition.task].factors]
    values = [cell.facts.get(name) for cell in (with_documents if factor else cells)]
    return list({spelled(value): value for value in values}.values())


def _values(cells: Sequence[Cell], name: str) -> list[str]:
    return [spelled(value) for value in values_of(cells, name)]


def options_in(run_id: int, cells: Sequence[Cell]) -> list[Sides]:
    """Every comparison within a run. Parameters that only follow the model are not listed again."""
    found = []
    for name in differing([cell.facts for cell in cells]):
        models = {cell.arm.model: [one for one in cells if one.arm.model == cell.arm.model] for cell in cells}
        if name != "task" and (name == "model" or any(len(_values(own, name)) > 1 for own in models.values())):
            found += [
                Sides((run_id,), (f"{name}={a}",), (f"{name}={b}",)) for a, b in combinations(_values(cells, name), 2)
            ]
    return found


def _only_option(run_id: int, cells: Sequence[Cell]) -> Sides:
    options = options_in(run_id, cells)
    prompts = [one for one in options if one.a[0].startswith("prompt=")]
    chosen = [one for one in options if not one.a[0].startswith("noise=")] or options
    if len(prompts) == 1 or len(chosen) == 1:
        return (prompts if len(prompts) == 1 else chosen)[0]
    raise UnclearSides(
        f"Run {run_id} {'can be compared in several ways' if options else 'has one arm under one setting'}.", options
    )


def _same(value: Any, typed: str) -> bool:
    try:
        return spelled(value) == typed or abs(float(typed.rstrip("%")) / (100 if "%" in typed else 1) - value) < 1e-9
    except (ValueError, TypeError):
        return False


def _having(cells: Sequence[Cell], wanted: Mapping[str, str], flag: str) -> Sequence[Cell]:
    for name, typed in wanted.items():
        names = list(dict.fromkeys(key for cell in cells for key in cell.facts))
        if name not in names and typed != "default":
            raise WorkbenchError(f'{flag} {name}={typed}: "{name}" is not a setting here. Use {", ".join(names)}.')
        kept = [cell for cell in cells if _same(cell.facts.get(name), typed)]
        if name == "model":
            kept = kept or [cell for cell in cells if cell.arm.alias_of == typed]
        elif name == "prompt":
            kept = kept or [cell for cell in cells if cell.arm.prompt == typed]
            kept = kept or [
                cell
                for cell in cells
                if f"{cell.arm.prompt}@1" == typed or cell.arm.prompt.partition("@")[0] == PurePath(typed).stem
            ]
        if not kept:
            raise WorkbenchError(
                f"{flag} {name}={typed}: there is none. Use {', '.join(_values(cells, name)) or 'default'}."
            )
        cells = kept
    return cells


def choose(sides: Sides, first: Sequence[Cell], second: Sequence[Cell]) -> Pairing:
    """`first` and `second` are the cells of the two runs, or twice those of the one."""
    one_run = len(set(sides.runs)) == 1
    if one_run and not (sides.a or sides.b):
        sides = _only_option(sides.runs[0], first)
    for_a, for_b = (
        {name.replace("-", "_"): value for name, value in (split_pair(one, flag, "model=groq:x") for one in given)}
        for flag, given in (("--a", sides.a), ("--b", sides.b))
    )
    a, b = _having(first, for_a, "--a"), _having(second, for_b, "--b")
    if one_run:  # a side that is not named is the rest
        a, b = a if for_a else [c for c in a if c not in b], b if for_b else [c for c in b if c not in a]
    varied = []
    for name in differing([cell.facts for cell in (*a, *b)]):
        ours, theirs = _values(a, name), _values(b, name)
        single = len(ours) == len(theirs) == 1 and ours != theirs
        if single and (name != "task" or name in for_a):
            varied.append(name)
    if "task" in varied:
        varied.append("noise")
    pairing = Pairing(a, b, varied)
    if one_run and not (varied and any(pairing.pairs())):
        raise UnclearSides(f"{sides} does not give two sides that pair.", options_in(sides.runs[0], first))
    if not any(pairing.pairs()):
        apart = [
            name
            for name in differing([cell.facts for cell in (*a, *b)])
            if not set(_values(a, name)) & set(_values(b, name))
        ]
        if options := [
            Sides(sides.runs, (*sides.a, f"{name}={ours}"), (*sides.b, f"{name}={theirs}"))
            for name in apart
            if name not in (*varied, "task")
            for ours in _values(a, name)
            for theirs in _values(b, name)
        ]:
            raise UnclearSides(f"Runs {sides.runs[0]} and {sides.runs[1]} can be compared in several ways.", options)
    return pairing
