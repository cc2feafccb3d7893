"""Text from models and files, as HTML that stays text."""

import html

from workbench.reports.names import ModelNames
from workbench.text import visible


def escaped(text: str) -> str:
    return html.escape(visible(text))


def with_names(text: str, names: ModelNames) -> str:
    """Each model by its short name, in its colour. Pointing at it shows the full name."""
    parts = []
    for piece, model in names.split(text):
        if model:
            look = f'class="model" style="color:{names.colour(model)}" title="{escaped(model)}"'
            parts.append(f"<span {look}>{escaped(piece)}</span>")
        else:
            parts.append(escaped(piece))
    return "".join(parts)
