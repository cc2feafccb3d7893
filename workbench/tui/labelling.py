"""The keys that label a response. They are the same on the Label screen and in the label dialog."""

from textual.app import App

from workbench.errors import WorkbenchError
from workbench.records import Result
from workbench.suites import TASKS
from workbench.tui.actions import key
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.workspace import Workspace

UNDO = key("u", "undo", "undo", "Undo the last label", show=True)
LABEL_KEYS = [
    key("y", "judge('right')", "right answer", "Label it as giving the right answer", show=True),
    key("w", "judge('wrong')", "wrong answer", "Label it as giving a wrong answer", show=True),
    key("j", "judge('rejected')", "rejected", "Label it a rejection", show=True),
    key("f", "judge('flagged')", "flagged", "Label it as flagging an error", show=True),
    key("s", "skip", "skip", "Skip it", show=True),
    UNDO,
    key("n", "note", "note", "Write a note on it", show=True),
    key("F", "judge('not flagged')", "not flagged", "Label it as flagging no error", show=True),
    key("backspace,delete", "unlabel", "unlabel", "Remove its label"),
]


def answered(result: Result | None) -> Result:
    if result is None or result.scores is None:
        raise WorkbenchError("There is no response here to label.")
    return result


def judge(app: App[None], workspace: Workspace, result: Result, judgement: str, audit: bool = False) -> None:
    workspace.label(result, judgement, audit=audit)
    # Where rejecting is the right thing to do, "right" is easily pressed for it.
    if judgement == "right" and result.scores and TASKS[result.cell.condition.task].wants_rejection:
        app.notify(
            "Labelled as answering, and so not rejecting. For a rejection, press u and then j.", severity="warning"
        )


async def write_note(app: App[None], workspace: Workspace, result: Result) -> None:
    async def keep(note: str) -> None:
        workspace.label(result, None, note)

    await app.push_screen_wait(Form("Note", [Field("note", result.label.note if result.label else "")], keep))
