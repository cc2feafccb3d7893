"""Builds the blocks of a judge's card, which shows how reliable the judge is."""

from collections.abc import Iterator

from workbench.analysis.judge_cards import JudgeCard
from workbench.reports.blocks import Block, Cell, Paragraph, Responses, Table, Words
from workbench.reports.listing import agreement_table
from workbench.store.selection import Selection
from workbench.text import plural


def disagreements(card: JudgeCard) -> Responses:
    return Responses(
        Selection(result_ids=card.differing), f"the disagreements of {card.judge} with the offline scoring"
    )


def _trust(card: JudgeCard) -> Paragraph:
    labelled = card.judge_right + card.fuzzy_right
    if not labelled:
        return Paragraph("Label the disagreements to find out which one is right." if card.differing else "", "muted")
    score = (
        f"Of {plural(labelled, 'labelled disagreement')} in all your runs, "
        f"the judge was right in {card.judge_right:,} and the offline scoring in {card.fuzzy_right:,}."
    )
    return Paragraph(f"{score} The judge is worse than the offline scoring.", "bad") if card.weak else Paragraph(score)


def judge_blocks(card: JudgeCard) -> Iterator[Block]:
    rows: list[list[Cell]] = []
    if card.replies:
        rows.append(
            ["unreadable replies", Words(f"{card.unreadable:,} of {card.replies:,}", "bad" if card.unreadable else "")]
        )
    differing = f"{len(card.differing):,} of {plural(card.judged, 'response')}"
    rows.append(
        [
            "differs from the offline scoring",
            Words(differing, "strong", disagreements(card) if card.differing else None),
        ]
    )
    yield Table(["", ""], rows, f"The judge {card.judge}")
    if (trust := _trust(card)).text:
        yield trust
    for audit, title in ((True, "Agreement with the random audit"), (False, "Agreement with labels outside an audit")):
        if agreement := [row for row in card.agreement if row.audit == audit]:
            yield agreement_table(agreement, title)
