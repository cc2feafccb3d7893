"""Parsing a sample's documents, in the shapes that datasets and retrievers write them."""

import re
from typing import Any, NamedTuple

from workbench.datasets.html import html_text, without_markup
from workbench.datasets.reading.columns import plain_name, role_of
from workbench.datasets.reading.values import as_bool, as_text, is_blank, with_plain_keys
from workbench.records import Role
from workbench.text import encodable

_TEXT_KEYS = (
    "text", "content", "pagecontent", "contents", "passagetext", "paragraphtext", "evidencetext", "passage",
    "paragraph", "chunk", "chunktext", "body", "document", "context", "sentences", "searchcontext", "wikicontext",
    "snippet", "fact", "description", "node", "payload",
)  # fmt: skip
_TEXT_KEY_ENDINGS = ("text", "content", "snippet", "result", "body", "html", "excerpt", "passage", "chunk")
_RELEVANCE_KEYS = ("isgold", "hasanswer", "issupporting", "isselected", "isrelevant", "relevant", "ispositive")
_ROLE_KEYS = ("type", "label", "role", "kind", "category", "relevance", "doctype", "documenttype")
_ROLE_LABELS: dict[Role, str] = {
    "relevant": r"correct|gold(?:en)?|relevant|positive|support(?:s|ing)?|true|yes|[1-4]",
    "noise": r"nois[ey]|irrelevant|notrelevant|unrelated|(?:hard)?negative|distract\w+|no|0",
    "false": r"mis(?:info|lead)\w*|counterfact\w*|fake|wrong|incorrect|poison\w*|conflict\w*|contradict\w*|outdated",
}
_ID_KEYS = ("chunkid", "passageid", "id", "docid", "documentid", "nodeid")
_SCORE_KEYS = ("score", "relevancescore", "similarity")


class ParsedDocument(NamedTuple):
    """A document as its file describes it. A field that the file does not give is None or empty."""

    text: str
    title: str = ""
    role: Role = "unknown"
    id: str | None = None
    score: float | None = None
    answer: str = ""
    """The answer that the document itself gives."""

    @property
    def titled_text(self) -> str:
        """The text prefixed with its title, unless it already starts with the title."""
        if self.title and not self.text.startswith(self.title):
            return encodable(f"{self.title}: {self.text}")
        return self.text


def _document_id(fields: dict[str, Any]) -> str | None:
    sources = [fields]
    if isinstance(fields.get("metadata"), dict):
        sources.append(with_plain_keys(fields["metadata"]))
    for source in sources:
        for key in _ID_KEYS:
            if isinstance(source.get(key), str | int):
                return encodable(str(source[key]))
    return None


def _stated_role(fields: dict[str, Any]) -> Role:
    """Return the role that the document's own type, label or relevance mark gives it."""
    for key in filter(fields.__contains__, _ROLE_KEYS):
        label = plain_name(str(fields[key]))
        if label == "false":
            return "noise" if fields[key] is False else "false"
        is_code = label.isdigit() and key not in ("label", "relevance")
        for role, labels in _ROLE_LABELS.items():
            if re.fullmatch(labels, label) and not is_code and not isinstance(fields[key], float):
                return role
    marks = {as_bool(fields.get(key)) for key in _RELEVANCE_KEYS} - {None}
    return "relevant" if any(marks) else "noise" if marks else "unknown"


def _described(text: str, title: str, fields: dict[str, Any]) -> ParsedDocument:
    answer = str(fields["answer"]) if isinstance(fields.get("answer"), str | int) else ""
    return ParsedDocument(text, title, _stated_role(fields), _document_id(fields), _retrieval_score(fields), answer)


def _retrieval_score(fields: dict[str, Any]) -> float | None:
    for key in _SCORE_KEYS:
        score = fields.get(key)
        if isinstance(score, int | float):
            return float(score) if score else score  # zero is stored as the file wrote it
    return None


