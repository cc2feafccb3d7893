"""Checked samples, kept in a temporary file so that memory stays flat however large their dataset."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterator

from workbench.errors import WorkbenchError
from workbench.records import Sample


class Spool:
    """Quicker than reading their file again, and unmoved if that changes meanwhile."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._sizes: list[int] = []
        self._turn = threading.Lock()

    def append(self, sample: Sample) -> None:
        """Only before any is read."""
        try:
            self._sizes.append(self._file.write(pickle.dumps(sample)))
            self._file.flush()
        except OSError as error:
            raise WorkbenchError(
                f"{tempfile.gettempdir()}: a large dataset cannot be kept here ({error.strerror}). "
                "Free some space, or point TMPDIR at another folder."
            ) from error

    def __iter__(self) -> Iterator[Sample]:
        start = 0
        for size in self._sizes:
            with self._turn:
                self._file.seek(start)
                packed = self._file.read(size)
            start += size
            yield pickle.loads(packed)
