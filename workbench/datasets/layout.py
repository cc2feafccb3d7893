"""Deciding which of a file's columns is what, from their names and their first values."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from workbench.datasets.columns import DOCUMENT_ROLES, ReadOptions, plain_name, role_of, unknown_headers
from workbench.datasets.files import Record
from workbench.datasets.values import choices_of, is_blank, passages_of, said_by, truth, unpacked
from workbench.errors import WorkbenchError

_LONGEST_TAG = 60
_FEW_VALUES = 20
_POINTER = re.compile(
    r"https?://\S+|\S+\.(?:pdf|html?|md|txt|docx?)\b.{0,30}|(?:p\.|page|section|§) ?[\d.]+", re.IGNORECASE
)
_CITATION = re.compile(
    r"(?i)[a-z]{2,5}-\d{2,}|(?:[^,]{0,50}, )?(?:chapter|ch\.|section|page|pp?\.|appendix) ?\d[\d.–-]*"
)
_FEW_WORDS = re.compile(r"[\u3400-\u9fff]{1,10}|(?:[^\s\u3400-\u9fff]+ ){0,3}[^\s\u3400-\u9fff]*[^\s.!?\u3400-\u9fff]")
_BOOKKEEPING = re.compile(r"|unnamed\d+|\w*hash|uuid|epoch|factlabel|noiserate|evaluation")
_WRAPPERS = ("question", "reference", "answer", "documents", "support")  # an object under these is their value


@dataclass(slots=True)
class Layout:
    roles: dict[str, list[str]] = field(default_factory=dict)
    """The columns of each role, the surest first. The expected answer's are under "answer"."""
    tags: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    first_choice: int | None = None
    """The number of the first option, where answers give the options' numbers."""

    def of(self, role: str) -> list[str]:
        return self.roles.get(role, [])


def flattened(record: Record) -> Record:
    """With the fields of its objects beside them, as `doc.question`."""
    if not any(type(value) is dict for value in record.fields.values()):
        return record
    fields = dict(record.fields)
    for name, value in record.fields.items():
        if type(value) is dict:
            role = (role_of(name) or ("",))[0]
            holds_columns = any((role_of(key) or ("",))[0] == "question" for key in value)
            if holds_columns:
                del fields[name]
            if holds_columns or role not in _WRAPPERS:
                fields |= {f"{name}.{key}": one for key, one in value.items()}
    return record._replace(fields=fields)


def is_header(names: Collection[str], options: ReadOptions, responses: bool) -> bool:
    """A table's header needs more than a JSON object does, since a title row may hold any one word."""
    plain = {plain_name(name) for name in names}
    if chosen := [plain_name(header.partition(".")[0]) for header in options.columns.values() if header]:
        return bool(plain & set(chosen)) or (isinstance(names, dict) and is_header(names, ReadOptions(), responses))
    roles = {
        found[0]
        for name in names
        if (found := role_of(name)) and (found[1] < 3 or found[0] != "question" or len(names) > 1)
    }
    if isinstance(names, dict):
        inner = (key for value in names.values() if type(value) is dict for key in value)
        answered = roles & {"reference", "answer", "response"} or (responses and "all_rate" in names)
        lists = [
            name
            for name in names
            if isinstance(names[name], list)
            and plain_name(name) in ("questions", "queries", "responses", "predictions", "outputs")
        ]
        if (
            lists
            and all(isinstance(names[name][0], dict) for name in lists if names[name])
            and not roles & {"reference", "answer"}
        ):
            return False
        return (
            "question" in roles
            or (type(names.get("conversation")) is dict)
            or bool(answered and (responses or any((role_of(key) or ("",))[0] == "question" for key in inner)))
        )
    if responses:
        return "response" in roles or {"question", "answer"} <= roles
    return "assertion" in roles or (
        "question" in roles and (options.unanswerable == "all" or len(names) > 1 < len(roles))
    )


