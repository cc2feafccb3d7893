"""How often `why` names a scripted model's known cause, and how often it blames an innocent document.

python -m tests.benchmarks.causes
"""

import random
from collections import Counter

from tests.support import known_causes
from workbench.analysis.investigation import Investigation, Reply
from workbench.records import Arm, Cell, Condition, Response, Result, Sample
from workbench.suites import TASKS

QUESTIONS = 2000
EXPECTED = {"crowded": "distracted", "none": "chance"}


def investigate(model, row, noise, errors, luck):
    """Return the finding and the suspect's text for one question, or None if the first response is right."""
    sample = Sample(
        str(row["id"]),
        row["query"],
        ((row["answer"],),),
        positive=tuple(row["positive"]),
        negative=tuple(row["negative"]),
    )
    condition = Condition.of("noise", noise, seed=1)
    copies = luck.random() < 0.5

    def ask(documents):
        text = known_causes.reply(model, " ".join([*(one.text for one in documents or ()), sample.question]), copies)
        is_right = row["answer"] in text
        if errors and luck.random() < 0.2:
            text = (
                f"It carries {row['answer'] if errors == 'flips' and not is_right else luck.randrange(100, 999)} cars."
            )
        return Reply(text, row["answer"] in text, "can not" in text)

    documents = TASKS["noise"].documents(sample, condition)
    first = ask(documents)
    if first.is_right:
        return None
    result = Result(0, 0, Cell(Arm("m", "default"), condition), 1, sample, documents, [], Response(first.text))
    steps = Investigation(result).steps()
    try:
        change = next(steps)
        while True:
            change = steps.send(ask(change.documents))
    except StopIteration as finished:
        finding = finished.value
    return finding, documents[finding.document - 1].text if finding.document else None


def main():
    luck = random.Random(1)
    for errors in (None, "mistakes", "flips"):
        print(f"random errors: {errors}")
        for model in (*known_causes.CAUSES, *["none"] * bool(errors)):
            counts = Counter()
            for row in known_causes.rows(QUESTIONS):
                found = investigate(model, row, luck.choice((0.4, 0.6, 0.8)), errors, luck)
                if found:
                    finding, blamed = found
                    culprit = known_causes.culprit_of(row["id"]) if model == "distracted" else None
                    is_guilty = (blamed and blamed[:7]) == culprit
                    named = finding.cause == EXPECTED.get(model, model) and is_guilty
                    counts.update(
                        n=1, named=named, innocent=bool(blamed) and not is_guilty, requests=len(finding.trials)
                    )
            n = counts["n"]
            print(
                f"  {model:11} {n:5} failures: cause named {counts['named'] / n:6.1%}, "
                f"innocent document blamed {counts['innocent'] / n:5.1%}, {counts['requests'] / n:4.1f} requests"
            )


if __name__ == "__main__":
    main()
