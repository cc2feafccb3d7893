"""What a field's value says, in whichever shape a tool wrote it: texts, lists, messages, answers and documents."""

import ast
import json
import re
import warnings
from typing import Any, NamedTuple

from workbench.datasets.columns import plain_name
from workbench.datasets.files import Numeral
from workbench.errors import WorkbenchError
from workbench.records import Answer
from workbench.text import encodable

_LOOKS_LIKE_LIST = re.compile(r"""\[\s*(?:["'\[{]|\]$|array\(|np\.\w+\(|-?[\d.]+\s*(?:,.*)?\]$)""", re.DOTALL)
_QUOTED = r"'(?:[^'\\]|\\.)*+'" + r'|"(?:[^"\\]|\\.)*+"'
_OTHER_LISTS = re.compile(
    r"array\(\[(?P<items>.+)\](?:,\s*dtype=[^()]*)?\)|\[(?P<numbers>(?: *-?[\d.]+\b){2,}+)\]"
    rf"|\((?P<tuple>(?:(?:{_QUOTED}),\s*)+(?:{_QUOTED})?)\)",
    re.DOTALL,
)
_SPEAKER_KEYS = ("role", "from", "speaker", "type")
_CONTENT_KEYS = ("content", "value", "text", "message", "utterance")
_SPEAKERS = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "gpt", "agent", "bot", "model"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_TEXT_KEYS = (
    "text", "content", "pagecontent", "contents", "passagetext", "paragraphtext", "evidencetext", "passage",
    "paragraph", "chunk", "chunktext", "body", "document", "context", "sentences", "searchcontext", "wikicontext",
    "snippet", "fact", "description", "node",
)  # fmt: skip
_RELEVANCE_KEYS = ("isgold", "hasanswer", "issupporting", "isselected", "isrelevant", "relevant", "ispositive")
_ID_KEYS = ("id", "chunkid", "passageid", "docid", "documentid", "nodeid")
_SCORE_KEYS = ("score", "relevancescore", "similarity")
_ANSWER_KEYS = ("value", "text", "answer", "answers", "spans", "number", "aliases")
_RESPONSE_KEYS = (
    "choices",
    "message",
    "content",
    "completion",
    "answer",
    "pred",
    "prediction",
    "response",
    "output",
    "text",
    "result",
)
_ASSERTION = re.compile(r"([a-z][a-z-]*)(?:\([\d.]+\))?(?::|$)\s*(.*)", re.DOTALL)
_STATE_AN_ANSWER = (
    "equals",
    "contains",
    "icontains",
    "starts-with",
    "similar",
    "factuality",
    "model-graded-factuality",
)
_STATE_NONE = re.compile(
    r"not-|is-|llm-|model-graded|contains-|context-|answer-|g-eval|javascript|python|fn|eval"
    r"|regex|grade|file|latency|cost|perplexity|rouge|bleu|levenshtein|classifier|moderation|webhook"
)


class Passage(NamedTuple):
    text: str
    title: str = ""
    relevant: bool | None = None
    id: str | None = None
    score: float | None = None


def is_blank(value: Any) -> bool:
    """Data frames write a missing value as NaN."""
    return value is None or value != value or (isinstance(value, str) and not value.strip())


def truth(value: Any) -> bool | None:
    words = {"true": True, "yes": True, "1": True, "1.0": True, "false": False, "no": False, "0": False, "0.0": False}
    return words.get(str(value).strip().lower())


def as_text(value: Any, name: str, place: str) -> str:
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, int | Numeral):
        return value.text if isinstance(value, Numeral) else json.dumps(value)
    raise WorkbenchError(f'{place}: "{name}" must be text or a number, not {json.dumps(value)[:40]}.')


def as_id(value: Any, name: str, place: str) -> str:
    """Data frames write the id 12 as 12.0."""
    return as_text(int(value) if isinstance(value, float) and value.is_integer() else value, name, place)


def _from_json(text: str) -> Any:
    return json.loads(text, parse_float=Numeral, strict=False)


def _from_python(text: str) -> Any:
    """NumPy prints no commas between items, where Python would join two texts into one."""
    pieces = re.split(f"({_QUOTED})", text, flags=re.DOTALL)
    for index in range(0, len(pieces), 2):
        between = re.sub(
            r"\b(?:array|np\.\w+)\(|,\s*dtype=\w*", lambda hit: "" if hit[0][0] == "," else "(", pieces[index]
        )
        between = re.sub(r"(?<=[\]})])\s+(?=[\[{(])", ",", between)
        pieces[index] = "," if 0 < index < len(pieces) - 1 and not between.strip() else between
    pieces[1::2] = (text.replace("\r", "\\r").replace("\n", "\\n") for text in pieces[1::2])
    return _from_json(json.dumps(ast.literal_eval("".join(pieces))))


