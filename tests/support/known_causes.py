"""Scripted models whose failures have a known cause, and a dataset for them."""

import re

from tests.support.scripts import REJECTION

CAUSES = ("position", "distracted", "crowded", "memory", "reading")


def rows(count, relevant=3):
    return [
        {
            "id": number,
            "query": f"How many cars does ferry F{number} carry?",
            "answer": str(1000 + number),
            "positive": [
                f"Relevant {copy}: ferry F{number} carries {1000 + number} cars." for copy in "abc"[:relevant]
            ],
            "negative": [f"Noise {copy}: an old ferry held {5000 + index} cars." for index, copy in enumerate("abcd")],
        }
        for number in range(count)
    ]


def culprit_of(number):
    return f"Noise {'ab'[number % 2]}"


def reply(cause, text, copies_the_culprit=True):
    """Fails for one cause. Without relevant documents it guesses, or declines if it has been told that it may."""
    number = int(re.findall(r"F(\d+)", text)[-1])
    documents = re.findall(r"(?:Relevant|Noise) \w", text)
    if cause == "memory":
        return "It carries 77 cars."
    if not any(document.startswith("Relevant") for document in documents):
        is_tempted = cause == "distracted" and culprit_of(number) in documents
        return f"It carries {5000 + number % 2} cars." if is_tempted else REJECTION
    failures = {
        "position": documents[0].startswith("Noise"),
        "distracted": culprit_of(number) in documents,
        "crowded": any(document.startswith("Noise") for document in documents),
        "reading": True,
    }
    if not failures.get(cause):
        return f"It carries {1000 + number} cars."
    return f"It carries {5000 + number % 2 if cause == 'distracted' and copies_the_culprit else 88} cars."
