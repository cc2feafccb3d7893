"""Saving a report, a comparison or a run's responses to a file."""

from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

from textual.app import App

from workbench.analysis.comparison import Comparisons
from workbench.analysis.report import Report
from workbench.errors import WorkbenchError
from workbench.providers.threads import in_daemon_thread
from workbench.reports.rendering import render
from workbench.store.database import Store
from workbench.transfer.exporting import benchmark_files, result_lines, save_text
from workbench.transfer.labels import label_lines
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.workspace import Workspace

_REPORTS = {
    "html": "one page with charts, for any browser",
    "md": "Markdown",
    "json": "every figure, for programs",
    "csv": "every figure, for a spreadsheet",
}
_RESPONSES = {
    "responses.jsonl": "every response, as `import` reads it",
    "responses.csv": "every response, for a spreadsheet",
    "rgb": "a folder of the RGB authors' prediction and summary files",
    "ifeval": "a folder of IFEval response files",
    "labels.jsonl": "every label in the database",
}
Make = Callable[[str], Awaitable[Mapping[str, str]]]
"""From a kind of export to its texts, by name within the chosen folder, or by "" for the chosen file."""


async def _export(app: App[None], stem: str, kinds: Mapping[str, str], make: Make) -> None:
    kind = await app.push_screen_wait(Picker("Export", [Option(*pair) for pair in kinds.items()]))
    if kind is None:
        return
    warned: set[Path] = set()

    async def save(typed: str) -> None:
        path = Path(typed).expanduser()
        if not typed or (path.exists() and path not in warned):
            warned.add(path)
            raise WorkbenchError(f"{path} exists. Enter again replaces it." if typed else "Type a name.")
        for name, text in (await make(kind)).items():
            save_text(path / name, text)
        app.notify(f"Wrote {path.resolve()}.")

    name = f"{stem}.{kind}" if kind in _REPORTS else f"{stem}-{kind}"
    await app.push_screen_wait(Form("Export", [Field("to", name, path=True)], save))


async def export_comparison(app: App[None], found: Comparisons) -> None:
    async def make(kind: str) -> dict[str, str]:
        return {"": await in_daemon_thread(lambda: render(found, kind))}

    await _export(app, f"compare-{'-'.join(map(str, found.runs))}", _REPORTS, make)


async def export_run(app: App[None], workspace: Workspace, run_id: int, report: Callable[[Store], Report]) -> None:
    def texts(store: Store, kind: str) -> dict[str, str]:
        if kind in ("rgb", "ifeval"):
            return benchmark_files(store, run_id, kind, app.notify)
        if kind in _REPORTS:
            return {"": render(report(store), kind)}
        what, _, format = kind.partition(".")
        return {"": "".join(label_lines(store) if what == "labels" else result_lines(store, run_id, format))}

    await _export(app, f"run-{run_id}", _REPORTS | _RESPONSES, lambda kind: workspace.query(lambda s: texts(s, kind)))
