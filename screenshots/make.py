"""Makes the screenshots from the starter set. Needs the dev extra, and Chromium on the PATH.

python -m screenshots.make [FOLDER]

Two embedded models answer for real, which takes a few minutes on two cores; FOLDER keeps their answers for the
next time.
"""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import workbench
from tests.support.driving import opened

MODELS = ("local:smollm2-360m", "local:smollm2-135m")
SAMPLES = 6
_QUIET = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"


def answer_everything(folder):
    (folder / "config.toml").write_text('author = "model"\n')
    if not (folder / "workbench.db").exists():
        workbench.run(MODELS, tasks="noise", noise=0.4, prompts=["default", "cautious"], limit=SAMPLES, max_tokens=80)
        workbench.run(MODELS, tasks="ifeval", limit=3, max_tokens=80)
        workbench.run(MODELS, tasks="noise", noise=[0, 0.4, 0.8], limit=SAMPLES, max_tokens=80)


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


async def photograph():
    async with opened(*MODELS, data="starter", task="noise", size=(120, 32)) as tui:
        await tui.app.workspace.choose(max_tokens=80, noise=(0.4,))
        await tui.calm()
        await tui.press(*["down"] * 4)
        save(tui, "bench")
        await tui.press("2")
        await tui.choose("f", "all")
        await tui.press(*["down"] * 4)
        save(tui, "label")
        await tui.press("3")
        save(tui, "ab")
        await tui.press("4")
        save(tui, "runs")
        await tui.press("5")
        save(tui, "board")
        await tui.press("1")
        await tui.app.workspace.choose(tasks=("ifeval",))
        await tui.calm()
        await tui.press("down", "down")
        save(tui, "ifeval")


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
        asyncio.run(photograph())


if __name__ == "__main__":
    main()
