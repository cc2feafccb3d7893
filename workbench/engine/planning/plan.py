"""From a run's description to its requests. Everything is checked here, before anything is sent."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any

from workbench.analysis.baseline import read_targets
from workbench.axes import Settings, axis_named
from workbench.config import Config
from workbench.datasets.columns import ReadOptions
from workbench.datasets.loading import Dataset, load_dataset
from workbench.engine.planning.output_limits import request_parameters
from workbench.errors import WorkbenchError
from workbench.providers import provider_for
from workbench.providers.pricing import Pricing
from workbench.records import Arm, Cell, Condition, Document, Messages, Prompt, RunSpec, Sample
from workbench.store import plans, runs
from workbench.store.database import Store
from workbench.store.run_locks import lock_run
from workbench.suites import TASKS, conditions_for, task_named
from workbench.suites.prompts import render
from workbench.suites.task import MeanMetric
from workbench.text import digest, encodable, percent
from workbench.transfer.prompts import load_prompt

_BATCH = 200  # questions a transaction, so that other writers never wait long


@dataclass(frozen=True, slots=True)
class Question:
    """A sample under one condition: the same documents for every arm and repeat."""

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
    arms: tuple[Arm, ...]
    """Their prompts are named as in the spec."""
    conditions: tuple[Condition, ...]
    only: tuple[Sample, ...] | None = None
    """These samples in place of the whole dataset."""
    notes: tuple[str, ...] = ()
    own_documents: bool = False
    """Whether the models retrieve for themselves, so that only unanswerable questions should be refused."""
    warning: str = ""
    """What the user must be told of an application before the run starts."""

    @property
    def messages(self) -> tuple[str, ...]:
        return (*self.notes, self.warning) if self.warning else self.notes

    def side(self, arm: Arm) -> int:
        """The place of the arm's prompt among `prompts`, and among a question's messages."""
        return self.spec.prompts.index(arm.prompt)

    def parameters(self, arm: Arm, condition: Condition) -> dict[str, Any]:
        return request_parameters(arm, TASKS[condition.task].max_tokens)

    def cell_key(self, arm: Arm, condition: Condition) -> str:
        """Equal wherever the same requests would be made. Databases hold these, so the recipe must never change."""
        prompt, sent = self.prompts[self.side(arm)], self.parameters(arm, condition)
        factors = dict(condition.factors)
        share, seed = factors.pop("correct", 0.0), factors.pop("seed", None)
        factors.pop("passages", None)
        made_of = (self.dataset.fingerprint, f"'{condition.task}'", condition.noise, condition.passages, share, seed)
        data = f"('{self.dataset.name}', {', '.join(map(str, made_of))})"
        limits = ", ".join(f"'{name}': {sent.pop(name)}" for name in ("max_tokens", "temperature") if name in sent)
        more = [json.dumps([factors, sent, arm.alias_of], sort_keys=True)] if factors or sent or arm.alias_of else []
        return digest(arm.model, prompt.name, prompt.body, data, f"{{{limits}}}", *more)

    def question(self, sample: Sample, condition: Condition) -> Question:
        documents = TASKS[condition.task].documents(sample, condition) if condition.passages else ()
        if sample.document_ids:
            documents = tuple(replace(one, id=sample.document_ids.get(one.text)) for one in documents)
        return Question(
            sample, condition, documents, tuple(render(p, sample, condition, documents) for p in self.prompts)
        )

    def _asks(self, sample: Sample, task: str) -> bool:
        return task in sample.tasks and (
            sample.unanswerable or not (self.own_documents and TASKS[task].wants_rejection)
        )

    def questions(self) -> Iterator[Question]:
        """Sample by sample, so that a run stopped early has covered every condition alike."""
        taken: Counter[Condition] = Counter()
        limit = self.spec.limit or math.inf
        samples: Iterable[Sample] = self.dataset if self.only is None else self.only
        for sample in samples:
            for condition in self.conditions:
                if self._asks(sample, condition.task) and taken[condition] < limit:
                    taken[condition] += 1
                    yield self.question(sample, condition)
            if all(taken[condition] >= limit for condition in self.conditions):
                return


def check_models(spec: RunSpec, config: Config) -> None:
    for name in (*spec.models, *([spec.judge] if spec.judge else [])):
        model = config.models[name].model if name in config.models else name
        provider = provider_for(model, config)
        provider.check()
        if spec.max_cost is not None and not provider.states_cost and Pricing(model, provider, config).price() is None:
            raise WorkbenchError(
                f"The price of {model} is unknown, so --max-cost cannot limit it. "
                f'Add [prices."{model}"] to the config file, or drop --max-cost.'
            )


def arms_of(spec: RunSpec, config: Config) -> tuple[Arm, ...]:
    """A swept value comes before the run's own, and that before a named model's."""
    swept = {name: values for name, values in spec.vary.items() if axis_named(name).of_model}
    arms = []
    for model, prompt, *values in product(spec.models, spec.prompts, *swept.values()):
        named = config.models.get(model)
        parameters = {**(named.parameters if named else {}), **spec.parameters, **dict(zip(swept, values, strict=True))}
        arms.append(Arm(model, prompt, Settings(parameters), named.model if named else None))
    return tuple(arms)


def _feasible(conditions: list[Condition], dataset: Dataset, asked: bool) -> tuple[list[Condition], list[str]]:
    """Noise rates that would give every sample the same documents are one condition, unless they were `asked` for."""
    alike: dict[object, list[Condition]] = defaultdict(list)
    real = {}
    for one in conditions:
        shapes = [sample for sample in dataset.shapes.values() if one.task in sample.tasks and one.passages]
        roles = [Counter(document.role for document in TASKS[one.task].documents(sample, one)) for sample in shapes]
        alike[one.task, one.factors, tuple(tuple(sorted(own.items())) for own in roles) or one.noise].append(one)
        real[one] = sum(own["noise"] for own in roles) / (sum(own.total() for own in roles) or 1)
    notes, dropped = [], set[Condition]()
    for same in (same for same in alike.values() if len(same) > 1):
        kept, rates = (
            min(same, key=lambda one: abs((one.noise or 0) - real[one])),
            ", ".join(percent(one.noise) for one in same),
        )
        stay = asked or len({math.ceil(one.passages * (one.noise or 0)) for one in same}) == 1  # rounding, not the data
        fate = "" if stay else f", so only {percent(kept.noise)} is run"
        notes.append(
            f"{kept.task}: with these documents the noise rates {rates} are all really about {real[kept]:.0%}{fate}."
        )
        dropped |= set() if stay else set(same) - {kept}
    return [one for one in conditions if one not in dropped], list(dict.fromkeys(notes))


def make_plan(store: Store, spec: RunSpec, config: Config, dataset: Dataset | None = None) -> Plan:
    tasks = [task_named(name).name for name in dict.fromkeys(spec.tasks)]
    prompts = tuple(load_prompt(name, store) for name in spec.prompts)
    if len({(prompt.name, prompt.body) for prompt in prompts}) < len(prompts):
        raise WorkbenchError("Two of the prompts are the same one. Give different prompts.")
    dataset = dataset or load_dataset(spec.data, ReadOptions(**spec.reading))
    for task in tasks:
        dataset.require(task)
    conditions = [condition for task in tasks or dataset.tasks for condition in conditions_for(task, spec)]
    if not tasks:  # closed-book, a task of noise alone would be another task's questions over again
        conditions = [one for one in conditions if not (one.closed_book and TASKS[one.task].fixed_noise)] or conditions
    conditions, notes = _feasible(conditions, dataset, asked=bool(spec.noise))
    tasks = list(dict.fromkeys(condition.task for condition in conditions))
    read_targets(spec.targets, tasks, [MeanMetric(name, is_rate=False) for name in spec.scorers])
    for name in spec.vary:
        if not axis_named(name).of_model and not any(name in TASKS[task].factors for task in tasks):
            raise WorkbenchError(f"--vary {name}: that changes nothing in {', '.join(tasks)}.")
    spec = replace(spec, data=dataset.source, models=tuple(dict.fromkeys(map(encodable, spec.models))))
    return Plan(spec, dataset, prompts, arms_of(spec, config), tuple(conditions), notes=(*dataset.notes, *notes))


def _write_cells(store: Store, plan: Plan, run_id: int) -> dict[Condition, list[tuple[int, int]]]:
    """For each condition, its cells' ids, each with the side of its prompt."""
    cells: dict[Condition, list[tuple[int, int]]] = {condition: [] for condition in plan.conditions}
    for arm, condition in product(plan.arms, plan.conditions):
        prompt_id = runs.save_prompt(store, plan.prompts[plan.side(arm)])[0]
        key, sent = plan.cell_key(arm, condition), plan.parameters(arm, condition)
        cells[condition].append(
            (plans.add_cell(store, run_id, key, Cell(arm, condition), prompt_id, sent), plan.side(arm))
        )
    return cells


def write_plan(store: Store, plan: Plan, run_id: int | None = None, kind: str = "run") -> int:
    """Store the requests as a new run, or add them to `run_id`. Arms alternate, request by request."""
    spec, questions = plan.spec, plan.questions()
    run_id = run_id or runs.create_run(store, kind, spec)
    with lock_run(store, run_id):
        with store.transaction():
            runs.set_fingerprint(store, run_id, plan.dataset.fingerprint)
            cells = _write_cells(store, plan, run_id)
        while batch := list(islice(questions, _BATCH)):
            with store.transaction():
                for question in batch:
                    sample_id = plans.add_sample(store, question.sample)
                    requests = [plans.add_request(store, sent, question.documents) for sent in question.messages]
                    for repeat, (cell_id, side) in product(range(spec.repeats), cells[question.condition]):
                        plans.add_result(store, cell_id, sample_id, repeat + 1, requests[side])
        plans.describe_cells(store, run_id)
        runs.set_status(store, run_id, "stopped")
    return run_id
