"""Estimating a run's requests, tokens and cost, without sending anything."""

from dataclasses import dataclass
from typing import Any

from workbench.config import Config
from workbench.engine.planning.output_limits import OutputLimit
from workbench.engine.planning.plan import Plan
from workbench.providers import provider_for
from workbench.providers.pricing import Pricing, tier_in
from workbench.records import Arm, Condition, Messages, Usage
from workbench.store import responses
from workbench.store.database import Store
from workbench.store.plans import hash_messages
from workbench.suites import TASKS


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
    """None if the price is unknown."""


class _ModelEstimator:
    """Adds up the estimate for one model."""

    def __init__(self, store: Store, plan: Plan, config: Config, arm: Arm, seen: set[str]) -> None:
        """`seen` holds the identities of the requests counted so far. It is shared, since two names may be aliases."""
        self.estimate = Estimate(arm.model)
        self._store = store
        self._plan = plan
        self._seen = seen
        self._model_id = arm.model_id
        self._provider = provider_for(arm.model_id, config)
        self._pricing = Pricing(arm.model_id, self._provider, config)
        self._output_limit = OutputLimit(responses.kept_output_limit(store, self._provider.endpoint, arm.model_id))
        tasks = {condition.task for condition in plan.conditions}
        self._typical_output = {
            task: responses.typical_output(store, arm.model_id, task) or TASKS[task].max_tokens / 10 for task in tasks
        }

    def add(self, arm: Arm, condition: Condition, messages_hash: str, prompt_tokens: int, repeat: int) -> None:
        parameters = self._plan.parameters(arm, condition)
        identities = self._identities(arm, parameters, messages_hash, repeat)
        if self._can_reuse(identities):
            self.estimate.reused += 1
        else:
            self._add_needed(condition.task, parameters, prompt_tokens)
        self._seen.add(identities[0])

    def _identities(self, arm: Arm, parameters: dict[str, Any], messages_hash: str, repeat: int) -> list[str]:
        """The request's identity as planned, and then under each higher output limit that it may have been given."""
        planned_limit = parameters["max_tokens"]
        limits = self._output_limit.ladder(planned_limit) if arm.limit_is_ours else [planned_limit]
        endpoint = self._provider.endpoint
        return [
            responses.identity_of(endpoint, self._model_id, parameters | {"max_tokens": limit}, messages_hash, repeat)
            for limit in limits
        ]

    def _can_reuse(self, identities: list[str]) -> bool:
        if not self._provider.reusable:
            return False
        if identities[0] in self._seen:
            return True
        if self._plan.spec.fresh:
            return False
        return any(responses.find_response(self._store, identity) for identity in identities)

    def _add_needed(self, task: str, parameters: dict[str, Any], prompt_tokens: int) -> None:
        limit = max(parameters["max_tokens"], self._output_limit.floor)
        output_tokens = round(min(limit, self._typical_output[task]))
        cost = self._pricing.cost(Usage(prompt_tokens, output_tokens), tier_in(parameters))
        total = self.estimate
        total.needed += 1
        total.input_tokens += prompt_tokens
        total.output_tokens += output_tokens
        if cost is None or total.cost is None:
            total.cost = None
        else:
            total.cost += cost


def estimate(store: Store, plan: Plan, config: Config) -> list[Estimate]:
    """One estimate for each model of the plan."""
    seen: set[str] = set()
    estimators: dict[str, _ModelEstimator] = {}
    for arm in plan.arms:
        if arm.model not in estimators:
            estimators[arm.model] = _ModelEstimator(store, plan, config, arm, seen)

    for question in plan.questions():
        hashes = [hash_messages(messages) for messages in question.messages]
        sizes = [input_tokens(messages) for messages in question.messages]
        for arm in plan.arms:
            index = plan.prompt_index(arm)
            for repeat in range(1, plan.spec.repeats + 1):
                estimators[arm.model].add(arm, question.condition, hashes[index], sizes[index], repeat)
    return [estimator.estimate for estimator in estimators.values()]
