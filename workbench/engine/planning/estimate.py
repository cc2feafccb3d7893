"""What a run would take, worked out without sending anything."""

from dataclasses import dataclass
from itertools import product

from workbench.config import Config
from workbench.engine.planning.output_limits import OutputLimit
from workbench.engine.planning.plan import Plan
from workbench.providers import provider_for
from workbench.providers.pricing import Pricing, tier_in
from workbench.records import Messages, Usage
from workbench.store import responses
from workbench.store.database import Store
from workbench.store.plans import hash_messages
from workbench.suites import TASKS


def input_tokens(messages: Messages) -> int:
    """Four ASCII characters to a token, and one token for any other character."""
    total = 0
    for message in messages:
        text = message["content"]
        narrow = len(text) if text.isascii() else len(text.encode("ascii", "ignore"))
        total += 4 + narrow // 4 + len(text) - narrow
    return total


@dataclass(slots=True)
class Estimate:
    model: str
    needed: int = 0
    reused: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0


def estimate(store: Store, plan: Plan, config: Config) -> list[Estimate]:
    spec, ids = plan.spec, {arm.model: arm.model_id for arm in plan.arms}
    providers = {name: provider_for(model, config) for name, model in ids.items()}
    pricings = {name: Pricing(ids[name], providers[name], config) for name in ids}
    found = {name: Estimate(name) for name in ids}
    typical = {
        (name, task): responses.typical_output(store, ids[name], task) or TASKS[task].max_tokens / 10
        for name, task in product(ids, {condition.task for condition in plan.conditions})
    }
    limits = {
        name: OutputLimit(responses.kept_output_limit(store, providers[name].endpoint, ids[name])) for name in ids
    }
    seen: set[str] = set()
    for question in plan.questions():
        sizes = [(hash_messages(messages), input_tokens(messages)) for messages in question.messages]
        for arm, repeat in product(plan.arms, range(1, spec.repeats + 1)):
            (sent, size), provider, own = sizes[plan.side(arm)], providers[arm.model], found[arm.model]
            parameters = plan.parameters(arm, question.condition)
            planned = parameters["max_tokens"]
            identities = [
                responses.identity_of(provider.endpoint, arm.model_id, parameters | {"max_tokens": limit}, sent, repeat)
                for limit in ([planned] if "max_tokens" in arm.parameters else limits[arm.model].ladder(planned))
            ]
            stored = not spec.fresh and any(responses.find_response(store, identity) for identity in identities)
            if provider.reusable and (stored or identities[0] in seen):
                own.reused += 1
            else:
                output = round(min(max(planned, limits[arm.model].floor), typical[arm.model, question.condition.task]))
                cost = pricings[arm.model].cost(Usage(size, output), tier_in(parameters))
                own.needed += 1
                own.input_tokens += size
                own.output_tokens += output
                own.cost = None if cost is None or own.cost is None else own.cost + cost
            seen.add(identities[0])
    return list(found.values())
