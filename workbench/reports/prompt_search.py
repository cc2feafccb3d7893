"""Builds the blocks and the data of a search for a better prompt."""

from collections.abc import Iterator
from typing import Any

from workbench.analysis.prompt_search import SearchResult
from workbench.reports.blocks import Block, Cell, Diff, Heading, Paragraph, Table
from workbench.reports.comparison import trade_offs, verdict_blocks
from workbench.reports.data import comparison_data
from workbench.reports.diff import word_diff
from workbench.suites import TASKS
from workbench.text import percent, plural


def conclusion(result: SearchResult) -> Paragraph:
    if not result.is_finished and result.requests >= result.budget:
        return Paragraph("Retries used up the budget before the search ended. Search with a larger one.", "warning")
    if not result.is_finished:
        return Paragraph(f"The search is unfinished. `rgb-workbench resume {result.run_id}` continues it.", "warning")
    if result.is_confirmed:
        return Paragraph(f"Confirmed: {result.best} beats {result.start} on the held-back questions.", "good")
    if result.test and result.test.worse:
        cause = f"{result.best} is clearly worse on some of the held-back questions"
    elif result.test:
        cause = f"{result.best} led on the development questions, but the held-back ones do not confirm that"
    elif result.rounds:
        cause = f"no candidate beat {result.start} on the development questions, so the held-back ones were not used"
    else:
        cause = f"{result.start} gave no wrong answer to the development questions"
    return Paragraph(f"There is no clear improvement: {cause}.", "strong")


def _notes(result: SearchResult) -> Iterator[str]:
    failed, asked = result.unanswered
    if failed:
        yield f"{failed:,} of the first prompt's {plural(asked, 'request')} failed. The rates count only the others."
    if result.start_rates and all(TASKS[task].wants_rejection for task in result.start_rates):
        yield "Only rejection was measured, so a prompt that always declines would win. Search on more tasks too."
    if result.test and result.test.prompts_tried > 2:
        yield (
            f"{result.test.prompts_tried} prompts have been run on these held-back questions. "
            "If you repeat searches until one is confirmed, that may be luck."
        )


def search_blocks(result: SearchResult) -> Iterator[Block]:
    yield Heading(f"Search for a better prompt · run {result.run_id}")
    yield conclusion(result)
    yield from (Paragraph(note, "warning") for note in _notes(result))
    yield Paragraph(
        f"It used {result.requests:,} of its {plural(result.budget, 'request')}, reused ones included.", "muted"
    )
    tasks = list(result.start_rates)
    rows: list[list[Cell]] = [["", result.start, "the start", *(percent(result.start_rates[task]) for task in tasks)]]
    for number, (version, outcome, rates) in enumerate(result.rounds, 1):
        outcome = "kept, the best" if version == result.best else outcome
        rows.append(
            [str(number), version or "–", outcome, *(percent(rates.get(task)) if rates else "" for task in tasks)]
        )
    requests = plural(result.unanswered[1], "request")
    note = f"Each prompt had {requests}. A prompt that is chosen by these figures may look better than it is."
    yield Table(
        ["", "prompt", "outcome", *tasks], rows, "On the development questions", range(3, 3 + len(tasks)), note=note
    )
    if result.test:
        yield Heading(f"On the held-back questions · A: {result.start} · B: {result.best}")
        yield from verdict_blocks(result.test)
        before, after = (prompt.templates[result.key].system for prompt in (result.start_prompt, result.best_prompt))
        yield Diff(f"Changes from A to B. Use it with --prompt {result.best}", word_diff(before, after))


def search_data(result: SearchResult) -> dict[str, Any]:
    test = comparison_data(result.test) if result.test else {}
    return {
        "prompt": result.best,
        "confirmed": result.is_confirmed,
        "held_back": result.held_back,
        "comparisons": test.get("comparisons", []),
        "pooled": test.get("pooled"),
        "verdict": conclusion(result).text,
        "instruction": result.best_prompt.templates[result.key].system,
        "start": result.start,
        "finished": result.is_finished,
        "run": result.run_id,
        "test_run": result.test.runs[0] if result.test else None,
        "requests": result.requests,
        "budget": result.budget,
        "rounds": [one._asdict() for one in result.rounds],
        "notes": [*_notes(result), *(trade_offs(result.test) if result.test else ())],
    }
