"""The dialogs that choose or load data: the official files, the user's own files, and other tools' results."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict, replace
from pathlib import Path

from textual.app import App

from workbench.datasets import official
from workbench.datasets.checking import check_samples, summary_of
from workbench.datasets.loading import add_dataset, list_datasets, load_dataset
from workbench.datasets.reading.candidates import MissingRoleError
from workbench.datasets.reading.columns import ReadOptions
from workbench.datasets.reading.files import head_of
from workbench.engine.grading.labelling import author_of
from workbench.errors import WorkbenchError
from workbench.providers.threads import in_daemon_thread
from workbench.text import bar, listed, plural
from workbench.transfer.foreign import Overrides
from workbench.transfer.importing import import_file, read_results
from workbench.transfer.label_files import is_label_file
from workbench.transfer.labels import import_labels
from workbench.tui.dialogs.base import Viewer
from workbench.tui.dialogs.fields import FieldPicker, reading_fields, typed_options
from workbench.tui.dialogs.form import Field, Form, typed_path
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.state.workspace import Workspace
from workbench.tui.style import look
from workbench.tui.style.wording import for_screen

_OPEN = "\0open"
_IMPORT = "\0import"
_CHECK = "\0check"
_COLUMNS_OF = "\0columns"
_BUILD = "\0build"
_COLUMNS = (
    "The file can be CSV, TSV, XLSX, Parquet, JSON, JSON Lines or YAML, and may be compressed. "
    "The next step shows how it is read."
)


def _reading_summary(head: str, reading: list[str], notes: list[str], source: str) -> list[str]:
    """Describe how a file is read. The notes come before the first sample, which a small screen may cut off."""
    return [head, *reading[:1], *(note.removeprefix(f"{source}: ") for note in notes[:3]), *reading[1:]]


async def _ask_for_missing_fields(
    app: App[None], options: ReadOptions, read: Callable[[ReadOptions], Awaitable[list[str]]]
) -> ReadOptions | None:
    """Let the user pick a field for each role that the reader cannot find. Return None if they cancel."""
    try:
        await read(options)
    except MissingRoleError as error:
        missing = error
    except WorkbenchError:
        return options  # the form shows the error
    else:
        return options

    def with_field(path: str) -> ReadOptions:
        optional = {role: field for role, field in missing.columns.items() if role in missing.also_missing}
        return replace(options, columns={**options.columns, **optional, missing.role: path})

    async def preview(path: str) -> list[str]:
        try:
            return await read(with_field(path))
        except MissingRoleError as error:
            if error.role == missing.role:
                return [f"✗ {error.args[0]}."]
            return [f"In the next step, you choose the {error.role}."]
        except WorkbenchError as error:
            return [f"✗ {for_screen(str(error))}"]

    path = await app.push_screen_wait(FieldPicker(missing, preview))
    return await _ask_for_missing_fields(app, with_field(path), read) if path else None


async def _confirm_reading(
    app: App[None],
    title: str,
    before: ReadOptions,
    read: Callable[[ReadOptions], Awaitable[list[str]]],
    use: Callable[[ReadOptions], Awaitable[None]],
) -> bool:
    """Show how a file is read. Enter reads the file again if a field was changed, and otherwise accepts it."""

    async def attempt(options: ReadOptions) -> tuple[ReadOptions | None, str]:
        try:
            return options, "\n".join(
                [*await read(options), "", "Press Enter to accept, or fill in a field to read the file differently."]
            )
        except MissingRoleError as error:
            return None, f"✗ {error.args[0]}. The file has: {', '.join(path for path, _ in error.candidates[:20])}."
        except WorkbenchError as error:
            return None, f"✗ {error}"

    options = await _ask_for_missing_fields(app, before, read)
    if options is None:
        return False
    shown, words = await attempt(options)

    async def accept(*typed: str) -> None:
        nonlocal shown
        options = typed_options(typed)
        if options == shown:
            await use(options)
            return
        shown, words = await attempt(options)
        form.reword(words)
        raise WorkbenchError("")

    form = Form(title, reading_fields(options), accept, words)
    return bool(await app.push_screen_wait(form))


async def _use_file(app: App[None], workspace: Workspace, data: str, name: str = "") -> None:
    async def read(options: ReadOptions) -> list[str]:
        dataset = await in_daemon_thread(lambda: load_dataset(data, options))
        head = f"{plural(len(dataset), 'sample')}. Tasks that can run: {', '.join(dataset.tasks)}."
        return _reading_summary(head, dataset.reading.lines(), dataset.notes, dataset.source)

    async def use(options: ReadOptions) -> None:
        if name:
            await in_daemon_thread(lambda: add_dataset(Path(data), name, options=options))
        await workspace.choose(data=name or data, **asdict(ReadOptions() if name else options))

    spec = workspace.choices.spec
    await _confirm_reading(
        app, f"How {Path(data).name} is read", ReadOptions(**spec.reading if spec.data == data else {}), read, use
    )


async def _open(app: App[None], workspace: Workspace) -> None:
    chosen: list[str] = []

    async def note(path: str, name: str) -> None:
        head_of(typed_path(path))
        chosen[:] = str(typed_path(path).absolute()), name

    fields = [Field("file", path=True), Field("keep as", hint="optional: save a copy under this name")]
    if await app.push_screen_wait(Form("Open your own questions", fields, note, _COLUMNS)):
        await _use_file(app, workspace, *chosen)


async def download(app: App[None], name: str) -> bool:
    """Offer to download an official dataset, and return whether it is now available."""
    group = name.partition("_")[0]

    async def fetch(origin: str) -> None:
        latest = ["connecting…"]

        def progress(file: str, done: int, total: int) -> None:
            latest[0] = f"{file} {bar(done / total, 20) if total else ''} {done / 1e6:.1f} MB"

        timer = form.set_interval(0.1, lambda: form.say(latest[0], look.MUTED))
        try:
            await in_daemon_thread(lambda: official.fetch((group,), origin or None, progress, lambda _: None))
        except official.IncompleteFetchError as error:
            if not list_datasets()[name].ready:
                missing = [file.path.name for file in list_datasets()[name].files if not file.path.is_file()]
                causes = [f"{file} ({error.causes[file]})" for file in missing if file in error.causes]
                raise WorkbenchError(
                    f"These files are still missing: {listed(causes)}. The other files were kept."
                ) from error
        finally:
            timer.stop()

    licences = " ".join(source.licence for source, _ in official.wanted((group,)))
    field = Field("from", hint="optional: the URL of a mirror, or the folder of a clone", path=True)
    form = Form(f"Download {name}", [field], fetch, f"{licences} Each file's checksum is verified.")
    return bool(await app.push_screen_wait(form))


async def import_results(app: App[None], workspace: Workspace) -> bool:
    chosen: list[tuple[Path, Overrides]] = []

    async def note(path: str, model: str, task: str, noise: str, data: str) -> None:
        try:
            given = Overrides(model or None, task or None, float(noise) if noise else None, data or None)
        except ValueError:
            raise WorkbenchError("Write the noise rate as a number from 0 to 1.") from None
        head_of(typed_path(path))
        chosen.append((typed_path(path), given))

    inferred = "optional: detected from the file"
    fields = [Field("file", path=True), *(Field(name, hint=inferred) for name in ("model", "task", "noise"))]
    fields.append(Field("data", hint="optional: the dataset, if the file does not include it", path=True))
    words = (
        "You can import other tools' results and logs, the RGB authors' prediction files, "
        "this workbench's exports, and labels."
    )
    if not await app.push_screen_wait(Form("Import results or labels", fields, note, words)):
        return False
    ((source, given),) = chosen
    if await in_daemon_thread(lambda: is_label_file(source)):
        return await _import_labels(app, workspace, source)

    async def read(options: ReadOptions) -> list[str]:
        notes: list[str] = []
        found = await in_daemon_thread(lambda: read_results(source, replace(given, reading=options), notes.append))
        lines = found.reading.lines() if found.reading else []
        return _reading_summary(f"{plural(len(found.results), 'response')}.", lines, notes, str(source))

    async def use(options: ReadOptions) -> None:
        phrases = workspace.config.phrases
        whole = replace(given, reading=options)
        if found := await workspace.query(lambda store: import_file(store, source, whole, phrases, lambda _: None)):
            app.notify(f"{source.name}: {found}")

    return await _confirm_reading(app, f"How {source.name} is read", ReadOptions(), read, use)


async def _import_labels(app: App[None], workspace: Workspace, source: Path) -> bool:
    options = [Option("yours", "the file's labels are stored too"), Option("theirs", "your labels are stored too")]
    if not (deciding := await app.push_screen_wait(Picker("If labels conflict, whose should be used?", options))):
        return False
    notes = list[str]()
    me = author_of(workspace.config)
    merge = await workspace.query(lambda store: import_labels(store, source, deciding == "theirs", notes.append, me))
    app.push_screen(Viewer(f"Labels from {source.name}", "\n".join([f"{merge.counts()}.", *notes, *merge.conflicts])))
    return True


async def _check(app: App[None], workspace: Workspace) -> None:
    assert workspace.setup
    dataset = workspace.setup.whole.dataset
    passages = workspace.setup.spec.value("passages") or 5
    found = await in_daemon_thread(lambda: list(check_samples(dataset, passages)))
    head = f"{plural(len(dataset), 'sample')}. {summary_of(found)}"
    details = (f"sample {one.sample_id}: {one.kind}: {one.detail}" for one in found)
    await app.push_screen_wait(
        Viewer(f"Check of {dataset.name}", "\n".join([head, *dataset.reading.lines(), *dataset.notes, "", *details]))
    )


async def choose_data(app: App[None], workspace: Workspace) -> None:
    entries = list_datasets()
    before = workspace.setup
    current = workspace.choices.spec.data
    files = {path: reading for path, reading in workspace.choices.files.items() if Path(path).exists()}
    options = [Option(path, str(Path(path).parent), Path(path).name) for path in files]
    options += [Option(name, entry.about) for name, entry in entries.items() if entry.ready]
    options += [
        Option(_OPEN, "your own questions", "open a file…"),
        Option(_BUILD, "a folder of text, HTML, PDF, DOCX or chunks", "build from documents…"),
        Option(_IMPORT, "responses from other tools", "import results…"),
        Option(_CHECK, "find misleading or missing documents", "check this data…"),
        Option(_COLUMNS_OF, "see or change the role of each column", "how this data is read…"),
    ]
    options += [Option(name, f"download {entry.about}") for name, entry in entries.items() if not entry.ready]
    picked = await app.push_screen_wait(Picker("Data", options, current, free_text="a file's path"))
    if picked == _OPEN:
        await _open(app, workspace)
    elif picked == _BUILD:
        from workbench.tui.dialogs.building import build_dataset  # imported late for a quick start

        await build_dataset(app, workspace)
    elif picked == _IMPORT:
        if await import_results(app, workspace):
            await app.switch_mode("runs")
    elif picked == _CHECK:
        await _check(app, workspace)
    elif picked == _COLUMNS_OF:
        await _use_file(app, workspace, current)
    elif picked and picked in entries and not entries[picked].ready:
        if await download(app, picked):
            await workspace.choose(data=picked)
    elif picked in entries:
        await workspace.choose(data=picked)
    elif picked in files:
        await workspace.choose(data=picked, **asdict(ReadOptions(**files[picked])))
    elif picked and picked != current:
        await _use_file(app, workspace, str(typed_path(picked).absolute()))
    if workspace.setup and workspace.setup is not before:
        for note in workspace.setup.whole.notes[-4:]:
            app.notify(note)
