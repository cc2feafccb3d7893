"""A word-by-word diff of two texts."""

import re
from difflib import SequenceMatcher

_WORD = re.compile(r"[\u3400-\u9fff]|[^\s\u3400-\u9fff]+ ?|\s")


def word_diff(old: str, new: str, keep_alignment: bool = False) -> list[tuple[str, str]]:
    """Return the pieces of a `Diff` between two texts. With `keep_alignment`, even unlike texts are aligned."""
    old_words = _WORD.findall(old)
    new_words = _WORD.findall(new)
    matcher = SequenceMatcher(None, old_words, new_words, autojunk=False)
    if not keep_alignment and matcher.ratio() < 0.5:  # very different texts are easier to read one after the other
        return [("-", old), ("", "\n"), ("+", new)]
    pieces = []
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        removed = "".join(old_words[old_start:old_end])
        added = "".join(new_words[new_start:new_end])
        pieces += [("", removed)] if kind == "equal" else [("-", removed), ("+", added)]
    return [(mark, text) for mark, text in pieces if text]
