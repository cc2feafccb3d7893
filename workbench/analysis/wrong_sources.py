"""The retrieved documents that wrong answers draw on, so that a stale file stands out."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from workbench import scoring
from workbench.analysis.reading_list import MOST_CHECKED
from workbench.records import Document
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.store.database import Store
from workbench.store.results import BriefResult, results_of
from workbench.suites import task_of
from workbench.text import one_line

_MOST_LISTED = 10
# A fragment, a page parameter, a chunk's number, or a number after a colon.
_PLACE_IN_A_FILE = re.compile(r"(?i)#.*|[?&](?:page|chunk)=\d+|[\W_]+(?:chunk|page)[\W_]?\d+$|(?<=[a-z])(?::+\d+)+$")


class WrongSource(NamedTuple):
    name: str
    """The document's file, or else its id, or else the start of its text."""
    result_ids: tuple[int, ...]
    """The wrong answers that draw on it."""
    example: str


class WrongSources(NamedTuple):
    sources: list[WrongSource]
    examined: int
    """The number of wrong answers that were traced."""


def _name_of(document: Document) -> str:
    names = [_PLACE_IN_A_FILE.sub("", name) or name for name in filter(None, (document.id, *document.aliases))]
    files = [name for name in names if "/" in name or (name.rpartition(".")[2].isalpha() and "." in name)]
    return one_line(next(iter(files), None) or document.id or document.text, 80)


def _is_wrong_answer(row: BriefResult, scoring_name: str) -> bool:
    outcome = row.opinions and row.opinions.by(scoring_name)
    if not outcome or outcome.rejected or row.cell.condition.perturbation:
        return False
    return outcome.correct is False or task_of(row.cell.condition).wants_rejection


def wrong_sources(store: Store, rows: Sequence[BriefResult], scoring_name: str) -> WrongSources:
    """Trace each wrong answer to the retrieved documents that have its names and numbers, and count by document."""
    ids = [row.id for row in rows if row.reports_documents and _is_wrong_answer(row, scoring_name)][-MOST_CHECKED:]
    result_ids: dict[str, list[int]] = defaultdict(list)
    examples: dict[str, str] = {}
    for result in results_of(store, ids):
        documents = result.attempt.sources
        answer = split_reasoning(result.attempt.response.raw)[0]
        drawn_on = scoring.documents_drawn_on(result.sample, answer, documents)
        for name in dict.fromkeys(_name_of(documents[index]) for index in drawn_on):
            result_ids[name].append(result.id)
            examples.setdefault(name, f"{one_line(result.sample.question, 60)} → {one_line(answer, 80)}")
    ranked = sorted(result_ids, key=lambda name: -len(result_ids[name]))[:_MOST_LISTED]
    return WrongSources([WrongSource(name, tuple(result_ids[name]), examples[name]) for name in ranked], len(ids))
