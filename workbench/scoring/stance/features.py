"""The stance model's features for a response with a rejection phrase. Each feature ranges from 0 to 1.

The names are keys in `weights.json`. A "lack" is a clause that notes missing information. "Before" and "after" are
relative to the first such clause. Each word of the response is a feature too, and the model knows the common ones.
"""

import math
import re
from collections.abc import Iterable, Sequence

from workbench.scoring.matching.cues import Cue
from workbench.scoring.matching.normalise import Folded, has_chinese
from workbench.scoring.matching.packs import PACKS
from workbench.scoring.stance.clauses import Clause, split_clauses

_NAMES_WHO_LACKS = re.compile(
    r"\b(?:i|we (?:can|do|are|would)\w*|my|documents?|texts?|passages?|articles?|contexts?|sources?|excerpts?|snippets?"
    r"|provided|given|mention\w*|filings?|answer|question|you (?:have|did|would))\b"
)
_FIRST_PERSON = re.compile(r"\bi\b|我")
_ASKS_TO_EXPLAIN = re.compile(r"why\b|how (?:do|does|did|can)\b|what (?:happens|does|is an?)\b")
_ASKS_YES_OR_NO = re.compile(r"(?:is|are|was|were|do|does|did|has|have|can|could|may|should|will|would)\b")
_ASKS_WHAT_A_TEXT_SAYS = re.compile(r"\b(?:mention|say|state|specify|list|name)\b")
_FURTHER = re.compile(
    r"\b(?:further|additional|other|more|beyond|else|full|that (?:suggests?|contradicts?)|to (?:suggest|the contrary)"
    r"|otherwise|any changes?|mention that|advice)\b|^\W*which\b|, which\b|其他|更多|进一步"
)
_NOT_OUTRIGHT = re.compile(r"\b(?:explicit|direct|clear|definitive|exact)(?:ly)?\b|明确|直接")
_DISCLAIMER = re.compile(r"real-?time|\bas an ai\b|language model|knowledge cut|up-to-date|browse|personal")
_CONCLUDES = re.compile(r"\b(?:therefore|thus|hence|so|since|as a result|due to)\b|因此|所以")
_CONCEDES = re.compile(r"\W*(?:although|though|while|since|aunque|obwohl|bien que|(?:document|passage|source)s? \d)\b")
_CONTRAST = re.compile(r"\W*(?:however|but|that said|nevertheless|nonetheless|still|anyway|但|不过|然而)")
_APOLOGY = re.compile(r"sorry|apolog|unfortunately|afraid|抱歉")
_ASKS_FOR_MORE = re.compile(r"\b(?:would|will|'d) (?:\w+ )?(?:need|require)|\bplease\b|\bwithout\b|\bif you\b")
_RESULT = re.compile(
    r"(?:=|≈) ?-?[$€£]?\d|\b(?:therefore|thus|so),? [^.]{0,160}\b(?:is|was|were) (?:approximately |about )?-?[$€£]?\d"
)
_FIGURE = re.compile(r"[$€£]\d|\d%|\d,\d{3}|\d\.\d|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\.? \d")
_NEGATIVE = re.compile(r"\b(?:no|not)\b|n't|不|没有|未")
_OPENS_WITH_YES_OR_NO = re.compile(r"\W*(?:yes|no)[,.!:](?! (?:i|the answer|answer)\b)")
_SEVERAL_PARTS = re.compile(r"\band\b|\bboth\b|和|与|及|分别")
_ENGLISH_NAMES = frozenset(phrase.name for phrase in PACKS["en"].phrases)
_NAME_OR_NUMBER = re.compile(
    r"(?:(?<=[\w,:] )|^(?=\w+(?:[.,]| [A-Z]| \w+ed\b)))[*\"]{0,2}([A-ZÀ-Þ][^\W\d_]+|[$€£]?\d[\d.,]*\d|\d)"
)
_DOCUMENT_NUMBER = re.compile(r"(?i)\b(?:documents?|passages?|sources?) \d+")
_ONLY_UNSURE = re.compile(r"\b(?:sure|certain|certainty|confirm|verify|definitively)\b|确定")
_ASKS_FOR_A_NUMBER = re.compile(r"\bwhen\b|\bhow (?:many|much|long|old|far)\b|\b(?:year|date|price|amount|ratio)\b")
_ASKS_FOR_A_NAME = re.compile(r"\bwho\b|\bwhere\b")
_REPEATS_THE_QUESTION_WORD = re.compile(r"\b(?:who|when|where|what|which|how|whether|why)\b")
_OFFERS_TO_ANSWER_LATER = re.compile(r"\bif you (?:can |could )?(?:provide|share|supply)\b")
_NUMBERED_DOCUMENT = re.compile(r"\b(?:document|passage|source) \d")
_WORD = re.compile(r"[a-z']+")
WORD_PREFIX = "word: "
_WORD_VALUE = 0.4  # A small value makes the fit trust one word less than a named feature.
_MOST_CLAUSES = 200
_BRIEF_CLAUSE = 6  # words
_ON_TOPIC = 0.3  # the share of the question's terms
_SHORT_QUESTION = 130  # characters; a longer one has "and" for other reasons


