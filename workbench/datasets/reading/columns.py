"""Recognising a column's role from its name, and the options by which a user overrides that."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, Self

from workbench.errors import WorkbenchError
from workbench.options import run_options


def _each_pair(first_words: str, second_words: str) -> str:
    return " ".join(first + second for first in first_words.split() for second in second_words.split())


_EXPECTED_NAMES = _each_pair(
    "expected groundtruth gt gold golden correct right true ideal reference ref target desired",
    "answer answers response responses output",
)
_RESPONSE_NAMES = _each_pair(
    "model llm rag bot chatbot ai system assistant agent generated predicted actual",
    "answer response responses output reply",
)
# Each role's names, as `plain_name` spells them. Bars separate the ranks, and the most reliable names come first.
_NAMES_BY_ROLE = {
    "question": "question | query input | userinput userquery userquestion questiontext problem questions queries q "
    "pregunta pergunta frage domanda vraag pytanie вопрос 问题 問題 提问 質問 질문 "
    "| prompt | messages inputs instruction",
    "reference": f"expectedanswer expected ans | groundtruth groundtruths generationgt gt {_EXPECTED_NAMES} "
    "respuestaesperada respuestacorrecta respostaesperada respostacorreta erwarteteantwort richtigeantwort "
    "réponseattendue bonneréponse rispostaattesa rispostacorretta правильныйответ эталонныйответ "
    "参考答案 标准答案 正确答案 期望答案 參考答案 標準答案 正解 模範解答 정답 "
    "| answers reference truth gold target targets ideal references bestanswer",
    "answer": "answer | finalanswer shortanswer shortanswers a "
    "respuesta resposta antwort réponse risposta antwoord odpowiedź ответ 答案 回答 답변",
    "aliases": "aliases answeraliases possibleanswers acceptableanswers alternativeanswers",
    "response": f"response | prediction | {_RESPONSE_NAMES} generatedtext generation completion pred predicted "
    "模型回答 模型答案 | resps responses predictions | filteredresps output outputs result",
    "id": "customid | sampleid id | key | qid questionid queryid docid exampleid",
    "assertion": "assert",
    "document_ids": "passageids",
    "retrieved_ids": "retrievedcontextids retrievedids retrieveddocids retrieveddocumentids retrievedchunkids",
    "positive": "positive positivectx positivepassage positivecontext positivedocument referencecontext evidence "
    "goldcontext goldpassage goldencontext golddocument groundtruthcontext relevantdoc relevantdocument "
    "relevantpassage supportingdocument evidencelist evidencetext",
    "negative": "hardnegativectx hardnegative | negative negativectx negativepassage negativecontext distractor",
    "positive_wrong": "positivewrong",
    "documents": "retrievedcontext retrievalcontext retrieveddocument retrieveddoc retrievedpassage retrievedchunk "
    "retrievalresult retrieved sourcedocument sourcenode | retrievedsource "
    "| context ctx doc document passage paragraph chunk "
    "knowledge searchresult entitypage source contexto kontext contexte contesto контекст 上下文 文档",
    "history": "history conversationhistory chathistory previousturns priorturns dialoguehistory messagehistory",
    "relevant_ids": "relevantids relevantdocids relevantdocumentids relevantchunkids goldids golddocids goldpassageids "
    "referencecontextids expectedids expecteddocids retrievalgt positiveids",
    "choices": "choices options",
    "support": "supportingfacts",
    "fakeanswer": "fakeanswer",
    "wrong_answers": "wronganswers wronganswer incorrectanswers incorrectanswer falseanswers falseanswer",
    "instruction_id_list": "instructionidlist",
    "kwargs": "kwargs",
    "language": "language lang",
    "unanswerable": "isimpossible unanswerable isunanswerable impossible noanswer",
    "answerable": "answerable isanswerable answerability",
    "model": "model | modelname | modelid modelidentifier providerid",
}
DOCUMENT_ROLES = ("positive", "negative", "positive_wrong", "documents")
CHOSEN_ROLES = ("question", "answer", "response", "documents", "id", "history", "relevant_ids", "source")
"""The roles whose column the user can choose with --column."""

_NESTED_RANK_PENALTY = 10  # added for each level of nesting
_WRAPPER_NAMES = ("value", "raw")
_MEASUREMENTS = re.compile("token|usage|cost|score|metric")
TIME_UNITS = r"ms|msecs?|millis|milliseconds?|s|secs?|seconds?"
_LATENCY_NAME = re.compile(
    r"(?:total|response|request|e2e)?(?:latency|duration|elapsed(?:time)?|responsetime|totaltime|timetaken)"
    rf"(?:in)?(?P<unit>{TIME_UNITS})?"
)


class RoleMatch(NamedTuple):
    """What a column's name suggests."""

    role: str
    """The role, or an empty string if the name suggests none."""
    rank: int = 0
    """How reliable the name is for that role. 0 is the most reliable."""
    number: int = 0
    """The number that ends the name of a document column, such as the 2 of "context_2"."""


