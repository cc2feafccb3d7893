"""Scoring a long run's responses in a process of its own, on a core that the requests leave idle."""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from workbench import suites
from workbench.config import PhraseSettings
from workbench.records import Assessment, Document, Response, Sample

WORTH_A_PROCESS = 500  # responses; scoring fewer takes about as long as starting one
_START = "import sys; sys.path[:] = sys.argv[1:]; from workbench.engine.grading.scoring_process import serve; serve()"


class Unscored(NamedTuple):
    task: str
    sample: Sample
    response: Response
    documents: tuple[Document, ...]

    def assessed(self, settings: PhraseSettings) -> Assessment:
        return suites.assess(self.task, self.sample, self.response, self.documents, settings)


class Assessor:
    """Gives what `suites.assess` does. If the process fails in any way, the scoring goes on in this one."""

    def __init__(self, settings: PhraseSettings, give_way: Callable[[], None]) -> None:
        """`give_way` is called before each response that is scored in this process."""
        self._settings, self._give_way = settings, give_way
        self._helper: subprocess.Popen[bytes] | None = None

    def expect(self, responses: int) -> None:
        if responses >= WORTH_A_PROCESS and (os.cpu_count() or 1) > 1:
            # Not multiprocessing, which would run the caller's script again. -P keeps the working folder's modules out.
            with suppress(OSError):
                self._helper = subprocess.Popen(
                    [sys.executable, "-P", "-c", _START, *filter(None, sys.path)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,  # Ctrl-C is the run's to handle
                    creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same on Windows
                )

    def assess(self, batch: Sequence[Unscored]) -> list[Assessment]:
        if (helper := self._helper) and helper.stdin and helper.stdout and batch:
            try:
                helper.stdin.write(pickle.dumps((batch, self._settings)))
                helper.stdin.flush()
                return list(pickle.load(helper.stdout))
            except (OSError, EOFError, ValueError, pickle.PickleError):
                self.close()
        made = []
        for one in batch:
            self._give_way()
            made.append(one.assessed(self._settings))
        return made

    def close(self) -> None:
        helper, self._helper = self._helper, None
        if helper:
            with suppress(OSError), helper:
                helper.kill()


def serve() -> None:
    """Until its input ends, as it does when the run is killed."""
    gc.set_threshold(50_000, 20, 100)
    # Patterns are compiled on first use, which is best done while the first requests are on their way.
    sample = Sample("", "When?", (("1 May",),))
    suites.assess(suites.scoring_task(sample), sample, Response("The text has no date."), (), PhraseSettings())
    with suppress(EOFError):
        while True:
            batch, settings = pickle.load(sys.stdin.buffer)
            sys.stdout.buffer.write(pickle.dumps([one.assessed(settings) for one in batch]))
            sys.stdout.buffer.flush()
