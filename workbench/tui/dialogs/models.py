"""Pickers for models. The user picks from each provider's current list, or types an id."""

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input, Static

from workbench.config import Config
from workbench.errors import WorkbenchError
from workbench.keys import save_secret
from workbench.providers import provider_for
from workbench.providers.catalogue import Listing, list_all, listable
from workbench.providers.local import CAVEAT, download_note, is_embedded
from workbench.providers.threads import in_daemon_thread
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.dialogs.picker import MOVES, Option, Picker
from workbench.tui.keys.actions import Action, bindings_for
from workbench.tui.lifecycle.background import background
from workbench.tui.style import look

_PROVIDER = "\0"  # the prefix for the value of a row that represents a provider whose models cannot be listed
_LONG_NAME = 40


class ModelPicker(Picker):
    """A picker for one model, such as a judge."""

    def __init__(self, title: str, config: Config, chosen: tuple[str, ...] = ()) -> None:
        super().__init__(title, (), free_text="provider:id")
        self.chosen = list(chosen)
        self._config = config
        self._first = list(chosen)
        """The models at the top: those chosen when the picker opened, and those typed since."""
        self._listings = {prefix: Listing(prefix, problem="loading…") for prefix in listable(config)}

    def body(self) -> ComposeResult:
        yield from super().body()
        yield Static(classes="words", id="detail")

    def on_mount(self) -> None:
        self.relist()
        for prefix in self._listings:
            self.run_worker(self._ask(prefix))

    async def _ask(self, prefix: str) -> None:
        self._listings[prefix] = (await in_daemon_thread(lambda: list_all([prefix], self._config)))[0]
        if self in self.app.screen_stack and self.app.is_running:
            self.relist()

    def _model_option(self, model: str) -> Option:
        if model in self._config.models:
            return Option(model, self._config.models[model].model)
        return Option(model, "embedded, needs no API key" if is_embedded(model) else "")

    def relist(self) -> None:
        """Rebuild the list, and keep the cursor on the same model."""
        was = self.highlighted
        models = [*self._first, *self._config.models, *(f"app:{name}" for name in self._config.applications)]
        for listing in self._listings.values():
            models += listing.models
        self._first += [model for model in self.chosen if model not in models]
        self.options = [self._model_option(model) for model in dict.fromkeys([*self._first, *models])]
        self.options += [
            Option(_PROVIDER + prefix, listing.problem, f"{prefix}:…")
            for prefix, listing in self._listings.items()
            if listing.problem
        ]
        self.narrow()
        self.narrow(next((i for i, option in enumerate(self.listed) if was and option.value == was.value), 0))

    def may_be_typed(self, typed: str) -> bool:
        return bool(typed.partition(":")[2])

    def highlight_moved(self) -> None:
        option = self.highlighted or Option("")
        detail = option.value if len(option.value) > _LONG_NAME else ""  # its row may be cut
        if is_embedded(option.value):
            detail = f"{option.value} {CAVEAT} {download_note(option.value)}"
        elif listing := self._listings.get(option.value[1:]):
            detail = f"{listing.problem} " + (
                "Press Enter to add an API key." if listing.key_env else "Press Enter to retry."
            )
        self.query_one("#detail", Static).update(look.text(f"\n{detail}", look.MUTED))

    @background
    async def _retry_listing(self, listing: Listing) -> None:
        if name := listing.key_env:

            async def keep(value: str) -> None:
                if not value:
                    raise WorkbenchError("Paste the key, or press Esc.")
                self.notify(f"{name} was saved in {save_secret(name, value)}.")

            words = "The key is saved in a .env file next to the config file. A key in the environment has priority."
            if not await self.app.push_screen_wait(Form(name, [Field("key", secret=True)], keep, words)):
                return
        await self._ask(listing.provider)

    def take(self, model: str) -> None:
        self.dismiss(model)

    def action_pick(self) -> None:
        option = self.highlighted
        if option and option.value.startswith(_PROVIDER):
            self._retry_listing(self._listings[option.value[1:]])
        elif option:
            try:
                if option.value not in self.chosen:
                    provider_for(option.value, self._config)
            except WorkbenchError as error:
                self.notify(str(error), severity="error")
            else:
                self.take(option.value)


class ModelsPicker(ModelPicker):
    """A picker for several models. After it closes, they are in `chosen`."""

    ACTIONS = [
        Action("pick", word="add or remove", special_key="enter", priority=True),
        Action("close", word="done", special_key="escape"),
        *MOVES,
    ]
    BINDINGS = bindings_for(ACTIONS)

    def tick_for(self, option: Option) -> Content:
        if option.value.startswith(_PROVIDER):
            return Content(" ")
        return look.text("●", look.KEY) if option.value in self.chosen else look.text("○", look.FAINT)

    def take(self, model: str) -> None:
        if model in self.chosen:
            self.chosen.remove(model)
        else:
            self.chosen.append(model)
        self.relist()
        self.query_one(Input).select_all()  # the list stays as it is, until the next letter starts a new search

    def highlight_moved(self) -> None:
        super().highlight_moved()
        self.query_one("#frame").border_subtitle = f"{len(self.chosen)} chosen"
