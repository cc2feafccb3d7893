"""A child process that calls functions for this one. Unlike a thread, it can be killed when a call hangs."""

import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar

T = TypeVar("T")
_START = "import sys; sys.path[:] = sys.argv[1:]; from workbench.engine.grading.worker_process import serve; serve()"


class WorkerDied(Exception):
    """The process could not be started, or ended during a call."""


class WorkerProcess:
    """A child process that starts on the first call, and starts again after a call that ended it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._replies: queue.SimpleQueue[list[Any]] = queue.SimpleQueue()

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def _spawn(self) -> "subprocess.Popen[bytes]":
        # multiprocessing would run the caller's script again. -P keeps the working folder off the import path.
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *filter(None, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # only the parent handles Ctrl-C
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same on Windows
        )
        self._replies = queue.SimpleQueue()
        threading.Thread(target=_read_replies, args=(process.stdout, self._replies), daemon=True).start()
        return process

    def _send(self, function: Callable[..., object], arguments: tuple[object, ...], wants_reply: bool) -> None:
        process = self._process or self._spawn()
        self._process = process
        assert process.stdin
        process.stdin.write(pickle.dumps((function, arguments, wants_reply)))
        process.stdin.flush()

    def call_without_waiting(self, function: Callable[..., object], *arguments: object) -> None:
        """Call a function in the child, and discard the result. If the child fails, the next `call` fails too."""
        with suppress(OSError):
            self._send(function, arguments, wants_reply=False)

    def call(self, function: Callable[..., T], *arguments: object, timeout: float | None = None) -> T:
        """Call a function in the child, which imports it by name.

        Raises TimeoutError or WorkerDied, and the process is then gone.
        """
        try:
            self._send(function, arguments, wants_reply=True)
            reply: list[T] = self._replies.get(timeout=timeout)
        except queue.Empty:
            self.close()
            raise TimeoutError from None
        except (OSError, ValueError):
            reply = []
        if not reply:
            self.close()
            raise WorkerDied
        return reply[0]

    def close(self) -> None:
        process = self._process
        self._process = None
        if process:
            process.kill()
            with suppress(OSError), process:
                pass  # leaving the block closes its pipes, and waits for it


def _read_replies(stream: IO[bytes], replies: "queue.SimpleQueue[list[Any]]") -> None:
    """Queue each reply as a list of one value, and then an empty list to say that no more will come."""
    with suppress(OSError, EOFError, ValueError, pickle.PickleError):
        while True:
            replies.put([pickle.load(stream)])
    replies.put([])


def _exit_when_orphaned(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(0)


def serve() -> None:
    """Run the child's main loop, which answers calls until its input ends."""
    gc.set_threshold(50_000, 20, 100)
    # Move the pipes to new descriptors, so that a function that prints or reads cannot disturb them.
    calls = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    threading.Thread(target=_exit_when_orphaned, args=(os.getppid(),), daemon=True).start()
    with suppress(EOFError):
        while True:
            function, arguments, wants_reply = pickle.load(calls)
            result = function(*arguments)
            if wants_reply:
                replies.write(pickle.dumps(result))
                replies.flush()
