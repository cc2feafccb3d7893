"""Selects and prepares a run's responses for the HTML report."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest

from workbench import scoring, suites
from workbench.config import PhraseSettings
from workbench.records import Diagnostic, Match, Result, Sample
from workbench.reports.blocks import Block, Heading, Paragraph, ResponseList, ShownResponse
from workbench.reports.run_details import unsupported_claims
from workbench.reports.verdicts import answer_text, headline, reason_in
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.store.database import Store
from workbench.store.results import brief_results, results_of
from workbench.store.selection import Selection
from workbench.suites import task_of
from workbench.suites.task import Task
from workbench.text import one_line

MOST_RESPONSES = 500
_LONGEST = 3000


def _chosen_ids(store: Store, run_id: int) -> tuple[list[int], int]:
    """Return the ids of the responses to show, and the total number of responses.

    Up to the limit, they are taken from each verdict in turn, so that all responses with a rare verdict are included.
    """
    by_verdict = defaultdict(list)
    for row in brief_results(store, Selection(runs=(run_id,))):
        if row.opinions:
            by_verdict[headline(task_of(row.cell.condition), row.opinions), row.opinions.final].append(row.id)
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_verdict.values())))
    return sorted(islice(in_turn, MOST_RESPONSES)), sum(map(len, by_verdict.values()))


def _expected(task: Task, sample: Sample) -> str:
    answer = one_line(answer_text(sample.answer), 300)
    if not task.wants_rejection:
        return answer
    return f"a rejection. The answer that is not in the documents: {answer}" if answer else "a rejection"


def _shown(result: Result, phrases: PhraseSettings) -> ShownResponse:
    assert result.response and result.opinions
    task = task_of(result.cell.condition)
    final = result.opinions.final
    answer = split_reasoning(result.response.raw)[0]
    text = answer if len(answer) <= _LONGEST else answer[:_LONGEST] + "…"
    _, words, tone = headline(task, result.opinions)
    filters = {
        "flagged an error": final.flagged,
        "unsupported": final.supported is False,
        "wrong citation": Diagnostic.WRONG_CITATION in result.opinions.diagnostics,
        "borderline": result.opinions.borderline,
        "labelled": result.opinions.label,
    }
    verdict = suites.score(task, result.sample, text, "", phrases)
    support = scoring.check_support(result.sample.conversation, result.attempt.sources, text, verdict)
    quoted = (claim for claim in unsupported_claims(result) if claim in text)
    claims = [Match("unsupported", text.index(claim), text.index(claim) + len(claim)) for claim in quoted]
    attempt = result.attempt._replace(response=replace(result.response, raw=text))
    violations = [Match("violation", *span) for span in suites.check_failures(attempt, lambda: verdict)]
    citations = scoring.wrong_citations(attempt)
    reasons = [f"The scoring: {reason_in(task, result.opinions, result.reason)}."] if result.reason else []
    reasons += [
        f"The judge {judgement.judge}: {judgement.reason}" for judgement in result.judgements if judgement.reason
    ]
    return ShownResponse(
        caption=f"{result.cell.arm} · {suites.condition_title(result.cell.condition)} · sample {result.sample.id}",
        question=one_line(result.question_as_sent, 600),
        expected=_expected(task, result.sample),
        text=text,
        matches=(*verdict.highlights, *(support.unsourced if support else ()), *claims, *citations, *violations),
        verdicts=list(dict.fromkeys([words, *(name for name, applies in filters.items() if applies)])),
        tone=tone,
        reason=" ".join(reasons),
    )


def response_blocks(store: Store, run_id: int, phrases: PhraseSettings) -> Iterator[Block]:
    ids, total = _chosen_ids(store, run_id)
    if not ids:
        return
    yield Heading("Responses")
    if total > len(ids):
        yield Paragraph(
            f"This page shows {len(ids):,} of the {total:,} responses, taken evenly from each verdict. "
            "The counts below therefore differ from the run's. Export the run to get every response.",
            "warning",
        )
    yield ResponseList([_shown(result, phrases) for result in results_of(store, ids)])