_NO_MATCH = RoleMatch("")
_MATCHES_BY_NAME = {
    name: RoleMatch(role, rank)
    for role, ranks in _NAMES_BY_ROLE.items()
    for rank, names in reversed(list(enumerate(ranks.split("|"))))  # a name that appears twice keeps its best rank
    for name in names.split()
}


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """Return a column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def _match_numbered_column(plain: str) -> RoleMatch | None:
    """Match the name of a document or reference column, which may be plural and may end in a number."""
    parts = re.fullmatch(r"(?P<singular>[a-z]+?)s?(?P<number>[0-9]{0,6})", plain)
    if not parts:
        return None
    match = _MATCHES_BY_NAME.get(parts["singular"], _NO_MATCH)
    if match.role in DOCUMENT_ROLES or (match.role == "reference" and parts["number"]):
        return match._replace(number=int(parts["number"] or 0))
    return None


def _match_nested_column(name: str) -> RoleMatch:
    """Match a dotted name, such as "inputs.question", by its last part and by its parent."""
    parent, _, last_part = name.rpartition(".")
    if not parent or _MEASUREMENTS.search(parent.lower()):
        return _NO_MATCH
    if last_part in _WRAPPER_NAMES:
        role, rank, number = match_role(parent)
        return RoleMatch(role, rank + _NESTED_RANK_PENALTY, number) if role in ("question", "response") else _NO_MATCH

    role, rank, number = match_role(last_part)
    is_expected = re.search("reference|expected|truth", parent.lower())
    if plain_name(last_part) == "references" and role_of(parent) == "response":
        role = "documents"
    elif plain_name(last_part) == "references" and is_expected:
        role = "positive"
    elif role in ("answer", "response") and is_expected:
        role = "reference"
    return RoleMatch(role, rank + _NESTED_RANK_PENALTY * name.count("."), number) if role else _NO_MATCH


@lru_cache(maxsize=4096)
def match_role(name: str) -> RoleMatch:
    if re.fullmatch(r"__expected\d*", name.strip()):  # promptfoo's assertions
        return RoleMatch("assertion")
    plain = plain_name(name)
    return _match_numbered_column(plain) or _MATCHES_BY_NAME.get(plain) or _match_nested_column(name)


@lru_cache(maxsize=4096)
def role_of(name: str) -> str:
    """Return the role that a column's name suggests, or "" if it suggests none."""
    return match_role(name).role


def match_latency(name: str) -> re.Match[str] | None:
    """Match the name of a column of latencies. The group "unit" is the unit that the name gives, if any."""
    return _LATENCY_NAME.fullmatch(plain_name(name.rpartition(".")[2]))


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """The user's instructions for reading a file."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The header to use for each role. An empty header means that no column has the role."""
    answers: str | None = None
    """Whether a list of answers means "any" of its items, or "all"."""
    unanswerable: str | None = None
    """Which samples are unanswerable: "all", those with a "blank" answer, or those whose answer is this text."""
    records: str | None = None
    """The name of the sheet, or of the list, that holds the records."""

    def __post_init__(self) -> None:
        for role in self.columns:
            if role not in CHOSEN_ROLES:
                raise WorkbenchError(f'--column: "{role}" is not a role. Use {", ".join(CHOSEN_ROLES)}.')
        if self.answers not in (None, "any", "all"):
            raise WorkbenchError(f'--answers must be any or all, not "{self.answers}".')

    @classmethod
    def checked(cls, **given: Any) -> Self:
        """Parse and validate options that were typed, or passed to the API."""
        return cls(**{name: run_options()[name].read(value) for name, value in given.items()})

    def as_flags(self) -> list[str]:
        """Return the options as they are typed in a command."""
        options = [(run_options()[name], value) for name, value in self.as_data().items()]
        return [word for option, value in options for text in option.texts(value) for word in (option.flag, text)]

    def as_data(self) -> dict[str, Any]:
        """Return the options that are set, ready for JSON."""
        options = asdict(self) | {"columns": dict(self.columns)}
        return {name: value for name, value in options.items() if value}
