"""`data build` on a folder that is pooled from RGB's documents.

python -m tests.benchmarks.building FILE... [--questions 500] [--passages 2600]

A question's gold passages are those cut from its own positive documents.
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path

import workbench
from workbench.datasets.building.storage import corpus_of
from workbench.datasets.loading import load_dataset
from workbench.scoring.matching.finding import contains_parts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--questions", type=int, default=500)
    parser.add_argument("--passages", type=int, default=2600)
    given = parser.parse_args()
    samples = list(
        {one.question: one for file in given.files for one in workbench.load_samples(file) if one.positive}.values()
    )
    samples = samples[: given.questions]
    each = given.passages // len(samples)
    with tempfile.TemporaryDirectory() as place:
        os.environ["XDG_DATA_HOME"], docs = place, Path(place) / "docs"
        docs.mkdir()
        for number, sample in enumerate(samples):
            own = [("gold", text) for text in sample.positive[:2]] + [("other", text) for text in sample.negative]
            for index, (kind, text) in enumerate(own[:each]):
                (docs / f"{kind}-{number}-{index}.txt").write_text(text)
        rows = ({"id": n, "question": one.question, "answer": one.answer} for n, one in enumerate(samples))
        (questions := Path(place) / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
        began = time.process_time()
        built = workbench.build_dataset(docs, "pooled", questions=questions)
        spent, dataset = time.process_time() - began, load_dataset("pooled")
        files = {passage.text: passage.file for passage in corpus_of(dataset).passages}
        gold = sum(any(files[text].startswith(f"gold-{one.id}-") for text in one.positive[:5]) for one in dataset)
        leaks = sum(any(contains_parts(text, one.answer)) for one in dataset for text in one.negative)
        # A false document changes one part of an answer that has several, and keeps the others.
        leaks += sum(all(contains_parts(text, one.answer)) for one in dataset for text in one.positive_wrong)
    print(
        f"{len(samples)} questions, {built['passages']} passages, {spent:.1f} s of CPU: gold among the first five for "
        f"{gold / len(samples):.1%}, {len(built['unsupported'])} unsupported, {leaks} noise or false documents "
        f"hold the answer, {built['with_false_documents'] / len(samples):.1%} have false documents"
    )


if __name__ == "__main__":
    main()
