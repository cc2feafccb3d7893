"""Asking the writer for the questions that a perturbation needs, before a run sends them.

Until the writer has replied, such a result is pending and has the clean request. It is never sent in that state.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from workbench.config import Config
from workbench.engine.dispatch.committer import Answered
from workbench.engine.planning.perturbing import generator_for
from workbench.engine.planning.plain_requests import plain_request
from workbench.engine.planning.plan import arms_of
from workbench.records import RunSpec
from workbench.store import plans
from workbench.store.database import Store
from workbench.store.prompts import run_prompts
from workbench.store.skips import Skip, add_skips
from workbench.suites.perturbations import PERTURBATIONS
from workbench.suites.perturbations.base import WRITER_MAX_TOKENS, Original, Perturbation
from workbench.suites.prompts import render


def awaited_perturbation(job: plans.Job) -> Perturbation | None:
    """Return the job's perturbation if the job still waits for the writer."""
    perturbation = PERTURBATIONS.get(job.cell.condition.perturbation or "") if job.cell and not job.edit else None
    return perturbation if perturbation and perturbation.writer_prompt else None


class QuestionWriting:
    def __init__(self, store: Store, run_id: int, writer: str, models: Iterable[str], config: Config) -> None:
        (arm,) = arms_of(RunSpec((writer,)), config)
        self.model = arm.model_id
        self.jobs: list[plans.Job] = []
        """The writer's jobs. They have no cell, and their ids are negative so that none is a result's."""
        self._run_id = run_id
        self._prompts = run_prompts(store, run_id)
        self._waiting: dict[str, list[plans.Job]] = defaultdict(list)
        for job in [
            job for model in models for job in plans.open_jobs(store, run_id, model) if awaited_perturbation(job)
        ]:
            perturbation = awaited_perturbation(job)
            assert perturbation and perturbation.writer_prompt
            messages = perturbation.writer_prompt(job.sample)
            messages_hash = plans.hash_messages(messages)
            if messages_hash not in self._waiting:
                request = plain_request(arm, messages, WRITER_MAX_TOKENS)
                request_id = plans.add_request(store, messages, ())
                self.jobs.append(plans.Job(-1 - len(self.jobs), request, request_id, messages_hash, job.sample))
            self._waiting[messages_hash].append(job)

    def record(self, store: Store, answered: Answered) -> int:
        """Put the writer's reply into the requests that wait for it. Return how many were dropped as invalid."""
        if answered.response.error is not None:
            return 0
        written = "" if answered.response.truncated else answered.response.raw
        skips = []
        for job in self._waiting[answered.job.messages_hash]:
            perturbation = awaited_perturbation(job)
            assert perturbation and job.cell
            arm, condition = job.cell.arm, job.cell.condition
            changed = perturbation.apply(
                Original(job.sample, job.documents, generator_for(job.sample, condition), written=written)
            )
            if changed is None:
                plans.drop_result(store, job.id)
                skips.append(Skip(arm.model, perturbation.name, perturbation.needs, (job.sample.id,)))
                continue
            as_sent = replace(job.sample, question=changed.edit.question)
            messages = render(self._prompts[arm.prompt], as_sent, condition, job.documents)
            plans.set_request(store, job.id, plans.add_request(store, messages, job.documents, changed.edit))
        if skips:
            add_skips(store, self._run_id, skips)
        return len(skips)
