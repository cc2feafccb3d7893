"""The output stream for the screen, which must keep working after the terminal is closed."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class _Terminal(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


@contextmanager
def dropping_output_after_hang_up() -> Iterator[None]:
    """Discard output once the terminal is closed.

    Textual's writer thread dies at the first failed write. Its queue then fills up, and the app waits forever.
    """
    original = sys.__stderr__
    if original is None or sys.platform == "win32":  # there, closing the console ends the process
        yield
        return
    terminal = io.BufferedWriter(_Terminal(original.fileno(), "w", closefd=False))
    sys.__stderr__ = io.TextIOWrapper(terminal, original.encoding, original.errors)  # type: ignore[misc]
    try:
        yield
    finally:
        sys.__stderr__ = original  # type: ignore[misc]
