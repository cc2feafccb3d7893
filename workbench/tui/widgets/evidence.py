"""Evidence for why an answer failed: the source of its words, the retrieved documents, and the user's scores."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from textual.content import Content

from workbench import scoring
from workbench.records import Document, Match, Result, Role, Sample, Verdict
from workbench.reports.rates import number
from workbench.scoring.retrieval import RETRIEVAL_SCORERS, has_short_answer
from workbench.suites import check_failures
from workbench.text import plural
from workbench.tui.style import look
from workbench.tui.widgets.question import ROLES, document_line

if TYPE_CHECKING:
    from workbench.scoring.support import Sentence, Support

_MOST_LISTED = 20
_BUILT_IN = {scorer.name for scorer in RETRIEVAL_SCORERS}


def all_matches(result: Result, verdict: Verdict, support: "Support | None") -> tuple[Match, ...]:
    """Return all highlights, in drawing order. Text that the scoring matched is not also marked as unsourced."""
    sentences = support.sentences if support else ()
    tints = [Match("doubtful", sentence.start, sentence.end) for sentence in sentences if sentence.is_doubtful]
    claims = [Match("unsupported", *span) for span in result.unsupported_spans]
    unsourced = [
        term
        for term in (support.unsourced if support else ())
        if not any(
            match.start < term.end and term.start < match.end for match in verdict.matches if match.kind != "near"
        )
    ]
    failures = set(check_failures(result.attempt, lambda: verdict)) - {(one.start, one.end) for one in verdict.matches}
    violations = [Match("violation", *span) for span in sorted(failures)]
    unsourced = [term for term in unsourced if (term.start, term.end) not in failures]
    return (*tints, *claims, *verdict.highlights, *unsourced, *scoring.wrong_citations(result.attempt), *violations)


def _roles_of_retrieved(sample: Sample, retrieved: Sequence[Document]) -> list[Role]:
    if match := scoring.match_gold(sample, retrieved):
        return ["relevant" if found else "noise" for found in match.found]
    if not has_short_answer(sample) or scoring.contains_answer([], sample) is None:
        return ["unknown"] * len(retrieved)
    return ["relevant" if any(scoring.parts_in(document.text, sample)) else "noise" for document in retrieved]


def source_line(result: Result, sentence: "Sentence") -> Content:
    """Return a line with the passage that the sentence most resembles, and the role of its document."""
    if sentence.source is None:
        return look.text("↳ no passage is similar to this sentence", look.MUTED)
    index, start, end, _ = sentence.source
    documents = result.attempt.sources
    role = documents[index].role
    if result.attempt.response.retrieved:
        role = _roles_of_retrieved(result.sample, documents)[index]
    glyph, style = ROLES[role]
    name = f"{glyph} document {index + 1}" if role == "unknown" else f"{glyph} {role} {index + 1}"
    return Content.assemble(
        ("↳ ", look.MUTED), (f"{name} ", f"bold {style}"), look.line(documents[index].text[start:end], look.MUTED)
    )


def retrieved_lines(result: Result) -> Iterator[Content]:
    """Yield the retrieved documents in rank order, and then the gold documents that were missed."""
    retrieved = result.attempt.response.retrieved
    if retrieved is None:
        return
    sample = result.sample
    match = scoring.match_gold(sample, retrieved)
    roles = _roles_of_retrieved(sample, retrieved[:_MOST_LISTED])
    found = ""
    if match:
        found = f", with {len(match.gold) - len(match.missed)} of {plural(len(match.gold), 'gold document')}"
    elif "retrieval_rate" in result.scores:
        found = ", with the answer" if result.scores["retrieval_rate"].value else ", without the answer"
    yield look.text(f"retrieved {plural(len(retrieved), 'document')}{found}", f"bold {look.INFO}")
    for rank, (document, role) in enumerate(zip(retrieved, roles, strict=False), 1):
        score = "" if document.score is None else f"({number(document.score)})"
        label = " ".join(filter(None, (document.id, score)))
        yield (
            look.line(label, look.MUTED, 80)
            + " " * bool(label)
            + document_line(rank, Document(document.text, role), sample, False)
        )
    for gold in match.missed[:_MOST_LISTED] if match else ():
        yield look.text("missed ", f"bold {look.BAD}") + look.line(gold, limit=240)


def score_lines(result: Result) -> Iterator[Content]:
    """Yield a line for each score from the user's own scorers."""
    for name, score in result.scores.items():
        if name in _BUILT_IN:
            continue
        value = "unscored" if score.value is None else number(score.value)
        words = f"{name} {value}: {score.reason}" if score.reason else f"{name} {value}"
        yield look.line(words, look.WARNING if score.value is None else look.INFO, 500)
