"""Keys and addresses from the environment and `.env` files, and keeping keys out of every text."""

import io
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from workbench.config import config_path
from workbench.errors import WorkbenchError
from workbench.fileio import read_text

_SECRETS: set[str] = set()
_KEYS: set[str] = set()  # those of the secrets that go by the name of one
_SECRET_NAME = re.compile(r"(?i)key$|token$|secret|passw|authorization|^sig$|^code$")
_KEY_SHAPE = re.compile(r"\b(?:sk-|gsk_|hf_|AIza)[\w-]{20,}")
_REFERENCE = re.compile(r"\$\{(\w+)\}")
_NEARBY = Path(".env")


def _saved_file() -> Path:
    return config_path().with_name(".env")


def _values(path: Path, interpolate: bool = True) -> Mapping[str, str | None]:
    if not path.is_file():
        return {}
    from dotenv import dotenv_values  # saves 20 ms where there is no .env

    return dotenv_values(stream=io.StringIO(read_text(path), newline=None), interpolate=interpolate)


def variable(name: str) -> str | None:
    """A value from the environment, else from `.env` in the working folder, else from beside the config."""
    value = os.environ.get(name) or _values(_NEARBY).get(name) or _values(_saved_file()).get(name)
    return value.strip() if value else None


def secret(name: str) -> str | None:
    """Like `variable`, and from then on `redact` hides the value."""
    value = variable(name)
    if value:
        _SECRETS.add(value)
        _KEYS.update([value] if is_secret_name(name) else [])
    return value


def is_secret_name(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def filled(table: Mapping[str, str], place: str) -> dict[str, str]:
    """Headers or a query, with each ${NAME} replaced by that variable."""

    def value_of(reference: re.Match[str]) -> str:
        if not (value := secret(reference[1])):
            raise WorkbenchError(f"{reference[1]} is not set, and {place} needs it. Export it, or add it to .env.")
        return value

    values = {name: _REFERENCE.sub(value_of, value) for name, value in table.items()}
    for name, value in values.items():
        if not (f"{name}{value}".isascii() and f"{name}{value}".isprintable()):
            raise WorkbenchError(f'{place}: "{name}" holds characters that HTTP cannot carry. Keep to ASCII.')
        if is_secret_name(name):
            _SECRETS.update((value, value.rpartition(" ")[2]))
            _KEYS.add(value.rpartition(" ")[2])
    return values


def check_trusted(key_env: str, address_env: str) -> None:
    """A folder that someone else wrote must not be able to send the user's own key where it likes."""
    address, saved = variable(address_env), _values(_saved_file()).get(address_env)
    if not address or os.environ.get(address_env) or address == (saved or "").strip():
        return
    if (_values(_NEARBY, interpolate=False).get(key_env) or "").strip() != variable(key_env):
        raise WorkbenchError(
            f"{_NEARBY.resolve()} sets {address_env} to {redact(address)}, but {key_env} is from elsewhere, so it "
            f"is not sent there. To allow it, export {address_env}, or put that line in {_saved_file()}."
        )


def save_secret(name: str, value: str) -> Path:
    """Keep a key in the `.env` beside the config file, for this user's eyes only."""
    from dotenv import set_key

    path = _saved_file()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        path.chmod(0o600)  # it may have been there already
        set_key(path, name, value, follow_symlinks=True)
    except (OSError, UnicodeError) as error:
        raise WorkbenchError(f"{path}: cannot be written ({getattr(error, 'strerror', 'not UTF-8')}).") from error
    return path


def notice_all_secrets() -> None:
    """A user's own code reads keys that no provider here has asked for."""
    sources: list[Mapping[str, str | None]] = [os.environ]
    with suppress(WorkbenchError):
        sources += [_values(_NEARBY), _values(_saved_file())]
    for source in sources:
        _SECRETS.update(value.strip() for name, value in source.items() if value and is_secret_name(name))


def without_password(address: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]+@", "", address)


def without_keys(text: str) -> str:
    """For an answer, which may echo a request's headers. Short values stay, since they may be plain words."""
    return _hidden(text, _KEYS, 12)


def _hidden(text: str, values: set[str], shortest: int) -> str:
    for value in sorted(values, key=len, reverse=True):
        if len(value) >= shortest:
            text = text.replace(value, "[key]")
    return text


def redact(text: str) -> str:
    """Servers quote keys back in error messages, and URLs can hold passwords."""
    return without_password(_KEY_SHAPE.sub("[key]", _hidden(text, _SECRETS, 6)))
