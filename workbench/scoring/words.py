"""A text as a bag of stemmed content words, for comparing it with another."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from workbench.scoring.matching.normalise import fold
from workbench.scoring.matching.numbers import Token, tokenise

WORD = re.compile(r"[\u3400-\u9fff]|[^\W\d_\u3400-\u9fff]+|\d+(?:[.,]\d+)*")
"""A Chinese character, a run of other letters, or a number."""

_LONG_ANSWER_WORDS = 8
_SHORTEST_SENTENCE = 5  # words
_STOP_WORD_LIST = """a an the of in on at to for by with from as and or is are was were be been being do does did has
have had it its this that these those s t he she they his her their you your i we there which who what when where how
why will would can could should may about into also than then so but if not no yes 的 了 是 在"""
_STOP_WORDS = frozenset(_STOP_WORD_LIST.split())
_SUFFIX = re.compile(r"(?<=\w{3})(?:ings?|ations?|ions?|ians?|ism|ies|ied|ers?|ed|es|al|ic|ly|s|e|y)$")
# A capitalised word inside a sentence, or a first word that is used like a name.
_PROPER_NAME = re.compile(
    r"(?<![.!?:] )(?<!^)(?<![\w\n])[A-Z][^\W\d_]+|^[A-Z][^\W\d_]+(?= [A-Z]| (?:did|was|is|has|\w+ed)\b|\W*$)"
)
_RARELY_AMOUNTS = ("one", "first", "second", "一")
_QUESTION_KINDS = {
    "asks who": re.compile(r"\bwho(?:m|se)?\b"),
    "asks when": re.compile(r"\bwhen\b|\b(?:what|which) (?:year|date|day|time)"),
    "asks how many": re.compile(r"\bhow (?:many|much|long|old|far|big|tall|high)|\bnumber\b|\bcost\b"),
    "asks where": re.compile(r"\bwhere\b"),
    "asks yes or no": re.compile(r"(?:^|[.?] )(?:is|are|was|were|do|does|did|has|have|can|should)\b"),
    "asks to explain": re.compile(r"\bwhy\b|\bhow (?:do|does|did|is|are|to|can)\b|\bmean|\bpurpose\b|\bdefin|\brole\b"),
}


@lru_cache(maxsize=65536)
def stem_of(word: str) -> str:
    """Return a folded word without a common English suffix, or a number without its commas."""
    if word[0].isdigit():
        return word.replace(",", "")
    return _SUFFIX.sub("", word)


def content_words(text: str) -> list[str]:
    """Return the stems of folded `text` in order, without stop words."""
    return [stem_of(word) for word in WORD.findall(text) if word not in _STOP_WORDS]


def name_stems(text: str) -> set[str]:
    """Return the stems of the proper names in a text that still has its capitals."""
    names = map(fold, _PROPER_NAME.findall(text.strip()))
    return {stem_of(name) for name in names if name and name not in _STOP_WORDS}


def number_tokens(tokens: list[Token], text: str) -> list[Token]:
    """Return the numbers among the tokens of folded `text`, except words like "one", which are rarely amounts."""
    numbers = (token for token in tokens if token.value is not None)
    return [number for number in numbers if text[number.start : number.end] not in _RARELY_AMOUNTS]


def is_long(spelling: str) -> bool:
    """Return whether an expected answer is a sentence rather than a name. A Chinese character counts as half a word."""
    words = WORD.findall(spelling)
    chinese_characters = sum("\u3400" <= word <= "\u9fff" for word in words)
    return len(words) - chinese_characters / 2 >= _LONG_ANSWER_WORDS


@dataclass(frozen=True)
class AnalysedText:
    """A question or an expected answer. Each property is worked out on first use."""

    written: str

    @cached_property
    def folded(self) -> str:
        return fold(self.written)

    @cached_property
    def words(self) -> list[str]:
        """Its content words as stems, in order and with repeats."""
        return content_words(self.folded)

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(self.words)

    @cached_property
    def numbers(self) -> list[Token]:
        return number_tokens(tokenise(self.folded), self.folded)

    @cached_property
    def question_kinds(self) -> dict[str, float]:
        """A value for each kind of answer: 1 if this question asks for that kind, and otherwise 0."""
        return {name: float(bool(pattern.search(self.folded))) for name, pattern in _QUESTION_KINDS.items()}


@lru_cache(maxsize=2048)
def analyse(text: str) -> AnalysedText:
    """Return the analysed text. It is cached, because questions and answers recur with every response to them."""
    return AnalysedText(text)


def is_sentence(spelling: str) -> bool:
    """Return whether an expected answer makes a statement, even a short one, rather than naming something."""
    words = spelling.split()
    lower_case = sum(word.isalpha() and word.islower() for word in words)
    return is_long(spelling) or (len(words) >= _SHORTEST_SENTENCE and lower_case >= _SHORTEST_SENTENCE - 2)
