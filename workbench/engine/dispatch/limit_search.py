"""Asking again with a higher output limit when a model's reasoning has used it all up."""

import math
from dataclasses import replace

from workbench.engine.planning.output_limits import OutputLimit
from workbench.providers.base import Fault, Remedy, TooLarge
from workbench.records import Response
from workbench.scoring.matching.reasoning import NO_ANSWER, never_answered
from workbench.store.plans import Job


def _limit_of(job: Job) -> int:
    limit: int = job.request.parameters["max_tokens"]
    return limit


def limit_variants(planned: Job, output_limit: OutputLimit) -> list[Job]:
    """Return the planned job, and a copy for each higher output limit up to the one that its model needs."""
    variants = [planned]
    if planned.request.has_default_max_tokens:
        for limit in output_limit.ladder(_limit_of(planned))[1:]:
            request = replace(planned.request, parameters={**planned.request.parameters, "max_tokens": limit})
            variants.append(replace(planned, request=request))
    return variants


class LimitSearch:
    """The search for an output limit under which one job gets an answer.

    Send `next_job` and pass the outcome to `record`, until `next_job` is None.
    """

    def __init__(self, planned: Job, output_limit: OutputLimit) -> None:
        self._planned = planned
        self._output_limit = output_limit
        self._tried: list[Job] = []
        self._too_high = math.inf
        self._advice = "Give a higher --max-tokens"
        self.next_job: Job | None = self._highest_variant()

    def _highest_variant(self) -> Job:
        variants = limit_variants(self._planned, self._output_limit)
        allowed = [variant for variant in variants if _limit_of(variant) < self._too_high]
        return allowed[-1]

    def record(self, job: Job, response: Response, fault: Fault | None) -> tuple[Response, Fault | None]:
        """Choose `next_job`, and return the outcome to store. Running out of tokens counts as a failure."""
        self._tried.append(job)
        self.next_job = None
        limit_fault = self._learn_from_outcome(job, response, fault)
        if limit_fault is None:
            return response, fault
        candidate = self._highest_variant()
        if candidate not in self._tried:
            self.next_job = candidate
        return replace(response, error=str(limit_fault)), limit_fault

    def _learn_from_outcome(self, job: Job, response: Response, fault: Fault | None) -> Fault | None:
        """Update the output limit from an outcome.

        Return a fault if the limit was too low for an answer, or was raised too high.
        """
        limit = _limit_of(job)
        if fault is None:
            self._output_limit.record_accepted(limit)
            if not never_answered(response):
                return None
            if self._planned.request.has_default_max_tokens:
                self._output_limit.record_exhausted(limit)
            return Fault(Remedy.FAIL_REQUEST, f"{NO_ANSWER} of {limit:,} tokens. {self._advice}")

        was_raised = job is not self._planned
        was_billed = response.usage.input is not None
        if isinstance(fault, TooLarge) and was_raised and not was_billed:
            self._output_limit.record_too_large(limit, for_any_prompt=fault.remedy is Remedy.STOP_MODEL)
            self._too_high = limit
            self._advice = f"A limit of {limit:,} was refused: {fault}"
            return TooLarge(Remedy.FAIL_REQUEST, f"{NO_ANSWER}, and {limit:,} tokens were refused: {fault}")
        return None
