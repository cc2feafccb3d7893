"""The base class of screens that start runs: the pickers, the prompt editor, and the estimate for a large run."""

from contextlib import suppress
from pathlib import PurePath

from workbench.engine.planning.plan import Question
from workbench.errors import WorkbenchError
from workbench.records import Condition, Prompt
from workbench.store.database import Store
from workbench.store.prompts import prompt_title, prompt_versions, save_prompt
from workbench.suites import condition_title
from workbench.transfer.prompts import load_prompt, prompt_names
from workbench.tui.dialogs.options import options_form
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.dialogs.tasks import pick_task, task_title
from workbench.tui.keys.actions import Action
from workbench.tui.lifecycle.background import background
from workbench.tui.screens.base import WorkScreen
from workbench.tui.state.setup import Setup, extra_options
from workbench.tui.widgets.bars import Choice, models_choice

SETUP_ACTIONS = [
    Action("models", "Choose the models", "models"),
    Action("data", "Choose, download, open, check or import data"),
    Action("task", "Choose the task and the noise rate"),
    Action("options", "Set the limit, repeats, parameters, a sweep, targets and more", "options"),
    Action("until_decided", "Stop asking once the result is clear (until decided), or run to the end"),
    Action("copy_command", "Copy the shell command for this set-up"),
]


def _store_versions(store: Store, before: Prompt, after: Prompt) -> None:
    if before.name == after.name:  # its file has just been replaced
        save_prompt(store, before)
    save_prompt(store, after)


class PlanningScreen(WorkScreen):
    def __init__(self) -> None:
        super().__init__()
        self._titled_state: object = None
        self._prompt_titles: dict[str, str] = {}

    @property
    def setup(self) -> Setup:
        if self.workspace.setup is None:
            raise WorkbenchError("The data is still loading.")
        return self.workspace.setup

    @property
    def question(self) -> Question:
        """The Bench's current sample under the chosen condition, or the first that is not held back."""
        setup = self.setup
        sample = self.workspace.sample
        if sample is None or setup.condition.task not in sample.tasks or sample.key not in setup.development_keys:
            sample = next((one for one in setup.samples if one.key in setup.development_keys), setup.samples[0])
        return setup.whole.question(sample, setup.condition)

    def setup_choices(self, prompts: str) -> list[Choice]:
        spec = self.workspace.choices.spec
        setup = self.workspace.setup
        choices = [
            models_choice(spec.models, self.workspace.names),
            Choice("data", PurePath(spec.data).name),
            Choice("task", task_title(setup.condition.task, setup.condition.noise, setup) if setup else "…"),
            Choice("prompt", prompts),
        ]
        if setup and setup.only_questions:
            choices[2:] = [Choice("task", condition_title(Condition(setup.condition.task)))]
        options = [" ".join([name.replace("_", " "), *texts]) for name, texts in extra_options(spec).items()]
        options += spec.prompts[1:]
        return [*choices, Choice("options", ", ".join(options))] if options else choices

    @background
    async def action_models(self) -> None:
        from workbench.tui.dialogs.models import ModelsPicker  # imported late for a quick start

        picker = ModelsPicker("Models", self.workspace.config, self.setup.spec.models)
        await self.app.push_screen_wait(picker)
        if not picker.chosen:
            raise WorkbenchError("No model was selected, so the previous models are kept.")
        await self.workspace.choose(models=tuple(picker.chosen))

    @background
    async def action_data(self) -> None:
        from workbench.tui.dialogs.data import choose_data

        await choose_data(self.app, self.workspace)

    @background
    async def action_task(self) -> None:
        if spec := await pick_task(self.app, self.setup):
            await self.workspace.choose(tasks=spec.tasks, noise=spec.noise)

    @background
    async def action_until_decided(self) -> None:
        await self.workspace.choose(until_decided=not self.setup.spec.until_decided)

    def action_options(self) -> None:
        self.app.push_screen(options_form(self.workspace))

    def _prompt_option(self, name: str) -> Option:
        try:
            prompt = load_prompt(name, self.workspace.store)
        except WorkbenchError as error:
            return Option(name, f"✗ {error}")
        title = prompt_title(self.workspace.store, prompt)
        template = prompt.templates[""]
        return Option(name, template.system or template.user, name if title == name else f"{name} (now {title})")

    async def pick_prompt(self, title: str, current: str) -> str | None:
        store = self.workspace.store
        versions = [name for name, prompt in prompt_versions(store).items() if prompt_title(store, prompt) == name]
        options = [self._prompt_option(name) for name in (*prompt_names(), *versions)]
        return await self.app.push_screen_wait(Picker(title, options, current, "a TOML file's path"))

    def prompt_label(self, name: str) -> str:
        """Return the prompt's name, with its version if it has several.

        The bars ask for the label at every tick, so it is cached until a prompt is chosen or edited, or the screen
        reloads. A run may have stored a version in the meantime.
        """
        state = (self.workspace.choices, self.workspace.prompt_texts, self._loaded_state)
        if self._titled_state != state:
            self._titled_state = state
            self._prompt_titles = {}
        if name not in self._prompt_titles:
            self._prompt_titles[name] = f"{name} (cannot be read)"
            with suppress(WorkbenchError):
                self._prompt_titles[name] = prompt_title(self.workspace.store, load_prompt(name, self.workspace.store))
        return self._prompt_titles[name]

    async def edit_prompt(self, name: str, draft: Prompt | None = None) -> str | None:
        """Open the prompt editor, and return the saved name.

        Every saved version joins the history, even if never run.
        """
        from workbench.analysis.prompt_failures import failures_of
        from workbench.tui.dialogs.prompt_editor import PromptEditor

        workspace = self.workspace
        prompt = load_prompt(name, workspace.store)
        setup = self.setup
        failures = await workspace.read(
            lambda store: failures_of(store, prompt, setup.condition.task, setup.development_keys)
        )
        saved = await self.app.push_screen_wait(PromptEditor(prompt, self.question, *failures, draft=draft))
        if saved:
            await workspace.query(lambda store: _store_versions(store, prompt, load_prompt(saved, store)))
        return saved
