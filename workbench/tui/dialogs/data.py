"""Choosing data, and getting it: official files, the user's own, and results made elsewhere."""

from collections import Counter
from pathlib import Path

from textual.app import App

from workbench.datasets import official
from workbench.datasets.checking import check_samples
from workbench.datasets.loading import add_dataset, list_datasets
from workbench.errors import WorkbenchError
from workbench.providers.threads import in_daemon_thread
from workbench.text import bar, plural
from workbench.transfer.importing import Overrides, import_file
from workbench.tui import look
from workbench.tui.dialogs.base import Viewer
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.workspace import Workspace

_OPEN, _IMPORT, _CHECK = "\0open", "\0import", "\0check"
_COLUMNS = (
    "CSV, TSV, XLSX, JSON or JSON Lines, with the columns question and answer. "
    "Add positive, the relevant documents, and noise is built from the other rows."
)


def _path(typed: str) -> Path:
    if not typed:
        raise WorkbenchError("Type the file's path. → takes the suggestion.")
    return Path(typed.strip("'\"")).expanduser()  # terminals quote a file that is dropped on them


async def _open(app: App[None], workspace: Workspace) -> None:
    async def load(path: str, name: str) -> None:
        source = _path(path)
        if name:
            await in_daemon_thread(lambda: add_dataset(source, name))
        await workspace.choose(data=name or str(source.absolute()))

    fields = [Field("file", path=True), Field("keep as", hint="optional: a name to keep a copy under")]
    await app.push_screen_wait(Form("Open your own questions", fields, load, _COLUMNS))


async def _fetch(app: App[None], workspace: Workspace, name: str) -> None:
    group = name.partition("_")[0]

    async def download(origin: str) -> None:
        latest = ["connecting…"]

        def progress(file: str, done: int, total: int) -> None:
            latest[0] = f"{file} {bar(done / total, 20) if total else ''} {done / 1e6:.1f} MB"

        timer = form.set_interval(0.1, lambda: form.say(latest[0], look.MUTED))
        try:
            await in_daemon_thread(lambda: official.fetch((group,), origin or None, progress, lambda _: None))
        finally:
            timer.stop()
        await workspace.choose(data=name)

    licences = " ".join(source.licence for source, _ in official.wanted((group,)))
    field = Field("from", hint="optional: a mirror's URL, or a clone's folder", path=True)
    form = Form(f"Download {name}", [field], download, f"{licences} Each file is checked against its pinned hash.")
    await app.push_screen_wait(form)


async def import_results(app: App[None], workspace: Workspace) -> bool:
    async def store_file(path: str, model: str, task: str, noise: str, data: str) -> None:
        try:
            given = Overrides(model or None, task or None, float(noise) if noise else None, data or None)
        except ValueError:
            raise WorkbenchError("Write the noise rate as a number from 0 to 1.") from None
        source, phrases = _path(path), workspace.config.phrases
        notes: list[str] = []
        found = await workspace.query(lambda store: import_file(store, source, given, phrases, notes.append))
        app.notify(" ".join([f"{source.name}: {found}" if found else "", *notes[:3]]).strip())

    inferred = "optional: inferred from the file"
    fields = [Field("file", path=True), *(Field(name, hint=inferred) for name in ("model", "task", "noise"))]
    fields.append(Field("data", hint="optional: the samples, if the file lacks them", path=True))
    words = "The RGB authors' prediction files, IFEval response files, and this workbench's own exports."
    return bool(await app.push_screen_wait(Form("Import results", fields, store_file, words)))


async def _check(app: App[None], workspace: Workspace) -> None:
    assert workspace.setup
    dataset, passages = workspace.setup.whole.dataset, workspace.setup.spec.value("passages") or 5
    found = await in_daemon_thread(lambda: list(check_samples(dataset, passages)))
    counts = [f"{kind}: {count:,}" for kind, count in Counter(one.kind for one in found).items()]
    head = f"{plural(len(dataset), 'sample')}. Found: {'; '.join(counts) or 'nothing that would mislead'}."
    details = (f"sample {one.sample_id}: {one.kind}: {one.detail}" for one in found)
    await app.push_screen_wait(Viewer(f"Check of {dataset.name}", "\n".join([head, *dataset.notes, "", *details])))


async def choose_data(app: App[None], workspace: Workspace) -> None:
    entries, before = list_datasets(), workspace.setup
    current = workspace.choices.spec.data
    options = [Option(current, "your file", Path(current).name)] * (current not in entries)
    options += [Option(name, entry.about) for name, entry in entries.items() if entry.present]
    options += [
        Option(_OPEN, "CSV, TSV, XLSX or JSON", "open a file…"),
        Option(_IMPORT, "responses made elsewhere", "import results…"),
        Option(_CHECK, "documents that mislead, samples with too few", "check this data…"),
    ]
    options += [Option(name, f"download {entry.about}") for name, entry in entries.items() if not entry.present]
    picked = await app.push_screen_wait(Picker("Data", options, current, other="a file's path"))
    if picked == _OPEN:
        await _open(app, workspace)
    elif picked == _IMPORT:
        if await import_results(app, workspace):
            await app.switch_mode("runs")
    elif picked == _CHECK:
        await _check(app, workspace)
    elif picked and picked in entries and not entries[picked].present:
        await _fetch(app, workspace, picked)
    elif picked:
        await workspace.choose(data=picked.strip("'\""))
    if workspace.setup and workspace.setup is not before:
        for note in workspace.setup.whole.dataset.notes[:4]:
            app.notify(note)
