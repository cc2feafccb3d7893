"""The errors that users see as a message and never as a traceback."""


class WorkbenchError(Exception):
    """Bad usage, input or set-up. The message names the thing, the place and the way out."""


class StoreError(WorkbenchError):
    """The database cannot be read or written."""


class StoreBusy(StoreError):
    """Another process has held the write lock for too long."""
