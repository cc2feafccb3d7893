"""Finding the phrases that a response asserts, as opposed to those that it denies, supposes or quotes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from workbench.config import PhraseSettings
from workbench.records import Span
from workbench.scoring.matching.normalise import fold
from workbench.scoring.matching.packs import PACKS, languages_of
from workbench.scoring.matching.packs.en_patterns import FUZZY
from workbench.scoring.matching.phrases import Pack, Phrase, literal

_SENTENCE_END = re.compile(
    r"(?<!\bu\.s)(?<!\b[a-z])(?<!\b(?:mr|dr|st|vs|jr|ms))(?<!\b(?:inc|jan|feb|aug|sep|oct|nov|dec))"
    r"""[.!?]["')]{0,2}(?: |(?=[\u3400-\u9fff]))|。"?|\n"""
)
_MAYBE_END = re.compile(r"[.!?。\n]")
_LOOK_BACK = 160
_SPEAKS_OF_DOCUMENTS = re.compile("|".join(pack.documents for pack in PACKS.values()), re.ASCII)
_REPORTED = re.compile(
    r"""\b(?!i\b|we\b)\w+ (?:said|replied|answered|responded|told \w+|wrote|testified)[,:]? ["'][^"]{0,12}$"""
)
_PACK_OF = {phrase: pack for pack in PACKS.values() for phrase in pack.phrases}
_TURN = re.compile(r"\b(?:but|however|although|though|yet|so|therefore|because|since)\b|[;:]|但|然而|因此|所以")
_CONDITION = re.compile(
    r"(?<!even )(?<!sorry )(?<!apologize )\b(?:if|unless|whether|in case|in the event|should there|suppose"
    r"|whenever|otherwise|had there|were there)\b|^when\b(?!.*(?:, i | is not| does not))|如果|假如|若|是否|一旦|除非"
)
_COURTESY = re.compile(r"\bif you(?:'re| are)? (?:mean|ask|refer|look)\w*[^,]*,")
_ECHO = re.compile(
    r"(?:you will|you should|you must|please|instructed to|told to|asked to|supposed to|no need to|(?:not|n't) "
    r"(?:need|have) to|rather than|instead of|i would(?! have to| say)|instructions? (?:says?|states?|is|was)(?: to)?) "
    r"(?:generat|say|respond|repl|stat|output|writ|answer)\w*[^.]{0,70}$|\b(?:may|might|could|can) contain [^.]{0,30}$"
    r"|(?:你将|请先?)生成[^。]{0,40}$|可能存在噪声[^。]{0,4}$"
)
_DENIED_ERROR = re.compile(
    r"(?:\b(?:no|not|none|neither|nor|never|without|cannot|zero|nothing|free (?:of|from)|absence of|lack of"
    r"|rather than|unable to|check\w* for|look\w* for|avoid\w*)\b|n't\b)(?! only)(?:[^,;:]|,(?= \w+,| or| nor)){0,70}$"
    r"|(?:没有?|不|未|无)(?![过同少仅])[^，。,;]{0,12}$"
)
_DENIED_WITHIN = re.compile(r"\b(?:no|not|neither|never)\b(?! \w*\s?(?:correct|accurate|true)\b)")
_DENIED_AFTER = re.compile(
    r"""(?: (?:in|within) (?:\w+ ){0,3}\w+| found| detected)?['"]?(?:[:?] ?(?:none|no\b|n/a|0\b|无|没有)"""
    r"| (?:were|was|are|is) (?:not|absent)\b)|-free"
)
_DENIED_REJECTION = re.compile(
    r"(?:\bnot (?:that|true that|the case that|a case of|because of|due to|saying|say|mean)(?: that)?(?: \w+)?"
    r"|\bn't mean(?: that)?(?: \w+)?|\b(?:no|not|isn't|nothing(?: that)? i)|并非|不是|不存在|并不|没有)[ '\"]*$"
)
_ERROR_WORD = re.compile(
    r"factual|errors|error(?! (?!in\b|with\b|or\b)\w)"  # "error code" and "error 404" are things to ask about
    "|inconsisten|contradict|discrepanc|conflicting|inaccura|incorrect|mistake"
)
_ABOUT_ERRORS = re.compile(
    rf" (?!due to|because|given|from|as |since|owing|with)(?:\w+ ){{0,3}}?(?:{_ERROR_WORD.pattern})"
)
_IN_THE_QUESTION = re.compile(r" (?:in|with) (?:your|the|my) (?:question|query|premise|previous|earlier)")
_WORD = re.compile(r"[a-z']+")
# Real words that sit one or two letters from a phrase's word, and mean something else.
_NOT_TYPOS = frozenset(
    ["sufficient", "actual", "can", "able", "enable", "usable", "now", "canon", "inefficient", "answers"]
)


@dataclass(frozen=True, slots=True)
class Cue:
    """An asserted phrase, at offsets of the folded text."""

    phrase: Phrase
    start: int
    end: int
    sentence: Span
    score: float = 100.0


def _exact_phrases(settings: PhraseSettings, languages: tuple[str, ...]) -> list[Phrase]:
    built_in = sorted((phrase for code in languages for phrase in PACKS[code].phrases), key=lambda phrase: phrase.tier)
    own = [literal(text, "rejection", 2) for text in settings.rejection]
    own += [literal(text, "error", 2) for text in settings.error]
    return built_in + own


def _loose_phrases(settings: PhraseSettings) -> list[Phrase]:
    phrases = [literal(text, kind, 3) for text, kind in FUZZY]
    phrases += [literal(text, "rejection", 3) for text in settings.rejection]
    return phrases + [literal(text, "error", 3) for text in settings.error]


@lru_cache(maxsize=64)
def _in_force(settings: PhraseSettings, languages: tuple[str, ...]) -> tuple[list[Phrase], list[tuple[str, Phrase]]]:
    """Return the phrases that must match exactly, and those that may have typos, each with its folded text."""
    disabled = {fold(name) for name in settings.disable}
    exact = [phrase for phrase in _exact_phrases(settings, languages) if fold(phrase.name) not in disabled]
    loose = [(fold(phrase.name), phrase) for phrase in _loose_phrases(settings) if fold(phrase.name) not in disabled]
    return exact, loose


def sentences(text: str) -> list[Span]:
    spans = []
    start = 0
    for mark in _MAYBE_END.finditer(text):
        if mark.start() >= start and (end := _SENTENCE_END.match(text, mark.start())):
            spans.append((start, end.end()))
            start = end.end()
    return [*spans, (start, len(text))] if start < len(text) else spans


def _is_denied_in(pack: Pack, clause: str, after: str) -> bool:
    is_denied_before = pack.denial and re.search(pack.denial, clause)
    return bool(is_denied_before or (pack.denial_after and re.match(pack.denial_after, after)))


def _asserted(phrase: Phrase, sentence: str, start: int, end: int) -> bool:
    before = sentence[max(0, start - _LOOK_BACK) : start]
    after = sentence[end : end + _LOOK_BACK]
    clause = _COURTESY.sub("", _TURN.split(before)[-1])
    if _ECHO.search(before) or _CONDITION.search(clause) or _REPORTED.search(before):
        return False
    if pack := _PACK_OF.get(phrase):
        if pack.condition and re.search(pack.condition, clause):
            return False
        if phrase.kind == "error" and _is_denied_in(pack, clause, after):
            return False
    if phrase.kind == "rejection":
        # "There is no conflicting information" says that errors are absent, not that the answer is.
        lacks_errors = _ABOUT_ERRORS.match(after) or (not phrase.firm and _ERROR_WORD.search(sentence, start, end))
        return not (_DENIED_REJECTION.search(clause) or (phrase.tier > 1 and lacks_errors))
    return not (
        _DENIED_ERROR.search(clause)
        or _DENIED_WITHIN.search(sentence[start:end])
        or _DENIED_AFTER.match(after)
        or after.rstrip().endswith(("?", "吗"))
        or (phrase.tier == 2 and _IN_THE_QUESTION.match(after))
    )


def _is_typo_of(needle: str, found: str) -> bool:
    """Return whether `found` is a misspelling of `needle`.

    A high score is not enough: "sufficient information" scores 92 against its opposite.
    """
    wanted = _WORD.findall(needle)
    words = _WORD.findall(found)
    if any(word in _NOT_TYPOS and word not in wanted for word in words):
        return False
    if "".join(wanted) in "".join(words):
        return True
    return all(any(OSA.distance(a, b) <= max(1, len(a) // 4) for b in words) for a in wanted)


def _near(needle: str, sentence: str, threshold: float) -> tuple[int, int, float] | None:
    if len(sentence) < len(needle) * 0.8:
        return None
    hit = fuzz.partial_ratio_alignment(needle, sentence, score_cutoff=threshold)
    if hit is None or hit.dest_start == hit.dest_end:
        return None
    start = hit.dest_start
    end = hit.dest_end
    if needle.isascii():
        window = sentence[start:end]
        start, end = end - len(window.lstrip()), start + len(window.rstrip())
        while start > max(0, hit.dest_start - 12) and sentence[start - 1].isalpha():
            start -= 1
        while end < min(len(sentence), hit.dest_end + 12) and sentence[end].isalpha():
            end += 1
    if start >= end or not _is_typo_of(needle, sentence[start:end]):
        return None
    return start, end, round(hit.score, 1)


def _in_sentence(
    sentence: str, exact: list[Phrase], loose: list[tuple[str, Phrase]], threshold: float
) -> Iterator[tuple[Phrase, int, int, float]]:
    taken = {kind: bytearray(len(sentence)) for kind in ("rejection", "error")}
    for phrase in exact:
        for hit in phrase.pattern.finditer(sentence):
            start, end = hit.span()
            around = (max(0, start - _LOOK_BACK), end + _LOOK_BACK)
            if phrase.needs_documents and not _SPEAKS_OF_DOCUMENTS.search(sentence, *around):
                continue
            if 1 not in taken[phrase.kind][start:end]:
                taken[phrase.kind][start:end] = b"\1" * (end - start)
                if _asserted(phrase, sentence, start, end):
                    yield phrase, start, end, 100.0
    for needle, phrase in loose:
        if 1 not in taken[phrase.kind] and (near := _near(needle, sentence, threshold)):
            taken[phrase.kind][0] = 1
            if _asserted(phrase, sentence, near[0], near[1]):
                yield phrase, *near


def find_cues(text: str, settings: PhraseSettings) -> list[Cue]:
    """Return every asserted phrase in folded `text`, in order. Where phrases overlap, the lower tier wins."""
    all_exact, all_loose = _in_force(settings, languages_of(text))
    if not _SPEAKS_OF_DOCUMENTS.search(text):
        all_exact = [phrase for phrase in all_exact if not phrase.needs_documents]
    exact = [phrase for phrase in all_exact if phrase.pattern.search(text)]
    loose = [pair for pair in all_loose if fuzz.partial_ratio(pair[0], text, score_cutoff=settings.threshold)]
    if not exact and not loose:
        return []
    cues = [
        Cue(phrase, first + start, first + end, (first, last), score)
        for first, last in sentences(text)
        for phrase, start, end, score in _in_sentence(text[first:last], exact, loose, settings.threshold)
    ]
    return sorted(cues, key=lambda cue: cue.start)
