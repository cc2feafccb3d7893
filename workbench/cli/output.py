"""The output of commands. Results go to stdout, and progress and messages go to stderr."""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from workbench.errors import WorkbenchError
from workbench.text import bar, escaped_json, one_line, visible

if TYPE_CHECKING:
    from workbench.engine.planning.estimate import Estimate
    from workbench.engine.planning.plan import Plan
    from workbench.reports.blocks import Block
    from workbench.reports.rendering import Subject
    from workbench.store.database import Store


def say(message: str) -> None:
    with suppress(OSError):  # the terminal may have been closed
        print(visible(message), file=sys.stderr, flush=True)


_results: TextIO | None = None


def reserve_stdout() -> None:
    """Reserve stdout for results.

    Whatever a `python:` function's subprocesses, threads or exit handlers print goes to stderr from now on.
    """
    global _results
    sys.stdout.flush()
    if _results is None and sys.stdout is sys.__stdout__:
        _results = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace", newline="")
        os.dup2(2, 1)


def write(parts: Iterable[str], path: Path | None = None) -> None:
    if path is None or str(path) == "-":
        (_results or sys.stdout).writelines(parts)
        (_results or sys.stdout).flush()
        return
    from workbench.transfer.exporting import save_text

    save_text(path, parts)
    say(f"Wrote {path}.")


def _page(path: Path | None = None) -> tuple[int, bool]:
    on_screen = path is None and (_results or sys.stdout).isatty()
    return shutil.get_terminal_size().columns if on_screen else 160, on_screen


def show(*blocks: "Block", store: "Store | None" = None, path: Path | None = None) -> None:
    """Print blocks as text. If `store` is given, models are shown with their short names and colours."""
    from workbench.reports.names import ModelNames
    from workbench.reports.terminal import to_text

    write([to_text(blocks, ModelNames.of(store) if store else ModelNames(), *_page(path))], path)


def say_estimate(estimates: "Sequence[Estimate]", plan: "Plan | None" = None) -> None:
    from workbench.engine.planning.estimate_blocks import estimate_blocks
    from workbench.reports.names import ModelNames
    from workbench.reports.terminal import to_text

    say(to_text(estimate_blocks(estimates, plan), ModelNames(), shutil.get_terminal_size((120, 24)).columns))


def show_json(value: object, path: Path | None = None) -> None:
    write([escaped_json(json.dumps(value, ensure_ascii=False, indent=2)), "\n"], path)


def show_report(store: "Store", subject: "Subject", format: str, path: Path | None) -> None:
    from workbench.fileio import write_file
    from workbench.reports.rendering import render, render_figure

    if format in ("png", "pdf"):
        stream = _results or sys.stdout
        if path and str(path) != "-":
            write_file(path, render_figure(store, subject, format))
            say(f"Wrote {path}.")
        elif stream.isatty():
            raise WorkbenchError(f"A terminal cannot show {format}. Add -o figure.{format}.")
        else:
            stream.buffer.write(render_figure(store, subject, format))
            stream.flush()
        return
    full = path is not None or click.get_current_context().meta.get("full", False)
    write([render(store, subject, format, *_page(path), full=full)], path)


def status_line(text: str) -> None:
    """Rewrite the terminal's last line. Empty text clears it."""
    if sys.stderr.isatty():
        with suppress(OSError):
            width = shutil.get_terminal_size().columns - 1
            print(f"\r\x1b[K{one_line(text, width)}", end="", file=sys.stderr, flush=True)


def show_step(what: str, done: int, total: int) -> None:
    if done == total:
        status_line("")
    elif done % max(1, total // 100) == 0:
        status_line(f"{what} {bar(done / max(1, total), 20)} {done:,}/{total:,}")


def say_error(error: WorkbenchError, other_files: "Sequence[Path]" = ()) -> None:
    """Print an error. If it suggests a command, base that on what the user typed, if both read the file alike."""
    command = getattr(error, "command", None)
    typed = [word for word in sys.argv[1:] if Path(word) not in other_files]
    if command and typed:
        reads_responses = typed[0] in ("import", "score")
        file = Path(command[1] if command[0] != "data" else command[2])
        names_the_file = any(word == "-" or Path(word.rpartition("=")[2]).resolve() == file.resolve() for word in typed)
        if names_the_file and reads_responses == (command[0] != "data"):
            command[:] = typed
    say(f"Error: {error}")
