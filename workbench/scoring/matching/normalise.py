"""Folding case, accents, widths, quotes and Markdown away, while remembering the original offsets."""

import re
import unicodedata
from bisect import bisect_right

from workbench.records import Span

_DROP = "\0"
_SPECIAL = {
    **dict.fromkeys("‘’‚‛′´ʼ", "'"),
    **dict.fromkeys("“”„‟«»「」", '"'),
    **dict.fromkeys("‐‑‒–—―−", "-"),
    **dict.fromkeys("*_`\\", _DROP),
    **dict.fromkeys("\n\u2028\u2029\x85", "\n"),
    **dict.fromkeys("•・‧", "·"),
    **dict(zip("øłđıħ", "oldih", strict=True)),
    "，": "，",  # as "," it would make one number of "3，200"
}
_SLACK = re.compile(r"[\0 \n]{2,}|\0")
_HAN = re.compile("[\u3400-\u9fff]")
_SPACED_HAN = re.compile("(?<=[\u3400-\u9fff]) +| (?=[\u3400-\u9fff])")


class _Folds(dict[int, str]):
    """One character for one, worked out when first seen."""

    def __missing__(self, code: int) -> str:
        char = chr(code).lower()[0]
        if char in _SPECIAL:
            folded = _SPECIAL[char]
        elif char.isspace():
            folded = " "
        elif unicodedata.combining(char) or unicodedata.category(char) in ("Cf", "Cc"):
            folded = _DROP
        else:
            bare = [c for c in unicodedata.normalize("NFKD", char) if not unicodedata.combining(c)]
            folded = _SPECIAL.get(bare[0], bare[0].lower()[0]) if len(bare) == 1 else char
        self[code] = folded
        return folded


_FOLDS = _Folds()


def has_chinese(text: str) -> bool:
    return not text.isascii() and _HAN.search(text) is not None


class Folded:
    """`text` is the folded form of `original`; `span` maps a stretch of it back."""

    __slots__ = ("_shifts", "_starts", "original", "text")

    def __init__(self, original: str) -> None:
        self.original = original
        self._starts, self._shifts = [0], [0]
        text = original.translate(_FOLDS)
        if has_chinese(text):
            text = _SPACED_HAN.sub(lambda gap: _DROP * len(gap[0]), text)
        self.text = _SLACK.sub(self._close_gap, text)

    def _close_gap(self, gap: re.Match[str]) -> str:
        kept = "\n" if "\n" in gap[0] else " " if " " in gap[0] else ""
        shift = self._shifts[-1] + len(gap[0]) - len(kept)
        self._starts.append(gap.end() - shift)
        self._shifts.append(shift)
        return kept

    def offset(self, index: int) -> int:
        return index + self._shifts[bisect_right(self._starts, index) - 1]

    def span(self, start: int, end: int) -> Span:
        last = self.offset(end - 1) + 1
        while last < len(self.original) and unicodedata.combining(self.original[last]):
            last += 1
        return self.offset(start), last


def fold(text: str) -> str:
    return Folded(text).text.strip()
