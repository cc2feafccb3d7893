"""The prompt editor, with a diff and a preview on the current sample."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from textual.app import ComposeResult, SuspendNotSupported
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Input, Static, TextArea

from workbench.engine.planning.plan import Question
from workbench.errors import WorkbenchError
from workbench.records import Condition, Prompt, PromptTemplate, Result
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.suites import task_of
from workbench.suites.prompts import check_prompt, render, template_key, transcript
from workbench.text import encodable, plural, visible
from workbench.transfer.prompts import name_for_edit, prompt_toml, read_prompt, write_prompt
from workbench.tui.dialogs.base import CANCEL, NEXT_PART, Confirm, Dialog
from workbench.tui.keys.actions import Action, bindings_for
from workbench.tui.lifecycle.background import background
from workbench.tui.style import look
from workbench.tui.widgets.pane import Pane
from workbench.tui.widgets.prompt_diff import prompt_diff

_SERVES = {"": "with documents", "zh": "in Chinese", "no_documents": "IFEval and plain cases"}


class PromptEditor(Dialog[str]):
    """A prompt editor that opens on the template for the current sample, and lists the other templates.

    Its result is the name of the saved prompt.
    """

    DEFAULT_CSS = """
    PromptEditor .row { height: 1; padding: 0 1; & > Static { width: 10; color: $text-muted; } }
    PromptEditor #columns { height: 1fr; & > Vertical { width: 1fr; } }
    PromptEditor #system, PromptEditor #diff, PromptEditor #preview { height: 3fr; }
    PromptEditor #name { width: 20; }
    PromptEditor #note { width: 1fr; }
    PromptEditor #failures { height: 4fr; }
    PromptEditor #others { text-wrap: nowrap; text-overflow: ellipsis; }
    PromptEditor #user { height: 2fr; }
    PromptEditor TextArea.pane { padding: 0; background: $background; }
    """
    AUTO_FOCUS = "#system"
    ACTIONS = [
        Action("save", word="save and use", special_key="ctrl+s", priority=True),
        Action("next_wording", word="next template", special_key="ctrl+n", priority=True),
        Action("outside", word="open in your editor", special_key="ctrl+o", priority=True),
        NEXT_PART,
        CANCEL,
    ]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(
        self,
        prompt: Prompt,
        question: Question,
        failures: Sequence[Result],
        failure_count: int,
        draft: Prompt | None = None,
    ) -> None:
        super().__init__(f"Edit the prompt {prompt.name}", large=True)
        self._original = prompt
        self._base = draft or prompt
        self._question = question
        self._failures = failures
        self._failure_count = failure_count
        self._serves = template_key(prompt, question.sample, question.condition)

    def body(self) -> ComposeResult:
        name = Input(name_for_edit(self._base), compact=True, id="name")
        note = Input(
            self._base.note if self._base is not self._original else "",
            "what this version should change",
            compact=True,
            id="note",
        )
        yield Horizontal(Static("save as"), name, Static(" note"), note, classes="row")
        each = Input(
            placeholder="Documents are sent unchanged. To number them, type [{n}] {text}", compact=True, id="document"
        )
        yield Horizontal(Static("documents"), each, classes="row")
        with Horizontal(id="columns"):
            yield Vertical(TextArea(id="system", classes="pane"), TextArea(id="user", classes="pane"))
            yield Vertical(Pane(id="failures"), Pane(id="diff"), Pane(id="preview"))
        yield Static(id="others", classes="words")
        yield Static(classes="problem")

    def on_mount(self) -> None:
        serves = self._serves
        self._show_failures()
        self.query_one("#others", Static).update(look.lines(*self._other_wordings()))
        for part in ("system", "user"):
            area = self.query_one(f"#{part}", TextArea)
            area.text = visible(getattr(self._template, part))
            area.border_title = look.line(f"{part}, {_SERVES[serves]}")
        self.query_one("#document", Input).value = self._template.document
        self.query_one("#user").border_subtitle = look.line("{documents} {question}")

    def _show_failures(self) -> None:
        lines = []
        for result in self._failures:
            answer = split_reasoning(result.attempt.response.raw)[0]
            mark = look.mark(task_of(result.cell.condition), result.opinions)
            lines += [mark + " " + look.line(result.sample.question, "bold", 100), look.line(answer, limit=160)]
        pane = self.query_one("#failures", Pane)
        pane.display = bool(lines)
        pane.show(look.lines(*lines), f"{plural(self._failure_count, 'failure')} of this version")

    @property
    def _template(self) -> PromptTemplate:
        """The template being edited. It is the main template until this kind of sample gets its own."""
        return self._base.templates.get(self._serves, self._base.templates[""])

    def _other_wordings(self) -> Iterator[Content]:
        for serves, samples in _SERVES.items():
            template = self._base.templates.get(serves)
            if serves != self._serves:
                system = (template.system or "no system text") if template else "uses the main template"
                yield look.line(f"{samples[0].upper()}{samples[1:]}: {system}", look.MUTED)

    def action_next_wording(self) -> None:
        order = list(_SERVES)
        edited = self._edited()
        self._serves = order[(order.index(self._serves) + 1) % len(order)]
        self._base = replace(edited, name=self._base.name)
        self.on_mount()

    def _edited(self) -> Prompt:
        serves = self._serves
        was = self._template
        typed = [encodable(self.query_one(f"#{part}", TextArea).text) for part in ("system", "user")]
        # An untouched part keeps the tabs and control characters that the screen cannot show.
        system, user = (
            old if new == visible(old) else new for old, new in zip((was.system, was.user), typed, strict=True)
        )
        edited = replace(was, system=system, user=user, document=encodable(self.query_one("#document", Input).value))
        templates = self._base.templates if edited == was else {**self._base.templates, serves: edited}
        name, note = (encodable(self.query_one(field, Input).value.strip()) for field in ("#name", "#note"))
        is_unchanged = templates == self._original.templates
        return Prompt(name, templates, note or (self._original.note if is_unchanged else ""))

    def on_text_area_changed(self) -> None:
        prompt = self._edited()
        question = self._question
        if template_key(prompt, question.sample, question.condition) != self._serves:
            language = "zh" if self._serves == "zh" else "en"
            question = replace(question, sample=replace(question.sample, language=language))
            if self._serves == "no_documents":
                question = replace(question, condition=Condition("cases"), documents=())
            elif question.condition.noise is None:
                question = replace(question, condition=Condition("noise", 0.0))
        changes = prompt_diff(self._original, prompt, question)
        self.query_one("#diff", Pane).show(changes, f"Changes from {self._original.name}")
        try:
            check_prompt(prompt, "This prompt")
        except WorkbenchError as error:
            self.say(error)
            return
        self.say("")
        sent = transcript(render(prompt, question.sample, question.condition, question.documents))
        self.query_one("#preview", Pane).show(look.text(sent[:8000]), f"As sent for sample {question.sample.id}")

    on_input_changed = on_text_area_changed

    def action_save(self) -> None:
        try:
            path = write_prompt(self._edited())
        except WorkbenchError as error:
            self.say(error)
        else:
            self.notify(f"Saved {path.stem}. Earlier results keep the version that they used.")
            self.dismiss(path.stem)

    def action_outside(self) -> None:
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
        handle, name = tempfile.mkstemp(".toml", "prompt-")
        with os.fdopen(handle, "w", encoding="utf-8") as file:
            file.write(prompt_toml(self._edited()))
        failure = None
        try:
            with self.app.suspend():
                try:
                    subprocess.run([*shlex.split(editor, posix=os.name != "nt"), name], check=False)
                except (OSError, ValueError) as error:  # caught here, or the app would stay suspended
                    failure = f'"{editor}" could not be started ({error}). Set $EDITOR.'
            self._base = replace(read_prompt(Path(name), checked=False), name=self._base.name)
            self.query_one("#note", Input).value = self._base.note
        except SuspendNotSupported:
            failure = "An external editor cannot be opened from this terminal."
        except WorkbenchError as error:
            self.say(f"{error} Your text is kept in that file.")
            return
        Path(name).unlink()
        if failure:
            self.say(failure)
        else:
            self.on_mount()

    @background
    async def action_close(self) -> None:
        if self._edited().templates != self._original.templates:
            sure = await self.app.push_screen_wait(Confirm("Discard the changes?", "They have not been saved."))
            if not sure:
                return
        self.dismiss(None)
