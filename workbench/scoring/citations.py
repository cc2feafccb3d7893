"""Finding a response's citations, and checking that each points to a document that contains the answer."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from workbench.records import Attempt, Document, Match
from workbench.scoring.gold import has_text, match_gold
from workbench.scoring.matching.reasoning import trimmed_answer_spans
from workbench.scoring.provenance import can_stand_in_a_text, parts_in

_WORD = r"(?i:doc(?:ument)?s?|passages?|sources?|ref(?:erence)?s?|chunks?|contexts?|excerpts?|cite|citation)"
_NUMBERS = r"\d{1,3}(?:\s*(?:[,;，、&–-]|,? and)\s*\d{1,3})*(?![\d%]|[.,]\d{3})"
_CODE = re.compile(r"```.*?```|`[^`\n]*\[[^`\n]*`", re.DOTALL)
_BRACKETED = re.compile(r"[\[【(]\^?([^\[\]【】()\n]{1,200})[\]】)]")
_NUMBER_LIST = re.compile(rf"(?:{_WORD}[ :_#]*)?(?P<numbers>{_NUMBERS})(?:†.*|, (?:pp?\.|pages?) ?[\d–-]+)?")
_SUPERSCRIPT = re.compile(rf"<sup>\[?(?P<numbers>{_NUMBERS})\]?</sup>")
_LISTED_SOURCE = re.compile(r"(?im)(?:^[ *-]*|\bsources?\W{1,4}|(?<=[,;] ))\[\^?(\d{1,3})\]:? +([^\n\[]+)")
_BY_ID_NUMBER = re.compile(r"(?i)id ?[:=] ?(\d+)")
# In a sentence, only a plural is followed by several numbers: "in document 2, 120 cars" cites one document.
_IN_PROSE = re.compile(
    rf"(?:\b{_WORD}(?P<plural>(?<=s))?|文档|资料|来源)[ :]{{0,2}}#?"
    rf"(?P<numbers>(?(plural){_NUMBERS}|\d{{1,3}}(?:[、和]\d{{1,3}})*(?![\d%]|[.,]\d)))(?![a-z]*[.#][a-z\d])"
)
_FILE_NAME = re.compile(r"(?<![\w/.-])[\w/.-]+\.(?:md|pdf|txt|html?|docx?|rst|pptx?|xlsx?|csv)\b(?:#[\w=-]+)?")
_LABEL = re.compile(rf"^{_WORD}\s*:\s*|^id\s*[:=]\s*")
_MAY_CITE = re.compile(r"[\d\[(【]|\w\.\w")
_SHORTEST_BARE_ID = 4


class Citation(NamedTuple):
    start: int
    end: int
    documents: frozenset[int] | None
    """The indexes of the documents that it may refer to.

    It is empty if there is no such document, and None if that is unknown.
    """


def _names(document: Document) -> set[str]:
    """Return the ids and file names by which a response may cite the document."""
    given = {document.id or "", *document.aliases, "" if has_text(document) else document.text} - {""}
    files = {name.partition("#")[0] for name in given}
    return given | files | {PurePosixPath(name).name for name in given | files if _FILE_NAME.search(name)}


def _numbers(listed: str) -> Iterator[int]:
    for first, last in re.findall(r"(\d+)(?:\s*[–-]\s*(\d+))?", listed):
        yield from range(int(first), max(int(first), int(last or 0)) + 1)


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", name)


class _Resolver:
    def __init__(self, attempt: Attempt) -> None:
        self._documents = attempt.sources
        self._are_known = bool(attempt.sources) or attempt.response.retrieved is not None
        self._quotable = "\n".join(
            [attempt.sample.conversation, *(document.text for document in attempt.sources if has_text(document))]
        )
        self._by_name: dict[str, set[int]] = {}
        for index, document in enumerate(self._documents):
            for name in _names(document):
                self._by_name.setdefault(name, set()).add(index)
        self._own_numbers = {
            int(number): self._by_name[name.strip(" ,;.*")]
            for number, name in _LISTED_SOURCE.findall(attempt.response.raw)
            if name.strip(" ,;.*") in self._by_name
        }
        """The documents that the numbers in the response's own list of sources refer to."""

    def _numbered(self, found: re.Match[str], listed: str) -> Iterator[Citation]:
        for number in _numbers(listed):
            if number in self._own_numbers:
                yield Citation(*found.span(), frozenset(self._own_numbers[number]))
            elif 1 <= number <= len(self._documents):
                yield Citation(*found.span(), frozenset([number - 1]))
            elif str(number) in self._by_name or found[0] not in self._quotable:  # else it is a copied footnote
                yield Citation(
                    *found.span(), frozenset(self._by_name.get(str(number), ())) if self._are_known else None
                )

    def _bracketed(self, found: re.Match[str]) -> Iterator[Citation]:
        inside = found[1].strip()
        is_round = found[0].startswith("(")
        items = [_LABEL.sub("", item.strip()) for item in re.split("[,;]", inside)]
        numbered = _NUMBER_LIST.fullmatch(inside)
        is_plain_number = numbered is not None and inside[0].isdigit()
        if is_round and is_plain_number:
            return
        if (id_number := _BY_ID_NUMBER.fullmatch(inside)) and id_number[1] not in self._by_name:
            yield Citation(*found.span(), None)  # some applications count these from 0, and others from 1
            return
        if numbered and (is_plain_number or items[0] not in self._by_name):
            yield from self._numbered(found, numbered["numbers"])
            return
        shapes = {_shape(name) for name in self._by_name if not name.isdigit()}
        for item in items:
            if item in self._by_name or (_shape(item) in shapes and not is_round):
                yield Citation(*found.span(), frozenset(self._by_name.get(item, ())))

    def _superscript(self, found: re.Match[str]) -> Iterator[Citation]:
        """Yield the citations in a superscript, unless it follows a number or a short unit and so is an exponent."""
        if not re.search(r"(?:\d|\b[a-z]{1,2})$", found.string[max(0, found.start() - 4) : found.start()]):
            yield from self._numbered(found, found["numbers"])

    def _file(self, found: re.Match[str]) -> Iterator[Citation]:
        name = found[0]
        file = name.partition("#")[0]
        has_chunk_ids = any(known.startswith(f"{file}#") for known in self._by_name)
        candidates = [name] if has_chunk_ids else [name, file, PurePosixPath(file).name]
        known = next((self._by_name[candidate] for candidate in candidates if candidate in self._by_name), None)
        if known:
            yield Citation(*found.span(), frozenset(known))
        elif file not in self._quotable and any(map(_FILE_NAME.search, self._by_name)):
            yield Citation(*found.span(), frozenset())

    def _names_with_spaces(self, text: str) -> Iterator[Citation]:
        for name, indexes in self._by_name.items():
            if " " in name and _FILE_NAME.search(name):
                yield from (Citation(*found.span(), frozenset(indexes)) for found in re.finditer(re.escape(name), text))

    def _bare_ids(self, text: str) -> Iterator[Citation]:
        for name in sorted(self._by_name, key=len, reverse=True):
            is_distinct = len(name) >= _SHORTEST_BARE_ID and re.fullmatch(r"\S*[\d/_]\S*", name) and not name.isdigit()
            if is_distinct and name in text and name not in self._quotable:
                for found in re.finditer(rf"(?<![\w-]){re.escape(name)}(?![\w#-])", text):
                    yield Citation(*found.span(), frozenset(self._by_name[name]))

    def citations(self, text: str) -> list[Citation]:
        """Return the citations in the text. Where several forms overlap, the first form that fits decides."""
        forms = [
            [citation for found in _BRACKETED.finditer(text) for citation in self._bracketed(found)],
            [citation for found in _SUPERSCRIPT.finditer(text) for citation in self._superscript(found)],
            list(self._names_with_spaces(text)),
            [citation for found in _FILE_NAME.finditer(text) for citation in self._file(found)],
            list(self._bare_ids(text)),
            [citation for found in _IN_PROSE.finditer(text) for citation in self._numbered(found, found["numbers"])],
        ]
        taken = [found.span() for found in _CODE.finditer(text)]
        citations = []
        for form in forms:
            free = [one for one in form if not any(start < one.end and one.start < end for start, end in taken)]
            citations += free
            taken += [(one.start, one.end) for one in free]
        return citations


