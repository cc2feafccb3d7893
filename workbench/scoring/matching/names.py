"""Other ways to write a name: misspelt, reordered, run together, lengthened or shortened."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from workbench.scoring.matching.normalise import Folded, fold, has_chinese
from workbench.scoring.matching.numbers import Token

_NEAR_MISS = 75.0
_LONGEST_NAME = 120
_ROMAN = re.compile(r"[ivxlc]+")
_DIGITS = re.compile("[0-9零一二三四五六七八九十]+")
# Words that say what kind of thing a name is, and so cannot stand for it.
_GENERIC = frozenset(
    re.findall(
        r"\w+",
        "university college institute school group inc corp corporation company co ltd limited llc holdings "
        "entertainment city county state states kingdom republic island islands river lake park stadium arena "
        "center centre hall hotel museum party club fc team united award awards prize bridge street station "
        "airport studios games systems technologies labs bank ocean sea valley bay north south east west new "
        "the of and jr sr pro max plus",
    )
)
_TITLES = frozenset(["the", "mr", "ms", "mrs", "dr", "president", "professor", "coach", "ceo", "answer", "sir"])


class Hit(NamedTuple):
    """A stretch of folded text that is the answer (`accepted`), or comes near it."""

    start: int
    end: int
    spelling: str
    score: float = 100.0
    accepted: bool = True
    doubt: str = ""
    vetoed: bool = False
    """Whether it shows the response to be wrong, however alike the two look."""
    near_miss: bool = False
    """Whether it is almost the answer, rather than the answer denied or dismissed."""

    @property
    def rank(self) -> tuple[bool, bool]:
        return self.accepted, not self.doubt


def _is_misspelling(wanted: list[str], found: list[str]) -> bool:
    """One letter turns Iceland into Ireland, so a word on its own must be long to be forgiven."""
    if len(wanted) != len(found):
        return False
    for a, b in zip(wanted, found, strict=True):
        if a == b:
            continue
        if a[0].isdigit() or _ROMAN.fullmatch(a) or min(len(a), len(b)) < 3 or (a[0] != b[0] and len(a) < 6):
            return False
        if len(wanted) == 1 and (a[0] != b[0] or max(len(a), len(b)) < 8):
            return False
        if OSA.distance(a, b) > (2 if len(a) >= 10 else 1):
            return False
    return True


def _spells_initials(wanted: list[str], found: list[str]) -> bool:
    return len(wanted[-1]) > 2 and all(a == b or (a == b[0] and len(b) > 2) for a, b in zip(wanted, found, strict=True))


def _windows(spelling: str, wanted: list[str], tokens: list[Token], threshold: float) -> Iterator[Hit]:
    words = [token.word or str(token.value) for token in tokens]
    size, joined, name = len(wanted), "".join(wanted), " ".join(wanted)
    plain = all(word.isalpha() for word in wanted)
    core = [word for word in wanted if len(word) > 1]
    windows = [" ".join(words[index : index + size]) for index in range(len(words) - size + 1)]
    alike = {
        found[2] for found in process.extract(name, windows, scorer=fuzz.ratio, score_cutoff=_NEAR_MISS - 1, limit=None)
    }
    for index, word in enumerate(words):
        if not (index in alike or joined.startswith(word) or word.startswith(wanted[0]) or word == wanted[-1]):
            continue
        for length in range(max(1, size - 2), min(size + 3, len(words) - index + 1)):
            if word[0] != joined[0] and length != size:
                continue
            found = words[index : index + length]
            hit = Hit(tokens[index].start, tokens[index + length - 1].end, spelling)
            if "".join(found) == joined:
                yield hit
            elif plain and size == length > 2 and _spells_initials(wanted, found):
                yield hit._replace(score=90.0, doubt=f'spells out the initials of "{spelling}"')
                continue
            elif plain and size == length == 2 and found == wanted[::-1]:
                yield hit._replace(score=95.0)
            elif plain and size > 1 and length > 1 and (word, found[-1]) == (wanted[0], wanted[-1]):
                if found == core or (length == size + 1 and size == 2 and found[1] not in ("and", "or")):
                    yield hit._replace(score=92.0, doubt="" if found == core else f'"{spelling}" with a word added')
                    continue
                if spelling.istitle() and (length, size) == (2, 3):
                    yield hit._replace(score=90.0, doubt=f'"{spelling}" with a word left out')
                    continue
            if length == size and _NEAR_MISS <= (score := round(fuzz.ratio(name, " ".join(found)), 1)) < 100:
                if score >= threshold and _is_misspelling(wanted, found):
                    yield hit._replace(score=score, doubt="" if score >= 92 else f'a variant of "{spelling}"')
                elif plain:
                    yield hit._replace(score=score, accepted=False, near_miss=True, doubt=f'near miss for "{spelling}"')


def _shortened(spelling: str, wanted: list[str], response: Folded, tokens: list[Token], question: str) -> Iterator[Hit]:
    """A surname or a team's name alone, unless it comes with another first name."""

    def capital(token: Token) -> bool:
        return response.original[response.offset(token.start)].isupper()

    written = spelling.split()
    if not 2 <= len(wanted) <= 4 or not all(w[0].isupper() for w in written) or not "".join(wanted).isalpha():
        return
    own = [word for word in wanted if word not in _GENERIC]
    if not own or len(own[-1]) < 3 or own[-1] in fold(question) or (own[-1] != wanted[-1] and own[0] != wanted[0]):
        return
    for index, token in enumerate(tokens):
        if token.word != own[-1] or not capital(token):
            continue
        neighbours = [
            other
            for other in tokens[max(0, index - 1) : index + 2]
            if other.word and response.text[min(other.end, token.end) : max(other.start, token.start)] == " "
        ]
        hit = Hit(token.start, token.end, spelling, score=85.0)
        if any(capital(other) and other.word not in _TITLES and other.word not in wanted for other in neighbours):
            yield hit._replace(
                accepted=False,
                vetoed=True,
                near_miss=True,
                doubt=f'near miss: another name that ends like "{spelling}"',
            )
        else:
            yield hit._replace(doubt=f'gives only part of "{spelling}"')


