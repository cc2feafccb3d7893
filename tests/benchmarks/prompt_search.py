"""How often `optimize` confirms a prompt, with a scripted model and a scripted writer.

python -m tests.benchmarks.prompt_search [TRIALS]

The model's luck depends on the instruction, so some candidate always looks better on the development questions.
"""

import json
import random
import re
import sys
from collections import Counter
from itertools import count

import workbench
from tests.benchmarks.rig import scratch, serving
from tests.support import known_causes

QUESTIONS = 120
BUDGET = 300
_TURNS = count()


def script(call):
    if call.model == "writer":
        return f"Be careful, in manner {''.join(chr(97 + int(digit)) for digit in str(next(_TURNS)))}."
    rate = 0.9 if call.model.startswith("gains") and "Be careful" in call.system else 0.55
    number = int(re.findall(r"F(\d+)", call.user)[-1])
    is_right = random.Random(f"{call.model}{call.system}{number}").random() < rate
    return f"It carries {1000 + number if is_right else 77} cars."


def main(trials):
    with scratch() as folder, serving(script):
        data = folder / "ferries.jsonl"
        data.write_text("\n".join(map(json.dumps, known_causes.rows(QUESTIONS))))
        for model, count_of_trials in (("same", trials), ("gains", trials // 5)):
            totals = Counter()
            for trial in range(count_of_trials):
                database = folder / f"{model}{trial}.db"
                found = workbench.optimize(
                    f"groq:{model}{trial}", data, writer="groq:writer", budget=BUDGET, tasks="noise", db=database
                )
                totals["tested"] += bool(found["comparisons"])
                totals["confirmed"] += found["confirmed"]
                assert found["requests"] <= BUDGET
            print(f"{model}: {count_of_trials} searches, {totals['tested']} tested, {totals['confirmed']} confirmed")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
