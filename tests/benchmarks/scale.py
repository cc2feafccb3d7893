"""Borrowing noise, planning stress tests, exporting 100,000 responses, and the screens on many.

python -m tests.benchmarks.scale [noise FILE | stress FILE | export | million | grid]

FILE is in RGB's format, and lends its positive documents.
"""

import json
import sqlite3
import sys
from contextlib import closing

from tests.benchmarks.rig import COMMAND, measure, scratch, write_samples
from tests.benchmarks.screens import DOWN, spread
from tests.support.terminal import Terminal
from workbench.datasets.loading import load_dataset


def noise(folder, source):
    originals = [one for one in load_dataset(source) if one.positive]
    for count in (1000, 10000):
        with (path := folder / f"{count}.jsonl").open("w") as file:
            for number, one in ((n, originals[n % len(originals)]) for n in range(count)):
                texts = [f"{text} Report {number}." for text in one.positive[:3]]
                print(
                    json.dumps({"query": f"{one.question} {number}", "answer": one.answer, "positive": texts}),
                    file=file,
                )
        first = measure(COMMAND, "data", "add", path)
        later = measure(sys.executable, "-c", f"import workbench; workbench.load_samples('{count}')")
        print(f"noise for {count:,} rows: {first.wall:.1f} s to add, {later.wall:.1f} s to load again")


def stress(folder, source):
    for count in (250, 1000, 4000):
        data = write_samples(folder / f"{count}.jsonl", count, source)
        cost = measure(COMMAND, "stress", "-m", "ollama:x", "--data", data, "--dry-run", "--db", folder / "stress.db")
        print(f"planning every stress test for {count:,} samples: {cost.cpu:.1f} s of CPU")


def database(folder, copies, questions=2000):
    """Make one real run at five noise rates, and copy its cells under other models' names."""
    (folder / "application.py").write_text(
        "def answer(documents): return documents[0] if len(documents[0]) % 5 else 'I cannot answer, though maybe 2031.'"
    )
    flags = ("--data", write_samples(folder / "many.jsonl", questions), "--task", "noise", "--concurrency", 64)
    measure(COMMAND, "run", "-m", "python:application:answer", *flags, "--db", path := folder / "many.db", cwd=folder)
    with closing(sqlite3.connect(path)) as db, db:
        for table, changed in (
            ("cells", {"id": "id + 5 * :n", "model": "model || :n", "key": "key || :n"}),
            ("responses", {"id": "id + :size * :n"}),
            (
                "run_results",
                {
                    "id": "id + :size * :n",
                    "cell_id": "cell_id + 5 * :n",
                    "response_id": "response_id + :size * :n",
                    "subject": "subject || :n",
                },
            ),
        ):
            names = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
            (last,) = db.execute(f"SELECT max(id) FROM {table}").fetchone()
            values = ", ".join(changed.get(name, name) for name in names)
            sql = f"INSERT INTO {table} SELECT {values} FROM {table} WHERE id <= {last}"
            db.executemany(sql, ({"n": n, "size": 5 * questions} for n in range(1, copies)))
    return path


def export(folder):
    """An application's responses are also checked for unsupported words, so they are measured separately."""
    path = database(folder, 10)

    def report(format, whose):
        cost = measure(COMMAND, "export", "--format", format, "-o", folder / format, "--db", path)
        print(f"exporting 100,000 of {whose} as {format}: {cost.wall:.0f} s, {cost.megabytes:.0f} MB")

    report("jsonl", "an application")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE cells SET model = replace(model, 'python:', 'groq:')")
    for format in ("jsonl", "csv", "rgb"):
        report(format, "a model")


def million(folder):
    with Terminal("--db", database(folder, 100), cwd=folder) as terminal:
        terminal.until("Sample 1 ")
        terminal.idle(1)
        times = {"open Label": terminal.type("2").until(r"[\d,]+ left")}
        terminal.idle(3)
        for show, count in (("rejected", r" \d{3},\d+"), ("all", "1,000,000")):
            terminal.type("f").until("unlabelled")
            terminal.type(show).idle(0.5)
            times[f"filter {show}"] = terminal.type("\r").until(f"{count} listed")
        terminal.type("/").idle(3)
        times["search"] = terminal.type("\x1b[200~Orlin\x1b[201~").until(r" \d?\d,\d+ listed")
        terminal.type("\r").idle(3)
        times["open the Board"] = terminal.type("5").until("Noise robustness")
    print(", ".join(f"{name} {seconds:.2f} s" for name, seconds in times.items()))


def grid(folder):
    with Terminal("--db", database(folder, 6, questions=10000), cwd=folder) as terminal:
        terminal.until("Sample 1 ")
        terminal.idle(2)
        opening = terminal.type("6").until("10,000 of 10,000 questions")
        terminal.idle(2)
        scrolling = [terminal.idle(0.07) or terminal.type(DOWN).until(r"case \d+") for _ in range(100)]
    print(f"the Grid of 10,000 questions and 30 columns opens in {opening:.2f} s; scrolling: {spread(scrolling)}")


if __name__ == "__main__":
    with scratch() as place:
        measurements = {"noise": noise, "stress": stress, "export": export, "million": million, "grid": grid}
        measurements[sys.argv[1]](place, *sys.argv[2:])
