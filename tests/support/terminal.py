"""The real command in a pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time

_ESCAPES = re.compile(rb"\x1b\[[0-9;?<>=$ ]*[a-zA-Z]")


class Terminal:
    def __init__(self, *arguments, columns=160, rows=48, sends_sighup=True, **options):
        self._screen, device = pty.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        self.output, self._since, self._mark = b"", time.perf_counter(), 0
        self.process = subprocess.Popen(
            [sys.executable, "-m", "workbench", *map(str, arguments)],
            stdin=device,
            stdout=device,
            stderr=device,
            env={k: v for k, v in os.environ.items() if k not in ("COLUMNS", "LINES")} | {"TERM": "xterm-256color"},
            start_new_session=True,
            preexec_fn=(lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) if sends_sighup else None,
            **options,
        )
        os.close(device)

    def _read(self, patience):
        if select.select([self._screen], [], [], patience)[0]:
            try:
                self.output += os.read(self._screen, 1 << 20)
            except OSError:  # the command has ended
                time.sleep(patience)

    def idle(self, seconds):
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            self._read(left)

    def type(self, keys):
        self._read(0)
        self._since, self._mark = time.perf_counter(), len(self.output)
        os.write(self._screen, keys.encode())
        return self

    def until(self, pattern, patience=60):
        """Seconds from the last keys, or the start, until text that matches is drawn."""
        while not re.search(pattern, drawn := _ESCAPES.sub(b"", self.output[self._mark :]).decode("utf-8", "replace")):
            hopeful = time.perf_counter() - self._since < patience and "Traceback" not in drawn
            assert hopeful, f"{pattern} never came in: {drawn[-3000:]}"
            self._read(0.05)
        return time.perf_counter() - self._since

    def hang_up(self):
        os.close(self._screen)
        self._screen = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        if self._screen is not None:
            self.hang_up()
