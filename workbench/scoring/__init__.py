"""Scoring a response: its verdict under each automatic scoring, and its scores."""

from workbench.errors import WorkbenchError

AUTOMATIC = ("exact", "fuzzy")
SCORINGS = {
    "exact": "the paper's substring rule; under cases, equality",
    "fuzzy": "ours, which reads paraphrases and negation",
    "judge": "a model's, on request",
    "final": "the label, else the judge, else fuzzy",
}
"""What `--scoring` takes, besides `judge:MODEL`."""


def check_scoring(name: str) -> str:
    """Return `name` if it is a scoring, and raise an error if not."""
    if name == "corrected":
        raise WorkbenchError(
            '"corrected" is a rate, not a verdict on each response. It stands beside final, from 20 audit labels on.'
        )
    if name not in SCORINGS and not name.startswith("judge:"):
        raise WorkbenchError(f'"{name}" is not a scoring. Use {", ".join(SCORINGS)} or judge:MODEL.')
    return name
