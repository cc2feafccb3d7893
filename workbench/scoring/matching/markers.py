"""Removing citation markers such as [1] from a response, so that they cannot change its verdict."""

import re
from bisect import bisect_left, bisect_right

from workbench.records import Span

_ONE = r"(?i:(?:doc(?:ument)?|source|ref|passage|chunk|cite|citation|id)[ :_#]{0,2})?\d{1,3}"
_MARKER = (
    rf"\[\^?{_ONE}(?:[,;–-] ?{_ONE}){{0,9}}(?:, pp?\. ?[\d–-]{{1,9}})?\](?:\(https?://[^\s()]{{1,300}}\))?"
    r"|(?<=[^\W\d]{3})<sup>\d{1,3}</sup>|(?<=\.)<sup>\d{1,3}</sup>"
    r"|【\d{1,3}(?:[,，:]\d{1,3}){0,9}(?:†[^【】\n]{0,200})?】"
    r"|\((?i:(?:see |source: ?)?(?:doc(?:ument)?|source|passage))s? ?\d{1,3}(?:, ?\d{1,3}){0,9}\)"
)
_MARKERS = re.compile(rf"(?: ?(?:{_MARKER}))+")
# After these, brackets hold the answer itself, as in "The list is [1, 2]".
_INTRODUCES_A_VALUE = re.compile(r"(?:^|\b(?:is|are|be|outputs?|prints?|returns?)|[:=>{`(\[])\s*$")


class WithoutMarkers:
    """A response with its citation markers removed. `span` maps positions in `text` back to the response."""

    def __init__(self, response: str) -> None:
        self._cuts: list[int] = []
        self._shifts = [0]
        self.text = _MARKERS.sub(self._remove, response) if any(mark in response for mark in "[【(") else response

    def _remove(self, found: re.Match[str]) -> str:
        kept = ""
        is_plain_list = re.match(r" ?\[[\d, ]+\]", found[0])
        if is_plain_list and _INTRODUCES_A_VALUE.search(found.string[max(0, found.start() - 12) : found.start()]):
            kept = is_plain_list[0]
        self._cuts.append(found.start() + len(kept) - self._shifts[-1])
        self._shifts.append(self._shifts[-1] + len(found[0]) - len(kept))
        return kept

    def span(self, start: int, end: int) -> Span:
        return start + self._shifts[bisect_right(self._cuts, start)], end + self._shifts[bisect_left(self._cuts, end)]
