"""The embedded model's speed on idle cores, and beside one busy process and as many as there are cores.

python -m tests.benchmarks.embedded
"""

import json
import os
import subprocess
import sys
import urllib.request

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


def main():
    for busy in (0, 0, 0, 1, os.cpu_count()):
        others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(busy)]
        try:
            server = serve("smollm2-360m", lambda *_: None)
            print("{} busy: {:.0f} prompt tokens a second, {:.1f} in decoding".format(busy, *ask(server, busy)))
        finally:
            for other in others:
                other.kill()


if __name__ == "__main__":
    main()
