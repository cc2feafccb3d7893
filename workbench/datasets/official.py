"""Downloading the benchmarks' official files. Each is pinned by its hash, and is kept only if that matches."""

import hashlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from workbench.config import data_folder
from workbench.errors import WorkbenchError
from workbench.fileio import write_file
from workbench.keys import redact
from workbench.steps import OnStep, stop_if_cancelled

_MAX_DOWNLOAD_BYTES = 200 << 20
_SHA256_HEX_LENGTH = 64


@dataclass(frozen=True, slots=True)
class Pin:
    """One file of a benchmark, with the hash that it must have."""

    path: str
    """Its path in the benchmark's repository."""
    hash: str
    """A git blob id, or a SHA-256."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def target(self) -> Path:
        """Where the file is kept."""
        return data_folder() / "official" / self.name

    def matches(self, content: bytes) -> bool:
        if len(self.hash) == _SHA256_HEX_LENGTH:
            return hashlib.sha256(content).hexdigest() == self.hash
        git_blob = b"blob %d\0" % len(content) + content
        return hashlib.sha1(git_blob, usedforsecurity=False).hexdigest() == self.hash


@dataclass(frozen=True, slots=True)
class Source:
    """A benchmark's repository, at one commit."""

    address: str
    licence: str
    pins: tuple[Pin, ...]


SOURCES = {
    "rgb": Source(
        "https://raw.githubusercontent.com/chen700564/RGB/65ec39e40e7dc9abb50e9bf1b4f32be3f6f16615",
        "RGB is by Chen, Lin, Han and Sun, under CC BY-NC-SA 4.0: non-commercial use only.",
        (
            Pin("data/en.json", "4938252230bb4ccfb7f43662e43c7f84f4c38e78"),
            Pin("data/en_refine.json", "de75ccaedd1c47249315002e7713d2f0a94cc2de"),
            Pin("data/en_int.json", "826c357bfa7df0264951e7787d248efcca4b6b60"),
            Pin("data/en_fact.json", "ffa989031e0d7d4e68b6c4bcab4820c74ffc4902"),
            Pin("data/zh.json", "2d3406d3eb5a7d9c885196bb17fa6ac6f1483b4d"),
            Pin("data/zh_refine.json", "6003c458bd6217636798e1810610432900ffdd21"),
            Pin("data/zh_int.json", "6e66066b0490cb8618fd5810e21134eadd8e3094"),
            Pin("data/zh_fact.json", "be725d61d5360bcb1afc0bab7f2238f6ba9942a7"),
            Pin("config/instruction.yaml", "80dbb0e07e68ac3c2a571151da071d4c53463683"),
        ),
    ),
    "ifeval": Source(
        "https://raw.githubusercontent.com/google-research/google-research/26d8ccdab6fec61b5c83ad6327ea8bda9e580288",
        "IFEval is by Zhou et al. (Google Research), under Apache-2.0.",
        (
            Pin(
                "instruction_following_eval/data/input_data.jsonl",
                "67ffeee0fcb87c317c5b08a2de85557b4a7e96ada6178aa645b4954fe4b53d49",
            ),
        ),
    ),
    "ramdocs": Source(
        "https://raw.githubusercontent.com/HanNight/RAMDocs/d44454c9ebb0bf513d8236a03decc9fb58704cad",
        "RAMDocs is by Wang, Prasad, Stengel-Eskin and Bansal, under the MIT licence.",
        (Pin("RAMDocs_test.jsonl", "c67f699c97349f00cf1bd08d1dbf8ca1d0cc38c306715c93a10a4f961dcf28b7"),),
    ),
}


class IncompleteFetchError(WorkbenchError):
    """Some files were not fetched. The others were kept."""

    def __init__(self, message: str, causes: dict[str, str]) -> None:
        super().__init__(message)
        self.causes = causes
        """The cause of each failure, keyed by the file's name."""


class _FetchError(Exception):
    """One file could not be fetched. The origin can be reached, so its other files are worth trying."""


class _NotFoundError(_FetchError):
    """The origin has no such file."""


class _Failure(NamedTuple):
    pin: Pin
    cause: str
    not_found: bool = False


def wanted(names: tuple[str, ...]) -> Iterator[tuple[Source, list[Pin]]]:
    """Yield each source with the files that `names` ask for. A name is a benchmark or one of RGB's languages.

    If `names` is empty, every file is included.
    """
    languages = [name for name in names if name in ("en", "zh")]
    for benchmark, source in SOURCES.items():
        if not names or benchmark in names:
            yield source, list(source.pins)
        elif benchmark == "rgb" and languages:
            yield source, [pin for pin in source.pins if pin.name[:2] in languages or pin.name.endswith(".yaml")]