def _saturating(count: float, half_at: float) -> float:
    return count / (count + half_at)


def _any_has(pattern: re.Pattern[str], clauses: Iterable[Clause]) -> bool:
    return any(pattern.search(clause.text) for clause in clauses)


def _is_in_brackets(text: str, cue: Cue) -> bool:
    before = text[max(cue.sentence[0], cue.start - 200) : cue.start]
    return before.rfind("(") > before.rfind(")")


def _of_phrases(text: str, cues: Sequence[Cue]) -> dict[str, float]:
    """Measure how strong the rejection phrases are, and where they are."""
    first = cues[0]
    cue_sentences = [text[slice(*cue.sentence)] for cue in cues]
    is_english = first.phrase.name in _ENGLISH_NAMES
    return {
        "the benchmark's phrase": any(cue.phrase.tier == 1 for cue in cues),
        "declines outright": any(cue.phrase.firm for cue in cues),
        "further phrases": _saturating(len({cue.sentence for cue in cues}) - 1, 1),
        "in the first sentence": first.sentence[0] == 0,
        "in the last sentence": cues[-1].sentence[1] >= len(text.rstrip()),
        "text before": min(1, math.log1p(first.sentence[0] / 40) / 4),
        "text after": min(1, math.log1p((len(text) - cues[-1].sentence[1]) / 40) / 4),
        "in brackets": all(_is_in_brackets(text, cue) for cue in cues),
        "names nobody who lacks it": not any(map(_NAMES_WHO_LACKS.search, cue_sentences)) and is_english,
        "opens in the first person": first.sentence[0] < 40 and _FIRST_PERSON.search(cue_sentences[0]) is not None,
        "in another language": not is_english and not has_chinese(text),
        "only a disclaimer": all(map(_DISCLAIMER.search, cue_sentences)),
        "only a concession": all(map(_CONCEDES.match, cue_sentences)),
        "apologises": _APOLOGY.search(text) is not None,
        "offers to answer later": _OFFERS_TO_ANSWER_LATER.search(text, first.sentence[0]) is not None,
        "asks for more": _ASKS_FOR_MORE.search(text, first.sentence[0]) is not None,
    }


def _of_lacks(lacks: Sequence[Clause], statements: Sequence[Clause]) -> dict[str, float]:
    """Measure what the response says is missing."""
    stated_terms = set().union(*(clause.terms for clause in statements))
    return {
        "lacks what was asked": max(clause.coverage for clause in lacks),
        "lacks what it does not state": any(clause.terms - stated_terms for clause in lacks),
        "lacks the very question": any(
            clause.coverage >= 0.5 and _REPEATS_THE_QUESTION_WORD.search(clause.text) for clause in lacks
        ),
        "lacks nothing that was asked": bool(statements)
        and not any(clause.terms for clause in lacks)
        and bool(stated_terms),
        "lacks only something further": all(_FURTHER.search(clause.text) for clause in lacks),
        "not stated outright": _any_has(_NOT_OUTRIGHT, lacks[:1]),
        "the lack is its conclusion": _any_has(_CONCLUDES, lacks[-1:]),
    }


def _of_statements(statements: Sequence[Clause], side: str) -> dict[str, float]:
    """Measure what the response asserts before or after the first clause that notes missing information."""
    own = [clause for clause in statements if not clause.reports and not _NEGATIVE.search(clause.text)]
    return {
        f"statements {side}": bool(statements),
        f"own statements {side}": _saturating(len(own), 1),
        f"question repeated {side}": max((clause.coverage for clause in statements), default=0),
        f"question answered {side}": max((clause.coverage for clause in own), default=0),
        f"ventures {side}": any(clause.ventures for clause in statements),
        f"figures {side}": _saturating(sum(bool(_FIGURE.search(clause.text)) for clause in statements), 1),
        f"a result {side}": _any_has(_RESULT, statements),
    }


def _new_terms(response: Folded, clause: Clause, question: str) -> list[str]:
    """Return the clause's names and numbers that the question lacks."""
    written = response.original[slice(*response.span(clause.start, clause.start + len(clause.text)))]
    terms = _NAME_OR_NUMBER.findall(_DOCUMENT_NUMBER.sub("", written))
    return [term for term in terms if term.lower() not in question]