def _fits(name: str, role: str, values: Sequence[Any], answers: Sequence[str]) -> bool:
    """Whether the values bear the name out. A "source" is often a file's name, and a "reference" a citation."""
    plain = plain_name(name)
    if role in DOCUMENT_ROLES and not re.match("positive|negative", plain):
        try:
            texts = [
                one.text for value in values[:20] for one in passages_of(unpacked(value, name, "", False), name, "")
            ]
        except WorkbenchError:
            return True  # the row's own error will say more
        listed = all(isinstance(value, list) or str(value).startswith("[") for value in values)
        if listed and texts and role == "documents" and not plain.startswith(("source", "knowledge")):
            return not all(map(_POINTER.fullmatch, texts))
        least = 8 if plain.startswith("source") else 1
        is_text = [
            text for text in texts if (text.count(" ") >= least or not text.isascii()) and not _POINTER.fullmatch(text)
        ]
        # Titles, notes and the triples of a knowledge graph are too short to be documents.
        loose = all(isinstance(value, str) and value[:1] != "[" for value in values) or plain.startswith("evidence")
        if loose and texts and all(len(text) < 40 and _FEW_WORDS.fullmatch(text) for text in texts):
            return isinstance(values[0], str) and any(answer in text for answer in answers for text in texts)
        return len(is_text) > len(texts) / 2 or (not texts and [] in values)
    if role == "history":  # or it may be the subject of that name
        return all(isinstance(value, list) or str(value).startswith("[") for value in values)
    if role == "choices":
        return bool(values) and all(len(choices_of(value, name)) > 1 for value in values)
    if plain.startswith("reference") and role == "reference":
        return not values or not all(isinstance(value, str) and _POINTER.fullmatch(value) for value in values)
    if role in ("unanswerable", "answerable"):
        return all(truth(value) is not None for value in values)
    return (
        role not in ("id", "model", "language")
        or not any(isinstance(value, list | dict) for value in values)
        or plain == "id"
    )


def _is_tag(name: str, values: Sequence[Any], rows: int) -> bool:
    short = all(
        isinstance(value, str | int | float) and len(str(value)) <= _LONGEST_TAG and str(value)[:1] not in "[{"
        for value in values
    )
    few = short and len(set(values)) <= max(_FEW_VALUES, rows / 2)
    return bool(values) and few and not _BOOKKEEPING.fullmatch(plain_name(name))


def _chosen(role: str, header: str, names: Sequence[str], place: str) -> list[str]:
    found = [name for name in names if name.strip() == header] or [
        name for name in names if plain_name(name) == plain_name(header)
    ]
    if header and not found:
        raise unknown_headers(f'{place}: has no column "{header}" for the {role}', names)
    return found if header else []


def _is_no_reference(name: str, values: Sequence[Any], answers: Sequence[Any]) -> bool:
    """Beside an `answer`, a vaguely named column may be empty, cite a source, or mark the row."""
    if plain_name(name) not in ("reference", "references", "gold", "truth", "target"):
        return False
    cited = sum(bool(_CITATION.fullmatch(str(one))) for one in values) >= len(values) / 2
    marks = all(str(one).lower() in ("true", "false") for one in values)
    said = " ".join(map(str, answers)).lower()
    if values and all(str(one).endswith((".", "。")) for one in answers):
        return False  # whole sentences are what a model writes
    return (cited and not any(str(one).lower() in said for one in values)) or (
        marks and not re.search(r"\b(?:true|false|yes|no)\b", said)
    )


def _settle_answers(
    roles: dict[str, list[str]], values: Mapping[str, list[Any]], options: ReadOptions, responses: bool
) -> None:
    """Where a file has both a reference and an `answer`, the reference is expected and `answer` is a response."""
    references, answers = roles.pop("reference", []), roles.pop("answer", [])
    if "instruction_id_list" in roles:  # lm-eval gives IFEval's prompts a target that means nothing
        references = [name for name in references if plain_name(name) != "target"]
    if answers and not (responses and not roles.get("response")):
        references = [name for name in references if not _is_no_reference(name, values[name], values[answers[0]])]
    # An evaluator that called the system itself keeps what it was given under "inputs".
    if "inputs.answer" in answers and "outputs.answer" in answers:
        answers.remove("outputs.answer")
        roles["response"] = ["outputs.answer"]
    if "outputs.response" in roles.get("response", ()):
        roles["response"] = [name for name in roles["response"] if not name.startswith("inputs.")]
    if "answer" in options.columns:
        references = roles.pop("chosen answer")
    has_response = "response" in options.columns or any(values[name] for name in roles.get("response", ()))
    if references or roles.get("assertion") or "answer" in options.columns or (responses and not has_response):
        roles["answer"] = references
        if answers and not has_response:
            roles["response"] = answers
    elif answers or responses or "instruction_id_list" in roles:
        roles["answer"] = answers
    else:  # input and output, as in training data
        roles["answer"] = [
            name for name in roles.get("response", ()) if plain_name(name) in ("output", "outputs", "responses")
        ]
        roles["response"] = [name for name in roles.get("response", ()) if name not in roles["answer"]]


