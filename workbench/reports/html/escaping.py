"""Escapes text from models and files, so that it is never interpreted as HTML."""

import html

from workbench.reports.names import ModelNames
from workbench.text import visible


def escaped(text: str) -> str:
    return html.escape(visible(text))


def with_names(text: str, names: ModelNames) -> str:
    """Return HTML that shows each model with its short name and colour. A tooltip has the full name."""
    parts = []
    for piece, model in names.split(text):
        if model:
            look = f'class="model" style="color:{names.colour(model)}" title="{escaped(model)}"'
            parts.append(f"<span {look}>{escaped(piece)}</span>")
        else:
            parts.append(escaped(piece))
    return "".join(parts)
