"""The TUI in a pseudo-terminal of 160x48: its start, its keys under 8 and 64 streams, and 100,000 stored responses.

python -m tests.benchmarks.screens
"""

from functools import partial
from statistics import median_high

from tests.benchmarks.rig import ANSWER, COMMAND, MODEL, measure, scratch, serving, write_samples
from tests.support.terminal import Terminal
from workbench.analysis.statistics import percentile

DOWN = "\x1b[B"
_APPLICATION = """
import zlib

def answer(question, documents):
    luck = zlib.crc32(repr(documents).encode()) % 10
    if luck < 2:
        return f"I cannot answer that from the documents. {'It may be in 2031, though.' * luck}"
    return f"According to the provided documents, {documents[0]}"

a = b = c = d = e = answer
"""


def spread(times):
    return f"p50 {percentile(times, 0.5) * 1000:.0f} ms, p95 {percentile(times, 0.95) * 1000:.0f} ms"


def first_screen(folder):
    times = []
    for _ in range(7):
        with Terminal("--db", folder / "start.db") as terminal:
            times.append((terminal.until("Bench"), terminal.until("Sample 1 ")))
    print("first painted screen {:.2f} s, with its samples {:.2f} s".format(*median_high(times)))


def under_load(folder, streams):
    samples = write_samples(folder / "streams.jsonl", 1000)
    with (
        serving(text=ANSWER * 8, gap=0.02),
        Terminal("-m", MODEL, "--data", samples, "--db", folder / "streams.db") as terminal,
    ):
        terminal.until("Sample 0 ")
        terminal.type("o" + "\x1b[A" * 4 + f"{streams}\r").until(f"concurrency {streams}")
        terminal.type("R").until("Send 1,000 requests")
        terminal.type("y").until("arriving")
        times = []
        for number in range(1, 201):
            terminal.idle(0.07)
            times.append(terminal.type(DOWN).until(f"Sample {number} "))
    print(f"key to screen with {streams} streams of 50 pieces a second: {spread(times)}")


def many_responses(folder):
    (folder / "application.py").write_text(_APPLICATION)
    models = [word for name in "abcde" for word in ("-m", f"python:application:{name}")]
    flags = ("--data", write_samples(folder / "many.jsonl", 4000), "--db", folder / "many.db")
    measure(COMMAND, "run", *models, *flags, "--task", "noise", "--concurrency", 64, cwd=folder)
    print("100,000 responses: 4,000 samples, five noise rates, five models")
    with Terminal(*models, *flags, cwd=folder) as terminal:
        times = {"whole start, to the Bench's metrics": terminal.until(r"n 4,000|4,000\s*│")}
        terminal.idle(1)
        terminal.type("f").until("borderline")
        terminal.type("rejected").idle(0.5)
        times["Bench filter"] = terminal.type("\r").until(r"[\d,]+ rejected")
        terminal.idle(1)
        times["open Label"] = terminal.type("2").until(r"[\d,]+ left")
        terminal.idle(1)
        terminal.type("f").until("unlabelled")
        terminal.type("all").idle(0.5)
        times["list all"] = terminal.type("\r").until("100,000 listed")
        terminal.idle(1)
        scrolling = [terminal.idle(0.07) or terminal.type(DOWN).until(f" {row + 2} of 100,") for row in range(100)]
        terminal.type("f").until("unlabelled")
        terminal.type("rejected").idle(0.5)
        times["filter"] = terminal.type("\r").until(r" [12]\d,\d+ listed")
        terminal.type("/").idle(1)
        times["search"] = terminal.type("\x1b[200~though\x1b[201~").until(r" (\d|10),\d+ listed")
        terminal.type("\r").idle(1)
        times["open Runs, to its metrics"] = terminal.type("4").until("95% interval")
    for name, seconds in times.items():
        print(f"  {name}: {seconds:.2f} s")
    print(f"  scrolling: {spread(scrolling)}")


def main():
    for measurement in (first_screen, partial(under_load, streams=8), partial(under_load, streams=64), many_responses):
        with scratch() as folder:
            measurement(folder)


if __name__ == "__main__":
    main()
