"""What judges said of each result. A verdict on the answer counts only while that answer is the expected one."""

from workbench.records import Opinions, Outcome, Result
from workbench.store.codec import SAMPLE, sample_from
from workbench.store.database import Store
from workbench.store.opinions import change_opinions


def _expectation_of(store: Store, result_id: int) -> str | None:
    """None if the result has been deleted."""
    sql = f"SELECT {SAMPLE} FROM run_results i JOIN samples s ON s.id = i.sample WHERE i.id = ?"
    return next((sample_from(row).expectation for row in store.named(sql, (result_id,))), None)


def _insert(store: Store, result_id: int, judge: str, aspect: str, expectation: str, verdict: bool | None) -> None:
    about = {"result_id": result_id, "judge": judge, "aspect": aspect, "expectation": expectation}
    store.insert("judgements", about | {"verdict": verdict}, "REPLACE")


def _apply(store: Store, result_id: int, judge: str, aspect: str, verdict: bool) -> None:
    change_opinions(store, result_id, lambda opinions: opinions.judged(judge, Outcome(**{aspect: verdict})))


def add_judgement(store: Store, result_id: int, judge: str, aspect: str, shown: str, verdict: bool | None) -> bool:
    """`shown` is the sample's expectation when the judge was asked. Returns whether the verdict now counts."""
    expectation = _expectation_of(store, result_id)
    if expectation is None:
        return False
    _insert(store, result_id, judge, aspect, shown if aspect == "correct" else "", verdict)
    if verdict is None or (aspect == "correct" and shown != expectation):
        return False
    _apply(store, result_id, judge, aspect, verdict)
    return True


def follow_correction(store: Store, result: Result, before: str) -> None:
    """Set aside the verdicts on the expectation `before`, and bring back any on the result's present one."""
    if result.opinions is None:
        return
    for opinion in result.opinions.of_kind("judge"):
        if opinion.outcome.correct is not None:
            _insert(store, result.id, opinion.author, "correct", before, opinion.outcome.correct)
    change_opinions(store, result.id, Opinions.without_judged_answers)
    sql = "SELECT judge, verdict FROM judgements WHERE result_id = ? AND expectation = ? AND verdict IS NOT NULL"
    for judge, verdict in store.all(sql, (result.id, result.sample.expectation)):
        _apply(store, result.id, judge, "correct", bool(verdict))


def remove_judge(store: Store, result_id: int, judge: str) -> None:
    store.execute("DELETE FROM judgements WHERE result_id = ? AND judge = ?", (result_id, judge))
    change_opinions(store, result_id, lambda opinions: opinions.without(f"judge:{judge}"))
