"""What the fitted scorer reads of a response: a few dozen measures of how it overlaps one expected answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache

from rapidfuzz import fuzz, process

from workbench.records import Span
from workbench.scoring.matching.answers import AnswerFinder
from workbench.scoring.matching.dates import find_dates
from workbench.scoring.matching.names import Hit
from workbench.scoring.matching.normalise import Folded, fold
from workbench.scoring.matching.numbers import Token, rounds_to, scale_asked, tokenise
from workbench.scoring.matching.spellings import unmarked
from workbench.scoring.matching.tokens import pole_of

LONG_REFERENCE = 8  # words
_MOST_SPELLINGS = 30
_MOST_WORDS = 80
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\d_\u3400-\u9fff]+|\d+(?:[.,]\d+)*")
_NAME = re.compile(
    r"(?<![.!?:] )(?<!^)(?<![\w\n])[A-Z][^\W\d_]+|^[A-Z][^\W\d_]+(?= [A-Z]| (?:did|was|is|has|\w+ed)\b|\W*$)"
)
_COMMON = """a an the of in on at to for by with from as and or is are was were be been being do does did has have had
it its this that these those s t he she they his her their you your i we there which who what when where how why will
would can could should may about into also than then so but if not no yes 的 了 是 在"""
_STOP = frozenset(_COMMON.split())
_SUFFIX = re.compile(r"(?<=\w{3})(?:ings?|ations?|ions?|ians?|ism|ies|ied|ers?|ed|es|al|ic|ly|s|e|y)$")
_NEGATION = re.compile(r"\b(?:not|no|never|none|neither|without)\b|n't")
_UP = re.compile(r"\b(?:increas|improv|grew|grow|rose|rise|higher|accelerat|gain)")
_DOWN = re.compile(r"\b(?:decreas|declin|drop|fell|lower|decelerat|reduc|worsen)")
_QUESTION_KINDS = {
    "asks who": re.compile(r"\bwho(?:m|se)?\b"),
    "asks when": re.compile(r"\bwhen\b|\b(?:what|which) (?:year|date|day|time)"),
    "asks how many": re.compile(r"\bhow (?:many|much|long|old|far|big|tall|high)|\bnumber\b|\bcost\b"),
    "asks where": re.compile(r"\bwhere\b"),
    "asks yes or no": re.compile(r"(?:^|[.?] )(?:is|are|was|were|do|does|did|has|have|can|should)\b"),
    "asks to explain": re.compile(r"\bwhy\b|\bhow (?:do|does|did|is|are|to|can)\b|\bmean|\bpurpose\b|\bdefin|\brole\b"),
}


@lru_cache(maxsize=65536)
def _stem(word: str) -> str:
    return word.replace(",", "") if word[0].isdigit() else _SUFFIX.sub("", word)


def content_words(text: str) -> list[str]:
    return [_stem(word) for word in _WORD.findall(text) if word not in _STOP]


def _names(text: str) -> set[str]:
    return {_stem(word) for name in _NAME.findall(text.strip()) if (word := fold(name)) and word not in _STOP}


def _numbers(tokens: Sequence[Token], text: str) -> list[Token]:
    """Spelled "one" and ordinals are mostly no amounts."""
    return [
        one
        for one in tokens
        if one.value is not None and text[one.start : one.end] not in ("one", "first", "second", "一")
    ]


def _is_year(token: Token) -> bool:
    return token.end - token.start == 4 and not token.unit and 1000 <= (token.value or 0) <= 2100


@dataclass(frozen=True)
class _Text:
    """A question or an expected answer, prepared once."""

    written: str

    @cached_property
    def folded(self) -> str:
        return fold(self.written)

    @cached_property
    def words(self) -> list[str]:
        return content_words(self.folded)

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(self.words)

    @cached_property
    def numbers(self) -> list[Token]:
        return _numbers(tokenise(self.folded), self.folded)

    @cached_property
    def kinds(self) -> dict[str, float]:
        return {name: float(bool(pattern.search(self.folded))) for name, pattern in _QUESTION_KINDS.items()}


_prepared = lru_cache(maxsize=2048)(_Text)


def is_long(spelling: str) -> bool:
    words = _WORD.findall(spelling)
    return len(words) - sum("\u3400" <= word <= "\u9fff" for word in words) / 2 >= LONG_REFERENCE


@dataclass(frozen=True, slots=True)
class Overlap:
    spelling: str
    measures: dict[str, float]
    found: list[str]
    missing: list[str]
    """Both are stems of the answer that the question does not give away."""
    other_choice: bool = False
    """Whether it lacks what the answer picks from the question: one of its choices, or its number."""


class Comparer:
    """One response to one question."""

    def __init__(self, response: Folded, question: str, finder: AnswerFinder) -> None:
        self._response, self._text, self._question, self._finder = response, response.text, _prepared(question), finder
        self._words = content_words(self._text)
        self._stems = set(self._words)

    @cached_property
    def _long_stems(self) -> list[str]:
        return [stem for stem in self._stems if len(stem) > 3]

    @cached_property
    def _squashed(self) -> str:
        return re.sub(r"\W+", "", self._text)

    def _runs_together(self, squashed: str) -> bool:
        if not (squashed[0].isdigit() or squashed[-1].isdigit()):
            return squashed in self._squashed
        return squashed in self._squashed and bool(re.search(rf"(?<!\d){squashed}(?!\d)", self._squashed))

    def _likeness(self, stem: str) -> float:
        if stem in self._stems:
            return 1.0
        if len(stem) < 4 or stem[0].isdigit():
            return 0.0
        if stem in self._text:  # run together with another word
            return 0.9
        near = process.extractOne(stem, self._long_stems, scorer=fuzz.ratio, score_cutoff=75)
        return near[1] / 125 if near else 0.0

    def _telling(self, expected: _Text) -> list[str]:
        own = list(dict.fromkeys(expected.words))[:_MOST_WORDS]
        return [stem for stem in own if stem not in self._question.stems] or own

    def _recall(self, expected: _Text) -> tuple[float, int]:
        telling = self._telling(expected)
        return sum(map(self._likeness, telling)) / (len(telling) or 1), len(telling)

    def _covers_year(self, year: Token, expected: str) -> bool:
        """A year with a footnote's number stuck to it, the end of "1946-47", or a year of an expected decade."""
        text = expected[year.start : year.end]
        forms = [rf"(?<![\d.,]){text}[1-9]\d?(?=[.,](?!\d)|$)", rf"\b{text[:2]}\d\d[-/]{text[2:]}\b(?![-/])"]
        if expected[year.end : year.end + 1] == "s":
            forms.append(rf"\b{text[:3]}\d\b")
        return bool(self._question.kinds["asks when"] and re.search("|".join(forms), self._text))

    def _picks_another(self, expected: _Text) -> bool:
        lacking = (expected.stems & self._question.stems) - self._stems
        if not lacking or is_long(expected.written):
            return False
        numbers = any(stem[0].isdigit() for stem in lacking) and any(
            stem[0].isdigit() for stem in self._stems - expected.stems
        )
        return numbers or (" or " in self._question.folded and not any(map(self._likeness, lacking)))

    def _number_measures(self, expected: _Text) -> dict[str, float]:
        asked = {one.value for one in self._question.numbers}
        wanted = [one for one in expected.numbers if one.value not in asked][:20]
        if not wanted:
            return {}
        given = [one for one in _numbers(self._finder.tokens, self._text) if one.value not in asked][-200:]
        if len(expected.words) == 1:
            given = list(filter(self._finder.is_quantity, given))
        if len(expected.words) == 1 and len(self._words) < 12:  # a worked answer may drop or add a sign
            given = [one for one in given if ((one.value or 0) < 0) == ((wanted[0].value or 0) < 0)]
        scale = scale_asked(self._question.folded)
        covered = {one.value for one in wanted if _is_year(one) and self._covers_year(one, expected.folded)}
        gaps = [[0.0 if one.value in covered else _gap(one, other, scale) for other in given] for one in wanted]
        best = [min(row, default=1.0) for row in gaps]
        last_hit = max((index for row in gaps for index, gap in enumerate(row) if gap < 0.01), default=None)
        years, given_years = ({one.value for one in side if _is_year(one)} for side in (wanted, given))
        given_years |= covered
        dates = list(find_dates(expected.folded)) if len(expected.folded) < 200 else []
        others = self._finder.dates if dates else []
        same_month = [other for other in others for date in dates if other.month == date.month]
        return {
            "numbers expected": len(wanted),
            "numbers found": sum(gap == 0 for gap in best) / len(best),
            "numbers nearly found": sum(gap < 0.01 for gap in best) / len(best),
            "first number found": best[0] < 0.01,
            "nearest number": 1 - min(1.0, *best),
            "numbers given": len(given),
            "numbers after the match": len(given) if last_hit is None else len(given) - 1 - last_hit,
            "year found": bool(years & given_years),
            "year clash": bool(years and given_years and not years & given_years),
            "month found": bool(same_month),
            "month clash": bool(others and not same_month),
            "day clash": bool(same_month)
            and all(o.day and d.day and o.day != d.day for o in same_month for d in dates),
        }

    def overlap(self, spellings: tuple[str, ...], hits: Sequence[Hit]) -> Overlap:
        """With the spelling that the response comes nearest to."""
        plain = (
            [hits[0].spelling]
            if hits and hits[0].accepted
            else [one for given in spellings[:_MOST_SPELLINGS] for one in unmarked(given)]
        )
        expected = max(map(_prepared, plain), key=self._recall) if len(plain) > 1 else _prepared(plain[0])
        question, text, telling = self._question, self._text, self._telling(expected)
        likeness, size = [self._likeness(stem) for stem in telling], len(telling) or 1
        new = self._stems - question.stems
        names = _names(expected.written) - question.stems
        other_names = _names(self._response.original[:2000]) - question.stems - expected.stems if names else set()
        said, wanted = (pole_of(text) if (pole := pole_of(expected.folded[:12])) else None), pole
        pairs = set(zip(expected.words, expected.words[1:], strict=False))
        squashed, short = re.sub(r"\W+", "", expected.folded), text[:400]
        positions = [text.find(stem) for stem, like in zip(telling, likeness, strict=True) if like >= 0.9]
        measures: dict[str, float] = {
            "rules": 0 if not (hits and hits[0].accepted) else 1 if hits[0].doubt else 2,
            "near miss": hits[0].score / 100 if hits and not hits[0].accepted else 0,
            "run together": len(squashed) > 3 and self._runs_together(squashed),
            "recall": sum(like == 1 for like in likeness) / size,
            "loose recall": sum(likeness) / size,
            "recall by length": sum(like * len(stem) for like, stem in zip(likeness, telling, strict=True))
            / (sum(map(len, telling)) or 1),
            "recall of all words": len(expected.stems & self._stems) / (len(expected.stems) or 1),
            "words found": sum(likeness),
            "words missing": size - sum(likeness),
            "first word found": likeness[0] if likeness else 0,
            "last word found": likeness[-1] if likeness else 0,
            "pairs found": len(pairs & set(zip(self._words, self._words[1:], strict=False))) / (len(pairs) or 1),
            "precision": len(new & expected.stems) / (len(new) or 1),
            "other words": len(new - expected.stems),
            "question repeated": len(question.stems & self._stems) / (len(question.stems) or 1),
            "question in the answer": len(question.stems & expected.stems) / (len(expected.stems) or 1),
            "names expected": len(names),
            "names found": sum(map(self._likeness, names)) / len(names) if names else -1,
            "other names": len(other_names),
            "likeness": fuzz.partial_ratio(expected.folded[:200], short) / 100,
            "initials": len(telling) > 1 and "".join(stem[0] for stem in telling) in self._stems,
            "place of the match": max(0, min(positions, default=0)),
            "same yes or no": 0 if not (said and wanted) else 1 if said[0] == wanted[0] else -1,
            "same negation": bool(_NEGATION.search(expected.folded)) == bool(_NEGATION.search(short)),
            "same direction": _direction(expected.folded) and _direction(expected.folded) * _direction(text),
            "answer length": len(_WORD.findall(expected.folded)),
            "response length": len(self._words),
            "question length": len(question.words),
            "spellings": len(spellings),
            **question.kinds,
            **self._number_measures(expected),
        }
        found = [stem for stem, like in zip(telling, likeness, strict=True) if like]
        return Overlap(
            expected.written,
            measures,
            found,
            [stem for stem in telling if stem not in found],
            self._picks_another(expected),
        )

    def spans(self, stems: Sequence[str]) -> list[Span]:
        """Where the folded response holds these, with neighbours joined. The first few only."""
        spans: list[Span] = []
        wanted = tuple(stem[:5] for stem in stems if len(stem) > 3)
        for word in _WORD.finditer(self._text[:20000]) if stems else ():
            if _stem(word[0]) in stems or word[0].startswith(wanted):
                joined = spans and word.start() - spans[-1][1] <= 1
                spans.append((spans.pop()[0] if joined else word.start(), word.end()))
        return spans[:12]


def _direction(text: str) -> int:
    up, down = len(_UP.findall(text)), len(_DOWN.findall(text))
    return (up > down) - (up < down)


def _gap(wanted: Token, given: Token, scale: int) -> float:
    """0 if the two are the same at the wanted one's precision, and else their relative distance."""
    ours, theirs = abs(wanted.value or Decimal()), abs(given.value or Decimal())
    if ours == theirs:
        return 0.0
    if _is_year(wanted):
        return 1.0
    readings = (
        [(ours, theirs), (abs(wanted.mantissa or ours), abs(given.mantissa or theirs))]
        if wanted.value == wanted.mantissa or given.value == given.mantissa
        else [(ours, theirs)]
    )
    if scale:
        readings.append((ours.scaleb(scale), theirs))
    if (wanted.unit == "%") != (given.unit == "%"):
        readings.append((ours.scaleb(-2), theirs) if wanted.unit == "%" else (ours, theirs.scaleb(-2)))
    return min(
        0.0 if a == b or (a.as_tuple().exponent != 0 and rounds_to(b, a)) else float(abs(a - b) / (max(a, b) or 1))
        for a, b in readings
    )
