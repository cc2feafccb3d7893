"""Estimating a run's requests, tokens and cost, without sending anything."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from typing import Any

from workbench.config import Config
from workbench.engine.planning.output_limits import OutputLimit, request_parameters
from workbench.engine.planning.plan import Plan, Question, arms_of
from workbench.providers import provider_for
from workbench.providers.pricing import Pricing, tier_in
from workbench.records import Arm, Messages, RunSpec, Usage
from workbench.store import responses
from workbench.store.database import Store
from workbench.store.plans import Job, hash_messages
from workbench.suites import TASKS
from workbench.suites.judge_questions import questions_of_run
from workbench.suites.judging import JUDGE_MAX_TOKENS
from workbench.suites.perturbations.base import WRITER_MAX_TOKENS

_ASSUMED_LATENCY = 2.0  # seconds, for a model that has not been run yet
_ASSUMED_LOCAL_LATENCY = 6.0
_JUDGE_PROMPT_TOKENS = 160  # without the response
_JUDGE_OUTPUT_TOKENS = 60
SizedPrompt = tuple[str, int]
"""The hash of a request's messages, and their token count."""


def input_tokens(messages: Messages) -> int:
    """Estimate a prompt's tokens: 4 for each message, 1 for every four ASCII characters, and 1 for any other."""
    total = 0
    for message in messages:
        text = message["content"]
        ascii_characters = len(text) if text.isascii() else len(text.encode("ascii", "ignore"))
        other_characters = len(text) - ascii_characters
        total += 4 + ascii_characters // 4 + other_characters
    return total


@dataclass(slots=True)
class Estimate:
    """One model's share of a run. The tokens and the cost are those of the requests that are `needed`."""

    model: str
    needed: int = 0
    reused: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """The cost in dollars, or None if the price is unknown."""
    seconds: float = 0.0
    """The duration, assuming that no rate limit applies."""
    judge: bool = False
    writer: bool = False

    def scaled(self, factor: float) -> "Estimate":
        """Return the estimate for `factor` times as many requests."""
        return replace(
            self,
            needed=int(self.needed * factor),
            reused=0,
            input_tokens=round(self.input_tokens * factor),
            output_tokens=round(self.output_tokens * factor),
            cost=None if self.cost is None else self.cost * factor,
            seconds=self.seconds * factor,
        )


def summed(estimates: Iterable[Estimate]) -> list[Estimate]:
    """Add up the estimates of several runs, model by model."""
    totals: dict[tuple[str, bool], Estimate] = {}
    for one in estimates:
        total = totals.setdefault((one.model, one.judge), Estimate(one.model, judge=one.judge))
        for name in ("needed", "reused", "input_tokens", "output_tokens", "seconds"):
            setattr(total, name, getattr(total, name) + getattr(one, name))
        total.cost = None if total.cost is None or one.cost is None else total.cost + one.cost
    return list(totals.values())


class _ModelEstimator:
    """The running total of the estimate for one model."""

    def __init__(self, store: Store, spec: RunSpec, config: Config, arm: Arm, seen: set[str]) -> None:
        """Start an empty estimate.

        `seen` holds the identities of the requests counted so far. It is shared between estimators, since two names may
        be aliases of one model.
        """
        self.estimate = Estimate(arm.model)
        self._store = store
        self._fresh = spec.fresh
        self._seen = seen
        self._model_id = arm.model_id
        self._provider = provider_for(arm.model_id, config)
        self._pricing = Pricing(arm.model_id, self._provider, config)
        self._output_limit = OutputLimit(responses.kept_output_limit(store, self._provider.endpoint, arm.model_id))
        assumed_latency = _ASSUMED_LOCAL_LATENCY if self._provider.free else _ASSUMED_LATENCY
        latency = responses.typical_latency(store, arm.model_id) or assumed_latency
        self._seconds_each = latency / (spec.concurrency or self._provider.concurrency)

    def add(
        self, arm: Arm, parameters: dict[str, Any], prompt: SizedPrompt, output_tokens: float, repeat: int = 1
    ) -> None:
        messages_hash, prompt_tokens = prompt
        identities = self._identities(arm, parameters, messages_hash, repeat)
        if self._can_reuse(identities):
            self.estimate.reused += 1
        else:
            self.add_needed(parameters, prompt_tokens, output_tokens)
        self._seen.add(identities[0])

    def _identities(self, arm: Arm, parameters: dict[str, Any], messages_hash: str, repeat: int) -> list[str]:
        """Return the request's identity as planned, and then under each higher output limit that it may have had."""
        planned_limit = parameters["max_tokens"]
        limits = self._output_limit.ladder(planned_limit) if arm.has_default_max_tokens else [planned_limit]
        endpoint = self._provider.endpoint
        return [
            responses.identity_of(endpoint, self._model_id, parameters | {"max_tokens": limit}, messages_hash, repeat)
            for limit in limits
        ]

    def stored_reply(self, arm: Arm, parameters: dict[str, Any], messages_hash: str) -> str | None:
        found = (
            responses.find_response(self._store, one) for one in self._identities(arm, parameters, messages_hash, 1)
        )
        return next((response.raw for _, response in filter(None, found)), None)

    def _can_reuse(self, identities: list[str]) -> bool:
        if not self._provider.reusable:
            return False
        if identities[0] in self._seen:
            return True
        if self._fresh:
            return False
        return any(responses.find_response(self._store, identity) for identity in identities)

    def add_needed(self, parameters: dict[str, Any], prompt_tokens: int, typical_output: float) -> None:
        limit = max(parameters["max_tokens"], self._output_limit.floor)
        output_tokens = round(min(limit, typical_output))
        cost = self._pricing.cost(Usage(prompt_tokens, output_tokens), tier_in(parameters))
        total = self.estimate
        total.needed += 1
        total.input_tokens += prompt_tokens
        total.output_tokens += output_tokens
        total.seconds += self._seconds_each
        if cost is None or total.cost is None:
            total.cost = None
        else:
            total.cost += cost


