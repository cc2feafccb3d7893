"""Suggesting phrases from the labels: wordings of a rejection or an error flag that the scoring misses."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from workbench.config import PhraseSettings
from workbench.engine.grading.rescoring import reconsider, verdict_of
from workbench.records import Result
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.store.audits import labelled_rows
from workbench.store.database import Store
from workbench.store.results import results_of
from workbench.store.selection import Selection

Kind = Literal["rejection", "error"]
_ASPECTS: dict[Kind, str] = {"rejection": "rejected", "error": "flagged"}
_CLAUSE_END = re.compile(r"[.,;:!?()\n\"“”。，；：！？]")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+(?:['’-]\w+)*")
_FEWEST_WORDS = 3
_MOST_WORDS = 6
_LONGEST_READ = 600
_MOST_TRIED = 30
_MOST_SUGGESTED = 5


@dataclass(frozen=True, slots=True)
class Suggestion:
    kind: Kind
    phrase: str
    labels: int
    """The number of labelled responses whose wrong verdict this phrase would fix."""

    def added_to(self, settings: PhraseSettings) -> PhraseSettings:
        if self.kind == "rejection":
            return replace(settings, rejection=(*settings.rejection, self.phrase))
        return replace(settings, error=(*settings.error, self.phrase))


def _phrases_in(result: Result) -> Iterator[str]:
    """Yield each sequence of a few words within a clause, unless it repeats the question or has a number."""
    text = split_reasoning(result.attempt.response.raw)[0][:_LONGEST_READ].lower()
    asked = set(_WORD.findall(result.sample.question.lower()))
    for clause in _CLAUSE_END.split(text):
        words = list(_WORD.finditer(clause))
        fewest = max(2, min(_FEWEST_WORDS, len(words)))
        for length in range(fewest, _MOST_WORDS + 1):
            for start in range(len(words) - length + 1):
                run = words[start : start + length]
                phrase = clause[run[0].start() : run[-1].end()]
                repeats_question = any(word[0] in asked and len(word[0]) > 3 for word in run)
                if not repeats_question and not any(map(str.isdigit, phrase)):
                    yield phrase


def _is_found(result: Result, kind: Kind, settings: PhraseSettings) -> bool:
    verdict = verdict_of(result, settings)
    return bool(verdict and getattr(verdict.fuzzy, _ASPECTS[kind]))


def _suggestions(
    kind: Kind, missed: list[Result], others: Sequence[Result], settings: PhraseSettings
) -> Iterator[Suggestion]:
    """Yield phrases that occur in `missed` but not in `others`.

    The most frequent come first, and among those the longest.
    """
    ruled_out = {phrase for result in others for phrase in _phrases_in(result)}
    counts = Counter(
        phrase for result in missed for phrase in dict.fromkeys(_phrases_in(result)) if phrase not in ruled_out
    )
    tried = 0
    for phrase in sorted(counts, key=lambda phrase: (-counts[phrase], -len(_WORD.findall(phrase)))):
        holding = [result for result in missed if phrase in result.attempt.response.raw.lower()]
        if not holding:
            continue
        with_phrase = Suggestion(kind, phrase, 0).added_to(settings)
        mended = [result for result in holding if _is_found(result, kind, with_phrase)]
        if mended:
            missed = [result for result in missed if result not in mended]
            yield Suggestion(kind, phrase, len(mended))
        tried += 1
        if tried == _MOST_TRIED:
            return


def suggest_phrases(store: Store, settings: PhraseSettings) -> list[Suggestion]:
    rows = [row for row in labelled_rows(store, "i.status = 'ok'") if row.opinions.label]
    found: list[Suggestion] = []
    for kind, aspect in _ASPECTS.items():
        said_yes = [row for row in rows if getattr(row.opinions.label, aspect)]
        missed_ids = [row.result_id for row in said_yes if not getattr(row.opinions.fuzzy, aspect)]
        missed = [result for result in results_of(store, missed_ids) if not _is_found(result, kind, settings)]
        if missed:
            other_ids = [row.result_id for row in rows if not getattr(row.opinions.final, aspect)]
            found += _suggestions(kind, missed, list(results_of(store, other_ids)), settings)
    return sorted(found, key=lambda suggestion: -suggestion.labels)[:_MOST_SUGGESTED]


def verdicts_changed(store: Store, suggestion: Suggestion, settings: PhraseSettings) -> int:
    """Count the stored responses whose `fuzzy` verdict the phrase would change."""
    changed = 0
    for result, verdict in reconsider(store, Selection(), suggestion.added_to(settings)):
        if any(match.kind == suggestion.kind for match in verdict.matches):
            without = verdict_of(result, settings)
            changed += without is not None and without.fuzzy != verdict.fuzzy
    return changed
