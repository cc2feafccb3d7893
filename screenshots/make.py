"""Make the screenshots from the starter set. This needs the dev extra, and Chromium on the PATH.

python -m screenshots.make [FOLDER]

Three embedded models answer for real, which takes about a quarter of an hour on two cores.
FOLDER keeps their answers for the next time.
"""

import asyncio
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import workbench
from tests.support.driving import opened

MODELS = ("local:granite-350m", "local:smollm2-360m", "local:smollm2-135m")
SAMPLES = 10
MAX_TOKENS = 60
_QUIET = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"


def answer_everything(folder):
    (folder / "config.toml").write_text('author = "model"\n')
    if (folder / "workbench.db").exists():
        return
    workbench.run(MODELS, tasks="ifeval", limit=SAMPLES, max_tokens=MAX_TOKENS)
    workbench.run(MODELS[0], tasks="rejection", prompts=["default", "cautious"], max_tokens=MAX_TOKENS)
    workbench.stress(MODELS[0], max_tokens=MAX_TOKENS)
    tasks = ["noise", "rejection", "integration", "counterfactual"]
    workbench.run(MODELS, tasks=tasks, noise=[0, 0.4], limit=SAMPLES, max_tokens=MAX_TOKENS)
    workbench.run(MODELS, tasks=["noise", "rejection"], noise=[0, 0.4, 0.8], max_tokens=MAX_TOKENS)
    workbench.why(limit=15)


def save(tui, name):
    svg = re.sub(r"@font-face \{.*?\}", "", tui.app.export_screenshot(title="rgb-workbench"), flags=re.DOTALL)
    width, height = (round(float(size)) for size in re.search(r'viewBox="0 0 (\S+) ([^"]+)', svg).groups())
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or sys.exit("Chromium is not on the PATH.")
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        page.write_text(
            f'<meta charset="utf-8"><body style="margin:0"><div style="width:{width}px">{svg}</div>', "utf-8"
        )
        flags = [*_QUIET.split(), "--disable-component-update", "--hide-scrollbars", f"--user-data-dir={folder}"]
        flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
        flags += [f"--window-size={width},{height}", "--default-background-color=00000000"]
        picture = Path(__file__).with_name(f"{name}.png")
        subprocess.run([browser, *flags, f"--screenshot={picture}", page.as_uri()], check=True, capture_output=True)


def most_varied_sample(database):
    """Return the position of the first noise sample that one model declines, one gets right and one gets wrong."""
    with closing(sqlite3.connect(database)) as db:
        counts = db.execute(
            "SELECT max(rejected) + max(correct) + max(NOT (rejected OR correct)) FROM results "
            "WHERE run_id = 5 AND task = 'noise' AND noise = 0.4 GROUP BY sample_id ORDER BY 0 + sample_id"
        ).fetchall()
    return counts.index(max(counts))


async def photograph(database):
    async with opened(*MODELS, data="starter", task="noise", size=(120, 32)) as tui:
        await tui.app.workspace.choose(max_tokens=MAX_TOKENS)
        await tui.calm()
        await tui.press(*["down"] * most_varied_sample(database))
        save(tui, "bench")

        await tui.app.workspace.choose(tasks=("ifeval",), limit=SAMPLES)
        await tui.calm()
        await tui.press("home", "down", "down")
        save(tui, "ifeval")

        await tui.press("4", "down")
        save(tui, "runs")
        await tui.press("down", "enter")
        save(tui, "stress")
        await tui.press("6", "right")
        save(tui, "grid")
        await tui.press("5")
        save(tui, "board")
        await tui.press("2")
        save(tui, "label")

        await tui.app.workspace.choose(models=MODELS[:1], tasks=("rejection",), limit=None)
        await tui.press("3")
        save(tui, "ab")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if len(sys.argv) > 1 else scratch).resolve()
        folder.mkdir(exist_ok=True)
        os.environ.update(
            XDG_DATA_HOME=scratch,
            RGB_WORKBENCH_DB=str(folder / "workbench.db"),
            RGB_WORKBENCH_CONFIG=str(folder / "config.toml"),
        )
        answer_everything(folder)
        asyncio.run(photograph(folder / "workbench.db"))


if __name__ == "__main__":
    main()
