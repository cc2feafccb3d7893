"""What judges said of each result.

A judgement of correctness counts only while the answer that the judge was shown is still the expected one.
"""

from workbench.records import Opinions, Outcome, Result
from workbench.store.codec import SAMPLE_COLUMNS, sample_from
from workbench.store.database import Store
from workbench.store.opinions import change_opinions


def _current_expectation(store: Store, result_id: int) -> str | None:
    """The expectation of the result's sample, or None if the result has been deleted."""
    sql = f"SELECT {SAMPLE_COLUMNS} FROM run_results i JOIN samples s ON s.id = i.sample WHERE i.id = ?"
    rows = store.named(sql, (result_id,))
    return sample_from(rows[0]).expectation if rows else None


def _save(store: Store, result_id: int, judge: str, aspect: str, expectation: str, verdict: bool | None) -> None:
    columns = {
        "result_id": result_id,
        "judge": judge,
        "aspect": aspect,
        "expectation": expectation,
        "verdict": verdict,
    }
    store.insert("judgements", columns, "REPLACE")


def _add_to_opinions(store: Store, result_id: int, judge: str, aspect: str, verdict: bool) -> None:
    outcome = Outcome(**{aspect: verdict})
    change_opinions(store, result_id, lambda opinions: opinions.judged(judge, outcome))


def add_judgement(store: Store, result_id: int, judge: str, aspect: str, shown: str, verdict: bool | None) -> bool:
    """Store a judge's yes or no on one aspect of a result, and return whether it now counts.

    `shown` is the sample's expectation when the judge was asked. `verdict` is None if the reply could not be read.
    """
    expectation = _current_expectation(store, result_id)
    if expectation is None:
        return False
    depends_on_answer = aspect == "correct"
    _save(store, result_id, judge, aspect, shown if depends_on_answer else "", verdict)
    is_outdated = depends_on_answer and shown != expectation
    if verdict is None or is_outdated:
        return False
    _add_to_opinions(store, result_id, judge, aspect, verdict)
    return True


def follow_correction(store: Store, result: Result, before: str) -> None:
    """Update the judges' opinions of a result whose expected answer was corrected.

    Judgements under the old expectation, `before`, are set aside, and any under the present one are restored.
    """
    if result.opinions is None:
        return
    for opinion in result.opinions.of_kind("judge"):
        if opinion.outcome.correct is not None:
            _save(store, result.id, opinion.author, "correct", before, opinion.outcome.correct)
    change_opinions(store, result.id, Opinions.without_judged_answers)

    sql = "SELECT judge, verdict FROM judgements WHERE result_id = ? AND expectation = ? AND verdict IS NOT NULL"
    for judge, verdict in store.all(sql, (result.id, result.sample.expectation)):
        _add_to_opinions(store, result.id, judge, "correct", bool(verdict))


def remove_judge(store: Store, result_id: int, judge: str) -> None:
    """Remove everything that one judge said of a result."""
    store.execute("DELETE FROM judgements WHERE result_id = ? AND judge = ?", (result_id, judge))
    change_opinions(store, result_id, lambda opinions: opinions.without(f"judge:{judge}"))
