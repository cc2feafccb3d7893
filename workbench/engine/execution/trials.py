"""Asking one question outside any run, over whichever documents the user has chosen."""

from collections.abc import Sequence

from workbench import suites
from workbench.config import PhraseSettings
from workbench.engine.planning.plan import Plan
from workbench.records import Arm, Cell, Condition, Document, Request, Response, Result, Sample
from workbench.store.plans import Job
from workbench.suites.prompts import render


def trial_jobs(
    plan: Plan, arms: Sequence[Arm], sample: Sample, condition: Condition, documents: Sequence[Document]
) -> list[Job]:
    """Make one job for each arm. Without documents, the question is asked closed-book."""
    if condition.passages and not documents:
        condition = Condition.of(condition.task, condition.noise, passages=0)
    has_expectation = sample.answer or sample.instructions or sample.unanswerable
    scored_as = condition if has_expectation else Condition("logs")
    jobs = []
    for number, arm in enumerate(arms, start=1):
        prompt = plan.prompts[plan.prompt_index(arm)]
        request = Request(
            model=arm.model_id,
            messages=render(prompt, sample, condition, documents),
            parameters=plan.parameters(arm, condition),
            question=sample.question,
            documents=tuple(document.text for document in documents),
            has_default_max_tokens=arm.has_default_max_tokens,
            history=sample.history,
        )
        job = Job(
            id=-number,  # never that of a stored result
            request=request,
            request_id=0,  # this and the hash are filled in when the request is stored
            messages_hash="",
            sample=sample,
            documents=tuple(documents),
            cell=Cell(arm, scored_as),
        )
        jobs.append(job)
    return jobs


def trial_result(job: Job, response: Response, settings: PhraseSettings) -> Result:
    """Score a trial's response, as a result that belongs to no run and is not stored."""
    assert job.cell
    opinions = None
    if not response.error:
        opinions = suites.assess(job.attempt(response), settings).opinions
    return Result(
        id=job.id,
        run_id=0,
        cell=job.cell,
        repeat=1,
        sample=job.sample,
        documents=job.documents,
        messages=job.request.messages,
        response=response,
        opinions=opinions,
    )
