"""Whole commands against an instant server, beside a bare SDK loop and any peers that are named.

python -m tests.benchmarks.throughput [--lm-eval PATH] [--inspect PATH] [--data FILE]
"""

import argparse
import json
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median_high

from tests.benchmarks.rig import COMMAND, measure, run_noise, scratch, serving, write_samples
from workbench.config import Config
from workbench.engine.planning.plan import make_plan
from workbench.records import RunSpec
from workbench.store.database import Store

_LM_EVAL_TASK = """
task: rgb
dataset_path: json
dataset_kwargs: {data_files: {test: rendered.jsonl}}
test_split: test
output_type: generate_until
doc_to_text: "{{messages[0].content}}\\n{{messages[1].content}}"
doc_to_target: target
metric_list: [{metric: exact_match}]
"""
_INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.scorer import includes

@task
def rgb():
    return Task(dataset=json_dataset("rendered.jsonl", FieldSpec(input="messages", target="target")), scorer=includes())
"""


def rendered(samples, path):
    """The same requests as the workbench makes, ready-made for the others."""
    with Store(path.with_suffix(".db")) as store, path.open("w") as file:
        for question in make_plan(store, RunSpec(("groq:x",), str(samples), ("noise",), (0.4,)), Config()).questions():
            print(json.dumps({"messages": question.messages[0], "target": question.sample.answer[0][0]}), file=file)
    return path


def lm_eval(program, folder):
    (folder / "tasks").mkdir(exist_ok=True)
    (folder / "tasks/rgb.yaml").write_text(_LM_EVAL_TASK)
    address = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
    model = f"model=scripted,base_url={address},num_concurrent=64,tokenizer_backend=None"
    flags = ["--apply_chat_template", "--log_samples", "--output_path", "out", "--include_path", "tasks"]
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder / "hub")}
    command = [program, "--model", "local-chat-completions", "--model_args", model, "--tasks", "rgb", *flags]
    return measure(*command, cwd=folder, env=environment)


def inspect(program, folder):
    (folder / "rgb.py").write_text(_INSPECT_TASK)
    fastest = ["--no-log-realtime", "--log-buffer", "1000", "--ctl-server", "false", "--display", "none"]
    model = ["--model", "openai-api/openai/scripted", "--max-connections", "64"]
    return measure(program, "eval", "rgb.py", *model, *fastest, cwd=folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lm-eval", help="its executable, in an environment of its own")
    parser.add_argument("--inspect", help="likewise")
    parser.add_argument("--data", default="starter", help="the samples to repeat")
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    with scratch() as folder:
        small, large = (write_samples(folder / f"{count}.jsonl", count, given.data) for count in (1000, 10000))
        with ProcessPoolExecutor(1) as apart:  # a child's peak memory counts its parent's
            few, many = apart.map(rendered, (small, large), (folder / "rendered.jsonl", folder / "many.jsonl"))
        bare = [sys.executable, Path(__file__).with_name("bare_loop.py")]
        contenders = {
            "workbench": (1000, lambda: run_noise(folder, small)),
            "workbench, 10,000": (10000, lambda: run_noise(folder, large)),
            "workbench, one": (1, lambda: run_noise(folder, small, "--limit", 1)),
            "bare loop": (1000, lambda: measure(*bare, few, folder / f"{time.monotonic_ns()}.db")),
            "bare loop, 10,000": (10000, lambda: measure(*bare, many, folder / f"{time.monotonic_ns()}.db")),
        }
        if given.lm_eval:
            contenders["lm-eval"] = 1000, lambda: lm_eval(given.lm_eval, folder)
        if given.inspect:
            contenders["Inspect AI"] = 1000, lambda: inspect(given.inspect, folder)
        costs = {name: [] for name in contenders}
        with serving() as calls:
            for _ in range(given.rounds):
                for name, (count, contender) in contenders.items():
                    costs[name].append(contender())
                    assert len(calls()) == count, f"{name} did not make {count} requests"
        typical = {name: median_high(found) for name, found in costs.items()}
        for name, cost in typical.items():
            ratio = cost.wall / typical["workbench"].wall
            print(f"{name:18} {cost.wall:6.2f} s ({ratio:4.1f}x) {cost.cpu:6.2f} s CPU {cost.megabytes:4.0f} MB")
        if given.lm_eval:
            ratios = [peer.wall / ours.wall for peer, ours in zip(costs["lm-eval"], costs["workbench"], strict=True)]
            print("lm-eval beside the workbench, round by round:", *(f"{ratio:.1f}x" for ratio in ratios))
        for name in ("workbench", "bare loop"):
            print(f"{name}: {(typical[f'{name}, 10,000'].cpu - typical[name].cpu) / 9:.2f} ms CPU per further sample")
        with serving(delay=0.5) as calls:
            run_noise(folder, small)
            times = calls()
            print(f"at 0.5 s latency the requests span {times[-1] + 0.5 - times[0]:.2f} s; the ideal is 8 s")
        print(f"--help: {median_high(measure(COMMAND, '--help') for _ in range(11)).wall:.3f} s")


if __name__ == "__main__":
    main()
