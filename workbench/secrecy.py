"""Finding the values in an application's settings that may be secrets.

No list of names can cover every secret, so a value counts as one unless it is plainly harmless.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import unquote_plus

Path = tuple[str, ...]
"""The keys that lead to a value, such as ("headers", "Cookie")."""

Replace = Callable[[Path, str], str]
"""A function that is given a secret and its path, and returns the text to put in its place."""

_CREDENTIAL_WORD = re.compile(
    r"\w*(?:key|token|secret|passw(?:or)?d|passphrase|passcode|credentials?|cookies?|signature)"
    r"|pass|pwd|pin|otp|jwt|sig|sid|bearer|session(?:id)?|o?auth[nz]?|authori[sz]ation|authentication"
)
_NOT_A_CREDENTIAL = re.compile(
    r"(?:sort|partition|primary|foreign|group|index|field|text|content|input|output|stop|start|end|max) (?:key|token)"
)
_STANDARD_HEADER = re.compile(r"(?i)accept(?:-\w+)?|content-(?:type|language)|user-agent|cache-control|connection")
_NAMES_A_MODEL = re.compile(r"(?i)model|engine|deployment|embed|rerank|version|llm")
_REFERENCE = re.compile(r"(\$?\{\w+\})")
_SCHEME = re.compile(r"(?i)\s*(?:bearer|basic|token|api-?key|digest)(?:\s+|$)")
_ASSIGNMENT = re.compile(r"""([\w-]+)(["']?\s*[=:]\s*["']?)((?:(?i:bearer|basic) )?[^\s;&,"'/][^\s;&,"']*)""")
_TOKEN = re.compile(r"""[^\s"'`()\[\]{}<>,;]+""")
_SEPARATOR = re.compile(r"[\W_]+")
_WORD = re.compile(r"[A-Z]?[a-z]+(?:[A-Z][a-z]{2,})*(?:(?<=[a-z]{3})[A-Z]{2,4})?|[A-Z]{1,12}s?")
_UNPRONOUNCEABLE = re.compile(r"(?i)[^aeiouy]{6}|[aeiou]{5}|(.)\1\1\1|^[^aeiouy]{5}|jklm")
_SHORT_CODE = re.compile(r"[a-zA-Z]{0,2}\d{1,4}[a-zA-Z]{0,2}|[a-zA-Z]{3,4}\d")
_MODEL_PART = re.compile(r"20\d{6}|[a-zA-Z]{0,10}\d{1,4}(?:[a-zA-Z]{1,2}\d{0,3}[a-zA-Z]?)?")
_MODEL_FAMILY = re.compile(
    r"(?i)(?:^|[/:.])(?:gpt|o\d|claude|gemini|gemma|llama|meta-llama|mi[sx]tral|qwen|deepseek|phi|granite|command"
    r"|grok|glm|kimi|smollm|text-embedding|bge|all-minilm)"
)
_LONGEST_WORD = 20
_MOST_DIGITS_OF_A_PLAIN_NUMBER = 14
_SHORTEST_SECRET_NUMBER = 4  # digits
_SHORTEST_SECRET_IN_A_PATH = 8


def _words_of(name: str) -> list[str]:
    return _SEPARATOR.split(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def names_a_credential(name: str) -> bool:
    """Return whether the name of a header, a field or a parameter says that its value is a credential."""
    words = _NOT_A_CREDENTIAL.sub("", " ".join(_words_of(name))).split()
    return name.lower() == "code" or any(map(_CREDENTIAL_WORD.fullmatch, words))


def is_credential(path: Path) -> bool:
    return any(map(names_a_credential, path))


def is_word(text: str) -> bool:
    """Return whether the text looks like one word of a natural language."""
    if not text.isascii():
        return text.isalpha()
    return len(text) <= _LONGEST_WORD and bool(_WORD.fullmatch(text)) and not _UNPRONOUNCEABLE.search(text)


def _is_harmless(token: str, key: str) -> bool:
    """Return whether a text without spaces is a number, a date, a few ordinary words or a model's name."""
    parts = [part for part in _SEPARATOR.split(token) if part]
    if all(part.isdigit() for part in parts):
        return len("".join(parts)) <= _MOST_DIGITS_OF_A_PLAIN_NUMBER
    if len(parts) > 1 and any(_CREDENTIAL_WORD.fullmatch(part.lower()) or part == "sk" for part in parts):
        return False
    if _NAMES_A_MODEL.search(key) or _MODEL_FAMILY.search(token):
        return all(is_word(part) or part == "MiniLM" or _MODEL_PART.fullmatch(part) for part in parts)
    if not token.isascii():
        return all(not re.search(r"[0-9A-Za-z]{12}", part) for part in parts)
    codes = [part for part in parts if not is_word(part)]
    return len(codes) <= 1 and all(_SHORT_CODE.fullmatch(code) for code in codes)


def _credential_replaced(text: str, path: Path, replace: Replace) -> str:
    """Replace the whole text, except for a scheme such as "Bearer" and the punctuation beside a variable."""
    scheme = _SCHEME.match(text)
    start = scheme.end() if scheme else 0
    secret = text[start:]
    only_labels_a_variable = re.fullmatch(r"[\W_]*(?:[\w-]+=|[a-z]{1,8}[-_])?", secret)
    return text if only_labels_a_variable else text[:start] + replace(path, secret)


def _literal_replaced(text: str, path: Path, replace: Replace) -> str:
    """Replace the secrets in a text that has no placeholders or variables."""
    if is_credential(path):
        return _credential_replaced(text, path, replace)

    def token_replaced(token: re.Match[str]) -> str:
        if re.match(r"https?://", token[0]):
            return url_with_secrets_replaced(token[0], replace, path)
        core = token[0].rstrip(".:!?")
        return token[0] if _is_harmless(core, path[-1]) else replace(path, core) + token[0][len(core) :]

    for found in _ASSIGNMENT.finditer(text):
        name, sign, value = found.groups()
        is_prose = sign == ": " and is_word(value.rstrip("."))
        if names_a_credential(name) and not is_prose:
            before = _TOKEN.sub(token_replaced, text[: found.start()])
            after = _literal_replaced(text[found.end() :], path, replace)
            return before + name + sign + _credential_replaced(value, (*path, name), replace) + after
    return _TOKEN.sub(token_replaced, text)


def with_secrets_replaced(value: Any, path: Path, replace: Replace) -> Any:
    """Return a copy of a setting's value, in which `replace` has replaced everything that may be a secret."""
    if isinstance(value, Mapping):
        return {key: with_secrets_replaced(inner, (*path, str(key)), replace) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [with_secrets_replaced(inner, path, replace) for inner in value]
    if isinstance(value, int) and is_credential(path) and len(str(value)) >= _SHORTEST_SECRET_NUMBER:
        return replace(path, str(value))
    if not isinstance(value, str):
        return value
    is_standard_header = path[:1] == ("headers",) and _STANDARD_HEADER.fullmatch(path[-1])
    if is_standard_header and not any(names_a_credential(name) for name, _, _ in _ASSIGNMENT.findall(value)):
        return value
    pieces = _REFERENCE.split(value)
    pieces[::2] = [_literal_replaced(literal, path, replace) for literal in pieces[::2]]
    return "".join(pieces)


def url_with_secrets_replaced(url: str, replace: Replace, path: Path = ()) -> str:
    """Replace a URL's user name and password, the secrets in its query, and long random parts of its path."""

    def segment_replaced(segment: str) -> str:
        if len(segment) < _SHORTEST_SECRET_IN_A_PATH or all(map(is_word, _SEPARATOR.split(segment))):
            return segment
        return str(with_secrets_replaced(segment, (*path, "path"), replace))

    def pair_replaced(pair: str) -> str:
        name, sign, value = pair.partition("=")
        plain = unquote_plus(value)
        replaced = with_secrets_replaced(plain, (*path, name), replace)
        return pair if replaced == plain else name + sign + replaced

    address, mark, query = url.partition("?")
    scheme, slashes, rest = address.rpartition("://")
    authority, *segments = rest.split("/")
    login, at, host = authority.rpartition("@")
    login = with_secrets_replaced(login, (*path, "password"), replace)
    address = "/".join([scheme + slashes + login + at + host, *map(segment_replaced, segments)])
    return address + mark + "&".join(map(pair_replaced, query.split("&")))
