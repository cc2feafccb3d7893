"""Giving each of a file's columns a role, from the columns' names and their first values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from workbench.datasets.reading.candidates import MissingRoleError, is_secret_field
from workbench.datasets.reading.columns import ReadOptions, match_latency, match_role, plain_name, role_of
from workbench.datasets.reading.fields.answers import choices_in, option_columns, split_alternatives
from workbench.datasets.reading.fields.column_checks import ends_with_replies, fits_role, is_false_reference, is_tag
from workbench.datasets.reading.files import Record
from workbench.datasets.reading.values import as_list, is_blank

_ROLES_WITH_FALLBACKS = ("question", "answer", "response", "id", "model", "documents")
_ROLES_NEVER_TAGS = ("question", "answer", "reference", "response")

_Roles = dict[str, list[str]]
"""The names of each role's columns."""
_Values = dict[str, list[Any]]
"""Each column's values, without the blank ones. Columns are in file order."""


@dataclass(slots=True)
class Layout:
    """What each of a file's columns is used for."""

    roles: _Roles = field(default_factory=dict)
    """The columns of each role, the most reliable first. The expected answer's columns are under "answer"."""
    tags: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    first_choice: int | None = None
    """The number of the first option, 0 or 1, where answers give the number of a multiple-choice option."""
    joined_answers: bool = False
    """Whether a cell can list several answers, separated by semicolons or bars."""
    for_responses: bool = False
    is_inferred: bool = False

    def columns(self, role: str) -> list[str]:
        return self.roles.get(role, [])


def _values_by_column(records: Sequence[Record]) -> _Values:
    values: _Values = {}
    for record in records:
        for name, value in record.fields.items():
            column = values.setdefault(name, [])
            if not is_blank(value):
                column.append(value)
    return values


def _chosen_columns(role: str, header: str, records: Sequence[Record], place: str) -> list[str]:
    """Return the columns that `--column ROLE=HEADER` means. An exact match of the header wins over a loose one."""
    if not header:
        return []
    names = list(dict.fromkeys(name for record in records for name in record.fields))
    exact = [name for name in names if name.strip() == header]
    loose = [name for name in names if plain_name(name) == plain_name(header)]
    if not (exact or loose):
        raise MissingRoleError(f'{place}: there is no field "{header}"', role, records)
    return exact or loose


def _answer_texts(values: _Values) -> list[str]:
    """Return the values of every column that is named like an expected answer. From a list, take the first item."""
    texts = []
    for name, column in values.items():
        if role_of(name) not in ("answer", "reference"):
            continue
        for value in column:
            is_filled_list = isinstance(value, list) and value
            texts.append(str(value[0] if is_filled_list else value))
    return texts


def _inferred_roles(values: _Values, chosen: _Roles) -> _Roles:
    """Give each column that the user did not choose the role that its name suggests, if its values fit that role."""

    def reliability_order(name: str) -> tuple[int, int]:
        match = match_role(name)
        return match.rank, match.number

    answers = _answer_texts(values)
    taken = {name for names in chosen.values() for name in names}
    roles: _Roles = {}
    options = option_columns(name for name in values if name not in taken)
    for name in sorted(values, key=reliability_order):
        role = role_of(name)
        if role and name not in taken and name not in options and fits_role(name, role, values[name], answers):
            roles.setdefault(role, []).append(name)
    if "choices" in roles:
        del roles["choices"][1:]
    elif options and ("answer" in roles or "reference" in roles or "answer" in chosen):
        roles["choices"] = options
    return roles


def _take_source_names_as_ids(roles: _Roles, values: _Values) -> None:
    """Treat a column of retrieved sources as ids if it contains only ids or file names, and not the documents."""
    for name in list(roles.get("documents", ())):
        items = [item for value in values[name] for item in as_list(value)]
        are_names = all(isinstance(item, str | int) and not re.search(r"\w \w+ \w", str(item)) for item in items)
        if plain_name(name).startswith("retrievedsource") and are_names:
            roles["documents"].remove(name)
            roles.setdefault("retrieved_ids", []).append(name)


def _drop_overridden_documents(roles: _Roles, chosen: _Roles, for_responses: bool) -> None:
    """Keep only the documents that the user chose, or else those that the file calls positive."""
    if "documents" in chosen:
        for role in ("positive", "negative", "support"):
            roles.pop(role, None)
    elif not for_responses and any(map(is_rgb_positive_column, roles.get("positive", ()))):
        roles.pop("documents", None)


