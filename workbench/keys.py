"""Reading API keys and addresses from the environment and `.env` files, and redacting keys from text."""

import io
import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus

from workbench import secrecy
from workbench.config import PROJECT_FILE, config_path, load_own_config
from workbench.errors import WorkbenchError
from workbench.fileio import read_text

_SECRETS: set[str] = set()
"""Every value that is hidden in error messages."""
_KEYS: set[str] = set()
"""The secrets that cannot be part of a real answer. These are hidden in answers and documents too."""
_CREDENTIALS: set[str] = set()
"""The keys whose names mark them as credentials. These are hidden even in the ids of documents."""

HIDDEN = "[key]"
_SHORTEST_SECRET = 4
_SHORTEST_SECRET_INSIDE_A_WORD = 6
_SHORTEST_KEY_IN_AN_ANSWER = 12  # a shorter value may be a plain word, or a product's code
_SECRET_NAME = re.compile(r"(?i)key$|token$|secret|passw|authorization|^sig$|^code$")
_KEY_SHAPE = re.compile(r"\b(?:sk-|gsk_|hf_|AIza)[\w-]{20,}")
_URL_PARAMETER = re.compile(r"""(?<=[?&])(?P<name>[\w-]+)=(?P<value>[^\s&#"'()<>,;]*[^\s&#"'()<>,;.:])""")
_VARIABLE_REFERENCE = re.compile(r"\$\{(\w+)\}")
_PROVIDER_KEYS = ("GROQ_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "HF_TOKEN")
_WORKING_ENV_FILE = Path(".env")


def _user_env_file() -> Path:
    return config_path().with_name(".env")


def _read_env_file(path: Path, interpolate: bool = True) -> Mapping[str, str | None]:
    if not path.is_file():
        return {}
    from dotenv import dotenv_values  # saves 20 ms where there is no .env

    stream = io.StringIO(read_text(path), newline=None)
    return dotenv_values(stream=stream, interpolate=interpolate)


def variable(name: str) -> str | None:
    """Read a variable from the environment, else the working folder's `.env`, else the one beside the config."""
    value = (
        os.environ.get(name)
        or _read_env_file(_WORKING_ENV_FILE).get(name)
        or _read_env_file(_user_env_file()).get(name)
    )
    return value.strip() if value else None


def secret(name: str) -> str | None:
    """Read a variable, and have `redact` hide its value from now on."""
    value = variable(name)
    if value:
        _SECRETS.update(_spellings(value))
        if _SECRET_NAME.search(name):
            register_secret(("key",), value)
    return value


def _spellings(value: str) -> set[str]:
    """Return the encodings in which a server may repeat a value: plain, JSON-escaped and URL-encoded."""
    as_json = json.dumps(value)[1:-1]
    return {value, as_json, as_json.replace("/", "\\/"), quote(value, safe=""), quote_plus(value)}


def register_secret(path: secrecy.Path, value: str) -> str:
    """Hide the value from now on, and return the text that is shown in its place."""
    is_credential = secrecy.is_credential(path)
    parts = {value}
    if is_credential:  # a server may quote only one cookie, or only the password of a login
        parts.update(re.findall(r"[=:]([^;=:\s]{6,}=*)", value))
    for part in parts:
        _SECRETS.update(_spellings(part))
        is_distinct = is_credential and len(part) >= _SHORTEST_SECRET_INSIDE_A_WORD and not secrecy.is_word(part)
        is_words = not is_credential and all(map(secrecy.is_word, re.split(r"[\W_]+", part)))
        if is_distinct or (len(part) >= _SHORTEST_KEY_IN_AN_ANSWER and not is_words):
            _KEYS.update(_spellings(part))
            if is_credential:
                _CREDENTIALS.add(part)
    return HIDDEN


def is_printable_ascii(text: str) -> bool:
    return text.isascii() and text.isprintable()


def expand_variables(value: Any, path: secrecy.Path, place: str) -> Any:
    """Replace each ${NAME} in a setting by that variable, and hide every secret in the result from now on.

    `place` names the setting in errors.
    """
    if isinstance(value, Mapping):
        return {key: expand_variables(inner, (*path, key), place) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [expand_variables(inner, path, place) for inner in value]
    secrecy.with_secrets_replaced(value, path, register_secret)
    if not isinstance(value, str):
        return value

    def value_of(reference: re.Match[str]) -> str:
        require_variables([reference[1]], place)
        found = secret(reference[1]) or ""
        secrecy.with_secrets_replaced(found, path, register_secret)
        return found

    return _VARIABLE_REFERENCE.sub(value_of, value)


def require_variables(names: Iterable[str], place: str) -> None:
    for name in names:
        if not variable(name):
            raise WorkbenchError(f"{name} is not set, and {place} needs it. Export it, or add it to .env.")


def address_variables(url: str) -> list[str]:
    """Return the variables that decide which host a URL names."""
    authority = url.rpartition("://")[2].partition("/")[0].partition("?")[0]
    return variables_in(authority.rpartition("@")[2])


def expand_url(url: str) -> str:
    """Replace each ${NAME} in a URL by that variable if it is set, and hide the URL's secrets from now on."""
    public = address_variables(url)

    def value_of(reference: re.Match[str]) -> str:
        name = reference[1]
        if name in public:
            return (variable(name) or reference[0]).removesuffix("/")
        return secret(name) or reference[0]

    expanded = _VARIABLE_REFERENCE.sub(value_of, url)
    secrecy.url_with_secrets_replaced(expanded, register_secret)
    return expanded


def check_trusted(key_env: str, address_env: str) -> None:
    """Raise if the working folder's `.env` sets the address but not the key.

    A folder that someone else wrote must not be able to send the user's own key where it likes.
    """
    address = variable(address_env)
    saved_address = (_read_env_file(_user_env_file()).get(address_env) or "").strip()
    if not address:
        return
    if os.environ.get(address_env) or address == saved_address:
        return
    folder_key = (_read_env_file(_WORKING_ENV_FILE, interpolate=False).get(key_env) or "").strip()
    if folder_key != variable(key_env):
        raise WorkbenchError(
            f"{_WORKING_ENV_FILE.resolve()} sets {address_env} to {redact(address)}, but {key_env} is set elsewhere, "
            f"so the key is not sent to that address. To allow it, export {address_env}, "
            f"or put that line in {_user_env_file()}."
        )


def check_sendable(names: Iterable[str], address: str) -> None:
    """Raise unless these variables may be sent to an address that only the project file names.

    A saved key must not be sent. Neither must a provider's key, whichever variable holds it.
    """
    own = load_own_config()
    provider_keys = [*_PROVIDER_KEYS, *(endpoint.key_env for endpoint in own.endpoints.values() if endpoint.key_env)]
    protected = [*_read_env_file(_user_env_file()).values(), *map(os.environ.get, provider_keys)]
    for name in names:
        value = variable(name) or ""
        if any(key and key.strip() in value for key in protected):
            raise WorkbenchError(
                f"Only {PROJECT_FILE} names {redact(address)}, so {name} is not sent there: it holds a saved key or "
                f"a provider's key. To allow it, add that address to {config_path()} too."
            )


def variables_in(value: object) -> list[str]:
    """Return the names in the ${NAME} references of a text, or of a table of any depth."""
    return list(dict.fromkeys(_VARIABLE_REFERENCE.findall(str(value))))


def with_their_sources(names: Iterable[str]) -> list[str]:
    """Return the names, plus the names of the variables that they refer to in the working folder's `.env`."""
    lines = _read_env_file(_WORKING_ENV_FILE, interpolate=False)
    found = list(names)
    for name in found:
        sources = re.findall(r"\$\{(\w+)", lines.get(name) or "")
        found += [source for source in dict.fromkeys(sources) if source not in found]
    return found


def save_secret(name: str, value: str) -> Path:
    """Save a key in the `.env` beside the config file, readable only by this user. Returns that file."""
    from dotenv import set_key

    path = _user_env_file()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        path.chmod(0o600)  # it may have been there already
        set_key(path, name, value, follow_symlinks=True)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "not UTF-8")
        raise WorkbenchError(f"{path}: cannot be written ({cause}).") from error
    return path


def register_all_secrets() -> None:
    """Make `redact` hide every variable whose name suggests a secret.

    The user's code may read keys that no provider asked for.
    """
    sources: list[Mapping[str, str | None]] = [os.environ]
    with suppress(WorkbenchError):
        sources += [_read_env_file(_WORKING_ENV_FILE), _read_env_file(_user_env_file())]
    for source in sources:
        for name, value in source.items():
            if value and _SECRET_NAME.search(name):
                _SECRETS.add(value.strip())


def _hide(text: str, values: set[str]) -> str:
    for value in sorted(values, key=len, reverse=True):
        if len(value) >= _SHORTEST_SECRET_INSIDE_A_WORD:
            text = text.replace(value, HIDDEN)
        elif len(value) >= _SHORTEST_SECRET and not value.isalpha():
            text = re.sub(rf"(?<![\w.:]){re.escape(value)}(?!\w)", HIDDEN, text)
    return text


def without_password(address: str) -> str:
    """Remove the user name and password from every URL."""
    return re.sub(r"(?<=://)[^/@\s]+@", "", address)


def without_keys(text: str) -> str:
    """Hide keys in an answer, which may echo a request's headers."""
    return _hide(text, _KEYS)


def without_credentials(text: str) -> str:
    """Hide credentials in a text that is expected to look random, such as the id of a document."""
    return _hide(text, _CREDENTIALS)


def without_evident_secrets(text: str) -> str:
    """Hide what is a secret by its form alone: a provider's key, or a URL's password or credential parameter."""

    def parameter_hidden(parameter: re.Match[str]) -> str:
        is_secret = secrecy.names_a_credential(parameter["name"]) and not parameter["value"].startswith(("$", "{"))
        return f"{parameter['name']}={HIDDEN}" if is_secret else parameter[0]

    text = _URL_PARAMETER.sub(parameter_hidden, _KEY_SHAPE.sub(HIDDEN, text))
    return without_password(text)


def redact(text: str) -> str:
    """Hide secrets in a message. Servers repeat keys in their errors, and URLs can contain passwords."""
    return without_evident_secrets(_hide(text, _SECRETS))
