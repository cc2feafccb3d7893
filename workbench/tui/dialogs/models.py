"""Choosing models from each provider's live list, or by typing an id."""

from textual.app import ComposeResult
from textual.widgets import Input, Static

from workbench.config import Config
from workbench.errors import WorkbenchError
from workbench.keys import save_secret
from workbench.providers import provider_for
from workbench.providers.catalogue import Listing, list_all, listable
from workbench.providers.local import CAVEAT, is_embedded
from workbench.providers.threads import in_daemon_thread
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.dialogs.picker import MOVES, Option, Picker
from workbench.tui.keys.bindings import key
from workbench.tui.lifecycle.background import background
from workbench.tui.style import look

_PROVIDER = "\0"  # opens the value of a row that stands for a provider with no list


class ModelPicker(Picker):
    """Chooses one model, such as a judge."""

    def __init__(self, title: str, config: Config, chosen: tuple[str, ...] = ()) -> None:
        super().__init__(title, (), other="provider:id")
        self.chosen, self._config = list(chosen), config
        self._known = list(chosen)
        self._listings = {prefix: Listing(prefix, problem="asking…") for prefix in listable(config)}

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

    def relist(self) -> None:
        was, named = self.highlighted, self._config.models
        self._known += [model for model in self.chosen if model not in self._known]
        models = dict.fromkeys(
            [
                *self._known,
                *self._config.models,
                *(f"app:{name}" for name in self._config.applications),
                *(m for listing in self._listings.values() for m in listing.models),
            ]
        )
        self.options = [
            Option(m, named[m].model if m in named else "embedded, no key" if is_embedded(m) else "") for m in models
        ]
        self.options += [
            Option(_PROVIDER + prefix, listing.problem, f"{prefix}:…")
            for prefix, listing in self._listings.items()
            if listing.problem
        ]
        self.narrow()
        self.narrow(next((i for i, option in enumerate(self.listed) if was and option.value == was.value), 0))

    def may_be_typed(self, typed: str) -> bool:
        return bool(typed.partition(":")[2])

    def describe(self) -> None:
        option, detail = self.highlighted or Option(""), ""
        if is_embedded(option.value):
            detail = f"{option.value} {CAVEAT} It is downloaded on first use."
        elif listing := self._listings.get(option.value[1:]):
            detail = f"{listing.problem} " + ("Enter takes a key." if listing.key_env else "Enter asks again.")
        self.query_one("#detail", Static).update(look.text(f"\n{detail}", look.MUTED))

    @background
    async def _mend(self, listing: Listing) -> None:
        if name := listing.key_env:

            async def keep(value: str) -> None:
                if not value:
                    raise WorkbenchError("Paste the key, or press Esc.")
                self.notify(f"{name} is kept in {save_secret(name, value)}.")

            words = "The key goes into a .env file beside the config file. One in the environment comes first."
            if not await self.app.push_screen_wait(Form(name, [Field("key", secret=True)], keep, words)):
                return
        await self._ask(listing.provider)

    def take(self, model: str) -> None:
        self.dismiss(model)

    def action_pick(self) -> None:
        option = self.highlighted
        if option and option.value.startswith(_PROVIDER):
            self._mend(self._listings[option.value[1:]])
        elif option:
            try:
                if option.value not in self.chosen:
                    provider_for(option.value, self._config)
            except WorkbenchError as error:
                self.notify(str(error), severity="error")
            else:
                self.take(option.value)


class ModelsPicker(ModelPicker):
    """Chooses several, which are in `chosen` once it is closed."""

    BINDINGS = [
        key("enter", "pick", "add or remove", "Add or remove this model", show=True, priority=True),
        key("escape", "close", "done", "Use the marked models", show=True),
        *MOVES,
    ]

    def tick_for(self, option: Option) -> str:
        return look.letter(self.chosen.index(option.value)) if option.value in self.chosen else " "

    def take(self, model: str) -> None:
        self.chosen = [one for one in self.chosen if one != model] if model in self.chosen else [*self.chosen, model]
        self.query_one(Input).clear()
        self.relist()
