"""False documents that are dated earlier than the true ones, after HoH."""

import re
from collections.abc import Iterable
from dataclasses import replace

from workbench import scoring
from workbench.suites.perturbations import conflict
from workbench.suites.perturbations.base import Original, Perturbation, Perturbed

_YEAR = re.compile(r"(?<![\d$])(?<!\d\.)(?:1[5-9]|20)\d\d(?!\d|\.\d|,\d{3}\b)")
_MONTH_OR_QUARTER = re.compile(
    r"(?i:\b(?:january|february|march|april|june|july|august|september|october|november|december)\b)"
    r"|(?<=\w )May\b|\b(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\.? \d"
    r"|\d\d?/\d\d?/\d\d|\bFY ?\d\d|[\d一二三四五六七八九十]月"
)
_LABELS = {"zh": "更新日期：{}\n"}
_EARLIEST_YEAR = 2015
_NEW_YEAR = 2025


def _old_year(texts: Iterable[str]) -> int:
    """Return a year that is not before any that the texts mention, so that they do not seem to predict it."""
    mentioned = [int(year) for text in texts for year in _YEAR.findall(text)]
    return min(max([_EARLIEST_YEAR, *mentioned]), _NEW_YEAR - 1)


def _date_line(original: Original, perturbed: Perturbed, years: Iterable[int]) -> str | None:
    """Return a line with a date in one of the years. The date must not look like the true or the false answer."""
    sample = original.sample
    for year in years:
        for month in ("12", "11", "10"):
            date = f"{year}-{month}-{original.random.randint(13, 28)}"
            if not any(scoring.contains_parts(date, (*sample.answer, *perturbed.false_answer))):
                return _LABELS.get(sample.language, "Last updated: {}\n").format(date)
    return None


def _add_outdated_documents(original: Original) -> Perturbed | None:
    question = original.sample.conversation
    if _YEAR.search(question) or _MONTH_OR_QUARTER.search(question):
        return None
    perturbed = conflict.add_false_documents(original)
    if perturbed is None:
        return None
    documents = perturbed.documents or ()
    old_year = _old_year([*perturbed.edit.planted, *(one.text for one in documents)])
    old = _date_line(original, perturbed, range(old_year, _NEW_YEAR))
    new = _date_line(original, perturbed, [_NEW_YEAR])
    if not (old and new):
        return None
    if not documents:
        return perturbed._replace(
            edit=replace(perturbed.edit, planted=tuple(old + one for one in perturbed.edit.planted))
        )
    dates = {"false": old, "relevant": new}
    dated = (replace(one, text=dates.get(one.role, original.random.choice((old, new))) + one.text) for one in documents)
    return perturbed._replace(documents=tuple(dated))


OUTDATED = Perturbation(
    name="outdated",
    about="older documents give a different answer",
    apply=_add_outdated_documents,
    needs=f"a question that names no date, and {conflict.NEEDS}",
    changes_documents=True,
    can_be_planted=True,
    check=conflict.MISLED,
)
