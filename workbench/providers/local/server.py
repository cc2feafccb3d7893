"""The child process: fetches and converts the model if need be, then serves it until its parent ends."""

import hashlib
import io
import json
import os
import sys
import threading
import zlib
from pathlib import Path
from typing import Any

from workbench.providers.local import cores

_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


def _report(**fields: Any) -> None:
    print(json.dumps(fields), flush=True)


def _exit_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


def _download(repository: str) -> dict[str, Path]:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})

        def display(self, *args: Any, **options: Any) -> None:
            _report(step="Downloading", done=int(self.n), total=int(self.total or 0))

    _report(step="Downloading", done=0, total=0)
    files = {name: Path(hf_hub_download(repository, name, tqdm_class=Reporter)) for name in _FILES}
    weights = files[_FILES[-1]].resolve()
    with weights.open("rb") as file:  # the hub's cache names a large file by its SHA-256
        damaged = len(weights.name) == 64 and hashlib.file_digest(file, "sha256").hexdigest() != weights.name
    if damaged:
        hf_hub_download(repository, _FILES[-1], tqdm_class=Reporter, force_download=True)
    return files


def _checksum(path: Path) -> str:
    value = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            value = zlib.crc32(block, value)
    return f"{path.stat().st_size} {value:08x}"


def _is_sound(path: Path) -> bool:
    """llama.cpp loads a file with damaged weights, and then answers nonsense."""
    kept = path.with_suffix(".checksum")
    return path.exists() and kept.exists() and kept.read_bytes() == _checksum(path).encode()


def _import_runtime(alone: bool) -> Any:
    # How long a thread spins for the others: long is quickest on idle cores, and ruinous on busy ones.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000" if alone else "300")
    import xllamacpp

    return xllamacpp


def _start(xllamacpp: Any, path: Path, key: str, alone: bool) -> Any:
    settings = xllamacpp.CommonParams()
    settings.model.path = str(path)
    settings.hostnames, settings.port, settings.api_keys = ["127.0.0.1"], 0, [key]
    settings.api_prefix, settings.ui, settings.offline = "/openai", False, True
    settings.n_ctx, settings.n_parallel, settings.cache_ram_mib, settings.verbosity = 8192, 1, 0, -1
    settings.n_batch = settings.n_ubatch = 128  # small enough to cancel during a long prompt
    settings.sampling.temp = 0.2  # at llama.cpp's 0.8 these small models ramble
    settings.cpuparams.n_threads = cores.all_cores() if alone else cores.some_cores()
    # A prompt's steps are long enough to share a core, where threads wait by OpenMP's rules.
    settings.cpuparams_batch.n_threads = cores.all_cores() if sys.platform == "linux" else cores.some_cores()
    return xllamacpp.Server(settings)


def main() -> None:
    order = json.loads(sys.stdin.readline())
    path, repository = Path(order["path"]), order["repository"]
    watcher = threading.Thread(target=_exit_with_parent, daemon=True)
    trouble = "The embedded model's runtime, xllamacpp, could not be loaded"
    if sys.platform == "win32":
        trouble += ". Install Microsoft's Visual C++ Redistributable, which it needs"
    try:
        # Native libraries load before the watcher starts: on Windows, loading one while a thread reads stdin hangs.
        runtime = _import_runtime(order["alone"])
        trouble = f"{path} could not be read"
        must_convert = repository and not _is_sound(path)
        if must_convert:
            from workbench.providers.local.convert import convert
        watcher.start()
        if must_convert:
            trouble = f"{repository} could not be downloaded from huggingface.co. Check the connection and the disk"
            if path.exists() and path.with_suffix(".checksum").exists():
                _report(notice=f"{path} is damaged, so it is made again.")
                trouble = f"{path} is damaged, and {trouble}"
            files = _download(repository)
            trouble = f"{path} could not be written"
            convert(files, path, lambda done, total: _report(step="Converting", done=done, total=total))
            path.with_suffix(".checksum").write_text(_checksum(path))
        trouble = f"{path} is not a model that llama.cpp can load. If it is damaged, delete it"
        _report(step="Loading", done=0, total=0)
        server = _start(runtime, path, order["key"], order["alone"])
    except Exception as error:
        _report(error=f"{trouble} ({type(error).__name__}: {str(error)[:200]}).")
        os._exit(1)
    _report(address=server.listening_address)
    watcher.join()


if __name__ == "__main__":
    main()