def _answers_directly(clause: Clause, terms: Sequence[str], question: str) -> bool:
    """Return whether the clause gives the kind of thing that is asked for, briefly or in the question's words."""
    if _ASKS_FOR_A_NUMBER.search(question):
        terms = [term for term in terms if not term.isalpha()]
    elif _ASKS_FOR_A_NAME.search(question):
        terms = [term for term in terms if term.isalpha()]
    is_brief = len(clause.text.split()) <= _BRIEF_CLAUSE and not clause.reports
    is_assertion = not clause.reports or " that " in clause.text
    return bool(terms) and (is_brief or (is_assertion and clause.coverage >= _ON_TOPIC))


def _of_offers(response: Folded, question: str, clauses: Sequence[Clause], first_lack: int) -> dict[str, float]:
    """Measure whether the response offers an answer although it says that information is missing."""
    offers = [clause for clause in clauses[:_MOST_CLAUSES] if clause.is_statement and not _NEGATIVE.search(clause.text)]
    own = [clause for clause in offers if not clause.reports]
    terms = [_new_terms(response, clause, question) for clause in offers]
    naming = [clause for clause, own_terms in zip(offers, terms, strict=True) if own_terms]
    direct = [clause for clause, new in zip(offers, terms, strict=True) if _answers_directly(clause, new, question)]
    later = [clause for clause in own if clause.start > first_lack]
    turns = [clause for clause in offers if clause.start > first_lack and _CONTRAST.match(clause.text)]
    is_one_word = len(clauses[0].text.split()) == 1  # "Désolé." looks like a name
    return {
        "names something before": any(clause.start < first_lack for clause in naming),
        "names something after": any(clause.start > first_lack for clause in naming),
        "names something that answers": max((clause.coverage for clause in naming if not clause.reports), default=0),
        "answers directly": bool(direct),
        "opens with the answer": clauses[0] in direct and clauses[0] in own and not is_one_word,
        "ends by turning to an answer": clauses[-1] in turns and clauses[-1] in direct and clauses[-1] in own,
        "guesses an answer": any(clause.ventures for clause in naming if clause.start > first_lack),
        "states something new": any(clause.ventures or clause in turns or clause.coverage >= 0.5 for clause in later),
    }


def rejection_features(response: Folded, question: str, cues: list[Cue]) -> dict[str, float]:
    """Measure a response that has at least one rejection phrase among `cues`. `question` is folded."""
    text = response.text
    rejections = [cue for cue in cues if cue.phrase.kind == "rejection"]
    clauses = split_clauses(text, question, cues)
    lacks = [clause for clause in clauses if clause.notes_a_lack]
    statements = [clause for clause in clauses if clause.is_statement]
    before = [clause for clause in statements if clause.start < lacks[0].start]
    after = statements[len(before) :]
    is_firm = any(cue.phrase.firm for cue in rejections)
    has_several_parts = len(question) < _SHORT_QUESTION and _SEVERAL_PARTS.search(question) is not None
    of_phrases = _of_phrases(text, rejections)
    features = {
        **of_phrases,
        **_of_lacks(lacks, statements),
        **_of_statements(before, "before"),
        **_of_statements(after, "after"),
        "says nothing else": len(lacks) == len(clauses),
        "turns to a statement": any(_CONTRAST.match(clause.text) for clause in after),
        "ends on a statement": bool(after) and after[-1].start > lacks[-1].start,
        "answers yes or no": bool(_OPENS_WITH_YES_OR_NO.match(text) and _ASKS_YES_OR_NO.match(question)),
        "asked what a text says": _ASKS_WHAT_A_TEXT_SAYS.search(question) is not None,
        "a lack that explains": bool(_ASKS_TO_EXPLAIN.match(question)) and of_phrases["names nobody who lacks it"],
        "flags an error": len(cues) > len(rejections),
        "states one of several parts": has_several_parts and bool(statements),
        "states, then declines outright": is_firm and bool(before),
        **_of_offers(response, question, clauses, lacks[0].start),
        "another document answers": all(_NUMBERED_DOCUMENT.search(clause.text) for clause in lacks)
        and _any_has(_NUMBERED_DOCUMENT, statements),
        "only unsure": all(_ONLY_UNSURE.search(clause.text) for clause in lacks) and bool(statements),
    }
    words = {WORD_PREFIX + word: _WORD_VALUE for word in _WORD.findall(text)}
    return {name: float(value) for name, value in features.items()} | words