def unpacked(value: Any, name: str, place: str, strict: bool = True) -> Any:
    """A list or an object that is written as text, as JSON, Python or NumPy prints it."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if not strict and (name.endswith("s") or text.startswith("array(")) and (other := _OTHER_LISTS.fullmatch(text)):
        text = f"[{other['items'] or other['tuple'] or ', '.join(other['numbers'].split())}]"
    is_list = _LOOKS_LIKE_LIST.match(text)
    if not (is_list or (not strict and re.match(r"""\{\s*["']""", text))):
        return value
    for parse in (_from_json, _from_python):
        try:
            with warnings.catch_warnings(action="ignore"):
                return parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    if not (is_list and (strict or not text.endswith("]") or "..." in text) and (strict or text[1] in "'\"")):
        return value
    raise WorkbenchError(f'{place}: "{name}" starts like a JSON list, but is not one. Check its quotes and brackets.')


def _by_plain_name(value: dict[str, Any]) -> dict[str, Any]:
    return {plain_name(key): one for key, one in value.items()}


def _content(value: Any) -> Any:
    """A message's content may be a list of typed parts."""
    if not isinstance(value, list):
        return value
    return "".join(
        part if isinstance(part, str) else str(part.get("text") or "") for part in value if isinstance(part, str | dict)
    )


def _turn(message: Any) -> dict[str, str] | None:
    """None if it is no chat message."""
    if not isinstance(message, dict):
        return None
    speaker = next((str(message[key]).lower() for key in _SPEAKER_KEYS if message.get(key)), "")
    content = _content(next((message[key] for key in _CONTENT_KEYS if key in message), None))
    if speaker not in _SPEAKERS or content is None:
        return None
    return {"role": _SPEAKERS[speaker], "content": content}


def _turns(messages: Any) -> list[dict[str, str]]:
    return list(filter(None, map(_turn, messages))) if isinstance(messages, list) else []


def said_by(messages: Any, role: str) -> Any:
    """The last chat message of the "user" or the "assistant". None if there is none, or if these are no messages."""
    return next((turn["content"] for turn in reversed(_turns(messages)) if turn["role"] == role), None)


def turns_before_question(messages: Any) -> list[dict[str, str]]:
    """Those before the user's last. A system message is left out, since the prompt gives that."""
    turns = [turn for turn in _turns(messages) if turn["role"] != "system"]
    asked_at = max((index for index, turn in enumerate(turns) if turn["role"] == "user"), default=0)
    return turns[:asked_at]


def history_of(value: Any, name: str, place: str) -> list[dict[str, str]]:
    """From chat messages, from exchanges of a question and its answer, or from texts that take turns."""
    turns: list[dict[str, str]] = []
    for item in value if isinstance(value, list) else [value]:
        if turn := _turn(item):
            turns.append(turn)
        elif isinstance(item, list | dict) and len(item) == 2:
            exchange = item.values() if isinstance(item, dict) else item
            turns += (
                {"role": role, "content": text} for role, text in zip(("user", "assistant"), exchange, strict=True)
            )
        else:
            turns.append({"role": "assistant" if len(turns) % 2 else "user", "content": item})
    spoken = (turn for turn in turns if turn["role"] != "system" and not is_blank(turn["content"]))
    return [turn | {"content": as_text(turn["content"], name, place)} for turn in spoken]


def question_of(value: Any, name: str, place: str) -> str:
    if isinstance(value, dict):
        value = next((one for key, one in _by_plain_name(value).items() if key in ("text", "content", "stem")), value)
    asked = said_by(value, "user")
    return as_text(value if asked is None else asked, name, place)


def response_of(value: Any, name: str, place: str) -> str | None:
    """None where the tool recorded no response."""
    while isinstance(value, list | dict):
        if isinstance(value, dict):
            fields = _by_plain_name(value)
            value = next(
                (
                    _content(fields[key]) if key == "content" else fields[key]
                    for key in _RESPONSE_KEYS
                    if fields.get(key) not in (None, [])
                ),
                None,
            )
        elif (said := said_by(value, "assistant")) is not None:
            value = said
        elif len(value) == 2 and str(value[1]) in ("True", "False"):
            raise WorkbenchError(f'{place}: "{name}" holds log-likelihoods, and no text. Use a task that generates.')
        else:
            value = value[0] if value else None
    return None if value is None or value != value else as_text(value, name, place)


