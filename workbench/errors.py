"""The errors that users see as a message and never as a traceback."""


class WorkbenchError(Exception):
    """An error in usage, input or set-up. The message says what is wrong, where, and how to fix it."""


class StoreError(WorkbenchError):
    """The database cannot be read or written."""


class StoreBusy(StoreError):
    """Another process has held the write lock for too long."""
