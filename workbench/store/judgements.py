"""The judges' verdicts on each result.

A judgement of correctness counts only while the answer that the judge was shown is still the expected one.
"""

import json
from collections import defaultdict
from collections.abc import Iterable

from workbench.records import Judgement, Opinions, Outcome, Result
from workbench.store.codec import SAMPLE_COLUMNS, id_list, sample_from
from workbench.store.database import Store
from workbench.store.opinions import change_opinions
from workbench.text import encodable, to_json


def _current_expectation(store: Store, result_id: int) -> str | None:
    """Return the expectation of the result's sample, or None if the result has been deleted."""
    sql = f"SELECT {SAMPLE_COLUMNS} FROM run_results i JOIN samples s ON s.id = i.sample WHERE i.id = ?"
    rows = store.named(sql, (result_id,))
    return sample_from(rows[0]).expectation if rows else None


def save_judgement(
    store: Store, result_id: int, expectation: str, judgement: Judgement, on_conflict: str = "REPLACE"
) -> None:
    """Store a judge's reply without changing the result's opinions."""
    columns = {
        "result_id": result_id,
        "judge": judgement.judge,
        "aspect": judgement.aspect,
        "expectation": expectation if judgement.aspect == "correct" else "",
        "verdict": judgement.verdict,
        "reason": encodable(judgement.reason),
        "spans": to_json(judgement.spans) if judgement.spans else None,
    }
    store.insert("judgements", columns, on_conflict)


def _add_to_opinions(store: Store, result_id: int, judge: str, aspect: str, verdict: bool) -> None:
    outcome = Outcome(**{aspect: verdict})
    change_opinions(store, result_id, lambda opinions: opinions.judged(judge, outcome))


def add_judgement(store: Store, result_id: int, shown: str, judgement: Judgement) -> bool:
    """Store a judge's yes or no on one aspect of a result, and return whether it now counts.

    `shown` is the sample's expectation when the judge was asked.
    """
    expectation = _current_expectation(store, result_id)
    if expectation is None:
        return False
    depends_on_answer = judgement.aspect == "correct"
    save_judgement(store, result_id, shown, judgement)
    is_outdated = depends_on_answer and shown != expectation
    if judgement.verdict is None or is_outdated:
        return False
    _add_to_opinions(store, result_id, judgement.judge, judgement.aspect, judgement.verdict)
    return True


def judgements_of_results(store: Store, result_ids: Iterable[int]) -> dict[int, list[tuple[str, Judgement]]]:
    """Return the judgements by result id, each with the expectation that it depends on, if any."""
    sql = f"""
        SELECT result_id, expectation, judge, aspect, verdict, reason, spans
        FROM judgements WHERE result_id IN {id_list(result_ids)}"""
    found = defaultdict(list)
    for result_id, expectation, judge, aspect, verdict, reason, spans_json in store.all(sql):
        spans = tuple(map(tuple, json.loads(spans_json or "[]")))
        judgement = Judgement(judge, aspect, None if verdict is None else bool(verdict), reason, spans)
        found[result_id].append((expectation, judgement))
    return found


def reply_counts(store: Store, scope: str) -> dict[str, tuple[int, int]]:
    """Return each judge's number of replies in the scope, and how many of them could not be read."""
    sql = f"""
        SELECT j.judge, count(*), count(*) - count(j.verdict)
        FROM judgements j CROSS JOIN run_results i ON i.id = j.result_id
        WHERE {scope}
        GROUP BY j.judge"""
    return {judge: (replies, unreadable) for judge, replies, unreadable in store.all(sql)}


def follow_correction(store: Store, result: Result, before: str) -> None:
    """Update the judges' opinions of a result whose expected answer was corrected.

    Judgements under the old expectation, `before`, are set aside, and any under the present one are restored.
    """
    if result.opinions is None:
        return
    for opinion in result.opinions.of_kind("judge"):
        if opinion.outcome.correct is not None:
            save_judgement(
                store, result.id, before, Judgement(opinion.author, "correct", opinion.outcome.correct), "IGNORE"
            )
    change_opinions(store, result.id, Opinions.without_judged_answers)

    sql = "SELECT judge, verdict FROM judgements WHERE result_id = ? AND expectation = ? AND verdict IS NOT NULL"
    for judge, verdict in store.all(sql, (result.id, result.sample.expectation)):
        _add_to_opinions(store, result.id, judge, "correct", bool(verdict))


def remove_judge(store: Store, result_id: int, judge: str) -> None:
    """Remove everything that one judge said of a result."""
    store.execute("DELETE FROM judgements WHERE result_id = ? AND judge = ?", (result_id, judge))
    change_opinions(store, result_id, lambda opinions: opinions.without(f"judge:{judge}"))
