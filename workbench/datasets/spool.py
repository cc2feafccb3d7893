"""Keeping samples in a temporary file, so that memory use stays flat however large their dataset is."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterator

from workbench.errors import WorkbenchError
from workbench.records import Sample


class Spool:
    """A list of samples on disk. It is quicker than parsing their file again, and unaffected if that file changes."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._sizes: list[int] = []
        self._lock = threading.Lock()

    def append(self, sample: Sample) -> None:
        """Add a sample. Every sample must be added before any is read."""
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
            with self._lock:
                self._file.seek(start)
                pickled = self._file.read(size)
            start += size
            yield pickle.loads(pickled)
