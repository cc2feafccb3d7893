"""What the screens that start runs share: the pickers, the prompt editor, and the estimate before a large run."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath

from workbench.engine.planning.estimate import estimate
from workbench.engine.planning.plan import Plan, Question
from workbench.errors import WorkbenchError
from workbench.records import RunSpec, Sample
from workbench.store.runs import prompt_title, prompt_versions
from workbench.suites import TASKS, condition_title
from workbench.text import dollars, percent, plural
from workbench.transfer.prompts import load_prompt, prompt_names
from workbench.tui.dialogs.base import Confirm
from workbench.tui.dialogs.data import choose_data
from workbench.tui.dialogs.models import ModelsPicker
from workbench.tui.dialogs.options import options_form
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.dialogs.prompt_editor import PromptEditor
from workbench.tui.keys.bindings import key
from workbench.tui.lifecycle.background import background
from workbench.tui.screens.base import WorkScreen
from workbench.tui.state.setup import Setup, extra_options, with_task
from workbench.tui.style import look
from workbench.tui.widgets.bars import Choice

_LARGE_REQUESTS, _LARGE_COST = 50, 0.10
SETUP_KEYS = [
    key("m", "models", "models", "Choose the models"),
    key("d", "data", "data", "Choose, download, open, check or import data"),
    key("t", "task", "task", "Choose the task"),
    key("n", "noise", "noise", "Choose the noise rate"),
    key("o", "options", "options", "Set the limit, repeats, parameters, a sweep, targets and more", show=True),
    key("C", "copy_command", "copy command", "Copy the headless command for this set-up"),
]


class PlanningScreen(WorkScreen):
    def __init__(self) -> None:
        super().__init__()
        self._labelled_choices: object = None
        self._prompt_labels: dict[str, str] = {}

    @property
    def setup(self) -> Setup:
        if self.workspace.setup is None:
            raise WorkbenchError("The data is still loading.")
        return self.workspace.setup

    @property
    def question(self) -> Question:
        """The Bench's current sample, under the chosen condition."""
        setup, sample = self.setup, self.workspace.sample
        serves = sample is not None and setup.condition.task in sample.tasks
        return setup.whole.question(sample if sample and serves else setup.samples[0], setup.condition)

    def setup_choices(self, *prompts: Choice, lettered: bool) -> list[Choice]:
        spec, setup = self.workspace.choices.spec, self.workspace.setup
        shown = [("d", PurePath(spec.data).name, "data"), ("t", spec.tasks[0] if spec.tasks else "task", "task")]
        if setup and setup.condition.passages and not TASKS[setup.condition.task].fixed_noise:
            shown.append(("n", percent(setup.condition.noise), "noise"))
        several = [f"{look.letter(index)} {model}" for index, model in enumerate(spec.models)]
        shown += [
            *prompts,
            (
                "m",
                ", ".join(several if lettered and setup and len(setup.tracks) == len(several) > 1 else spec.models),
                "models",
            ),
        ]
        options = [f"{name.replace('_', ' ')} {' '.join(texts)}" for name, texts in extra_options(spec).items()]
        options += spec.prompts[1:]
        return [*shown, ("o", ", ".join(options), "options")] if options else shown

    @background
    async def action_models(self) -> None:
        picker = ModelsPicker("Models", self.workspace.config, self.setup.spec.models)
        await self.app.push_screen_wait(picker)
        if not picker.chosen:
            raise WorkbenchError("No model was marked, so the earlier ones stay.")
        await self.workspace.choose(models=tuple(picker.chosen))

    @background
    async def action_data(self) -> None:
        await choose_data(self.app, self.workspace)

    @background
    async def action_task(self) -> None:
        dataset = self.setup.whole.dataset
        options = [Option(t, f"{TASKS[t].about} ({plural(dataset.counts[t], 'sample')})") for t in dataset.tasks]
        if task := await self.app.push_screen_wait(Picker("Task", options, self.setup.condition.task)):
            await self.workspace.choose(tasks=(task,), noise=with_task(self.setup.spec, task).noise)

    @background
    async def action_noise(self) -> None:
        condition = self.setup.condition
        task = TASKS[condition.task]
        if task.fixed_noise or not condition.passages:
            raise WorkbenchError(f"There is no noise rate to choose for {condition_title(condition)}.")
        options = [Option(percent(rate), "of the documents are noise") for rate in task.noise_rates]
        if typed := await self.app.push_screen_wait(Picker("Noise", options, percent(condition.noise), "a percentage")):
            try:
                rate = float(typed.rstrip("% "))
            except ValueError:
                rate = -1
            if not 0 <= rate <= 100:
                raise WorkbenchError(f'"{typed}" is not a noise rate. Type a percentage from 0 to 100.')
            await self.workspace.choose(noise=(rate if rate < 1 and "%" not in typed else rate / 100,))

    def action_options(self) -> None:
        self.app.push_screen(options_form(self.workspace))

    async def pick_prompt(self, title: str, current: str) -> str | None:
        store, options = self.workspace.store, []
        versions = prompt_versions(store)
        earlier = [name for name, prompt in versions.items() if prompt_title(store, prompt) == name]
        for name in (*prompt_names(), *earlier):
            try:
                prompt = load_prompt(name, store)
                title = prompt_title(store, prompt)
                wording = prompt.templates[""]
                shown = name if title == name else f"{name} (now {title})"
                options.append(Option(name, wording.system or wording.user, shown))
            except WorkbenchError as error:
                options.append(Option(name, f"✗ {error}"))
        return await self.app.push_screen_wait(Picker(title, options, current, "a TOML file's path"))

    def prompt_label(self, name: str) -> str:
        """With its version, where it has several. Cached until the next choice, since the bars ask at every tick."""
        if self._labelled_choices is not self.workspace.choices:
            self._labelled_choices = self.workspace.choices
            self._prompt_labels = {}
        if name not in self._prompt_labels:
            self._prompt_labels[name] = name
            with suppress(WorkbenchError):
                self._prompt_labels[name] = prompt_title(self.workspace.store, load_prompt(name, self.workspace.store))
        return self._prompt_labels[name]

    async def edit_prompt(self, name: str) -> str | None:
        return await self.app.push_screen_wait(PromptEditor(load_prompt(name, self.workspace.store), self.question))

    async def approved(self, spec: RunSpec, samples: Sequence[Sample] | None = None) -> Plan | None:
        """The plan, unless the user declines its estimate, which is shown if the run is large."""
        plan = await self.workspace.read(lambda store: self.workspace.plan(store, spec, samples))
        warning = plan.warning
        estimates = await self.workspace.read(lambda store: estimate(store, plan, self.workspace.config))
        needed = sum(one.needed for one in estimates)
        if not warning and needed <= _LARGE_REQUESTS and sum(one.cost or 0 for one in estimates) <= _LARGE_COST:
            return plan
        lines = [
            f"{one.model}\n  {plural(one.needed, 'request')} to make, {one.reused:,} reused\n"
            f"  about {one.input_tokens:,} tokens in and {one.output_tokens:,} out; estimated cost: {dollars(one.cost)}"
            for one in estimates
        ]
        words = "\n".join(
            [
                *filter(None, [warning]),
                *lines,
                "",
                "Space pauses it and x cancels it. Under o, max cost sets a limit.",
                "",
            ]
        )
        agreed = await self.app.push_screen_wait(Confirm(f"Make {plural(needed, 'request')}?", words))
        return plan if agreed else None
