"""What a search works on: its tasks, the template that it edits, and its development and held-back samples."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from workbench.config import Config
from workbench.datasets.holding_back import held_back_questions
from workbench.engine.planning.perturbing import USUAL_NOISE
from workbench.engine.planning.plan import Plan, without_seen
from workbench.engine.start import prepare
from workbench.errors import WorkbenchError
from workbench.records import RunSpec, Sample
from workbench.store.database import Store
from workbench.store.prompts import questions_used_to_choose
from workbench.suites.prompts import template_key
from workbench.text import digest, listed, plural

USUAL_BUDGET = 500
_SHARE_FOR_THE_TEST = 0.4
_SHARE_FOR_ONE_PROMPT = 0.12
_FEWEST_SAMPLES = 3


@dataclass(frozen=True)
class SearchSpace:
    plan: Plan
    """The plan of the first prompt."""
    key: str
    """The key of the template whose instruction is rewritten."""
    development: list[Sample]
    held_back: list[Sample]
    tested: list[Sample]
    """The held-back samples that the budget allows in the final test."""
    tested_before: int
    """The number of those that have been used to try prompts already."""

    @property
    def description(self) -> str:
        spec = self.plan.spec
        warning = f" {self.tested_before:,} of those have tested other prompts already, so a win could be luck."
        return (
            f"The search makes at most {spec.budget:,} requests, on {listed(spec.tasks)}. "
            f"It tries prompts on {plural(len(self.development), 'question')}, "
            f"and tests the best on {plural(len(self.tested), 'held-back question')}."
        ) + warning * bool(self.tested_before)

    def requests(self, samples: Sequence[Sample]) -> int:
        """Return how many requests one prompt needs on these samples."""
        return _requests(self.plan, samples)


def _requests(plan: Plan, samples: Sequence[Sample]) -> int:
    return len(plan.arms) * sum(condition.task in sample.tasks for sample in samples for condition in plan.conditions)


def _mixed(samples: Sequence[Sample]) -> list[Sample]:
    """Return the samples in a seeded random order in which the kinds take turns, so that any first few have each."""
    by_kind = defaultdict(list)
    for sample in sorted(samples, key=lambda sample: digest("search", sample.key)):
        by_kind[sample.tasks].append(sample)
    return list(filter(None, chain.from_iterable(zip_longest(*by_kind.values()))))


def _affordable(plan: Plan, samples: Sequence[Sample], requests: float) -> list[Sample]:
    chosen: list[Sample] = []
    for sample in _mixed(samples):
        requests -= _requests(plan, [sample])
        if requests < 0 and len(chosen) >= _FEWEST_SAMPLES:
            break
        chosen.append(sample)
    return chosen


def search_space(store: Store, spec: RunSpec, config: Config, need_keys: bool = True) -> SearchSpace:
    """Check a search's options, and divide its samples. Nothing is written or sent."""
    if not spec.writer:
        raise WorkbenchError("A search needs a --writer.")
    if len(spec.prompts) != 1:
        raise WorkbenchError("A search starts from one prompt. Give --prompt only once.")
    uncounted = (
        "judge",
        "scorers",
        "perturb",
        "targets",
        "vary",
        "repeats",
        "fresh",
        "until_decided",
        "unseen",
        "part",
    )
    if given := [name for name in uncounted if name in spec.options()]:
        raise WorkbenchError(f"A search for a prompt cannot use {', '.join(given)}.")
    budget = spec.budget or USUAL_BUDGET
    plan = prepare(store, replace(spec, noise=spec.noise or (USUAL_NOISE,), budget=budget), config, need_keys=need_keys)
    if plan.question_only:
        raise WorkbenchError(f"{plan.question_only[0]} never receives a prompt. Put {{messages}} in its body.")

    (prompt,) = plan.prompts
    asked = [
        (sample, condition)
        for sample in plan.asked_samples()
        for condition in plan.conditions
        if condition.task in sample.tasks
    ]
    keys = Counter(template_key(prompt, sample, condition) for sample, condition in asked)
    key = "" if keys[""] and not spec.tasks else keys.most_common(1)[0][0]
    asked = [(sample, condition) for sample, condition in asked if template_key(prompt, sample, condition) == key]
    tasks = tuple(dict.fromkeys(condition.task for _, condition in asked))
    samples = list({id(sample): sample for sample, _ in asked}.values())
    plan = prepare(store, replace(plan.spec, tasks=tasks), config, plan.dataset, need_keys=need_keys)

    held_questions = held_back_questions(plan.dataset)
    held_back = [sample for sample in samples if sample.conversation in held_questions]
    others = [sample for sample in samples if sample.conversation not in held_questions]
    if not (held_back and others):
        raise WorkbenchError(f"{plan.dataset.name} has too few questions for these tasks to hold any back.")
    development = _affordable(plan, others, _SHARE_FOR_ONE_PROMPT * budget)
    tested = _affordable(plan, held_back, _SHARE_FOR_THE_TEST * budget / 2)
    least = 2 * _requests(plan, development) + 1 + 2 * _requests(plan, tested)
    if least > budget:
        raise WorkbenchError(f"A budget of {budget:,} requests is too small to try one prompt. It needs {least:,}.")
    seen = questions_used_to_choose(store, replace(prompt, name=""), [prompt], spec.models)
    return SearchSpace(plan, key, development, held_back, tested, len(tested) - len(without_seen(tested, seen)))
