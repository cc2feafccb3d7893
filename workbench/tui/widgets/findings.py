"""A cache of what the scoring and the support check find in a response. Both take longer than one frame."""

from collections import deque
from typing import TYPE_CHECKING, NamedTuple

from workbench.config import PhraseSettings
from workbench.engine.grading.rescoring import verdict_of
from workbench.records import Match, Result, Verdict
from workbench.suites import support_of
from workbench.tui.widgets.evidence import all_matches
from workbench.tui.widgets.response_text import LONGEST

if TYPE_CHECKING:
    from workbench.scoring.support import Support


class Findings(NamedTuple):
    verdict: Verdict | None = None
    support: "Support | None" = None
    matches: tuple[Match, ...] = ()


# lru_cache cannot be used, as a result is not hashable. Its id is not enough: labels and corrections change a result.
_recent: deque[tuple[Result, PhraseSettings, Findings]] = deque(maxlen=64)


def _examine(result: Result, settings: PhraseSettings) -> Findings:
    verdict = verdict_of(result, settings)
    if verdict is None:
        return Findings()
    support = support_of(result, verdict)
    return Findings(verdict, support, all_matches(result, verdict, support))


def findings_on(result: Result, settings: PhraseSettings) -> Findings:
    for known_result, known_settings, findings in tuple(_recent):  # a copy, since long responses use a thread
        if known_result == result and known_settings == settings:
            return findings
    findings = _examine(result, settings)
    _recent.append((result, settings, findings))
    return findings


def find_ahead(result: Result | None, settings: PhraseSettings) -> None:
    """Precompute the highlights while the user is idle. Long responses are skipped, as they take too long."""
    if result and result.response and len(result.response.raw) <= LONGEST:
        findings_on(result, settings)
