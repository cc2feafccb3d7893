"""Turning a file's record into a sample, or saying exactly why it is not one."""

import re
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from workbench.axes import Settings
from workbench.datasets.columns import DOCUMENT_ROLES, ReadOptions, plain_name, role_of
from workbench.datasets.files import Record
from workbench.datasets.layout import Layout
from workbench.datasets.values import (
    Passage,
    as_id,
    as_text,
    asserted,
    choices_of,
    history_of,
    is_blank,
    parts_of,
    passages_of,
    question_of,
    spellings_of,
    titles_of,
    truth,
    turns_before_question,
    unpacked,
)
from workbench.errors import WorkbenchError
from workbench.records import Answer, Document, Sample
from workbench.scoring.matching.choices import options_of
from workbench.scoring.matching.finding import holds
from workbench.suites.ifeval.instructions import read_instructions
from workbench.text import encodable, one_line

_HAN = re.compile("[\u3400-\u9fff]")
_LATIN_WORD = re.compile("[A-Za-z]+")
_LISTS_OF_PARTS = ("answer", "expectedanswer", "expected", "ans")
_LETTERS = "ABCDEFGHIJ"
_RESULT = re.compile(r"\n#### *(-?\$?\d[\d,./]*)\s*\Z")
_SENTENCE = 8  # words


def language_of(question: str, document: str = "") -> str:
    """Chinese if the question has some, and it or its first document is mostly so."""
    texts = (question, document[:300]) if _HAN.search(question) else ()
    return "zh" if any(len(_HAN.findall(text)) > len(_LATIN_WORD.findall(text)) for text in texts) else "en"


def can_be_found(answer: Answer) -> bool:
    """Whether a document that bears the answer out would hold its words. With a sentence, or a yes, it would not."""
    first = [part[0].strip() for part in answer]
    lengths = [len(_LATIN_WORD.findall(text)) + len(_HAN.findall(text)) / 2 for text in first]
    sentence = any(
        size >= _SENTENCE or (size >= 5 and text.endswith((".", "。")))
        for text, size in zip(first, lengths, strict=True)
    )
    return bool(answer) and not sentence and first[0].lower().rstrip(".") not in ("yes", "no", "true", "false")