def spellings_of(value: Any, name: str, place: str) -> list[str]:
    """Every text in an answer of any shape, each once."""
    if isinstance(value, dict):
        fields = _by_plain_name(value)
        if value and not fields.keys() & set(_ANSWER_KEYS) and "provenance" not in fields:
            as_text(value, name, place)
        value = [fields[key] for key in _ANSWER_KEYS if key in fields]
    if isinstance(value, list):
        return list(dict.fromkeys(one for item in value for one in spellings_of(item, name, place)))
    return [] if is_blank(value) else [as_text(value, name, place)]


def parts_of(value: Any, name: str, place: str) -> Answer:
    """A list of parts that must all appear. A part that is itself a list gives alternatives."""
    parts = value if isinstance(value, list) else [value]
    answer = tuple(tuple(as_text(one, name, place) for one in (p if isinstance(p, list) else [p])) for p in parts)
    if not answer or not all(part and all(map(str.strip, part)) for part in answer):
        raise WorkbenchError(f'{place}: "{name}" is empty, or has an empty part. Fill it in or remove the row.')
    return answer


def asserted(value: Any, name: str, place: str) -> Answer:
    """From one of promptfoo's assertions, such as "icontains: Paris". Empty for a rubric or another check."""
    text = as_text(value, name, place)
    kind, rest = hit.groups() if (hit := _ASSERTION.fullmatch(text)) else ("", "")
    listed = tuple(filter(None, (a or b.strip() for a, b in re.findall(r'\s*"([^"]*)"\s*|([^,]+)', rest))))
    if kind.endswith(("contains-any", "contains-all")) and not kind.startswith("not-") and listed:
        return (listed,) if kind.endswith("any") else tuple((one,) for one in listed)
    if kind in _STATE_AN_ANSWER and rest:
        return ((rest,),)
    return () if _STATE_NONE.match(kind) and (rest or "-" in kind or "(" in text) else ((text,),)


def choices_of(value: Any, name: str) -> list[str]:
    """The options of a multiple-choice question. Empty if these are none."""
    try:
        value = unpacked(value, name, "", strict=False)
    except WorkbenchError:
        return []
    if isinstance(value, dict):
        value = value["text"] if "text" in value else [value[key] for key in sorted(value)] if "A" in value else None
    plain = isinstance(value, list) and len(value) <= 10 and all(isinstance(one, str | int | Numeral) for one in value)
    texts = [as_text(one, name, "") for one in value] if plain else []
    lettered = all(re.match(rf"\(?{letter}[).:] ", text) for letter, text in zip("ABCDEFGHIJ", texts, strict=False))
    return [text.partition(" ")[2] for text in texts] if lettered else texts


def _passage_id(fields: dict[str, Any]) -> str | None:
    metadata = fields.get("metadata")
    for holder in (fields, _by_plain_name(metadata) if isinstance(metadata, dict) else {}):
        for key in _ID_KEYS:
            if isinstance(holder.get(key), str | int):
                return encodable(str(holder[key]))
    return None


def passages_of(value: Any, name: str, place: str) -> list[Passage]:
    if isinstance(value, dict):
        fields = _by_plain_name(value)
        key = next((key for key in _TEXT_KEYS if not is_blank(fields.get(key))), None)
        if key is None:  # titles with their texts, or an object that only names a file
            return [
                Passage(encodable(text), title)
                for title, text in value.items()
                if isinstance(text, str) and len(text) > 80 and " " in text
            ]
        text = fields[key]
        if isinstance(text, list) and all(isinstance(one, list) and len(one) == len(text) for one in value.values()):
            return passages_of(
                [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)], name, place
            )
        if isinstance(text, dict):
            return passages_of(text, name, place)
        marks = [truth(fields[key]) for key in _RELEVANCE_KEYS if truth(fields.get(key)) is not None]
        title = str(fields.get("title") or "")
        score = next((fields[key] for key in _SCORE_KEYS if isinstance(fields.get(key), int | float)), None)
        relevant = any(marks) if marks else None
        return [Passage(_joined(text, name, place), title, relevant, _passage_id(fields), score and float(score))]
    if not isinstance(value, list):
        return [] if is_blank(value) else [Passage(as_text(value, name, place))]
    if len(value) == 2 and isinstance(value[0], str) and isinstance(value[1], list):  # a title and its sentences
        return [Passage(_joined(value[1], name, place), value[0])]
    return [passage for item in value for passage in passages_of(item, name, place)]


def _joined(sentences: Any, name: str, place: str) -> str:
    return (
        " ".join(as_text(one, name, place).strip() for one in sentences)
        if isinstance(sentences, list)
        else as_text(sentences, name, place)
    )


def titles_of(value: Any) -> set[str]:
    """The titles that a list of supporting facts names."""
    items = value.get("title", []) if isinstance(value, dict) else value if isinstance(value, list) else []
    return {
        str(one[0] if isinstance(one, list) and one else one.get("title") if isinstance(one, dict) else one)
        for one in items
    }
