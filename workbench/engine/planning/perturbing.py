"""Choosing a run's perturbations, and applying them to its requests."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from random import Random
from typing import TYPE_CHECKING, Any

from workbench.config import Config, config_path
from workbench.errors import WorkbenchError
from workbench.keys import redact
from workbench.records import Condition, Document, Edit, RunSpec, Sample
from workbench.suites import TASKS, conditions_for
from workbench.suites.perturbations import PERTURBATIONS, PLAIN_REPEAT
from workbench.suites.perturbations.base import Original, Perturbation, Perturbed
from workbench.suites.task import ACCURACY
from workbench.text import encodable, one_line
from workbench.user_code import load_function, wanted_arguments

if TYPE_CHECKING:
    from workbench.suites.false_answers import FalseVersion, SimilarAnswers

USUAL_NOISE = 0.4
_ALL = "all"


def generator_for(sample: Sample, condition: Condition) -> Random:
    return Random(f"{condition.perturbation}:{condition.factor('seed')}:{sample.key}")


class Falsifier:
    """A maker of false documents for a dataset's requests. It remembers the last, since several tests need them."""

    def __init__(self, samples: Iterable[Sample]) -> None:
        self._samples = samples
        self._similar_answers: SimilarAnswers | None = None
        self._last: tuple[Sample, FalseVersion | None] | None = None

    def false_version(self, original: Original) -> "FalseVersion | None":
        from workbench.suites import false_answers  # its patterns are slow to compile

        if self._similar_answers is None:
            self._similar_answers = false_answers.answers_by_kind(self._samples)
        sample = replace(original.sample, positive=tuple(original.relevant))
        last = self._last
        if last is None or last[0] != sample:
            last = self._last = sample, false_answers.false_version(sample, self._similar_answers)
        return last[1]


def _with_roles(texts: Sequence[str], before: Sequence[Document]) -> tuple[Document, ...]:
    """Give each text its earlier role. If as many texts come back as were given, a changed one has its place's role."""
    unchanged = {document.text: document for document in before}
    is_one_for_one = len(texts) == len(before) and all(
        text == old.text or text not in unchanged for text, old in zip(texts, before, strict=True)
    )
    if is_one_for_one:
        return tuple(replace(old, text=text) for text, old in zip(texts, before, strict=True))
    return tuple(unchanged.get(text, Document(text)) for text in texts)


def _read_change(returned: Any, original: Original) -> Perturbed | None:
    """Check what a user's function returned. Return None if it changed nothing."""
    if returned is None:
        return None
    if not isinstance(returned, dict) or returned.keys() - {"question", "documents"}:
        raise TypeError(
            f'it must return a dict with "question", "documents" or both, not {one_line(repr(returned), 80)}'
        )
    old_texts = [document.text for document in original.documents]
    question = returned.get("question", original.sample.question)
    texts = returned.get("documents", old_texts)
    are_texts = isinstance(texts, list | tuple) and all(isinstance(text, str) for text in texts)
    if not (isinstance(question, str) and question.strip() and are_texts):
        raise TypeError('"question" must be a text that is not empty, and "documents" a list of texts')
    texts = [encodable(text) for text in texts]
    if question == original.sample.question and texts == old_texts:
        return None
    edit = Edit(question="" if question == original.sample.question else encodable(question))
    if not old_texts:
        return Perturbed(replace(edit, planted=tuple(texts)))
    return Perturbed(edit, _with_roles(texts, original.documents))


def _own_perturbation(name: str, function_name: str) -> Perturbation:
    """Wrap a user's function. It is loaded on first use, so that opening a project runs none of its code."""
    if name in (*PERTURBATIONS, PLAIN_REPEAT.name, _ALL, "default") or not re.fullmatch(r"\w[\w-]*", name):
        raise WorkbenchError(f"[perturbations.{name}]: use letters, digits and _, and not the name of a built-in test.")
    loaded = cache(lambda: load_function(function_name, [config_path().parent]))

    def apply(original: Original) -> Perturbed | None:
        available = {
            "question": original.sample.question,
            "documents": [document.text for document in original.documents],
            "random": original.random,
        }
        try:
            arguments = {key: available[key] for key in wanted_arguments(loaded(), list(available))}
            return _read_change(loaded()(**arguments), original)
        except (Exception, SystemExit) as error:
            if isinstance(error, LookupError) and not original.documents:  # it needs documents, and got none
                return None
            cause = redact(f"{type(error).__name__}: {error}")
            place = f"The perturbation {name} ({function_name}) failed on sample {original.sample.id}"
            raise WorkbenchError(f"{place}: {cause}.") from error

    return Perturbation(
        name, f"{name} is applied", apply, needs=f"a question or documents that {function_name} changes"
    )


def available_perturbations(config: Config) -> dict[str, Perturbation]:
    own = {name: _own_perturbation(name, settings.function) for name, settings in config.perturbations.items()}
    return PERTURBATIONS | own


def chosen_perturbations(spec: RunSpec, config: Config) -> dict[str, Perturbation]:
    """Return the run's perturbations by name. A stress run without repeats also gets the plain repeat."""
    if not (spec.perturb or spec.stress):
        return {}
    available = available_perturbations(config)
    for name in spec.perturb:
        if name not in (*available, _ALL):
            raise WorkbenchError(f'--perturb: "{name}" is not a stress test. Use {", ".join(available)} or {_ALL}.')
    chosen = {name: available[name] for name in (spec.perturb if names_its_tests(spec) else available)}
    return chosen | {PLAIN_REPEAT.name: PLAIN_REPEAT} if spec.stress and spec.repeats == 1 else chosen


def names_its_tests(spec: RunSpec) -> bool:
    return bool(spec.perturb) and _ALL not in spec.perturb


def can_be_perturbed(task: str) -> bool:
    return TASKS[task].metrics[0] == ACCURACY and not TASKS[task].plants


def conditions_to_perturb(spec: RunSpec, supported_tasks: Sequence[str]) -> list[Condition]:
    """Return the clean conditions of the stress tests. By default, that is the first suitable task at 40% noise."""
    suitable = list(filter(can_be_perturbed, supported_tasks))
    tasks = [name for name in dict.fromkeys(spec.tasks) if name in suitable] if spec.tasks else suitable[:1]
    if not tasks:
        raise WorkbenchError(
            "Stress tests need questions with expected answers. They work on the tasks noise, integration and cases."
        )
    with_noise = replace(spec, noise=spec.noise or (USUAL_NOISE,))
    return [condition for task in tasks for condition in conditions_for(task, with_noise)]
