"""A summary of each judge in a run: unreadable replies, differences from `fuzzy`, and agreement with labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from workbench.analysis.agreement import Agreement, agreements
from workbench.analysis.judge_trust import labelled_opinions, weak_judges, who_was_right
from workbench.analysis.metrics import judges_in
from workbench.analysis.tallies import load_tallies
from workbench.records import Opinions
from workbench.store.database import Store
from workbench.store.judgements import reply_counts
from workbench.store.selection import Selection, cells_of, ids_with_opinions, scope_sql


@dataclass(frozen=True, slots=True)
class JudgeCard:
    judge: str
    replies: int
    """The number of the judge's replies. It is 0 for judgings by earlier releases, which did not count them."""
    unreadable: int
    judged: int
    """The number of responses on which the judge gave a verdict."""
    differing: tuple[int, ...]
    """The ids of the results on which the judge differs from `fuzzy`."""
    judge_right: int
    fuzzy_right: int
    """`judge_right` and `fuzzy_right` count who was right, on labelled responses in any run where they differ."""
    agreement: tuple[Agreement, ...]
    """The agreement with the labels, for the judge and for `fuzzy`."""
    weak: bool


def judges_of_selection(store: Store, selection: Selection) -> list[str]:
    """Return the judges of the selected results, including judges that gave no readable reply."""
    with_verdicts = judges_in(load_tallies(store, selection).values())
    asked = reply_counts(store, scope_sql(selection, cells_of(store, selection)))
    return list(dict.fromkeys([*with_verdicts, *asked]))


def _card(
    store: Store,
    selection: Selection,
    judge: str,
    counts: Mapping[str, tuple[int, int]],
    right: Counter[tuple[str, bool]],
    rows: Sequence[Agreement],
) -> JudgeCard:
    source = f"judge:{judge}"

    def differs(opinions: Opinions) -> bool:
        said = opinions.by(source)
        return said is not None and said.differs_from(opinions.fuzzy)

    replies, unreadable = counts.get(judge, (0, 0))
    own_aspects = {row.aspect for row in rows if row.scoring == source}
    return JudgeCard(
        judge=judge,
        replies=replies,
        unreadable=unreadable,
        judged=len(ids_with_opinions(store, selection, lambda opinions: opinions.by(source) is not None)),
        differing=tuple(ids_with_opinions(store, selection, differs)),
        judge_right=right[judge, True],
        fuzzy_right=right[judge, False],
        agreement=tuple(row for row in rows if row.scoring in ("fuzzy", source) and row.aspect in own_aspects),
        weak=judge in weak_judges(store),
    )


def judge_cards(store: Store, selection: Selection) -> list[JudgeCard]:
    judges = judges_of_selection(store, selection)
    if not judges:
        return []
    counts = reply_counts(store, scope_sql(selection, cells_of(store, selection)))
    right = who_was_right(labelled_opinions(store))
    rows, _ = agreements(store, selection)
    return [_card(store, selection, judge, counts, right, rows) for judge in judges]
