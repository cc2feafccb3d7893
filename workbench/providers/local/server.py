"""The child process: fetches and converts the model if need be, then serves it until its parent ends."""

import hashlib
import importlib
import io
import json
import os
import sys
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from workbench.providers.local import cores

_WEIGHTS = "model.safetensors"
_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", _WEIGHTS)


def _report(**fields: Any) -> None:
    """Send the parent one line of JSON."""
    print(json.dumps(fields), flush=True)


def _exit_with_parent() -> None:
    sys.stdin.read()  # returns when the parent's end of the pipe closes
    os._exit(0)


def _is_damaged_download(path: Path) -> bool:
    blob = path.resolve()
    is_named_by_hash = len(blob.name) == 64  # the hub's cache names a large file by its SHA-256
    with blob.open("rb") as file:
        return is_named_by_hash and hashlib.file_digest(file, "sha256").hexdigest() != blob.name


def _download(repository: str) -> dict[str, Path]:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    from workbench.providers.local.convert import CHAT_TEMPLATE

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            options.update(file=io.StringIO(), disable=False)
            super().__init__(*args, **options)

        def display(self, *args: Any, **options: Any) -> None:
            _report(step="Downloading", done=int(self.n), total=int(self.total or 0))

    _report(step="Downloading", done=0, total=0)
    files = {name: Path(hf_hub_download(repository, name, tqdm_class=Reporter)) for name in _FILES}
    if "chat_template" not in json.loads(files["tokenizer_config.json"].read_bytes()):
        files[CHAT_TEMPLATE] = Path(hf_hub_download(repository, CHAT_TEMPLATE, tqdm_class=Reporter))
    if _is_damaged_download(files[_WEIGHTS]):
        hf_hub_download(repository, _WEIGHTS, tqdm_class=Reporter, force_download=True)
    return files


def _checksum(path: Path) -> str:
    value = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            value = zlib.crc32(block, value)
    return f"{path.stat().st_size} {value:08x}"


def _is_intact(path: Path, checksum_file: Path) -> bool:
    """Return whether the file matches its checksum. llama.cpp would load damaged weights, and then answer nonsense."""
    if not (path.exists() and checksum_file.exists()):
        return False
    return checksum_file.read_bytes() == _checksum(path).encode()


def _import_runtime(use_all_cores: bool) -> Any:
    # This sets how long a thread spin-waits. A long spin is fastest on idle cores, and very slow on busy ones.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000" if use_all_cores else "300")
    import xllamacpp

    return xllamacpp


def _start_server(xllamacpp: Any, path: Path, key: str, use_all_cores: bool) -> Any:
    settings = xllamacpp.CommonParams()
    settings.model.path = str(path)
    settings.hostnames = ["127.0.0.1"]
    settings.port = 0
    settings.api_keys = [key]
    settings.api_prefix = "/openai"
    settings.ui = False
    settings.offline = True
    settings.n_ctx = 8192
    settings.n_parallel = 1
    settings.cache_ram_mib = 0
    settings.verbosity = -1
    settings.n_batch = settings.n_ubatch = 128  # small enough to cancel during a long prompt
    settings.sampling.temp = 0.2  # at llama.cpp's 0.8 these small models ramble
    settings.cpuparams.n_threads = cores.threads_when_idle() if use_all_cores else cores.threads_when_busy()
    # Prompt processing has long steps, so its threads can share busy cores where OpenMP is used (on Linux).
    prompt_threads = cores.threads_when_idle() if sys.platform == "linux" else cores.threads_when_busy()
    settings.cpuparams_batch.n_threads = prompt_threads
    return xllamacpp.Server(settings)


@contextmanager
def _exit_on_error(message: str) -> Iterator[None]:
    """Report `message` and the cause to the parent, and end the process, if the block fails."""
    try:
        yield
    except Exception as error:
        _report(error=f"{message} ({type(error).__name__}: {str(error)[:200]}).")
        os._exit(1)


def _build_model_file(repository: str, path: Path, checksum_file: Path) -> None:
    from workbench.providers.local.convert import convert

    download_failed = f"{repository} could not be downloaded from huggingface.co. Check the connection and the disk"
    if path.exists() and checksum_file.exists():
        _report(notice=f"{path} is damaged, so it is rebuilt.")
        download_failed = f"{path} is damaged, and {download_failed}"
    with _exit_on_error(download_failed):
        files = _download(repository)
    with _exit_on_error(f"{path} could not be written"):
        convert(files, path, lambda done, total: _report(step="Converting", done=done, total=total))
        checksum_file.write_text(_checksum(path))


def main() -> None:
    options = json.loads(sys.stdin.readline())
    path = Path(options["path"])
    checksum_file = path.with_suffix(".checksum")
    repository = options["repository"]  # None for a user's own file
    use_all_cores = options["alone"]

    runtime_failed = "The embedded model's runtime, xllamacpp, could not be loaded"
    if sys.platform == "win32":
        runtime_failed += ". Install Microsoft's Visual C++ Redistributable, which it needs"
    with _exit_on_error(runtime_failed):
        runtime = _import_runtime(use_all_cores)

    watcher = threading.Thread(target=_exit_with_parent, daemon=True)
    with _exit_on_error(f"{path} could not be read"):
        must_build = repository and not _is_intact(path, checksum_file)
        # Native libraries load before the watcher starts: on Windows, loading one while a thread reads stdin hangs.
        if must_build:
            importlib.import_module("workbench.providers.local.convert")
        watcher.start()
    if must_build:
        _build_model_file(repository, path, checksum_file)

    with _exit_on_error(f"{path} is not a model that llama.cpp can load. If it is damaged, delete it"):
        _report(step="Loading", done=0, total=0)
        server = _start_server(runtime, path, options["key"], use_all_cores)
    _report(address=server.listening_address)
    watcher.join()


if __name__ == "__main__":
    main()
