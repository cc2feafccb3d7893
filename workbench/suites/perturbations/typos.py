"""Keyboard slips in the question, after QE-RAG."""

import re
from contextlib import suppress
from random import Random

from workbench.records import Edit
from workbench.suites.perturbations.base import Original, Perturbation, Perturbed

_KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
# A word without digits, or one Chinese character.
_WORD = re.compile(r"(?<![A-Za-z\d_])[^\W\d_\u3400-\u9fff]{2,}(?![A-Za-z\d_])|[\u3400-\u9fff]")
# A slip in a number, a negation or an acronym makes a different question.
_MUST_STAY = re.compile(r"[A-Z]+|(?i:no|not|never)|[零〇一二两三四五六七八九十百千万亿不没未非无年月日]")
_SHORTEST_USUAL_WORD = 4
_SHARE_OF_WORDS = 0.4
_SHARE_OF_CHINESE_CHARACTERS = 0.12


def _is_chinese(word: str) -> bool:
    return "\u3400" <= word <= "\u9fff"


def _neighbouring_keys(letter: str) -> list[str]:
    row = next((row for row in _KEYBOARD_ROWS if letter in row), letter)
    index = row.index(letter)
    return [key for key in row[max(0, index - 1) : index + 2] if key != letter]


def _wrong_character(character: str, random: Random) -> str:
    """Return a character that a pinyin keyboard offers beside this one, or else double the character.

    GB 2312 lists the common characters in the order of their pinyin, so its neighbours mostly sound the same.
    """
    with suppress(UnicodeError, ValueError):
        row, column = character.encode("gb2312")
        neighbour = bytes([row, column + random.choice((-1, 1))]).decode("gb2312")
        if 0xB0 <= row <= 0xD7 and not _MUST_STAY.fullmatch(neighbour):
            return neighbour
    return character * 2


def _with_slip(word: str, random: Random) -> str:
    """Double, drop, swap or miss one letter. The first letter stays, as it nearly always does in real typos."""
    if _is_chinese(word):
        return _wrong_character(word, random)
    at = random.randrange(1, len(word))
    before, letter, after = word[:at], word[at], word[at + 1 :]
    slips = [before + letter * 2 + after]
    if len(word) > _SHORTEST_USUAL_WORD:
        slips.append(before + after)
    if after and after[0] != letter:
        slips.append(before + after[0] + letter + after[1:])
    slips += [before + key + after for key in _neighbouring_keys(letter)]
    return random.choice(slips)


def _add_typos(original: Original) -> Perturbed | None:
    question = original.sample.question
    answers = " ".join(spelling for part in original.sample.answer for spelling in part if spelling in question)
    words = [word for word in _WORD.finditer(question) if not _MUST_STAY.fullmatch(word[0]) and word[0] not in answers]
    words = [word for word in words if len(word[0]) >= _SHORTEST_USUAL_WORD or _is_chinese(word[0])] or words
    if not words:
        return None
    expected = sum(_SHARE_OF_CHINESE_CHARACTERS if _is_chinese(word[0]) else _SHARE_OF_WORDS for word in words)
    chosen = original.random.sample(words, max(1, round(expected)))
    for word in sorted(chosen, key=re.Match.start, reverse=True):
        question = question[: word.start()] + _with_slip(word[0], original.random) + question[word.end() :]
    return Perturbed(Edit(question=question))


TYPOS = Perturbation("typos", "the question has typos", _add_typos, needs="a question with words in it")
