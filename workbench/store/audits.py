"""A cell's scores as its random audit drew from them. What people did meanwhile would bias the audit otherwise."""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import takewhile

from workbench import suites
from workbench.config import PhraseSettings
from workbench.records import Diagnostic, Opinions
from workbench.store.codec import SAMPLE, sample_from
from workbench.store.database import Store
from workbench.store.opinions import get_opinions

_SURPRISE = 0.01


def before_corrections(store: Store, scope: str) -> dict[int, Opinions]:
    """By result, the scores that the file's own answer gives, where it was corrected.

    People correct the answers that they are shown, so those would no longer stand for the rest.
    """
    found = {}
    for row in store.named(
        f"""SELECT i.id, i.opinions, c.task, r.raw, r.reasoning, {SAMPLE} FROM run_results i
        JOIN samples s ON s.id = i.sample JOIN cells c ON c.id = i.cell_id JOIN responses r ON r.id = i.response_id
        WHERE {scope} AND i.status = 'ok' AND i.sample IN (SELECT id FROM samples WHERE correction IS NOT NULL)"""
    ):
        original, now = sample_from(dict(row) | {"correction": None}), get_opinions(store, row["opinions"])
        was = suites.score(row["task"], original, row["raw"], row["reasoning"], PhraseSettings())
        earlier = {"exact": (was.exact, 0.0), "fuzzy": (replace(now.fuzzy, correct=was.fuzzy.correct), was.doubt)}
        found[row["id"]] = replace(
            now,
            given=tuple(
                replace(one, outcome=earlier[one.source][0], doubt=float(earlier[one.source][1] > 0))
                if one.source in earlier
                else one
                for one in now.given
            ),
        )
    return found


def _so_few(seen: int, drawn: int, share: float) -> float:
    """The chance that a fair audit of `drawn` has at most `seen` in a part of this share."""
    if not 0 < share < 1:
        return 1.0
    logs = (
        math.lgamma(drawn + 1)
        - math.lgamma(k + 1)
        - math.lgamma(drawn - k + 1)
        + k * math.log(share)
        + (drawn - k) * math.log1p(-share)
        for k in range(seen + 1)
    )
    return sum(map(math.exp, logs))


def _audited_elsewhere(store: Store, scope: str, subjects: set[str], audited: set[str]) -> set[str]:
    """The texts that it shares with another cell, if its audit lies among those far more often than by chance."""
    sql = f"""SELECT o.cell_id, group_concat(o.subject)
        FROM (SELECT DISTINCT i.subject FROM run_results i WHERE {scope}) own
        CROSS JOIN run_results o ON o.subject = own.subject GROUP BY o.cell_id"""
    shared = [set(joined.split(",")) & subjects for _, joined in store.all(sql)]
    chances = [_so_few(len(audited - one), len(audited), 1 - len(one) / len(subjects)) for one in shared]
    return shared[chances.index(min(chances))] if min(chances) < _SURPRISE / len(shared) else set()


def _labelled_late(store: Store, texts: dict[str, Opinions], audited: set[str]) -> set[str]:
    """Those that were picked out and labelled once the audit had been drawn with them among the rest.

    Borderline ones form parts of their own, so they may count as known if the audit went on without them.
    """
    first = dict(store.all("SELECT subject, min(created_at) FROM labels GROUP BY subject"))
    times = sorted(first.get(subject, "") for subject in audited)
    every_borderline = all(
        opinions.label for opinions in texts.values() if opinions.borderline
    )  # so none was picked out
    since = {True: times[len(times) * 4 // 5], False: times[0] if _reached(texts, audited) else times[len(times) // 2]}
    return {
        subject
        for subject, opinions in texts.items()
        if opinions.label and subject not in audited and first.get(subject, "") > since[opinions.borderline] > ""
        if not (every_borderline and opinions.borderline)
    }


def _reached(texts: dict[str, Opinions], audited: set[str]) -> set[str]:
    """Those that the audit's queue, which is in the order of subjects, has come to. Empty if it was drawn otherwise."""
    order, last = sorted(texts), max(audited)
    passed = order[: order.index(last) + 1]
    if sum(not texts[subject].label for subject in passed) > len(audited) / 4:  # more than a person skips
        return set()
    return {*passed, *takewhile(lambda subject: texts[subject].label, order[len(passed) :])}


def as_drawn(store: Store, scope: str) -> Counter[tuple[Opinions, ...]] | None:
    """`scope` is a condition on `run_results i` for one cell. None without an audit."""
    original = before_corrections(store, scope)
    sql = f"SELECT i.id, i.sample, i.subject, i.opinions FROM run_results i WHERE {scope} AND i.status = 'ok'"
    rows = [
        (sample, subject, original.get(own) or get_opinions(store, code))
        for own, sample, subject, code in store.all(sql)
    ]
    texts = {subject: opinions for _, subject, opinions in rows}
    audited = {subject for subject, opinions in texts.items() if Diagnostic.AUDITED in opinions.diagnostics}
    if not audited:
        return None
    late, shared = _labelled_late(store, texts, audited), _audited_elsewhere(store, scope, set(texts), audited)
    reached = set(texts) if all(opinions.label for opinions in texts.values()) else _reached(texts, audited)
    clusters: dict[int, list[Opinions]] = defaultdict(list)
    for sample, subject, opinions in rows:
        if subject in late:
            opinions = (
                replace(opinions, diagnostics=opinions.diagnostics | {Diagnostic.AUDITED})
                if subject in reached
                else opinions.labelled((), "")
            )
        clusters[sample].append(
            replace(opinions, diagnostics=opinions.diagnostics | {Diagnostic.SHARED}) if subject in shared else opinions
        )
    return Counter(map(tuple, clusters.values()))