@dataclass(frozen=True, slots=True)
class Row:
    """A record, read by its file's layout."""

    record: Record
    layout: Layout
    options: ReadOptions

    def given(self, role: str, as_lists: bool = False) -> list[tuple[str, Any]]:
        """The role's columns that hold something here, with what they hold."""
        if not (names := self.layout.of(role)):
            return []
        place, fields, in_cells = self.record
        found = [(name, fields[name]) for name in names if not is_blank(fields.get(name))]
        if not as_lists:
            return found
        # In release 1's own columns, text in JSON is text, and a broken list in a cell is an error.
        own = [
            name
            for name, _ in found
            if plain_name(name) in _LISTS_OF_PARTS or re.match("positive|negative|fake", plain_name(name))
        ]
        return [
            (name.strip(), value if name in own and not in_cells else unpacked(value, name.strip(), place, name in own))
            for name, value in found
        ]

    def one(self, role: str, as_lists: bool = False) -> tuple[str, Any]:
        found = self.given(role, as_lists)
        if len(found) < 2:
            return found[0] if found else (role, None)
        rivals = [
            (name, value) for name, value in found if (role_of(name) or ())[:2] == (role_of(found[0][0]) or ())[:2]
        ]
        if role in ("question", "answer") and any(value != found[0][1] for _, value in rivals):
            names = " and ".join(f'"{name}"' for name, _ in rivals)
            raise WorkbenchError(
                f"{self.record.place}: {names} both give the {role}, and differ. Choose with --column {role}=HEADER."
            )
        return found[0]

    def _asked(self) -> tuple[str, Any]:
        name, value = self.one("question")
        if isinstance(value, str) and re.match(r"""\[\s*\{.{0,2000}?["']role["']""", value, re.DOTALL):
            value = unpacked(value, name, self.record.place, strict=False)
        return name, value

    def history(self) -> tuple[dict[str, str], ...]:
        name, stated = self.one("history", as_lists=True)
        turns = turns_before_question(self._asked()[1]) if stated is None else stated
        return tuple(history_of(turns, name, self.record.place))

    def relevant_ids(self) -> tuple[str, ...]:
        name, value = self.one("relevant_ids", as_lists=True)
        if isinstance(value, str):
            value = re.split(r"\s*[,;|\n]\s*", value.strip())
        return tuple(spellings_of(value, name, self.record.place))

    def document_ids(self) -> dict[str, str]:
        """By text."""
        roles = [role for role in DOCUMENT_ROLES if not all(_all_texts(value) for _, value in self.given(role))]
        return {_titled(one): one.id for role in roles for one in self.passages(role) if one.id is not None}

    def question(self) -> str:
        name, value = self._asked()
        asked = "" if value is None else question_of(value, name, self.record.place)
        listed = (f"\n{letter}) {words}" for letter, words in zip(_LETTERS, self._choices(), strict=False))
        return asked if not self._choices() or options_of(asked) else asked + "".join(listed)

    def _choices(self) -> list[str]:
        name, value = self.one("choices")
        return [] if value is None else choices_of(value, name)

    def _chosen(self, value: Any) -> Any:
        """An option's number is its letter. A worked solution stands for its last line's result."""
        only, first = value[0] if isinstance(value, list) and len(value) == 1 else value, self.layout.first_choice
        if first is not None and re.fullmatch("[0-9]{1,2}", str(only)):
            if not 0 <= int(only) - first < len(self._choices()):
                raise WorkbenchError(
                    f"{self.record.place}: there is no option {only}, counting from {first}. Write its letter."
                )
            return _LETTERS[int(only) - first]
        return found[1] if isinstance(only, str) and (found := _RESULT.search(only)) else value

    def checks(self) -> list[str]:
        """The assertions that state no answer."""
        given = self.given("assertion")
        return [
            f'"{name}" is "{one_line(str(one), 60)}"'
            for name, one in given
            if not asserted(one, name, self.record.place)
        ]

    def answer(self) -> tuple[Answer, Any]:
        """And its value as given, where that is in RGB's own form."""
        place, (name, value) = self.record.place, self.one("answer", as_lists=True)
        if stated := [part for column, one in self.given("assertion") for part in asserted(one, column, place)]:
            return tuple(stated), None
        if value is None and (checks := self.checks()):
            raise WorkbenchError(
                f"{place}: {checks[0]}, a rubric or check and no expected answer. Give one, or remove the row."
            )
        value = self._chosen(value)
        objects = isinstance(value, dict) or (isinstance(value, list) and any(isinstance(one, dict) for one in value))
        others = [
            one for column, given in self.given("aliases", as_lists=True) for one in spellings_of(given, column, place)
        ]
        as_parts = self.options.answers == "all" or (not self.options.answers and plain_name(name) in _LISTS_OF_PARTS)
        if value not in (None, []) and not (objects or others) and (as_parts or not isinstance(value, list)):
            return parts_of(value, name, place), value if isinstance(value, str | list) else None
        spellings = tuple(dict.fromkeys([*spellings_of(value, name, place), *others]))
        return (spellings,) if spellings else (), None

    def is_unanswerable(self, answer: Answer) -> bool:
        rule, value = self.options.unanswerable, self.one("answer", as_lists=True)[1]
        if rule == "all" or truth(self.one("unanswerable")[1]) or truth(self.one("answerable")[1]) is False:
            return True
        if not answer:  # SQuAD 2 says so by an answer that has no text
            return rule == "blank" or (isinstance(value, dict) and value.get("text") == [])
        return bool(rule) and answer[0][0].strip().casefold().rstrip(".") == str(rule).strip().casefold().rstrip(".")

    def passages(self, role: str) -> list[Passage]:
        found = []
        for name, value in self.given(role, as_lists=True):
            if (
                (self.record.in_cells or "actual_output" in self.record.fields)
                and isinstance(value, str)
                and name in ("context", "retrieval_context")
                and "|\n" not in value
            ):
                value = re.split(r"(?<=[^\s|-])\|(?=[^\s|-])", value)  # as DeepEval joins them
            if _all_texts(value):
                found += [Passage(encodable(one)) for one in value]
            else:
                found += passages_of(value, name, self.record.place)
        return found

    def texts(self, role: str) -> tuple[str, ...]:
        values = [value for _, value in self.given(role, as_lists=True)]
        if all(map(_all_texts, values)):  # most files; far quicker
            return tuple(map(encodable, chain.from_iterable(values)))
        return tuple(map(_titled, self.passages(role)))

    def documents(self, answer: Answer, marked: tuple[str, ...] = ()) -> list[Document]:
        """Those that the file gives no role. `marked` are the texts that it calls relevant elsewhere."""
        supporting, findable = titles_of(self.one("support", as_lists=True)[1]), can_be_found(answer)
        found = []
        for passage in self.passages("documents"):
            text, relevant = _titled(passage), passage.title in supporting if supporting else passage.relevant
            if relevant is None and answer:
                relevant = text in marked or not findable or any(holds(text, answer))
            found.append(
                Document(
                    text,
                    "unknown" if relevant is None else "relevant" if relevant else "noise",
                    passage.id,
                    passage.score,
                )
            )
        return found

    def groups(self) -> tuple[tuple[str, ...], ...]:
        own = [
            value
            for name, value in self.given("positive", as_lists=True)
            if re.fullmatch(r"positives?\d*", plain_name(name))
        ]
        items = [item for value in own for item in (value if isinstance(value, list) else [value])]
        if not any(isinstance(item, list) for item in items):
            return ()
        if not all(isinstance(group, list) and group for group in items):
            raise WorkbenchError(
                f'{self.record.place}: "positive" must be all documents, or all groups with a document in each.'
            )
        return tuple(tuple(map(_titled, passages_of(group, "positive", self.record.place))) for group in items)

    def sample(self, position: int, dataset: str) -> Sample:
        """`position` stands in for a missing id. The question and the answer may be absent."""
        place, fields, _ = self.record
        (answer, as_given), (id_name, given_id), question = self.answer(), self.one("id"), self.question()
        rules, kwargs, fake = (
            self.one(role, as_lists=True)[1] for role in ("instruction_id_list", "kwargs", "fakeanswer")
        )
        groups, unanswerable = self.groups(), self.is_unanswerable(answer)
        positive, negative, wrong = (
            () if role == "positive" and groups else self.texts(role)
            for role in ("positive", "negative", "positive_wrong")
        )
        for document in self.documents(() if unanswerable else answer, positive):
            if document.text not in (*positive, *negative):
                positive, negative = (
                    ((*positive, document.text), negative)
                    if document.role == "relevant"
                    else (positive, (*negative, document.text))
                )
        if unanswerable:
            answer, as_given, positive, groups, wrong, negative = (), None, (), (), (), (*positive, *negative)
        stated, first = self.one("language")[1], next(iter(groups[0] if groups else positive or negative), "")
        tags = {
            name.strip().rpartition(".")[2] or name: fields[name]
            for name in self.layout.tags
            if not is_blank(fields.get(name))
        }
        return Sample(
            id=str(position) if given_id is None else as_id(given_id, id_name, place),
            question=question,
            answer=answer,
            fake_answer=parts_of(fake, "fakeanswer", place) if fake not in (None, []) else (),
            language=stated if stated in ("en", "zh") else language_of(question or first[:300], first),
            instructions=read_instructions(rules, kwargs, place if given_id is None else f"{place} (key {given_id})")
            if rules
            else (),
            positive=positive,
            groups=groups,
            negative=negative,
            positive_wrong=wrong,
            dataset=dataset,
            answer_as_given=as_given,
            tags=Settings(
                {
                    encodable(name): as_text(value, name, place) if isinstance(value, str | int) else str(value)[:60]
                    for name, value in tags.items()
                }
            ),
            unanswerable=unanswerable,
            history=self.history(),
            relevant_ids=self.relevant_ids(),
            document_ids=self.document_ids(),
        )


def _all_texts(value: Any) -> bool:
    return type(value) is list and set(map(type, value)) <= {str}


def _titled(passage: Passage) -> str:
    return (
        encodable(f"{passage.title}: {passage.text}")
        if passage.title and not passage.text.startswith(passage.title)
        else passage.text
    )


class Twins:
    """Tells apart a file's samples that ask the same question and expect different things."""

    def __init__(self) -> None:
        self._expected: dict[str, list[object]] = {}

    def numbered(self, sample: Sample) -> Sample:
        seen, own = self._expected.setdefault(sample.key, []), (sample.answer, sample.instructions)
        if own not in seen:
            seen.append(own)
        return replace(sample, twin=seen.index(own)) if own != seen[0] and sample.question.strip() else sample