def _abbreviated(spelling: str, response: Folded, question: str) -> Iterator[Hit]:
    """In capitals, with or without dots."""
    letters = [word[0] for word in spelling.split() if word not in ("of", "the", "and", "for")]
    if (
        1 < len(letters) < 7
        and "".join(letters).lower() not in re.findall(r"\w+", question.lower().replace(".", ""))
        and all("A" <= letter <= "Z" for letter in letters)
    ):
        for form in (".".join(letters) + ".", "".join(letters)):
            if form in response.original and (
                found := re.search(rf"(?<![\w.]){re.escape(form.lower())}(?!\w)", response.text)
            ):
                yield Hit(*found.span(), spelling, 90.0, doubt=f'gives the initials of "{spelling}"')


def _chinese(spelling: str, text: str, question: str, threshold: float) -> Iterator[Hit]:
    name = fold(spelling)
    if "·" in name and len(surname := name.rsplit("·", 1)[1]) > 1 and surname not in question:
        start = text.find(surname)
        if start >= 0 and text[start - 1 : start] != "·":
            yield Hit(start, start + len(surname), spelling, 85.0, doubt=f'gives only part of "{spelling}"')
    if len(name) < 4 or len(text) < len(name) - 1:
        return
    if found := fuzz.partial_ratio_alignment(name, text, score_cutoff=_NEAR_MISS):
        start, end = found.dest_start, found.dest_end
        wide = text[max(0, start - 1) : end + 1]
        # A character carries more than a letter, so the same threshold allows a little more.
        close = found.score >= threshold - 5 and set(_DIGITS.findall(name)) <= set(_DIGITS.findall(wide))
        doubt = f'a variant of "{spelling}"' if close else f'near miss for "{spelling}"'
        yield Hit(start, end, spelling, round(found.score, 1), close, doubt, near_miss=not close)


def name_variants(
    spelling: str, name: Sequence[Token], response: Folded, tokens: list[Token], question: str, threshold: float
) -> Iterator[Hit]:
    if len(spelling) > _LONGEST_NAME:
        return
    if has_chinese(spelling):
        yield from _chinese(spelling, response.text, question, threshold)
        return
    wanted = [token.word or str(token.value) for token in name]
    yield from _windows(spelling, wanted, tokens, threshold)
    yield from _abbreviated(spelling, response, question)
    yield from _shortened(spelling, wanted, response, tokens, question)
