"""Folding text (removing case, accents, character widths, quote styles and Markdown) while keeping the original
offsets.
"""

import re
import unicodedata
from bisect import bisect_right

from workbench.records import Span

_DROP = "\0"  # a placeholder for a character to remove, so that offsets can be computed
_REPLACEMENTS = {
    **dict.fromkeys("‘’‚‛′´ʼ", "'"),
    **dict.fromkeys("“”„‟«»「」", '"'),
    **dict.fromkeys("‐‑‒–—―−", "-"),
    **dict.fromkeys("*_`\\", _DROP),
    **dict.fromkeys("\n\u2028\u2029\x85", "\n"),
    **dict.fromkeys("•・‧", "·"),
    **dict(zip("øłđıħ", "oldih", strict=True)),
    "，": "，",  # as "," it would make one number of "3，200"
}
# Indic scripts, Thai, Lao and kana, where a mark makes another letter.
_KEEPS_ITS_MARKS = re.compile("[\u0900-\u0965\u0970-\u0e4e\u0e80-\u0ecd\u3041-\u30fa\uff66-\uff9f]")
_KANA_AND_MARK = re.compile("[\u3041-\u30fa\uff66-\uff9d][\u3099\u309a\uff9e\uff9f]")
_LATEX = re.compile(
    r"\\[dt]?frac\{(?P<above>[\w.,]+)\}\{(?P<below>[\w.,]+)\}"
    r"|(?<=\d)(?P<comma>\{,\}|,\\!|\\,(?=\d{3}\b))"
    r"|(?:(?<=\d) ?(?:\\times|\\cdot|[×x*·]) ?|(?P<bare>(?<![\w.,])))10"
    r"(?: ?\^ ?[{(]? ?(?P<power>[-−]? ?\d\d?)(?: ?[})])?|<sup>(?P<tagged>-?\d\d?)</sup>|(?P<raised>⁻?[⁰¹²³⁴-⁹]{1,2}))"
    r"|\\(?:text\w*|math\w\w)\{(?P<text>[^{}]*)\}"
)
_MAY_HAVE_A_POWER = re.compile("10 ?[\\^<⁻⁰¹²³⁴-⁹]")
_GAP = re.compile(r"[\0 \n]{2,}|\0")
_HAN = re.compile("[\u3400-\u9fff]")
_SPACE_BESIDE_HAN = re.compile("(?<=[\u3400-\u9fff]) +| (?=[\u3400-\u9fff])")


def _fold_character(original: str) -> str:
    """Fold one character to exactly one."""
    char = original.lower()[0]
    if char in _REPLACEMENTS:
        return _REPLACEMENTS[char]
    if char.isspace():
        return " "
    if _KEEPS_ITS_MARKS.match(char):
        return unicodedata.normalize("NFKC", char)[-1] if char > "\uff00" else char
    if unicodedata.combining(char) or unicodedata.category(char) in ("Cf", "Cc"):
        return _DROP
    bases = [part for part in unicodedata.normalize("NFKD", char) if not unicodedata.combining(part)]
    if len(bases) != 1:
        return char
    return _REPLACEMENTS.get(bases[0], bases[0].lower()[0])


class _FoldTable(dict[int, str]):
    """A table for `str.translate` that works out each character when it is first seen."""

    def __missing__(self, code: int) -> str:
        self[code] = _fold_character(chr(code))
        return self[code]


_FOLD_TABLE = _FoldTable()


def has_chinese(text: str) -> bool:
    return not text.isascii() and _HAN.search(text) is not None


def _composed(kana: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", kana[0]).ljust(2, _DROP)


def _plain_latex(latex: re.Match[str]) -> str:
    """Return the plain text for a LaTeX expression, padded to the same length."""
    if latex["above"]:
        return f"{latex['above']}/{latex['below']}".center(len(latex[0]), _DROP)
    if power := latex["power"] or latex["tagged"] or latex["raised"]:
        exponent = unicodedata.normalize("NFKC", power).replace("−", "-").replace(" ", "")
        return f"{'' if latex['bare'] is None else '1'}e{exponent}".rjust(len(latex[0]), _DROP)
    if latex["comma"]:
        return ",".ljust(len(latex[0]), _DROP)
    return f"{latex['text']}{_DROP}".rjust(len(latex[0]), _DROP)


class Folded:
    """A text and its folded form. `offset` and `span` map positions in `text` back to `original`."""

    __slots__ = ("_shifts", "_starts", "original", "text")

    def __init__(self, original: str) -> None:
        self.original = original
        # From the folded offset _starts[i] on, the original offset is greater by _shifts[i].
        self._starts = [0]
        self._shifts = [0]
        text = original
        if "\\" in text or "{,}" in text or _MAY_HAVE_A_POWER.search(text):
            text = _LATEX.sub(_plain_latex, text)
        if not text.isascii():
            text = _KANA_AND_MARK.sub(_composed, text)
        text = text.translate(_FOLD_TABLE)
        if has_chinese(text):
            text = _SPACE_BESIDE_HAN.sub(lambda spaces: _DROP * len(spaces[0]), text)
        self.text = _GAP.sub(self._close_gap, text)

    def _close_gap(self, gap: re.Match[str]) -> str:
        """Shrink a run of white space and dropped characters to one character at most, and record the shift."""
        if "\n" in gap[0]:
            kept = "\n"
        elif " " in gap[0]:
            kept = " "
        else:
            kept = ""
        shift = self._shifts[-1] + len(gap[0]) - len(kept)
        self._starts.append(gap.end() - shift)
        self._shifts.append(shift)
        return kept

    def offset(self, index: int) -> int:
        """Return the offset in `original` of the character at `index` in `text`."""
        return index + self._shifts[bisect_right(self._starts, index) - 1]

    def span(self, start: int, end: int) -> Span:
        """Return the span in `original` of a span of `text`, with any combining accents on its last character."""
        original_end = self.offset(end - 1) + 1
        while original_end < len(self.original) and unicodedata.combining(self.original[original_end]):
            original_end += 1
        return self.offset(start), original_end


def fold(text: str) -> str:
    """Return only the folded text, without the offsets."""
    return Folded(text).text.strip()
