"""The plain notation in which language packs write their phrases, compiled to patterns for folded text.

a/b        either word               word*    any ending       *   any one word
(word)     may be left out           …        up to four words, or a few characters in a script without spaces
<name>     any entry of that list
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from workbench.scoring.matching.normalise import fold

_LETTER = "[0-9a-z\xdf-\u04ff]"
_WILDCARD_OR_LIST = re.compile(r"(\*|<\w+>)")
_GAPS = ("…", "...")
_NEVER = "(?!)"


@dataclass(frozen=True)
class Notation:
    lists: Mapping[str, Sequence[str]]
    has_spaces: bool

    def _piece(self, piece: str, is_whole_word: bool) -> str:
        if piece == "*":
            return f"{_LETTER}+" if is_whole_word else f"{_LETTER}*"
        if piece.startswith("<"):
            return f"(?:{'|'.join(map(self._sequence, self.lists[piece[1:-1]]))})"
        return re.escape(fold(piece))

    def _word(self, word: str) -> str:
        choices = []
        for choice in word.split("/"):
            pieces = filter(None, _WILDCARD_OR_LIST.split(choice))
            choices.append("".join(self._piece(piece, is_whole_word=choice == "*") for piece in pieces))
        return choices[0] if len(choices) == 1 else f"(?:{'|'.join(choices)})"

    def _sequence(self, wording: str) -> str:
        space = " " if self.has_spaces else " ?"
        gap = "(?: [^ .;]+){0,4}?" if self.has_spaces else "[^。.!?]{0,12}?"
        pattern = ""
        is_first = True
        for word in wording.split():
            if word in _GAPS:
                pattern += f",?{gap}"
            elif word.startswith("("):
                optional = self._word(word.strip("()"))
                pattern += f"(?:{optional}{space})?" if is_first else f"(?:{space}{optional})?"
            else:
                pattern += self._word(word) if is_first else space + self._word(word)
                is_first = False
        return pattern

    def pattern(self, wordings: Iterable[str]) -> str:
        """Return a pattern that matches any of the wordings, as whole words."""
        any_wording = "|".join(map(self._sequence, wordings)) or _NEVER
        return f"(?<!{_LETTER})(?:{any_wording})(?!{_LETTER})" if self.has_spaces else any_wording
