"""Writing imported results to the database, in two phases.

Staging scores the results and stores their parts, which is slow. Adding them to a run is quick, and is done in one
transaction, so that a run shows all of a file or none of it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from workbench import suites
from workbench.config import PhraseSettings
from workbench.records import Assessment, Cell, Opinions, Prompt, Result, ScorerInfo
from workbench.steps import step
from workbench.store import plans, responses
from workbench.store.answer_edits import as_corrected
from workbench.store.causes import put_finding
from workbench.store.codec import subject_of
from workbench.store.database import Store
from workbench.store.judgements import save_judgement
from workbench.store.prompts import save_prompt
from workbench.store.scores import outdate_scores
from workbench.text import digest, to_json
from workbench.transfer.labels import MergeReport, merge_labels

_BATCH_SIZE = 500


class StagedResult(NamedTuple):
    """A scored result whose sample, request and response are stored, and which no run shows yet."""

    result: Result
    sample_id: int
    request_id: int
    response_id: int
    assessment: Assessment | None
    """The assessment, or None for a failed request."""


def _assess(
    store: Store, result: Result, scorers: Mapping[str, ScorerInfo], settings: PhraseSettings
) -> Assessment | None:
    """Score a result, and add the opinions of the judges in its file. Return None for a failed request."""
    if result.response is None or result.response.error is not None:
        return None
    sample = as_corrected(store, result.sample)
    assessment = suites.assess(replace(result, sample=sample).attempt, settings)
    imported = result.opinions or Opinions(())
    if sample.answer != result.sample.answer:
        imported = imported.without_judged_answers()
    opinions = replace(assessment.opinions, given=(*assessment.opinions.given, *imported.given))
    own_scores = {scorers[name]: score for name, score in result.scores.items()}
    return replace(assessment, opinions=opinions, scores={**assessment.scores, **own_scores})


def _store_parts(store: Store, result: Result, assessment: Assessment | None) -> StagedResult:
    assert result.response is not None
    request_id = plans.add_request(store, result.messages, result.documents, result.edit)
    response_id = responses.same_response(store, result.identity, result.response)
    if not response_id:
        response_id = responses.add_response(
            store,
            result.response,
            identity=result.identity,
            run_id=None,
            request_id=request_id,
            endpoint=result.endpoint,
            model=result.cell.arm.model_id,
        )
    sample_id = plans.add_sample(store, result.sample)
    return StagedResult(result, sample_id, request_id, response_id, assessment)


def stage_results(
    store: Store, results: Sequence[Result], scorers: Mapping[str, ScorerInfo], settings: PhraseSettings
) -> list[StagedResult]:
    """Score results and store their parts. Scoring holds no write lock, and storing takes it for a batch at a time."""
    staged = []
    for start in range(0, len(results), _BATCH_SIZE):
        batch = results[start : start + _BATCH_SIZE]
        assessments = [_assess(store, result, scorers, settings) for result in batch]
        with store.transaction():
            for result, assessment in zip(batch, assessments, strict=True):
                staged.append(_store_parts(store, result, assessment))
        step("scoring", len(staged), len(results))
    return staged


def add_cells(store: Store, run_id: int, staged: Sequence[StagedResult], prompts: dict[str, Prompt]) -> dict[Cell, int]:
    """Add the results' cells to the run, and return their ids."""
    cell_ids = {}
    for cell in dict.fromkeys(item.result.cell for item in staged):
        key = digest("imported", str(run_id), to_json(cell.facts))
        prompt_id, _ = save_prompt(store, prompts[cell.arm.prompt])
        cell_ids[cell] = plans.add_cell(store, run_id, key, cell, prompt_id, {})
    return cell_ids


def add_results(store: Store, cell_ids: dict[Cell, int], staged: Sequence[StagedResult], report: MergeReport) -> int:
    """Add the results to their cells, and merge their labels. Return the highest repeat number."""
    highest_repeat = 0
    for result, sample_id, request_id, response_id, assessment in staged:
        repeat = result.repeat
        while not (result_id := plans.add_result(store, cell_ids[result.cell], sample_id, repeat, request_id)):
            repeat += 1  # a second response to one sample is a repeat, not a duplicate to drop
        highest_repeat = max(highest_repeat, repeat)

        if assessment is None or result.response is None:
            responses.attach_failure(store, result_id, response_id)
            continue
        sample = as_corrected(store, result.sample)
        responses.attach(store, result_id, response_id, result.response, sample, assessment)
        for judgement in result.judgements:
            save_judgement(store, result_id, result.sample.expectation, judgement)
        if sample.answer != result.sample.answer:
            outdate_scores(store, result_id)
        elif result.finding:
            put_finding(store, result_id, result.finding)
        if result.labels:
            subject = subject_of(sample.key, result.response.raw)
            incoming = [replace(label, subject=subject) for label in result.labels]
            merge_labels(store, incoming, report, f"sample {sample.id}")
    return highest_repeat
