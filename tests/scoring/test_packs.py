import pytest

import workbench
from workbench.scoring.matching.normalise import fold
from workbench.scoring.matching.packs import PACKS

PHRASES = [pytest.param(one, id=f"{code} {one.name}") for code, pack in PACKS.items() for one in pack.phrases]


@pytest.mark.parametrize("phrase", PHRASES)
def test_a_phrase_counts_in_its_first_example_and_not_in_its_second(phrase):
    aspect = "rejected" if phrase.kind == "rejection" else "flagged"
    assert [getattr(workbench.score(text).fuzzy, aspect) for text in phrase.examples] == [True, False]
    folded = fold(phrase.examples[0])
    assert phrase.pattern.search(folded)
