"""Reading API keys and addresses from the environment and `.env` files, and redacting keys from text."""

import io
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from workbench.config import PROJECT_FILE, config_path, load_own_config
from workbench.errors import WorkbenchError
from workbench.fileio import read_text

_SECRETS: set[str] = set()
"""Every value that is hidden in error messages."""
_KEYS: set[str] = set()
"""The secrets whose names mark them as credentials. These are hidden in answers too."""

_SHORTEST_SECRET = 6
_SHORTEST_KEY_IN_AN_ANSWER = 12  # a shorter value may be a plain word
_SECRET_NAME = re.compile(r"(?i)key$|token$|secret|passw|authorization|^sig$|^code$")
_KEY_SHAPE = re.compile(r"\b(?:sk-|gsk_|hf_|AIza)[\w-]{20,}")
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
        _SECRETS.add(value)
        if is_secret_name(name):
            _KEYS.add(value)
    return value


def is_secret_name(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def is_printable_ascii(text: str) -> bool:
    return text.isascii() and text.isprintable()


def expand_variables(table: Mapping[str, str], place: str) -> dict[str, str]:
    """Replace each ${NAME} in headers or a query by that variable. `place` names the table in errors."""

    def value_of(reference: re.Match[str]) -> str:
        name = reference[1]
        value = secret(name)
        if not value:
            raise WorkbenchError(f"{name} is not set, and {place} needs it. Export it, or add it to .env.")
        return value

    expanded = {name: _VARIABLE_REFERENCE.sub(value_of, value) for name, value in table.items()}
    for name, value in expanded.items():
        if not is_printable_ascii(name + value):
            raise WorkbenchError(f'{place}: "{name}" holds characters that HTTP cannot carry. Keep to ASCII.')
        if is_secret_name(name):
            token = value.rpartition(" ")[2]  # without a scheme such as "Bearer"
            _SECRETS.update((value, token))
            _KEYS.add(token)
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
            f"{_WORKING_ENV_FILE.resolve()} sets {address_env} to {redact(address)}, but {key_env} is from elsewhere, "
            f"so it is not sent there. To allow it, export {address_env}, or put that line in {_user_env_file()}."
        )


def check_sendable(names: Iterable[str], address: str) -> None:
    """Raise unless these variables may go to an address that only the project file names.

    A saved key may not, and nor may a provider's key from anywhere, under any name.
    """
    own = load_own_config()
    provider_keys = [*_PROVIDER_KEYS, *(endpoint.key_env for endpoint in own.endpoints.values() if endpoint.key_env)]
    protected = [*_read_env_file(_user_env_file()).values(), *map(os.environ.get, provider_keys)]
    for name in names:
        value = variable(name) or ""
        if any(key and key.strip() in value for key in protected):
            raise WorkbenchError(
                f"Only {PROJECT_FILE} names {redact(address)}, so {name}, which holds a saved key or a provider's, is "
                f"not sent there. To allow it, name that address in {config_path()} too."
            )


def variables_in(texts: Iterable[str]) -> list[str]:
    """The names in their ${NAME} references."""
    return [name for text in texts for name in _VARIABLE_REFERENCE.findall(text)]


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
    """Have `redact` hide every variable with a secret's name. A user's code reads keys that no provider asked for."""
    sources: list[Mapping[str, str | None]] = [os.environ]
    with suppress(WorkbenchError):
        sources += [_read_env_file(_WORKING_ENV_FILE), _read_env_file(_user_env_file())]
    for source in sources:
        for name, value in source.items():
            if value and is_secret_name(name):
                _SECRETS.add(value.strip())


def _hide(text: str, values: set[str], shortest: int) -> str:
    for value in sorted(values, key=len, reverse=True):
        if len(value) >= shortest:
            text = text.replace(value, "[key]")
    return text


def without_password(address: str) -> str:
    """Remove the user name and password from every URL."""
    return re.sub(r"(?<=://)[^/@\s]+@", "", address)


def without_keys(text: str) -> str:
    """Hide keys in an answer, which may echo a request's headers."""
    return _hide(text, _KEYS, _SHORTEST_KEY_IN_AN_ANSWER)


def redact(text: str) -> str:
    """Hide secrets in a message. Servers quote keys back in their errors, and URLs can hold passwords."""
    text = _hide(text, _SECRETS, _SHORTEST_SECRET)
    text = _KEY_SHAPE.sub("[key]", text)
    return without_password(text)
