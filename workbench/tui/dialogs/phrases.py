"""The editor for phrases and thresholds. It shows which verdicts would change before the user saves."""

import asyncio

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Input, Static, TextArea

from workbench.config import PhraseSettings, phrase_settings
from workbench.engine.grading.rescoring import differs, reconsider
from workbench.errors import WorkbenchError
from workbench.records import Sample
from workbench.scoring.matching.packs import NAMES
from workbench.store.database import Store
from workbench.store.selection import Selection
from workbench.text import encodable, plural, visible
from workbench.transfer.scoring import score_one
from workbench.tui.dialogs.base import CANCEL, NEXT_PART, Dialog
from workbench.tui.keys.actions import Action, bindings_for
from workbench.tui.lifecycle.background import background
from workbench.tui.state.workspace import Workspace
from workbench.tui.style import look
from workbench.tui.widgets.line_list import LineList
from workbench.tui.widgets.pane import Pane
from workbench.tui.widgets.response_text import evidence

_MOST_SHOWN = 40


class PhraseEditor(Dialog[bool]):
    DEFAULT_CSS = """
    PhraseEditor #columns { height: 1fr; }
    PhraseEditor #settings { width: 2fr; }
    PhraseEditor #effects { width: 3fr; }
    PhraseEditor TextArea.pane { height: 1fr; padding: 0; background: $background; }
    PhraseEditor LineList { height: 2fr; }
    PhraseEditor .row { height: 1; padding: 0 1; & > Static { width: auto; margin-right: 1; color: $text-muted; } }
    PhraseEditor .row > Input { width: 1fr; margin-right: 1; }
    PhraseEditor #trial { height: auto; max-height: 40%; }
    PhraseEditor #changes { height: 1fr; }
    """
    AUTO_FOCUS = "#rejection"
    ACTIONS = [Action("save", word="save and score again", special_key="ctrl+s", priority=True), NEXT_PART, CANCEL]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(self, workspace: Workspace, scope: Selection, example: str) -> None:
        super().__init__("Phrases of the offline scoring", large=True)
        self._workspace = workspace
        self._scope = scope
        self._example = example
        self._off = list(workspace.config.phrases.disable)
        self._trying: PhraseSettings | None = None
        self._built_in = LineList(self._phrase_row).add_class("pane")
        self._built_in.pick_on_click = True

    def body(self) -> ComposeResult:
        now = self._workspace.config.phrases
        with Horizontal(id="columns"):
            with Vertical(id="settings"):
                for kind in ("rejection", "error"):
                    area = TextArea(visible("\n".join(getattr(now, kind))), id=kind, classes="pane")
                    area.border_title = f"Your {kind} phrases"
                    area.placeholder = "one phrase per line"
                    yield area
                self._built_in.border_title = "Built in: on or off"
                yield self._built_in
                for name, words in (("threshold", "phrase threshold"), ("name_threshold", "name threshold  ")):
                    entry = Input(f"{getattr(now, name):g}", id=name, compact=True)
                    yield Horizontal(Static(words), entry, classes="row")
            with Vertical(id="effects"):
                example = Input(self._example, "type a response", id="example", compact=True, select_on_focus=False)
                yield Horizontal(Static("try"), example, classes="row")
                yield Pane(id="trial")
                yield Pane(id="changes")
        yield Static(classes="problem")

    def on_mount(self) -> None:
        self._built_in.fill(len(NAMES))

    def on_unmount(self) -> None:
        self._trying = None

    def _phrase_row(self, index: int, width: int) -> Content:
        off = NAMES[index] in self._off
        return look.text(f"{'○' if off else '●'} {NAMES[index]}", f"strike {look.MUTED}" if off else "")

    def on_line_list_picked(self, event: LineList.Picked) -> None:
        name = NAMES[event.index]
        self._off = [one for one in self._off if one != name] if name in self._off else [*self._off, name]
        self._built_in.redraw()
        self._try()

    def _settings(self) -> PhraseSettings:
        table: dict[str, object] = {"disable": self._off}
        if field := self._workspace.config.phrases.answer_field:
            table["answer_field"] = field
        for kind in ("rejection", "error"):
            typed = encodable(self.query_one(f"#{kind}", TextArea).text)
            table[kind] = [line.strip() for line in typed.split("\n") if line.strip()]
        for name in ("threshold", "name_threshold"):
            typed = self.query_one(f"#{name}", Input).value.strip()
            table[name] = float(typed) if typed.replace(".", "", 1).isdecimal() else typed
        return phrase_settings(table, "Phrases")

    def _try(self) -> None:
        try:
            settings = self._settings()
        except WorkbenchError as error:
            self.say(error)
            return
        self.say("")
        example = self.query_one("#example", Input).value
        verdict = score_one(Sample("", ""), example, settings)
        trial = look.lines(look.highlighted(example, verdict.matches), *evidence(verdict))
        self.query_one("#trial", Pane).show(trial, f"Scored as: {str(verdict.fuzzy).replace('not flagged', 'neither')}")
        if settings != self._trying:
            self._trying = settings
            self._count(settings)

    on_input_changed = on_text_area_changed = _try

    @background
    async def _count(self, settings: PhraseSettings) -> None:
        def changes(store: Store) -> tuple[int, int, list[Content]]:
            seen = 0
            changed = 0
            shown = []
            for result, verdict in reconsider(store, self._scope, settings):
                if self._trying is not settings:
                    break
                seen += 1
                if differs(result, verdict) and result.opinions and result.response:
                    changed += 1
                    if changed <= _MOST_SHOWN:
                        shown.append(look.line(f"{result.opinions.fuzzy} → {verdict.fuzzy}", f"bold {look.INFO}"))
                        shown.append(look.highlighted(result.response.raw[:300], verdict.matches))
            return seen, changed, shown

        pane = self.query_one("#changes", Pane)
        pane.set_titles("Checking the stored responses…")
        await asyncio.sleep(0.2)  # wait until the user pauses typing
        seen, changed, shown = await self._workspace.read(changes)
        pane.show(look.lines(*shown), f"{changed:,} of {plural(seen, 'verdict')} would change")

    @background
    async def action_save(self) -> None:
        settings = self._settings()
        self._trying = None
        self.say("Scoring every run again…", look.MUTED)
        self.notify(await self._workspace.rescore(Selection(), settings))
        self.dismiss(True)
