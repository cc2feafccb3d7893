"""Asking one question outside any run, over whichever documents the user has chosen."""

from collections.abc import Sequence
from dataclasses import replace

from workbench import suites
from workbench.config import PhraseSettings
from workbench.engine.planning.plan import Plan
from workbench.records import Arm, Attempt, Cell, Condition, Document, Request, Response, Result, Sample
from workbench.store.plans import Job
from workbench.suites.prompts import render


def trial_jobs(
    plan: Plan, arms: Sequence[Arm], sample: Sample, condition: Condition, documents: Sequence[Document]
) -> list[Job]:
    """One for each arm. Without documents, the question is asked closed-book."""
    if condition.passages and not documents:
        condition = Condition.of(condition.task, condition.noise, passages=0)
    scored_as = condition if sample.answer or sample.instructions or sample.unanswerable else Condition("logs")
    jobs: list[Job] = []
    for arm in arms:
        messages = render(plan.prompts[plan.side(arm)], sample, condition, documents)
        request = Request(
            arm.model_id,
            messages,
            plan.parameters(arm, condition),
            sample.question,
            tuple(one.text for one in documents),
            history=sample.history,
        )
        job = Job(-len(jobs) - 1, request, 0, "", sample, tuple(documents), Cell(arm, scored_as))
        jobs.append(replace(job, request=replace(job.request, limit_is_ours=arm.limit_is_ours)))
    return jobs


def trial_result(job: Job, response: Response, settings: PhraseSettings) -> Result:
    assert job.cell
    made = None if response.error else suites.assess(Attempt(job.task, job.sample, response, job.documents), settings)
    return Result(
        job.id,
        0,
        job.cell,
        1,
        job.sample,
        job.documents,
        job.request.messages,
        response,
        made.opinions if made else None,
    )
