"""From a run's description to its requests. Everything is checked here, before anything is sent."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any

from workbench.analysis.baseline import read_targets
from workbench.config import Config
from workbench.datasets.loading import Dataset, load_dataset
from workbench.errors import WorkbenchError
from workbench.providers import provider_for
from workbench.providers.pricing import Tariff
from workbench.records import Condition, Document, Messages, Prompt, RunSpec, Sample
from workbench.store import plans, runs
from workbench.store.claims import claim
from workbench.store.database import Store
from workbench.suites import TASKS, conditions_for, task_named
from workbench.suites.prompts import render
from workbench.text import digest, encodable
from workbench.transfer.prompts import load_prompt

_BATCH = 200  # questions a transaction, so that other writers never wait long
_RANGES = {
    "passages": (0, 1000),
    "correct": (0, 1),
    "limit": (1, 10**9),
    "repeats": (1, 1000),
    "temperature": (0, 2),
    "max_tokens": (1, 10**7),
    "concurrency": (1, 1000),
    "max_cost": (0, 10**9),
}


@dataclass(frozen=True, slots=True)
class Question:
    """A sample under one condition: the same documents for every prompt, model and repeat."""

    sample: Sample
    condition: Condition
    documents: tuple[Document, ...]
    messages: tuple[Messages, ...]
    """One for each prompt."""


@dataclass(frozen=True, slots=True)
class Plan:
    spec: RunSpec
    dataset: Dataset
    prompts: tuple[Prompt, ...]
    conditions: tuple[Condition, ...]
    only: tuple[Sample, ...] | None = None
    """These samples in place of the whole dataset."""

    def parameters(self, condition: Condition) -> dict[str, Any]:
        limit = {"max_tokens": self.spec.max_tokens or TASKS[condition.task].max_tokens}
        return limit if self.spec.temperature is None else limit | {"temperature": float(self.spec.temperature)}

    def setup(self, model: str, prompt: Prompt, condition: Condition) -> str:
        c, dataset = condition, self.dataset
        made_of = (dataset.name, dataset.fingerprint, c.task, c.noise, c.passages, c.correct, self.spec.seed)
        return digest(model, prompt.name, prompt.body, repr(made_of), repr(self.parameters(c)))

    def question(self, sample: Sample, condition: Condition) -> Question:
        choose = TASKS[condition.task].documents
        documents = choose(sample, condition, self.spec.seed) if condition.passages else ()
        return Question(
            sample, condition, documents, tuple(render(p, sample, condition, documents) for p in self.prompts)
        )

    def questions(self) -> Iterator[Question]:
        """Sample by sample, so that a run stopped early has covered every condition alike."""
        taken: Counter[Condition] = Counter()
        limit = self.spec.limit or math.inf
        samples: Iterable[Sample] = self.dataset if self.only is None else self.only
        for sample in samples:
            for condition in self.conditions:
                if condition.task in sample.tasks and taken[condition] < limit:
                    taken[condition] += 1
                    yield self.question(sample, condition)
            if all(taken[condition] >= limit for condition in self.conditions):
                return


def check_ranges(spec: RunSpec) -> None:
    stated = [(name, getattr(spec, name), bounds) for name, bounds in _RANGES.items()]
    for name, value, (low, high) in stated + [("noise", rate, (0, 1)) for rate in spec.noise]:
        if value is not None and not low <= value <= high:
            hint = " Write 40% as 0.4." if high == 1 else ""
            raise WorkbenchError(f"--{name.replace('_', '-')} must be between {low} and {high:,}, not {value:g}.{hint}")


def check_models(spec: RunSpec, config: Config) -> None:
    for model in spec.models:
        provider = provider_for(model, config)
        provider.check()
        if spec.max_cost is not None and not provider.states_cost and Tariff(model, provider, config).price is None:
            raise WorkbenchError(
                f"The price of {model} is unknown, so --max-cost cannot limit it. "
                f'Add [prices."{model}"] to the config file, or drop --max-cost.'
            )


def make_plan(store: Store, spec: RunSpec, dataset: Dataset | None = None) -> Plan:
    check_ranges(spec)
    tasks = [task_named(name).name for name in dict.fromkeys(spec.tasks)]
    prompts = tuple(load_prompt(name, store) for name in spec.prompts)
    if len({(prompt.name, prompt.body) for prompt in prompts}) < len(prompts):
        raise WorkbenchError("Both prompts are the same one. Give two different prompts.")
    dataset = dataset or load_dataset(spec.data)
    for task in tasks:
        dataset.require(task)
    # Closed-book, a rejection sample would be a noise sample over again.
    tasks = tasks or [task for task in dataset.tasks if spec.passages or not TASKS[task].fixed_noise] or dataset.tasks
    read_targets(spec.targets, tasks)
    conditions = tuple(condition for task in tasks for condition in conditions_for(task, spec))
    spec = replace(spec, data=dataset.source, models=tuple(dict.fromkeys(map(encodable, spec.models))))
    return Plan(spec, dataset, prompts, conditions)


def _write_cells(store: Store, plan: Plan, run_id: int) -> dict[tuple[str, int, Condition], int]:
    cells = {}
    for model, (side, prompt), condition in product(plan.spec.models, enumerate(plan.prompts), plan.conditions):
        setup, prompt_id = plan.setup(model, prompt, condition), runs.save_prompt(store, prompt)[0]
        parameters = plan.parameters(condition)
        cells[model, side, condition] = plans.add_cell(store, run_id, setup, model, prompt_id, condition, parameters)
    return cells


def write_plan(store: Store, plan: Plan, run_id: int | None = None) -> int:
    """Store the requests as a new run, or add them to `run_id`. Prompts alternate, request by request."""
    spec, questions = plan.spec, plan.questions()
    run_id = run_id or runs.create_run(store, "ab" if len(plan.prompts) == 2 else "run", spec)
    with claim(store, run_id):
        with store.transaction():
            cells = _write_cells(store, plan, run_id)
        while batch := list(islice(questions, _BATCH)):
            with store.transaction():
                for question in batch:
                    sample_id = plans.add_sample(store, question.sample)
                    requests = [plans.add_request(store, sent, question.documents) for sent in question.messages]
                    for repeat, (side, request), model in product(
                        range(spec.repeats), enumerate(requests), spec.models
                    ):
                        plans.add_item(store, cells[model, side, question.condition], sample_id, repeat + 1, request)
        runs.set_status(store, run_id, "stopped")
    return run_id