def estimate_judge(store: Store, config: Config, spec: RunSpec, prompts: Iterable[SizedPrompt]) -> Estimate:
    """Estimate the judge's requests for these prompts. `spec` names the judge."""
    (judge,) = arms_of(spec, config)
    estimator = _ModelEstimator(store, spec, config, judge, set())
    parameters = request_parameters(judge, JUDGE_MAX_TOKENS)
    for prompt in prompts:
        estimator.add(judge, parameters, prompt, _JUDGE_OUTPUT_TOKENS)
    return replace(estimator.estimate, judge=True)


def estimate_requests(store: Store, config: Config, spec: RunSpec, like: Iterable[tuple[Job, int]]) -> list[Estimate]:
    """Estimate new requests whose texts are not known yet. Each job stands for a number of requests of its size."""
    estimators: dict[str, _ModelEstimator] = {}
    typical_output = cache(partial(responses.typical_output, store))
    for job, times in like:
        assert job.cell
        arm, task = job.cell.arm, job.cell.condition.task
        if arm.model not in estimators:
            estimators[arm.model] = _ModelEstimator(store, spec, config, arm, set())
        output_tokens = typical_output(arm.model_id, task) or TASKS[task].max_tokens / 10
        for _ in range(times):
            estimators[arm.model].add_needed(
                dict(job.request.parameters), input_tokens(job.request.messages), output_tokens
            )
    return [estimator.estimate for estimator in estimators.values()]


def _with_written_questions(store: Store, plan: Plan, config: Config, estimates: list[Estimate]) -> Iterator[Question]:
    """Yield the plan's questions, with those that the writer has written already. Add its estimate to `estimates`."""
    if not plan.spec.writer:
        yield from plan.questions()
        return
    spec = RunSpec((plan.spec.writer,), concurrency=plan.spec.concurrency)
    (writer,) = arms_of(spec, config)
    estimator = _ModelEstimator(store, spec, config, writer, set())
    estimator.estimate.writer = True
    parameters = request_parameters(writer, WRITER_MAX_TOKENS)
    for question in plan.questions():
        perturbation = plan.perturbations.get(question.condition.perturbation or "")
        if not (perturbation and perturbation.writer_prompt):
            yield question
            continue
        messages = perturbation.writer_prompt(question.sample)
        estimator.add(writer, parameters, (hash_messages(messages), input_tokens(messages)), _JUDGE_OUTPUT_TOKENS)
        written = estimator.stored_reply(writer, parameters, hash_messages(messages))
        if written is None:  # the request is not known yet, so a changed copy of the clean one stands in for it
            yield replace(
                question, messages=tuple([*one, {"role": "user", "content": ""}] for one in question.messages)
            )
        else:
            yield plan.perturbed(question, question.condition, question.sample, written)
    estimates += [estimator.estimate] * bool(estimator.estimate.needed + estimator.estimate.reused)


def estimate(store: Store, plan: Plan, config: Config) -> list[Estimate]:
    """Return one estimate for each model of the plan, and then for its judge and each rubric.

    The judge's estimate is an upper bound: equal responses share a request, and its earlier replies are reused.
    """
    spec = plan.spec
    seen: set[str] = set()
    estimators: dict[str, _ModelEstimator] = {}
    for arm in plan.arms:
        if arm.model not in estimators:
            estimators[arm.model] = _ModelEstimator(store, spec, config, arm, seen)

    @cache
    def typical_output(model_id: str, task: str) -> float:
        return responses.typical_output(store, model_id, task) or TASKS[task].max_tokens / 10

    judge_prompts: list[SizedPrompt] = []
    rubric_prompts: list[SizedPrompt] = []
    rubrics = [config.scorers[name] for name in spec.scorers if name in config.scorers and config.scorers[name].rubric]
    estimates = [estimator.estimate for estimator in estimators.values()]
    for question in _with_written_questions(store, plan, config, estimates):
        prompts = [(hash_messages(messages), input_tokens(messages)) for messages in question.messages]
        aspects = questions_of_run(spec)(question.condition) if spec.judge else ()
        arms = [arm for arm in plan.arms if plan.sends(arm, question)]
        for arm, repeat in product(arms, plan.repeats_of(question.condition)):
            output_tokens = typical_output(arm.model_id, question.condition.task)
            parameters = plan.parameters(arm, question.condition)
            estimators[arm.model].add(arm, parameters, prompts[plan.prompt_index(arm)], output_tokens, repeat)
            if rubrics:
                tokens = _JUDGE_PROMPT_TOKENS + prompts[0][1] + round(output_tokens)
                rubric_prompts.append((str(len(rubric_prompts)), tokens))
            for _ in aspects:  # the response is not known yet, so a number stands in for the prompt's hash
                judge_prompts.append((str(len(judge_prompts)), _JUDGE_PROMPT_TOKENS + round(output_tokens)))

    if spec.judge:
        estimates.append(
            estimate_judge(store, config, RunSpec((spec.judge,), concurrency=spec.concurrency), judge_prompts)
        )
    return estimates + [estimate_judge(store, config, RunSpec((rubric.model,)), rubric_prompts) for rubric in rubrics]


def samples_per_condition(plan: Plan) -> list[int]:
    """Return the number of samples that each condition would have without a limit."""
    counts = Counter(task for sample in plan.only for task in sample.tasks) if plan.only else plan.dataset.counts
    return [counts[condition.task] for condition in plan.conditions if plan.can_run(condition)]