def is_rgb_positive_column(name: str) -> bool:
    """Return whether the column is named "positive" as in RGB, possibly in the plural or with a number."""
    return re.fullmatch(r"positives?\d*", plain_name(name)) is not None


def _real_references(roles: _Roles, values: _Values, for_responses: bool) -> list[str]:
    """Return the columns that are named like a reference answer and really contain one."""
    references = roles.get("reference", [])
    if "instruction_id_list" in roles:  # lm-eval gives IFEval's prompts a target that means nothing
        references = [name for name in references if plain_name(name) != "target"]
    answer_must_be_response = for_responses and not roles.get("response")
    if "answer" not in roles or answer_must_be_response:
        return references
    answers = values[roles["answer"][0]]
    return [name for name in references if not is_false_reference(name, values[name], answers)]


def _parent(name: str) -> str:
    return name.rpartition(".")[0]


def _take_outputs_as_responses(roles: _Roles, chosen: _Roles, for_responses: bool) -> None:
    """Treat an answer nested under an output as a response, unless a questions file has no other expected answer."""
    responses = roles.get("response", [])
    answers = roles.get("answer", [])
    under_output = [name for name in answers if role_of(_parent(name)) == "response"]
    outputs = {_parent(name) for name in under_output}
    other_answers = [name for name in answers if name not in under_output]
    other_responses = [name for name in responses if outputs.isdisjoint((name, _parent(name)))]

    if "response" in chosen:
        roles["answer"] = other_answers or [name for name in answers if _parent(name) not in chosen["response"]]
    elif under_output and (other_answers or (for_responses and not other_responses)):
        roles["answer"] = other_answers
        roles["response"] = under_output
    elif under_output:
        roles["response"] = other_responses
    if "outputs.response" in roles.get("response", ()):
        roles["response"] = [name for name in roles["response"] if not name.startswith("inputs.")]


def _assign_answer_and_response(roles: _Roles, values: _Values, chosen: _Roles, for_responses: bool) -> None:
    """Decide which columns hold the expected answer, and which the response. This removes the role "reference".

    A column named `answer` can be either. If there is also a reference column, `answer` is the response.
    """
    references = chosen["answer"] if "answer" in chosen else _real_references(roles, values, for_responses)
    _take_outputs_as_responses(roles, chosen, for_responses)
    roles.pop("reference", None)
    if further := [name for name in references if match_role(name).number and "answer" not in chosen]:
        further = [name for name in further if name != references[0]]  # "reference2" is another right answer
        roles["aliases"] = [*roles.get("aliases", ()), *further]
        references = [name for name in references if name not in further]
    answers = roles.pop("answer", [])
    responses = roles.get("response", [])

    has_response = "response" in chosen or any(values[name] for name in responses)
    is_expected_elsewhere = references or "assertion" in roles or "answer" in chosen
    if is_expected_elsewhere or (for_responses and not has_response):
        roles["answer"] = references
        if answers and not has_response:
            roles["response"] = answers
    elif answers or for_responses or "instruction_id_list" in roles:
        roles["answer"] = answers
    else:  # training data has an input and an output, and the output is what is expected
        outputs = [name for name in responses if plain_name(name) in ("output", "outputs", "responses")]
        roles["answer"] = outputs
        roles["response"] = [name for name in responses if name not in outputs]


def _promptfoo_question(names: Sequence[str]) -> list[str]:
    """Return promptfoo's variable as the question column, if there is exactly one. A variable may have any name."""
    variables = [name for name in names if name.startswith("vars.")]
    variables = variables or [name for name in names if not role_of(name) and not name.startswith("__")]
    return variables if len(variables) == 1 else []


def _without_needless_fallbacks(role: str, names: list[str], records: Sequence[Record], values: _Values) -> list[str]:
    """Return a role's columns, keeping a less reliable one only if some row lacks all the more reliable ones."""
    for index in range(1, len(names)):
        is_less_reliable = match_role(names[index]).rank > match_role(names[index - 1]).rank
        if not is_less_reliable:
            continue
        # An empty column is of no use, except for the answer, whose blanks may mark unanswerable questions.
        usable = [name for name in names[:index] if values[name] or role == "answer"]
        if all(not record.fields.keys().isdisjoint(usable) for record in records):
            return names[:index]
    return names


def _drop_repeating_ids(roles: _Roles, values: _Values, row_count: int) -> None:
    """Drop a vaguely named id that is not unique: a `doc_id` may be the document's, and not the row's."""
    if not roles.get("id"):
        return
    name = roles["id"][0]
    distinct_ids = set(map(str, values[name]))
    if plain_name(name) not in ("id", "key") and len(distinct_ids) < row_count:
        del roles["id"]


