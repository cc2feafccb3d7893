"""`local:`, the embedded model: llama.cpp in a child process, on loopback, behind a random key."""

import atexit
import json
import secrets
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

from workbench.config import Config, Endpoint, cache_folder
from workbench.errors import WorkbenchError
from workbench.providers.base import OnStep
from workbench.providers.chat import Compatible
from workbench.providers.threads import in_daemon_thread

MODELS = {f"smollm2-{size.lower()}": f"HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("135M", "360M", "1.7B")}
DEFAULT = "local:smollm2-360m"
CAVEAT = "is a small model that almost never rejects. It shows how the workbench works, not what is possible."


@dataclass(frozen=True, slots=True)
class Server:
    process: "subprocess.Popen[str]"
    address: str
    key: str
    notices: list[str]


_servers: dict[Path, Server] = {}
_processes: list["subprocess.Popen[str]"] = []
_starting = threading.Lock()


@atexit.register
def _stop_all() -> None:
    for process in _processes:
        process.kill()
        process.wait()


def is_embedded(name: str) -> bool:
    """Whether `provider:id` is one of the small models that the workbench downloads."""
    return name.removeprefix("local:") in MODELS


def model_file(model: str) -> Path:
    return cache_folder() / "models" / f"{model}-q8_0.gguf" if model in MODELS else Path(model).expanduser()


def serve(model: str, progress: OnStep) -> Server:
    """The model's server, downloading and starting it if need be. It lives as long as this process."""
    path = model_file(model)
    with _starting:
        if path in _servers and _servers[path].process.poll() is None:
            return _servers[path]
        key = secrets.token_urlsafe(32)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "workbench.providers.local.server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,  # Ctrl-C is ours to handle
        )
        _processes.append(process)
        assert process.stdin is not None and process.stdout is not None
        # Through a pipe, because any user of the machine can read a command line.
        print(
            json.dumps({"path": str(path), "repository": MODELS.get(model), "key": key}), file=process.stdin, flush=True
        )
        notices: list[str] = []
        for line in process.stdout:
            report = json.loads(line) if line.startswith("{") else {}
            if "address" in report:
                _servers[path] = Server(process, report["address"], key, notices)
                return _servers[path]
            if "error" in report:
                raise WorkbenchError(report["error"])
            if "notice" in report:
                notices.append(report["notice"])
            if "step" in report:
                progress(f"{report['step']} {model}", report["done"], report["total"])
        raise WorkbenchError(f"{path}: llama.cpp stopped while loading it (exit {process.wait()}).")


class Local(Compatible):
    concurrency = 1  # more at once only slows a CPU down
    free = True
    usual_timeout, usual_deadline = 600.0, 3600.0

    def __init__(self, model: str, config: Config) -> None:
        super().__init__(model, config, Endpoint("http://127.0.0.1"))
        self._key, self.elsewhere = "", None
        path = model_file(model)
        # The port changes with every start, and a user's file may change under the same name.
        own = model not in MODELS and path.is_file()
        self.endpoint = f"local/{path.stat().st_size}-{int(path.stat().st_mtime)}" if own else "local"

    def key(self) -> str:
        return self._key

    def check(self) -> None:
        if self.model not in MODELS and not (self.model.endswith(".gguf") and model_file(self.model).is_file()):
            raise WorkbenchError(f"local:{self.model} is not a model. Use {', '.join(MODELS)} or a .gguf file.")

    async def open(self, progress: OnStep) -> None:
        server = await in_daemon_thread(lambda: serve(self.model, progress))
        self.base_url, self._key = f"{server.address}/openai/v1", server.key
        self.notices = [server.notices.pop() for _ in range(len(server.notices))]
        await super().open(progress)

    async def list_models(self) -> list[str]:
        return list(MODELS)