def _supports(attempt: Attempt) -> Sequence[bool | None]:
    """Return whether each document is gold or contains the answer. None means that there is no evidence either way."""
    sample = attempt.sample
    match = match_gold(sample, attempt.sources) if attempt.response.retrieved else None
    verdicts: list[bool | None] = []
    for index, document in enumerate(attempt.sources):
        is_searchable = has_text(document) and can_stand_in_a_text(sample.answer)
        if (
            document.role == "relevant"
            or (match and match.found[index])
            or (is_searchable and any(parts_in(document.text, sample)))
        ):
            verdicts.append(True)
        elif match or sample.unanswerable or document.role != "unknown":
            verdicts.append(False)
        else:  # if no document has the answer's text, the answer may have been worked out from any of them
            is_elsewhere = is_searchable and any(any(parts_in(other.text, sample)) for other in attempt.sources)
            verdicts.append(False if is_elsewhere else None)
    return verdicts


def check_citations(attempt: Attempt) -> list[tuple[Citation, bool | None]]:
    """Return each citation in the answer, with whether it is right. None means that this is unknown."""
    raw = attempt.response.raw
    could_cite = (
        attempt.sources
        or attempt.response.retrieved is not None
        or attempt.sample.relevant_ids
        or attempt.sample.gold_passages
    )
    if not could_cite or not _MAY_CITE.search(raw):
        return []
    spans = trimmed_answer_spans(raw)
    citations = [
        citation
        for citation in _Resolver(attempt).citations(raw)
        if any(start <= citation.start < end for start, end in spans)
    ]
    supports = _supports(attempt) if citations else ()

    def is_right(citation: Citation) -> bool | None:
        verdicts = {None} if citation.documents is None else {supports[index] for index in citation.documents}
        return True if True in verdicts else None if None in verdicts else False

    return [(citation, is_right(citation)) for citation in citations]


def wrong_citations(attempt: Attempt) -> list[Match]:
    wrong = {citation[:2] for citation, is_right in check_citations(attempt) if is_right is False}
    return [Match("wrong_citation", start, end, phrase=attempt.response.raw[start:end]) for start, end in sorted(wrong)]
