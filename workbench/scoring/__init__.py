"""Scoring a response: its verdict under each automatic scoring, and its scores.

The functions in `_LATE` are imported on first use, as `scoring.NAME`. Their patterns take 0.1 s to compile, which the
first screen and a run that scores in another process need not wait for.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from workbench.errors import WorkbenchError

_LATE = {
    "answer_matches": "matching.finding",
    "can_stand_in_a_text": "provenance",
    "check_citations": "citations",
    "documents_drawn_on": "provenance",
    "gives_same_answer": "provenance",
    "gives_away": "matching.finding",
    "has_changed_answer": "gold",
    "has_text": "gold",
    "match_gold": "gold",
    "sentences_of": "gold",
    "stems_of": "gold",
    "wrong_citations": "citations",
    "took_conflicting_answer": "provenance",
    "check_support": "support",
    "contains_answer": "provenance",
    "contains_parts": "matching.finding",
    "fuzzy_verdict": "fuzzy",
    "is_long": "words",
    "is_refusal": "stance",
    "options_of": "matching.choices",
    "parts_in": "provenance",
    "reads_two_ways": "matching.dates",
    "source_of_wrong_answer": "provenance",
}

if TYPE_CHECKING:
    from workbench.scoring.citations import check_citations as check_citations
    from workbench.scoring.citations import wrong_citations as wrong_citations
    from workbench.scoring.fuzzy import fuzzy_verdict as fuzzy_verdict
    from workbench.scoring.gold import has_changed_answer as has_changed_answer
    from workbench.scoring.gold import has_text as has_text
    from workbench.scoring.gold import match_gold as match_gold
    from workbench.scoring.gold import sentences_of as sentences_of
    from workbench.scoring.gold import stems_of as stems_of
    from workbench.scoring.matching.choices import options_of as options_of
    from workbench.scoring.matching.dates import reads_two_ways as reads_two_ways
    from workbench.scoring.matching.finding import answer_matches as answer_matches
    from workbench.scoring.matching.finding import contains_parts as contains_parts
    from workbench.scoring.matching.finding import gives_away as gives_away
    from workbench.scoring.provenance import can_stand_in_a_text as can_stand_in_a_text
    from workbench.scoring.provenance import contains_answer as contains_answer
    from workbench.scoring.provenance import documents_drawn_on as documents_drawn_on
    from workbench.scoring.provenance import gives_same_answer as gives_same_answer
    from workbench.scoring.provenance import parts_in as parts_in
    from workbench.scoring.provenance import source_of_wrong_answer as source_of_wrong_answer
    from workbench.scoring.provenance import took_conflicting_answer as took_conflicting_answer
    from workbench.scoring.stance import is_refusal as is_refusal
    from workbench.scoring.support import check_support as check_support
    from workbench.scoring.words import is_long as is_long
else:

    def __getattr__(name: str) -> Any:
        if name not in _LATE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        function = getattr(import_module(f"{__name__}.{_LATE[name]}"), name)
        globals()[name] = function
        return function


AUTOMATIC = ("exact", "fuzzy")
SCORINGS = {
    "exact": "the expected text must appear, as in the RGB paper",
    "fuzzy": "reads what the response concludes, without a model",
    "judge": "the verdict of a model that you choose",
    "final": "your label if there is one, else the judge, else the offline scoring",
}
"""What `--scoring` takes, besides `judge:MODEL`."""
_TITLES = {
    "exact": "text match",
    "fuzzy": "offline scoring",
    "final": "best available",
    "automatic": "judge, else offline scoring",
}


def scoring_title(name: str) -> str:
    """Return the label that a scoring has on screen and in reports."""
    return _TITLES.get(name, name)


def check_scoring(name: str) -> str:
    """Return `name` if it is a scoring, and raise an error if not."""
    if name == "corrected":
        raise WorkbenchError(
            '"corrected" is a rate, not a verdict on each response. Reports show it once an audit has 20 labels.'
        )
    if name not in SCORINGS and not name.startswith("judge:"):
        raise WorkbenchError(f'"{name}" is not a scoring. Use {", ".join(SCORINGS)} or judge:MODEL.')
    return name