def _joined_sentences(value: Any, name: str, place: str) -> str:
    if isinstance(value, list):
        return " ".join(as_text(sentence, name, place).strip() for sentence in value)
    return as_text(value, name, place)


def _documents_keyed_by_title(value: dict[str, Any]) -> list[ParsedDocument]:
    """Read an object that maps titles to texts. Only prose counts, since the object may just name a file."""
    return [
        ParsedDocument(encodable(text), title)
        for title, text in value.items()
        if isinstance(text, str) and len(text) > 80 and " " in text
    ]


def _are_parallel_lists(value: dict[str, Any], length: int) -> bool:
    return all(isinstance(column, list) and len(column) == length for column in value.values())


def _documents_under_other_keys(value: dict[str, Any], name: str, place: str) -> list[ParsedDocument]:
    """Read an object that wraps a list of documents, is one document with a page's fields, or maps titles to texts."""
    for key, item in value.items():
        if isinstance(item, list) and role_of(key) == "documents":
            return parse_documents(item, name, place)
    fields = with_plain_keys(value)
    texts = [item for key, item in fields.items() if key.endswith(_TEXT_KEY_ENDINGS) and isinstance(item, str)]
    if not any(texts) or any(" " in key for key in value):
        return _documents_keyed_by_title(value)
    longest = max((html_text(text) if "<" in text or "&" in text else text for text in texts), key=len)
    titles = (item for key, item in fields.items() if key.endswith(("title", "name")) and isinstance(item, str))
    return [_described(encodable(longest), next(titles, ""), fields)]


def _has_text(value: Any) -> bool:
    return isinstance(value, dict) and not with_plain_keys(value).keys().isdisjoint(_TEXT_KEYS)


def _documents_in_object(value: dict[str, Any], name: str, place: str) -> list[ParsedDocument]:
    fields = with_plain_keys(value)
    text = next((fields[key] for key in _TEXT_KEYS if not is_blank(fields.get(key))), None)
    if text is None:  # vector stores and search engines wrap the text
        text = next((fields[key] for key in ("source", "metadata") if _has_text(fields.get(key))), None)
    if text is None:
        return _documents_under_other_keys(value, name, place)
    if isinstance(text, dict):
        inner = _documents_in_object(text, name, place)
        if len(inner) != 1:
            return inner
        score = _retrieval_score(fields) if inner[0].score is None else inner[0].score
        return [inner[0]._replace(id=inner[0].id or _document_id(fields), score=score)]
    if isinstance(text, list) and _are_parallel_lists(value, len(text)):
        rows = [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
        return parse_documents(rows, name, place)
    return [_described(without_markup(_joined_sentences(text, name, place)), str(fields.get("title") or ""), fields)]


def parse_documents(value: Any, name: str, place: str) -> list[ParsedDocument]:
    """Return the documents in a text, an object, or a list of either."""
    if isinstance(value, dict):
        return _documents_in_object(value, name, place)
    if isinstance(value, list):
        is_title_and_sentences = len(value) == 2 and isinstance(value[0], str) and isinstance(value[1], list)
        if is_title_and_sentences:
            title, sentences = value
            return [ParsedDocument(_joined_sentences(sentences, name, place), title)]
        return [document for item in value for document in parse_documents(item, name, place)]
    if is_blank(value):
        return []
    return [ParsedDocument(without_markup(as_text(value, name, place)))]


def _title_of_fact(fact: Any) -> str:
    if isinstance(fact, list) and fact:
        return str(fact[0])
    if isinstance(fact, dict):
        return str(fact.get("title"))
    return str(fact)


def supporting_titles(facts: Any) -> set[str]:
    """Return the titles of the documents that a sample's supporting facts name, as in HotpotQA."""
    if isinstance(facts, dict):
        return set(map(_title_of_fact, facts.get("title", [])))
    if isinstance(facts, list):
        return set(map(_title_of_fact, facts))
    return set()
