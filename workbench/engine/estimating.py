"""What a run would take, worked out without sending anything."""

from dataclasses import dataclass
from itertools import product

from workbench.config import Config
from workbench.engine.output_limits import OutputLimit
from workbench.engine.planning import Plan
from workbench.providers import provider_for
from workbench.providers.pricing import Tariff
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
    spec = plan.spec
    providers = {model: provider_for(model, config) for model in spec.models}
    found = {model: Estimate(model) for model in spec.models}
    lengths = {
        (model, c.task): min(
            plan.parameters(c)["max_tokens"],
            responses.typical_output(store, model, c.task) or TASKS[c.task].max_tokens / 10,
        )
        for model, c in product(spec.models, plan.conditions)
    }
    limits = {m: OutputLimit(responses.kept_output_limit(store, p.endpoint, m)) for m, p in providers.items()}
    seen: set[str] = set()
    for question in plan.questions():
        parameters = plan.parameters(question.condition)
        for messages in question.messages:
            sent, size = hash_messages(messages), input_tokens(messages)
            for (model, provider), repeat in product(providers.items(), range(1, spec.repeats + 1)):
                ladder = [spec.max_tokens] if spec.max_tokens else limits[model].ladder(parameters["max_tokens"])
                identities = [
                    responses.identity_of(provider.endpoint, model, parameters | {"max_tokens": n}, sent, repeat)
                    for n in ladder
                ]
                known = identities[0] in seen or (
                    not spec.fresh and any(responses.find_response(store, one) for one in identities)
                )
                seen.add(identities[0])
                if known and provider.reusable:
                    found[model].reused += 1
                else:
                    found[model].needed += 1
                    found[model].input_tokens += size
                    found[model].output_tokens += round(lengths[model, question.condition.task])
    for model, one in found.items():
        if one.needed:
            mean = Usage(one.input_tokens // one.needed, one.output_tokens // one.needed)
            each = Tariff(model, providers[model], config).cost(mean)
            one.cost = None if each is None else each * one.needed
    return list(found.values())
