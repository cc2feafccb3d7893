"""The embedded model's speed on idle cores, and beside one busy process and as many as there are cores. For Linux.

python -m tests.benchmarks.embedded
"""

import json
import os
import subprocess
import sys
import urllib.request
from itertools import product
from pathlib import Path
from statistics import median

from workbench.providers.local import serve


def ask(server, number):
    text = f"Story {number}. " + "The ferry left the harbour at dawn, and the gulls followed it. " * 20
    body = {
        "messages": [{"role": "user", "content": text}],
        "max_tokens": 40,
        "ignore_eos": True,
        "cache_prompt": False,
    }
    headers = {"Authorization": f"Bearer {server.key}", "Content-Type": "application/json"}
    request = urllib.request.Request(f"{server.address}/openai/v1/chat/completions", json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request) as reply:
        timings = json.load(reply)["timings"]
    return timings["prompt_per_second"], timings["predicted_per_second"]


def on_one_core():
    """A server with one thread, which may then run on any core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    server = serve("granite-350m", lambda *_: None)
    os.sched_setaffinity(0, cores)
    for thread in Path(f"/proc/{server.process.pid}/task").iterdir():
        os.sched_setaffinity(int(thread.name), cores)
    return server


def main():
    starts = {"one thread": on_one_core, "as chosen": lambda: serve("granite-350m", lambda *_: None)}
    for busy in (0, 1, os.cpu_count()):
        others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(busy)]
        speeds = {name: [] for name in starts}
        try:
            for number, (name, start) in product(range(5), starts.items()):
                server = start()
                speeds[name].append(ask(server, number))
                server.process.kill()
                server.process.wait()
        finally:
            for other in others:
                other.kill()
        for name, found in speeds.items():
            prompt, decoding = map(median, zip(*found, strict=True))
            print(f"{busy} busy, {name}: {prompt:.0f} prompt tokens a second, {decoding:.1f} in decoding")


if __name__ == "__main__":
    main()
