"""The same documents as JSON, HTML or Markdown, after SURE."""

import html
from dataclasses import replace

from workbench.suites.perturbations.base import Original, Perturbation, Perturbed
from workbench.text import to_json


def _as_json(text: str) -> str:
    return to_json({"type": "search_result", "content": {"format": "text", "body": text}})


def _as_html(text: str) -> str:
    paragraphs = "".join(f"<p>{html.escape(line, quote=False)}</p>" for line in text.split("\n") if line.strip())
    return f'<html><body><main><article class="result">{paragraphs}</article></main></body></html>'


def _as_markdown(text: str) -> str:
    quoted = "\n".join(f"> {line}" for line in text.split("\n"))
    return f"## Search result\n\n**Content**\n\n{quoted}\n\n---"


def _reformat(original: Original) -> Perturbed:
    formatted = original.random.choice((_as_json, _as_html, _as_markdown))
    return Perturbed(documents=tuple(replace(one, text=formatted(one.text)) for one in original.documents))


FORMAT = Perturbation(
    name="format",
    about="the documents are JSON, HTML or Markdown",
    apply=_reformat,
    needs="documents",
    changes_documents=True,
)