def _tags_and_ignored(roles: _Roles, values: _Values, row_count: int) -> tuple[list[str], list[str]]:
    """Sort the columns that have no role into tags and ignored columns."""
    used = {name for names in roles.values() for name in names}
    tags = []
    ignored = []
    for name, column in values.items():
        parent = name.partition(".")[0]
        if name in used or parent in used:
            continue
        if role_of(name) not in _ROLES_NEVER_TAGS and not is_secret_field(name) and is_tag(name, column, row_count):
            tags.append(name)
            continue
        was_flattened = any(other.startswith(f"{name}.") for other in values)
        if name.strip() and not was_flattened:
            ignored.append(name)
        elif not name.strip() and any(str(value).lower() != str(value).upper() for value in column):
            ignored.append("a column with no heading")
    return tags, ignored


def _first_choice_number(layout: Layout, records: Sequence[Record]) -> int | None:
    """Return 0 or 1, the number that the answers use for the first option.

    Return None if the answers are not numbers, if they may be the options themselves, or if a response is a number.
    """
    if not (layout.columns("choices") and layout.columns("answer")):
        return None
    all_among_choices = True
    has_zero = False
    suggests_one = False
    for _, fields, _ in records:
        raw_choices = fields.get(layout.columns("choices")[0])
        choices = choices_in(fields, layout.columns("choices"))
        answer = str(fields.get(layout.columns("answer")[0])).strip("[]")
        response_is_number = any(str(fields.get(name)).isdecimal() for name in layout.columns("response"))
        if response_is_number or not re.fullmatch(r"[0-9]{1,2}", answer):
            return None
        labelled_from_one = isinstance(raw_choices, dict) and str(raw_choices.get("label")).startswith(("['1'", "[1"))
        if labelled_from_one or int(answer) == len(choices):
            suggests_one = True
        if int(answer) == 0:
            has_zero = True
        if answer not in choices:
            all_among_choices = False
    if all_among_choices:
        return None
    return 1 if suggests_one and not has_zero else 0


def _has_joined_answers(layout: Layout, values: _Values) -> bool:
    """Return whether the answer column has a plural header, and a separator in most rows."""
    names = layout.columns("answer") or layout.columns("aliases")
    if not names or not plain_name(names[0]).endswith(("answers", "aliases")):
        return False
    texts = [value for value in values[names[0]] if isinstance(value, str) and not value.startswith(("[", "{"))]
    return sum(len(split_alternatives(text)) > 1 for text in texts) > len(values[names[0]]) / 2


def infer_layout(records: Sequence[Record], options: ReadOptions, for_responses: bool, place: str) -> Layout:
    """Infer a file's layout from its first records.

    With `for_responses`, the file is read for its responses, and needs neither questions nor expected answers.
    """
    values = _values_by_column(records)
    names = list(values)
    chosen = {role: _chosen_columns(role, header, records, place) for role, header in options.columns.items()}

    roles = _inferred_roles(values, chosen)
    _take_source_names_as_ids(roles, values)
    _drop_overridden_documents(roles, chosen, for_responses)
    roles |= {role: columns for role, columns in chosen.items() if role != "answer"}
    _assign_answer_and_response(roles, values, chosen, for_responses)
    if "assertion" in roles and not roles.get("question"):
        roles["question"] = _promptfoo_question(names)
    if asked := [name for name in roles.get("question", ()) if role_of(_parent(name)) != "response"]:
        roles["question"] = asked  # an output may repeat the question, or reword it
    for role in _ROLES_WITH_FALLBACKS:
        if role in roles:
            roles[role] = _without_needless_fallbacks(role, roles[role], records, values)

    if not for_responses:
        roles.pop("model", None)
        if "id" not in chosen:
            _drop_repeating_ids(roles, values, len(records))
    elif not roles.get("response"):
        roles["response"] = [name for name in roles.get("question", ()) if ends_with_replies(values[name])]

    if for_responses:
        roles["latency"] = [name for name in names if match_latency(name) and values[name]][:1]
    tags, ignored = _tags_and_ignored(roles, values, len(records))
    layout = Layout({role: columns for role, columns in roles.items() if columns}, tags, ignored)
    layout.first_choice = _first_choice_number(layout, records)
    layout.joined_answers = _has_joined_answers(layout, values)
    layout.for_responses = for_responses
    layout.is_inferred = True
    return layout
