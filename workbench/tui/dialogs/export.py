"""The dialogs that save a report, a comparison or a run's responses to a file."""

from collections.abc import Callable, Mapping
from pathlib import Path

from textual.app import App

from workbench.analysis.report import Report
from workbench.errors import WorkbenchError
from workbench.fileio import check_output, write_file
from workbench.reports import FIGURE_FORMATS
from workbench.reports.blocks import Chart
from workbench.reports.figures import to_figure
from workbench.reports.names import ModelNames
from workbench.reports.rendering import Subject, charts_of, render
from workbench.store.database import Store
from workbench.suites import FILE_FORMATS
from workbench.transfer.exporting import benchmark_files, result_lines, save_text
from workbench.transfer.labels import correction_lines, label_lines
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.state.workspace import Workspace

_REPORTS = {
    "html": "one page with charts, for any browser",
    "md": "Markdown",
    "json": "every figure, for programs",
    "csv": "every figure, for a spreadsheet",
    "latex": "the tables, to include in a LaTeX document",
    "pdf": "a chart, for a paper or a thesis",
    "svg": "a chart that can be edited",
    "png": "a chart, as a picture",
}
_RESPONSES = {
    "responses.jsonl": "every response, to import elsewhere",
    "responses.csv": "every response, for a spreadsheet",
    **{name: f"a folder of {form.about}" for name, form in FILE_FORMATS.items()},
    "labels.jsonl": "every label in the database",
    "corrections.jsonl": "every corrected expected answer, with its original",
}


async def _pick_charts(app: App[None], workspace: Workspace, subject: Callable[[Store], Subject]) -> list[Chart]:
    charts = await workspace.read(lambda store: charts_of(store, subject(store)))
    if len(charts) == 1:
        return charts
    options = [Option(str(index), name=workspace.names.shorten(chart.title)) for index, chart in enumerate(charts)]
    picked = await app.push_screen_wait(Picker("Which chart?", [*options, Option("all", name="All of them")]))
    return charts if picked == "all" else [charts[int(picked)]] if picked else []


async def _export(
    app: App[None],
    workspace: Workspace,
    stem: str,
    kinds: Mapping[str, str],
    subject: Callable[[Store], Subject],
    write_other: Callable[[Store, str, Path], None] | None = None,
) -> None:
    kind = await app.push_screen_wait(Picker("Export", [Option(*pair) for pair in kinds.items()]))
    if kind is None:
        return
    charts = await _pick_charts(app, workspace, subject) if kind in FIGURE_FORMATS else []
    if kind in FIGURE_FORMATS and not charts:
        return
    warned: set[Path] = set()

    def write(store: Store, path: Path) -> None:
        store.freeze()
        if charts:
            write_file(path, to_figure(charts, ModelNames.of(store), kind))
        elif kind in _REPORTS:
            save_text(path, [render(store, subject(store), kind)])
        elif write_other:
            write_other(store, kind, path)

    async def save(typed: str) -> None:
        path = Path(typed).expanduser()
        check_output(path)
        if not typed or (path.exists() and path not in warned):
            warned.add(path)
            raise WorkbenchError(
                f"{path} already exists. Press Enter again to replace it." if typed else "Type a file name."
            )
        await workspace.query(lambda store: write(store, path))
        app.notify(f"Wrote {path.resolve()}.")

    name = f"{stem}.{'tex' if kind == 'latex' else kind}" if kind in _REPORTS else f"{stem}-{kind}"
    await app.push_screen_wait(Form("Export", [Field("to", name, path=True)], save))


async def export_subject(app: App[None], workspace: Workspace, stem: str, subject: Subject) -> None:
    await _export(app, workspace, stem, _REPORTS, lambda _: subject)


async def export_run(app: App[None], workspace: Workspace, run_id: int, report: Callable[[Store], Report]) -> None:
    def write(store: Store, kind: str, path: Path) -> None:
        what, _, format = kind.partition(".")
        if kind in FILE_FORMATS:
            for name, text in benchmark_files(store, run_id, kind, app.notify).items():
                save_text(path / name, text)
        else:
            whole = {"labels": label_lines, "corrections": correction_lines}.get(what)
            save_text(path, whole(store) if whole else result_lines(store, run_id, format))

    await _export(app, workspace, f"run-{run_id}", _REPORTS | _RESPONSES, report, write)
