"""The picker for the task and its noise rate."""

from collections.abc import Iterator
from dataclasses import replace

from textual.app import App

from workbench.errors import WorkbenchError
from workbench.records import Condition, RunSpec
from workbench.suites import TASKS, condition_title
from workbench.text import percent, plural
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.state.setup import Setup, with_task


def task_title(task: str, noise: float | None, setup: Setup | None) -> str:
    if setup and setup.only_questions:
        return task
    is_closed_book = setup is not None and setup.spec.value("passages") == 0
    return f"{task} {percent(noise)}" if TASKS[task].varies_noise and not is_closed_book else task


def _options(setup: Setup) -> Iterator[Option]:
    dataset = setup.whole.dataset
    for task in dataset.tasks:
        rates = {*TASKS[task].noise_rates, *(one.noise or 0 for one in setup.conditions if one.task == task)}
        about = f"{TASKS[task].about} ({plural(dataset.counts[task], 'sample')})"
        for title in dict.fromkeys(task_title(task, rate, setup) for rate in sorted(rates) or [0]):
            yield Option(title, about, condition_title(Condition(task)) if setup.only_questions else "")
            about = ""


def _typed_rate(typed: str) -> float:
    try:
        number = float(typed.rstrip("% "))
    except ValueError:
        number = -1
    if not 0 <= number <= 100:
        raise WorkbenchError(f'"{typed}" is not a noise rate. Type a percentage from 0 to 100.')
    return number if number < 1 and "%" not in typed else number / 100


async def pick_task(app: App[None], setup: Setup) -> RunSpec | None:
    """Let the user pick a task and noise rate, and return the new spec. A rate alone applies to the current task."""
    condition = setup.condition
    current = task_title(condition.task, condition.noise, setup)
    picked = await app.push_screen_wait(Picker("Task and noise", list(_options(setup)), current, "a noise rate"))
    if not picked:
        return None
    task, _, rate = picked.partition(" ")
    if task not in TASKS:
        task = condition.task
        rate = picked
    spec = with_task(setup.spec, task)
    if not rate:
        return spec
    noise = _typed_rate(rate)
    if task_title(task, noise, setup) == task:
        raise WorkbenchError(f"There is no noise rate to choose for {task}.")
    return replace(spec, noise=(noise,))
