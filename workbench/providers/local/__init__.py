"""`local:`, the embedded model: llama.cpp in a child process, on loopback, behind a random key."""

import asyncio
import atexit
import json
import secrets
import subprocess
import sys
import threading
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from workbench.config import Config, Endpoint, cache_folder
from workbench.errors import WorkbenchError
from workbench.providers.base import Listener
from workbench.providers.chat import Compatible
from workbench.providers.local import cores
from workbench.providers.threads import in_daemon_thread
from workbench.records import Request, Response
from workbench.steps import OnStep

MODELS = {f"smollm2-{size.lower()}": f"HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("135M", "360M", "1.7B")}
DEFAULT = "local:smollm2-360m"
CAVEAT = "is a small model that almost never rejects. It shows how the workbench works, not what is possible."


_CALM_LOOKS = 3


@dataclass(slots=True)
class Server:
    process: "subprocess.Popen[str]"
    address: str
    key: str
    notices: list[str]
    alone: bool
    """Whether it was started to decode on every core."""
    calm_looks: int = 0
    in_use: int = 0

    def suits(self, idle: bool) -> bool:
        """It gives cores up at once, and takes them only after a while, since a restart takes a second."""
        self.calm_looks = self.calm_looks + 1 if idle else 0
        return idle if self.alone else self.calm_looks < _CALM_LOOKS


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
    """The model's server, downloaded and started if need be, and restarted when the cores turn busy or idle."""
    path = model_file(model)
    with _starting:
        running = _servers.get(path) if path in _servers and _servers[path].process.poll() is None else None
        if running and running.in_use:
            return running
        idle = _servers.keys() <= {path} and cores.are_idle()  # two models take turns unforeseeably
        if running and running.suits(idle):
            return running
        if running:
            running.process.kill()
            running.process.communicate()
        key = secrets.token_urlsafe(32)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "workbench.providers.local.server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,  # Ctrl-C is ours to handle
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same on Windows
        )
        _processes.append(process)
        assert process.stdin is not None and process.stdout is not None
        # Through a pipe, because any user of the machine can read a command line.
        print(
            json.dumps({"path": str(path), "repository": MODELS.get(model), "key": key, "alone": idle}),
            file=process.stdin,
            flush=True,
        )
        notices: list[str] = []
        for line in process.stdout:
            report = json.loads(line) if line.startswith("{") else {}
            if "address" in report:
                _servers[path] = Server(process, report["address"], key, notices, idle)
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
        self._key, self.elsewhere, self._checking = "", None, asyncio.Lock()
        path = model_file(model)
        # The port changes with every start, and a user's file may change under the same name.
        own = model not in MODELS and path.is_file()
        self.endpoint = f"local/{path.stat().st_size}-{int(path.stat().st_mtime)}" if own else "local"

    def key(self) -> str:
        return self._key

    def check(self) -> None:
        if self.model not in MODELS and not (self.model.endswith(".gguf") and model_file(self.model).is_file()):
            raise WorkbenchError(f"local:{self.model} is not a model. Use {', '.join(MODELS)} or a .gguf file.")
        if find_spec("xllamacpp") is None:
            raise WorkbenchError(
                f"local:{self.model} needs the package xllamacpp, which is not installed, and may have no wheel for "
                "this system. Choose another model; Ollama's need no key either."
            )

    async def open(self, progress: OnStep) -> None:
        server = await in_daemon_thread(lambda: serve(self.model, progress))
        self.base_url, self._key = f"{server.address}/openai/v1", server.key
        self.notices = [server.notices.pop() for _ in range(len(server.notices))]
        await super().open(progress)

    async def complete(self, request: Request, listener: Listener) -> Response:
        async with self._checking:
            server = await in_daemon_thread(lambda: serve(self.model, lambda *_: None))
            if server.key != self._key:
                await self.close()
                self.base_url, self._key = f"{server.address}/openai/v1", server.key
                await super().open(lambda *_: None)
            server.in_use += 1
        try:
            return await super().complete(request, listener)
        finally:
            server.in_use -= 1

    async def list_models(self) -> list[str]:
        return list(MODELS)
