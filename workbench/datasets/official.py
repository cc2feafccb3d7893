"""The benchmarks' own files: where they are pinned, and fetching them whole or not at all."""

import hashlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from workbench.config import data_folder
from workbench.errors import WorkbenchError
from workbench.fileio import write_file
from workbench.keys import redact
from workbench.steps import OnStep

_LARGEST = 200 << 20


@dataclass(frozen=True, slots=True)
class Pin:
    path: str
    hash: str
    """A git blob id, or a SHA-256."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def target(self) -> Path:
        return data_folder() / "official" / self.name

    def matches(self, content: bytes) -> bool:
        if len(self.hash) == 64:
            return hashlib.sha256(content).hexdigest() == self.hash
        return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest() == self.hash


@dataclass(frozen=True, slots=True)
class Source:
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
}


class _Missing(Exception):
    """This file is not there; others may be."""


def wanted(names: tuple[str, ...]) -> Iterator[tuple[Source, list[Pin]]]:
    for key, source in SOURCES.items():
        languages = [name for name in names if name in ("en", "zh") and key == "rgb"]
        if not names or key in names:
            yield source, list(source.pins)
        elif languages:
            yield (source, [pin for pin in source.pins if pin.name[:2] in languages or pin.name.endswith(".yaml")])


def _download(address: str, name: str, progress: OnStep) -> bytes:
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import urlopen

    try:
        with urlopen(address, timeout=30) as reply:
            total, content = int(reply.headers.get("Content-Length") or 0), bytearray()
            while len(content) <= _LARGEST and (block := reply.read(1 << 16)):
                content += block
                progress(name, len(content), total)
            return bytes(content)
    except HTTPError as error:
        raise _Missing(f"HTTP {error.code}") from error
    except (HTTPException, ValueError) as error:
        raise _Missing(f"the download broke off ({type(error).__name__})") from error


def _read(origin: str, pin: Pin, progress: OnStep) -> bytes:
    """From a mirror or clone that has the repository's layout, or that has the files side by side."""
    parts = pin.path.split("/")
    cause = "not there"
    for path in ("/".join(parts[index:]) for index in range(len(parts))):
        if "://" not in origin:
            if (file := Path(origin).expanduser() / path).is_file():
                return file.read_bytes()
            continue
        try:
            return _download(f"{origin.rstrip('/')}/{path}", pin.name, progress)
        except _Missing as missing:
            cause = str(missing)
            if cause != "HTTP 404":
                break
    raise _Missing(cause)


def fetch(names: tuple[str, ...], origin: str | None, progress: OnStep, say: Callable[[str], None]) -> None:
    """Keeps every file that passes its check, then raises for any that did not."""
    if origin and "://" not in origin and not Path(origin).expanduser().is_dir():
        raise WorkbenchError(f"{origin}: not a folder or a URL.")
    problems = []
    groups = list(wanted(names))
    absent_sources = 0
    for source, pins in groups:
        say(source.licence)
        failures, unreachable = [], ""
        for pin in pins:
            if pin.target.is_file() and pin.matches(pin.target.read_bytes()):
                say(f"{pin.name}: already here")
                continue
            try:
                if unreachable:
                    raise _Missing(unreachable)
                content = _read(origin or source.address, pin, progress)
                if not pin.matches(content):
                    content = content.replace(b"\r\n", b"\n")  # git on Windows rewrites line endings
                if not pin.matches(content):
                    raise _Missing("its hash is not the pinned one, so it was not kept")
                write_file(pin.target, content)
                say(f"{pin.name}: {len(content) / 1e6:.1f} MB, hash checked")
            except (_Missing, OSError) as error:
                if isinstance(error, OSError):
                    unreachable = f"cannot be reached: {getattr(error, 'reason', error)}"
                failures.append((pin, unreachable or str(error)))
        # A clone holds one benchmark, so the other's absence is no failure unless it was asked for.
        absent = len(failures) == len(pins) and all(cause in ("not there", "HTTP 404") for _, cause in failures)
        if origin and not names and absent and absent_sources < len(groups) - 1:
            absent_sources += 1
            say(f"None of those files is in {redact(origin)}.")
        else:
            problems += [f"  {source.address}/{pin.path} ({cause})" for pin, cause in failures]
    if problems:
        folder = f"{data_folder() / 'official'}{os.sep}"
        raise WorkbenchError(
            "\n".join([f"Some files were not fetched. Download them, and put them in {folder}:", *problems])
        )
