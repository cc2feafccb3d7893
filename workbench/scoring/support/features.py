"""The support model's features, which measure how much of a sentence is found in its sources."""

import math
import re
from itertools import pairwise

from workbench.scoring.support.sources import CITATION, Sources, stems_of

_LIST_NUMBER = re.compile(r"^\W*\d{1,2}[.)]\s")
_ABOUT_THE_SOURCES = re.compile(r"(?i)\b(?:passages?|documents?|sources?|articles?|context|summary|question)\b")
_TO_THE_READER = re.compile(r"(?i)\b(?:I|me|sure)\b")


def sentence_features(sentence: str, sources: Sources, unsourced: int) -> dict[str, float]:
    stems = stems_of(CITATION.sub(" ", _LIST_NUMBER.sub("", sentence)))
    distinct = set(stems)
    new = {stem for stem in distinct if not sources.has(stem)}
    pairs = list(pairwise(stems))
    new_pairs = sum(pair not in sources.pairs for pair in pairs)

    # Count the words that are left after removing those of the best passage, and of the best three.
    left = distinct - sources.question_stems
    left_after = []
    for _ in range(3):
        left = left - max((passage.stems & left for passage in sources.passages), key=len, default=frozenset())
        left_after.append(len(left))

    size = len(distinct) or 1
    return {
        "words": math.log1p(len(distinct)),
        "new words": math.log1p(len(new)),
        "share of new words": len(new) / size,
        "share of new pairs": new_pairs / (len(pairs) or 1),
        "share beyond the best passage": left_after[0] / size,
        "words beyond the best three": math.log1p(left_after[2]),
        "words beyond the best passage": math.log1p(left_after[0]),
        "has a new word": bool(new),
        "share of the question's words": len(distinct & sources.question_stems) / size,
        "is an item of a list": _LIST_NUMBER.match(sentence) is not None,
        "unsourced names and numbers": math.log1p(unsourced),
        "leads in to a list": sentence.rstrip("* ").endswith((":", "：")),
        "speaks of its sources": _ABOUT_THE_SOURCES.search(sentence) is not None,
        "speaks to the reader": _TO_THE_READER.search(sentence) is not None,
    }
