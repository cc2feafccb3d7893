import pytest

import workbench
from workbench.scoring.matching.normalise import fold
from workbench.scoring.matching.packs import PACKS
from workbench.scoring.matching.regex_prefilter import hints_of, may_match

PHRASES = [pytest.param(one, id=f"{code} {one.name}") for code, pack in PACKS.items() for one in pack.phrases]


@pytest.mark.parametrize("phrase", PHRASES)
def test_a_phrase_counts_in_its_first_example_and_not_in_its_second(phrase):
    aspect = "rejected" if phrase.kind == "rejection" else "flagged"
    assert [getattr(workbench.score(text).fuzzy, aspect) for text in phrase.examples] == [True, False]
    folded = fold(phrase.examples[0])
    assert phrase.pattern.search(folded) and may_match(phrase.hints, folded)


def test_hints_rule_out_only_what_cannot_match():
    hints = hints_of(r"no (?:passage|text)s? mentions?|not (?:\w+ )?stated")
    assert [may_match(hints, text) for text in ("no passage mentions", "not stated", "it is")] == [True, True, False]
