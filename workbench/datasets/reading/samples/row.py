"""Turning a file's record into a sample, or raising an error that says exactly why it is not one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from workbench import scoring
from workbench.axes import Settings
from workbench.config import PhraseSettings
from workbench.datasets.html import without_markup
from workbench.datasets.reading.columns import DOCUMENT_ROLES, ReadOptions, match_role, plain_name, role_of
from workbench.datasets.reading.fields.answers import (
    CHOICE_LETTERS,
    assertion_text,
    choices_in,
    gives_answer,
    parse_assertion,
    parse_parts,
    parse_spellings,
    split_alternatives,
)
from workbench.datasets.reading.fields.chat import parse_history, turns_before_question
from workbench.datasets.reading.fields.documents import ParsedDocument, parse_documents, supporting_titles
from workbench.datasets.reading.fields.layout import Layout, is_rgb_positive_column
from workbench.datasets.reading.fields.unwrapping import parse_question
from workbench.datasets.reading.files import Record
from workbench.datasets.reading.samples.roles import document_roles, texts_by_own_answer
from workbench.datasets.reading.values import as_bool, as_id, as_list, as_text, is_blank, parse_literal
from workbench.errors import WorkbenchError
from workbench.keys import without_evident_secrets
from workbench.records import Answer, Document, Instruction, Role, Sample
from workbench.suites.ifeval.instructions import read_instructions
from workbench.text import encodable, one_line

_HAN = re.compile("[\u3400-\u9fff]")
_LATIN_WORD = re.compile("[A-Za-z]+")
_RGB_ANSWER_NAMES = ("answer", "expectedanswer", "expected", "ans")  # in these, a list gives parts by default
_FINAL_RESULT = re.compile(r"\n#### *(-?\$?\d[\d,./]*)\s*\Z")  # the last line of a worked solution, as in GSM8K
_DEEPEVAL_SEPARATOR = re.compile(r"(?<=[^\s|-])\|(?=[^\s|-])")
_ID_SEPARATOR = re.compile(r"\s*[,;|\n]\s*")
# A refusal says that something is not known. "We cannot refund it" is an answer, not a refusal.
_MAY_DECLINE = re.compile(
    r"(?i)know|answer|informa|idea|\b(?:say|tell|state|mention|specif|determin|sure|cover|document|context)"
    r"|[^\x00-\x7f]|\b(?:nicht|keine?|pas|non|s[eé]|puedo)\b"
)
_YES_OR_NO_FIRST = re.compile(r"(?i)\W*(?:yes|no)[,.!]")


def _is_mostly_chinese(text: str) -> bool:
    return len(_HAN.findall(text)) > len(_LATIN_WORD.findall(text))


def language_of(question: str, document: str = "") -> str:
    """Return "zh" if the question has some Chinese, and it or its first document is mostly Chinese.

    Otherwise return "en".
    """
    if not _HAN.search(question):
        return "en"
    return "zh" if _is_mostly_chinese(question) or _is_mostly_chinese(document[:300]) else "en"


def _is_list_of_texts(value: Any) -> bool:
    return type(value) is list and set(map(type, value)) <= {str}


def _is_rgb_column(name: str) -> bool:
    plain = plain_name(name)
    return plain in _RGB_ANSWER_NAMES or plain.startswith(("positive", "negative", "fake"))


def _has_objects(value: Any) -> bool:
    return any(isinstance(item, dict) for item in as_list(value))


def _loosely(text: str) -> str:
    """Normalise the text for comparison, by removing case, surrounding spaces and a final full stop."""
    return text.strip().casefold().rstrip(".")


@dataclass(frozen=True, slots=True)
class Row:
    """A record together with its file's layout, so that its fields can be read by role."""

    record: Record
    layout: Layout
    options: ReadOptions
    position: int = 1
    """The record's position in the file, which is used if it has no id."""

    @property
    def place(self) -> str:
        return self.record.place

    # Fields by role

    def fields(self, role: str, parse_lists: bool = False) -> list[tuple[str, Any]]:
        """Return the name and value of each of the role's columns that is not blank in this row.

        With `parse_lists`, a list or an object that is written as text is parsed.
        """
        names = self.layout.columns(role)
        if not names:
            return []
        values = self.record.fields
        filled = [(name, values[name]) for name in names if not is_blank(values.get(name))]
        if not parse_lists:
            return filled
        return [(name.strip(), self._parsed(name.strip(), value)) for name, value in filled]

    def _parsed(self, name: str, value: Any) -> Any:
        # In the columns that release 0.1 read, text in JSON stays text, and a broken list in a cell is an error.
        strict = _is_rgb_column(name)
        if strict and not self.record.is_table_row:
            return value
        parsed = parse_literal(value, name, self.record.place, strict)
        is_json_answer = role_of(name) in ("answer", "reference") and parsed is not value and not gives_answer(parsed)
        return value if is_json_answer else parsed

    def field(self, role: str, parse_lists: bool = False) -> tuple[str, Any]:
        """Return the name and value of the role's most reliable non-blank column, or else the role and None."""
        filled = self.fields(role, parse_lists)
        if not filled:
            return role, None
        if len(filled) > 1 and role in ("question", "answer"):
            self._check_agreement(role, filled)
        return filled[0]

    def value(self, role: str, parse_lists: bool = False) -> Any:
        return self.field(role, parse_lists)[1]

    def _check_agreement(self, role: str, filled: Sequence[tuple[str, Any]]) -> None:
        """Raise if a column that is as reliable as the first holds a different value."""
        first_name, first_value = filled[0]
        reliability = match_role(first_name)._replace(number=0)
        rivals = [(name, value) for name, value in filled if match_role(name)._replace(number=0) == reliability]
        if any(value != first_value for _, value in rivals):
            names = " and ".join(f'"{name}"' for name, _ in rivals)
            raise WorkbenchError(
                f"{self.place}: {names} give different values for the {role}. Choose one with --column {role}=HEADER."
            )

    # The question

    def _choices(self) -> list[str]:
        columns = self.layout.columns("choices")
        return choices_in(self.record.fields, columns) if columns else []

    def question(self) -> str:
        """Return the question, followed by its multiple-choice options unless it lists them already."""
        name, value = self.field("question")
        question = "" if value is None else parse_question(value, name, self.place)
        choices = self._choices()
        if not choices or scoring.options_of(question):
            return question
        lines = [f"{letter}) {choice}" for letter, choice in zip(CHOICE_LETTERS, choices, strict=False)]
        return "\n".join([question, *lines])

    def _history(self) -> tuple[dict[str, str], ...]:
        """Return the history from its own column, or else from the earlier messages in the question's column."""
        name, turns = self.field("history", parse_lists=True)
        if turns is None:
            _, messages = self.field("question")
            turns = turns_before_question(messages)
        return tuple(parse_history(turns, name, self.place))

    # The expected answer

    def _assertions(self) -> list[tuple[str, Any]]:
        return [(name, assertion_text(item)) for name, value in self.fields("assertion") for item in as_list(value)]

    def assertions_without_answer(self) -> list[str]:
        """Describe each promptfoo assertion that is a rubric or another check, and so gives no answer."""
        return [
            f'"{name}" is "{one_line(str(value), 60)}"'
            for name, value in self._assertions()
            if not parse_assertion(value, name, self.place)
        ]

    def _asserted_answer(self) -> Answer:
        return tuple(part for name, value in self._assertions() for part in parse_assertion(value, name, self.place))

    def _split(self, value: Any) -> Any:
        return split_alternatives(value) if self.layout.joined_answers and isinstance(value, str) else value

    def _aliases(self) -> list[str]:
        aliases = []
        for name, value in self.fields("aliases", parse_lists=True):
            aliases += parse_spellings(self._split(value), name, self.place)
        return aliases

    def _short_answer(self, value: Any) -> Any:
        """Replace an option's number by its letter, and a worked solution by the result on its last line."""
        item = value[0] if isinstance(value, list) and len(value) == 1 else value
        first_choice = self.layout.first_choice
        if first_choice is not None and re.fullmatch("[0-9]{1,2}", str(item)):
            index = int(item) - first_choice
            if not 0 <= index < len(self._choices()):
                raise WorkbenchError(
                    f"{self.place}: there is no option {item}, counting from {first_choice}. Write its letter."
                )
            return CHOICE_LETTERS[index]
        result = _FINAL_RESULT.search(item) if isinstance(item, str) else None
        return result[1] if result else value

    def _is_in_rgb_form(self, name: str, value: Any) -> bool:
        """Return whether an answer is a single value or a list of parts, not a list of alternatives or an object."""
        if value in (None, []) or _has_objects(value):
            return False
        if not isinstance(value, list):
            return True
        if self.options.answers:
            return self.options.answers == "all"
        if len(value) > 1 and scoring.options_of(self.question()).keys() >= set(map(str, value)):
            return True  # several letters must all be chosen
        return plain_name(name) in _RGB_ANSWER_NAMES

    def answer(self) -> tuple[Answer, Any]:
        """Return the expected answer, and the value that the file gave for it if that is in RGB's form (else None)."""
        name, value = self.field("answer", parse_lists=True)
        if asserted := self._asserted_answer():
            return asserted, None
        if value is None and not self.layout.for_responses and (checks := self.assertions_without_answer()):
            raise WorkbenchError(
                f"{self.place}: {checks[0]}, which is a rubric or check, not an expected answer. "
                "Add an answer, or remove the row."
            )
        value = self._split(self._short_answer(value))
        aliases = self._aliases()
        if not aliases and self._is_in_rgb_form(name, value):
            as_given = value if isinstance(value, str | list) else None
            return parse_parts(value, name, self.place), as_given
        spellings = tuple(dict.fromkeys([*parse_spellings(value, name, self.place), *aliases]))
        answer = (spellings,) if spellings else ()
        return answer, None

    def expects_refusal(self, answer: Answer, question: str) -> bool:
        """Return whether the expected answer, or the option that it names, only declines to answer."""
        if len(answer) != 1 or not self.layout.is_inferred or self.options.unanswerable not in (None, "blank"):
            return False
        text = answer[0][0]
        if len(text) == 1:
            text = scoring.options_of(question).get(text, text)
        may_decline = _MAY_DECLINE.search(text) and not _YES_OR_NO_FIRST.match(text)
        return bool(may_decline) and scoring.is_refusal(text, question, PhraseSettings())

    def _is_unanswerable(self, answer: Answer) -> bool:
        rule = self.options.unanswerable
        is_marked = as_bool(self.value("unanswerable")) is True or as_bool(self.value("answerable")) is False
        if is_marked or rule == "all":
            return True
        if answer:
            return rule not in (None, "none") and _loosely(answer[0][0]) == _loosely(str(rule))
        if rule == "blank":
            return True
        value = self.value("answer", parse_lists=True)
        return isinstance(value, dict) and value.get("text") == []  # as SQuAD 2 marks it

    # Documents

    def _is_joined_by_deepeval(self, name: str, value: Any) -> bool:
        """Return whether the value may be several documents with bars between them, as DeepEval joins them."""
        if name not in ("context", "retrieval_context") or not isinstance(value, str):
            return False
        is_markdown_table = "|\n" in value
        may_be_deepeval = self.record.is_table_row or "actual_output" in self.record.fields
        return may_be_deepeval and not is_markdown_table

    def parsed_documents(self, role: str) -> list[ParsedDocument]:
        documents = []
        for name, value in self.fields(role, parse_lists=True):
            if self._is_joined_by_deepeval(name, value):
                value = _DEEPEVAL_SEPARATOR.split(value)
            if _is_list_of_texts(value):
                documents += [ParsedDocument(without_markup(encodable(text))) for text in value]
            else:
                documents += parse_documents(value, name, self.place)
        return documents

    def _texts(self, role: str) -> tuple[str, ...]:
        values = [value for _, value in self.fields(role, parse_lists=True)]
        if all(map(_is_list_of_texts, values)):  # true of most files, and far quicker
            return tuple(map(encodable, chain.from_iterable(values)))
        return tuple(document.titled_text for document in self.parsed_documents(role))

    def _wrong_answers(self) -> Answer:
        name, value = self.field("wrong_answers", parse_lists=True)
        spellings = parse_spellings(value, name, self.place)
        return (tuple(spellings),) if spellings else ()

    def classified_documents(self, answer: Answer, known_relevant: tuple[str, ...]) -> list[Document]:
        """Return the documents of the general document columns, each with the role that the evidence gives it."""
        titles = supporting_titles(self.value("support", parse_lists=True))
        documents = self.parsed_documents("documents")
        for index, document in enumerate(documents):
            if document.title in titles or (document.role == "unknown" and document.titled_text in known_relevant):
                documents[index] = document._replace(role="relevant")
            elif titles:
                documents[index] = document._replace(role="noise")
        roles = document_roles(documents, self.question(), answer, self._wrong_answers()) if documents else []
        return [Document(one.titled_text, role, one.id, one.score) for one, role in zip(documents, roles, strict=True)]

    def _documents_by_answer(self, answer: Answer) -> dict[str, tuple[str, ...]]:
        if len(answer) != 1 or len(answer[0]) < 2 or self.options.answers == "any":
            return {}
        documents = [one for one in self.parsed_documents("documents") if one.role in ("relevant", "unknown")]
        return texts_by_own_answer(documents, answer[0])

    def _false_answer(self, false_documents: Sequence[str]) -> Answer:
        if (stated := self.value("fakeanswer", parse_lists=True)) not in (None, []):
            return parse_parts(stated, "fakeanswer", self.place)
        if not false_documents:
            return ()
        own = tuple(one.answer for one in self.parsed_documents("documents") if one.role == "false" and one.answer)
        return self._wrong_answers() or ((tuple(dict.fromkeys(own)),) if own else ())

    def _groups(self) -> tuple[tuple[str, ...], ...]:
        """Return the relevant documents in groups, if "positive" is a list of lists as in RGB's integration data."""
        items = []
        for name, value in self.fields("positive", parse_lists=True):
            if is_rgb_positive_column(name):
                items += as_list(value)
        if not any(isinstance(item, list) for item in items):
            return ()
        if not all(isinstance(item, list) and item for item in items):
            raise WorkbenchError(
                f'{self.place}: "positive" must contain either only documents, or only non-empty groups of documents.'
            )
        groups = (parse_documents(item, "positive", self.place) for item in items)
        return tuple(tuple(document.titled_text for document in group) for group in groups)

    def _texts_by_role(self, answer: Answer, gold: tuple[str, ...]) -> dict[Role, list[str]]:
        """Return the documents from the columns with a specific role, followed by those from the general columns."""
        texts: dict[Role, list[str]] = {
            "relevant": list(gold),
            "noise": list(self._texts("negative")),
            "false": list(self._texts("positive_wrong")),
            "unknown": [],
        }
        placed = {*gold, *texts["noise"]}
        for document in self.classified_documents(answer, gold):
            if document.text not in placed:
                placed.add(document.text)
                texts[document.role].append(document.text)
        return texts

    def ids(self, role: str) -> tuple[str, ...]:
        name, value = self.field(role, parse_lists=True)
        if isinstance(value, str):
            value = _ID_SEPARATOR.split(value.strip())
        return tuple(one for item in as_list(value) for one in parse_spellings(item, name, self.place))

    def _listed_ids(self) -> dict[str, str]:
        """Return each document's id by its text, from a column that lists the ids in the documents' order."""
        listed = self.value("document_ids", parse_lists=True)
        if not isinstance(listed, list):
            return {}
        texts = [*chain.from_iterable(self._groups())] or list(self._texts("positive"))
        texts += [*self._texts("negative"), *self._texts("documents")]
        if len(listed) != len(texts):
            return {}
        return {text: encodable(str(id)) for text, id in zip(texts, listed, strict=True) if id}

    def _document_ids(self) -> dict[str, str]:
        """Return the id of each document that has one, by its text."""
        ids = self._listed_ids()
        for role in DOCUMENT_ROLES:
            if all(_is_list_of_texts(value) for _, value in self.fields(role)):
                continue  # plain texts have no ids
            for document in self.parsed_documents(role):
                if document.id is not None:
                    ids[document.titled_text] = document.id
        return ids

    # The whole sample

    def _language(self, question: str, first_document: str) -> str:
        stated = self.value("language")
        if stated in ("en", "zh"):
            return str(stated)
        return language_of(question or first_document[:300], first_document)

    def _instructions(self) -> tuple[Instruction, ...]:
        instruction_ids = self.value("instruction_id_list", parse_lists=True)
        if not instruction_ids:
            return ()
        key = self.value("id")
        place = self.place if key is None else f"{self.place} (key {key})"
        return read_instructions(instruction_ids, self.value("kwargs", parse_lists=True), place)

    def _tags(self) -> Settings:
        tags = {}
        for column in self.layout.tags:
            value = self.record.fields.get(column)
            if is_blank(value):
                continue
            name = column.strip().rpartition(".")[2] or column
            text = as_text(value, name, self.place) if isinstance(value, str | int) else str(value)[:60]
            tags[encodable(name)] = without_evident_secrets(text)
        return Settings(tags)

    def sample(self, dataset: str) -> Sample:
        """Return the row as a sample, whose question and answer may be empty."""
        answer, answer_as_given = self.answer()
        question = self.question()
        groups = self._groups()
        if by_answer := self._documents_by_answer(answer):
            answer = tuple((part,) for part in by_answer)
            groups = tuple(filter(None, by_answer.values()))
        gold = tuple(chain(*groups)) or self._texts("positive")

        unanswerable = self._is_unanswerable(answer) or self.expects_refusal(answer, question)
        if unanswerable:
            answer, answer_as_given = (), None
        texts = self._texts_by_role(answer, gold)
        # The file gives the documents of unknown role as this question's context, so they are never sent as noise.
        positive = () if groups else (*texts["relevant"], *texts["unknown"])
        negative = tuple(texts["noise"])
        positive_wrong = tuple(texts["false"])
        if unanswerable:
            negative = (*chain(*groups), *positive, *negative)
            positive = groups = positive_wrong = gold = ()

        id_column, given_id = self.field("id")
        return Sample(
            id=str(self.position) if given_id is None else as_id(given_id, id_column, self.place),
            question=question,
            answer=answer,
            fake_answer=self._false_answer(positive_wrong),
            language=self._language(question, next(chain(*groups, positive, negative), "")),
            instructions=self._instructions(),
            positive=positive,
            groups=groups,
            negative=negative,
            positive_wrong=positive_wrong,
            dataset=dataset,
            answer_as_given=answer_as_given,
            tags=self._tags(),
            unanswerable=unanswerable,
            history=self._history(),
            relevant_ids=tuple(dict.fromkeys(self.ids("relevant_ids"))),
            gold_passages=gold,
            document_ids=self._document_ids(),
            has_own_id=given_id is not None,
        )


class TwinNumbering:
    """A counter that sets `twin`, to distinguish samples that have the same question but expect different things."""

    def __init__(self) -> None:
        self._expectations_by_key: dict[str, list[object]] = {}

    def numbered(self, sample: Sample) -> Sample:
        expectation = (sample.answer, sample.instructions)
        seen = self._expectations_by_key.setdefault(sample.key, [])
        if expectation not in seen:
            seen.append(expectation)
        twin = seen.index(expectation)
        if twin and sample.question.strip():
            return replace(sample, twin=twin)
        return sample