def _download(address: str, name: str, progress: OnStep) -> bytes:
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import urlopen

    try:
        with urlopen(address, timeout=30) as reply:
            total = int(reply.headers.get("Content-Length") or 0)
            content = bytearray()
            while len(content) <= _MAX_DOWNLOAD_BYTES:
                block = reply.read(1 << 16)
                if not block:
                    break
                stop_if_cancelled()
                content += block
                progress(name, len(content), total)
            return bytes(content)
    except HTTPError as error:
        error_type = _NotFoundError if error.code == 404 else _FetchError
        raise error_type(f"HTTP {error.code}") from error
    except (HTTPException, ValueError) as error:
        raise _FetchError(f"the download was interrupted ({type(error).__name__})") from error


def _is_url(origin: str) -> bool:
    return "://" in origin


def _read_file(origin: str, path: str, name: str, progress: OnStep) -> bytes:
    if _is_url(origin):
        return _download(f"{origin.rstrip('/')}/{path}", name, progress)
    file = Path(origin).expanduser() / path
    if not file.is_file():
        raise _NotFoundError("the file was not found")
    return file.read_bytes()


def _find_file(origin: str, pin: Pin, progress: OnStep) -> bytes:
    """Read a file from a mirror or a clone, which may have the repository's folders or leave the outer ones out."""
    path = pin.path
    while "/" in path:
        try:
            return _read_file(origin, path, pin.name, progress)
        except _NotFoundError:
            path = path.partition("/")[2]
    return _read_file(origin, path, pin.name, progress)


def _verified(content: bytes, pin: Pin) -> bytes:
    if pin.matches(content):
        return content
    content = content.replace(b"\r\n", b"\n")  # git on Windows rewrites line endings
    if pin.matches(content):
        return content
    raise _FetchError("its hash does not match the expected one, so it was discarded")


def _fetch_pins(origin: str, pins: list[Pin], progress: OnStep, say: Callable[[str], None]) -> list[_Failure]:
    """Fetch the files that are not here yet. Once the origin proves unreachable, the rest fail without a request."""
    failures = []
    unreachable_cause = ""
    for pin in pins:
        if pin.target.is_file() and pin.matches(pin.target.read_bytes()):
            say(f"{pin.name}: already downloaded")
            continue
        if unreachable_cause:
            failures.append(_Failure(pin, unreachable_cause))
            continue
        try:
            content = _verified(_find_file(origin, pin, progress), pin)
            write_file(pin.target, content)
            say(f"{pin.name}: {len(content) / 1e6:.1f} MB, hash checked")
        except _FetchError as error:
            failures.append(_Failure(pin, str(error), not_found=isinstance(error, _NotFoundError)))
        except OSError as error:
            unreachable_cause = f"the source cannot be reached: {getattr(error, 'reason', error)}"
            failures.append(_Failure(pin, unreachable_cause))
    return failures


def fetch(names: tuple[str, ...], origin: str | None, progress: OnStep, say: Callable[[str], None]) -> None:
    """Fetch the files that `names` ask for, from `origin` if it is given.

    Every file that passes its check is kept. If any file fails, an error is raised at the end.
    """
    if origin and not _is_url(origin) and not Path(origin).expanduser().is_dir():
        raise WorkbenchError(f"{origin} is not a folder or a URL.")
    sources = list(wanted(names))
    # A clone contains one benchmark, so a missing benchmark is a failure only if it was requested by name.
    absences_allowed = len(sources) - 1 if origin and not names else 0
    problems = []
    causes: dict[str, str] = {}
    for source, pins in sources:
        say(source.licence)
        source_origin = origin or source.address
        failures = _fetch_pins(source_origin, pins, progress, say)
        is_absent = len(failures) == len(pins) and all(failure.not_found for failure in failures)
        if is_absent and absences_allowed:
            absences_allowed -= 1
            say(f"None of those files is in {redact(source_origin)}.")
        else:
            problems += [f"  {source.address}/{failure.pin.path} ({failure.cause})" for failure in failures]
            causes |= {failure.pin.name: failure.cause for failure in failures}
    if problems:
        folder = f"{data_folder() / 'official'}{os.sep}"
        heading = f"Some files were not fetched. Download them, and put them in {folder}:"
        raise IncompleteFetchError("\n".join([heading, *problems]), causes)
