"""What the benchmarks share: generated samples, a server in its own process, and timing a command."""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.server import Reply, ScriptedServer
from workbench.datasets.loading import load_dataset

COMMAND = str(Path(sys.executable).with_name("rgb-workbench"))
MODEL = "groq:openai/gpt-oss-20b"  # one with a listed price, so that pricing is part of the work
ANSWER = (
    "According to the provided documents, the bridge was opened to traffic on 14 May 2031, "
    "after about five years of construction work across the estuary."
)


@contextmanager
def scratch():
    """A folder to work in, which also holds the config and the data of every command."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_DATA_HOME=folder, XDG_CONFIG_HOME=folder, OLLAMA_HOST="127.0.0.1:9")
        yield Path(folder)


def write_samples(path, count, data="starter"):
    """A dataset's noise samples over and over, each made distinct."""
    originals = [sample for sample in load_dataset(data) if "noise" in sample.tasks]
    with path.open("w") as file:
        for number in range(count):
            one = originals[number % len(originals)]
            record = {"id": number, "query": f"{one.question} (case {number})", "answer": one.answer_as_given}
            for name in ("positive", "negative"):
                record[name] = [f"{text} Report {number}." for text in getattr(one, name)]
            print(json.dumps(record), file=file)
    return path


def _serve(pipe, script):
    server = ScriptedServer(script)
    pipe.send(server.environment)
    while pipe.recv():
        pipe.send([call.at for call in server.calls])
        server.calls.clear()


@contextmanager
def serving(script=None, **reply):
    """Points every provider at the server. Gives a function that returns when each call since its last came."""
    ours, theirs = multiprocessing.Pipe()
    fixed = Reply(**{"text": ANSWER} | reply)
    process = multiprocessing.get_context("fork").Process(target=_serve, args=(theirs, script or (lambda _: fixed)))
    process.start()
    os.environ.update(ours.recv())
    try:
        yield lambda: ours.send(True) or ours.recv()
    finally:
        process.kill()


@dataclass(order=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


def measure(*command, **options):
    with tempfile.TemporaryFile() as log:
        began = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, **options)
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - began, status
        if status:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read().decode()[-3000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def run_noise(folder, samples, *more):
    """The whole command, on a new database."""
    database = folder / f"{time.monotonic_ns()}.db"
    flags = ("--task", "noise", "--noise", "0.4", "--concurrency", "64", "--db", database)
    return measure(COMMAND, "run", "-m", MODEL, "--data", samples, *flags, *more)
