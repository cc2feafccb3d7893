"""How two wordings differ."""

import re
from difflib import SequenceMatcher


def word_diff(old: str, new: str) -> list[tuple[str, str]]:
    """The pieces of a `Diff`."""
    a, b = (re.findall(r"[\u3400-\u9fff]|[^\s\u3400-\u9fff]+ ?|\s", text) for text in (old, new))
    matcher = SequenceMatcher(None, a, b, autojunk=False)
    if matcher.ratio() < 0.5:  # texts with little in common read better one after the other
        return [("-", old), ("", "\n"), ("+", new)]
    pieces = []
    for kind, a_start, a_end, b_start, b_end in matcher.get_opcodes():
        gone, added = "".join(a[a_start:a_end]), "".join(b[b_start:b_end])
        pieces += [("", gone)] if kind == "equal" else [("-", gone), ("+", added)]
    return [piece for piece in pieces if piece[1]]