def _ends_in_a_reply(values: Sequence[Any]) -> bool:
    return bool(values) and all(isinstance(one, list) and said_by(one[-1:], "assistant") is not None for one in values)


def _first_choice(layout: Layout, records: Sequence[Record]) -> int | None:
    """None where the answers are no numbers, may be the options themselves, or are answered with numbers."""
    if not (layout.of("choices") and layout.of("answer")):
        return None
    numbers, counts = [], []
    for _, fields, _ in records:
        given, options = fields.get(layout.of("choices")[0]), choices_of(fields.get(layout.of("choices")[0]), "")
        answer = str(fields.get(layout.of("answer")[0])).strip("[]")
        if not re.fullmatch(r"[0-9]{1,2}", answer) or any(
            str(fields.get(name)).isdecimal() for name in layout.of("response")
        ):
            return None
        numbers.append(int(answer))
        labelled = isinstance(given, dict) and str(given.get("label")).startswith(("['1'", "[1"))
        counts.append((answer in options, labelled or int(answer) == len(options)))
    if all(among for among, _ in counts):
        return None
    return int(0 not in numbers and any(from_one for _, from_one in counts))


def layout_of(records: Sequence[Record], options: ReadOptions, responses: bool, place: str) -> Layout:
    """With `responses`, the file is read for its responses, and needs neither questions nor expected answers."""
    values: dict[str, list[Any]] = defaultdict(list)
    for record in records:
        for name, value in record.fields.items():
            values[name] += [] if is_blank(value) else [value]
    names, roles = list(values), defaultdict[str, list[str]](list)
    chosen = {role: _chosen(role, header, names, place) for role, header in options.columns.items()}
    expected = (name for name in names if (role_of(name) or ("",))[0] in ("answer", "reference"))
    answers = [str(one[0] if isinstance(one, list) and one else one) for name in expected for one in values[name]]
    taken = {name for own in chosen.values() for name in own}
    for name in sorted(names, key=lambda name: (role_of(name) or ("", 0, 0))[1:]):
        found = role_of(name)
        if found and name not in taken and _fits(name, found[0], values[name], answers):
            roles[found[0]].append(name)
    if "documents" in chosen:
        for role in ("positive", "negative", "support"):
            roles.pop(role, None)
    elif not responses and any(re.fullmatch(r"positives?\d*", plain_name(name)) for name in roles.get("positive", ())):
        roles.pop("documents", None)  # the file has said which documents it means
    roles |= {"chosen answer" if role == "answer" else role: own for role, own in chosen.items()}
    _settle_answers(roles, values, options, responses)
    if roles.get("assertion") and not roles.get("question"):  # promptfoo's variables may have any name
        free = [name for name in names if not role_of(name) and not name.startswith("__")]
        roles["question"] = free if len(free) == 1 else []
    for role in ("question", "answer", "response", "id", "model", "documents"):
        # A less sure column counts only where some row lacks every surer one.
        own = roles.get(role, [])
        ranks = [(role_of(name) or ("", 0))[1] for name in own]
        for index in range(1, len(own)):
            if ranks[index] > ranks[index - 1] and all(
                any(name in one.fields and (values[name] or role == "answer") for name in own[:index])
                for one in records
            ):
                roles[role] = own[:index]
                break
    if roles.get("id") and "id" not in chosen and plain_name(roles["id"][0]) not in ("id", "key"):
        ids = [str(value) for value in values[roles["id"][0]]]
        if len(set(ids)) < len(records) and not responses:  # a doc_id may be the document's, and not the row's
            del roles["id"]
    if not responses:
        roles.pop("model", None)
    if (
        responses
        and not roles.get("response")
        and (chats := [name for name in roles.get("question", ()) if _ends_in_a_reply(values[name])])
    ):
        roles["response"] = chats
    used = {name for own in roles.values() for name in own}
    rest = [name for name in names if name not in used and name.partition(".")[0] not in used - {name}]
    tags = [
        name
        for name in rest
        if _is_tag(name, values[name], len(records))
        and (role_of(name) or ("",))[0] not in ("question", "answer", "reference", "response")
    ]
    ignored = [
        name
        for name in rest
        if name not in tags and name.strip() and not any(other.startswith(f"{name}.") for other in names)
    ]
    layout = Layout({role: own for role, own in roles.items() if own}, tags, ignored)
    layout.first_choice = _first_choice(layout, records)
    return layout
