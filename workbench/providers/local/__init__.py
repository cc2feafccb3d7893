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

MODELS = {
    "granite-350m": "ibm-granite/granite-4.0-350m",
    "smollm2-135m": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "smollm2-360m": "HuggingFaceTB/SmolLM2-360M-Instruct",
    "smollm2-1.7b": "HuggingFaceTB/SmolLM2-1.7B-Instruct",
}
DOWNLOAD_MB = {"granite-350m": 712, "smollm2-135m": 271, "smollm2-360m": 726, "smollm2-1.7b": 3425}
DEFAULT = "local:granite-350m"
CAVEAT = "is a very small model. It shows how the workbench works, not how good a model can be."


_IDLE_CHECKS_BEFORE_RESTART = 3


@dataclass(slots=True)
class Server:
    """A running llama.cpp server."""

    process: "subprocess.Popen[str]"
    address: str
    key: str
    notices: list[str]
    uses_all_cores: bool
    idle_checks_in_a_row: int = 0
    active_requests: int = 0

    def record_check(self, cores_are_idle: bool) -> None:
        self.idle_checks_in_a_row = self.idle_checks_in_a_row + 1 if cores_are_idle else 0

    @property
    def needs_restart(self) -> bool:
        """Whether the server must restart with a different number of threads.

        It releases cores at the first busy check. It takes them only after several idle checks, because a restart takes
        a second.
        """
        if self.uses_all_cores:
            return self.idle_checks_in_a_row == 0
        return self.idle_checks_in_a_row >= _IDLE_CHECKS_BEFORE_RESTART


_servers: dict[Path, Server] = {}
_processes: list["subprocess.Popen[str]"] = []
_servers_lock = threading.Lock()


@atexit.register
def _stop_all() -> None:
    for process in _processes:
        process.kill()
        process.wait()


def is_embedded(name: str) -> bool:
    """Return whether `provider:id` is one of the small models that the workbench downloads."""
    return name.removeprefix("local:") in MODELS


def model_file(model: str) -> Path:
    """Return the GGUF file of an embedded model, or the user's own file that `model` names."""
    if model in MODELS:
        return cache_folder() / "models" / f"{model}-q8_0.gguf"
    return Path(model).expanduser()


def download_note(name: str) -> str:
    """Return a note on what the first use of `provider:id` will download, or "" if it downloads nothing."""
    model = name.removeprefix("local:")
    if model not in MODELS or model_file(model).exists():
        return ""
    return f"Its first use downloads {DOWNLOAD_MB[model]:,} MB."


def _start_server(model: str, path: Path, use_all_cores: bool, progress: OnStep) -> Server:
    """Start the child process, and follow its reports until it is listening."""
    key = secrets.token_urlsafe(32)
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "workbench.providers.local.server"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,  # only the parent handles Ctrl-C
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same on Windows
    )
    _processes.append(process)
    assert process.stdin is not None and process.stdout is not None
    # The key goes through a pipe, because any user of the machine can read a command line.
    options = {"path": str(path), "repository": MODELS.get(model), "key": key, "alone": use_all_cores}
    print(json.dumps(options), file=process.stdin, flush=True)

    notices: list[str] = []
    for line in process.stdout:
        if not line.startswith("{"):
            continue
        report = json.loads(line)
        if "address" in report:
            return Server(process, report["address"], key, notices, use_all_cores)
        if "error" in report:
            raise WorkbenchError(report["error"])
        if "notice" in report:
            notices.append(report["notice"])
        if "step" in report:
            progress(f"{report['step']} {model}", report["done"], report["total"])
    raise WorkbenchError(f"{path}: llama.cpp stopped while loading it (exit {process.wait()}).")


def _running_server(path: Path) -> Server | None:
    server = _servers.get(path)
    if server and server.process.poll() is None:
        return server
    return None


def serve(model: str, progress: OnStep) -> Server:
    """Return the model's server, after downloading and starting it if needed.

    It is restarted when the cores become busy or idle.
    """
    path = model_file(model)
    with _servers_lock:
        server = _running_server(path)
        if server and server.active_requests:
            return server
        is_only_model = _servers.keys() <= {path}  # with two, there is no telling when the other needs the cores
        cores_are_idle = is_only_model and cores.are_idle()
        if server:
            server.record_check(cores_are_idle)
            if not server.needs_restart:
                return server
            server.process.kill()
            server.process.communicate()
        _servers[path] = _start_server(model, path, cores_are_idle, progress)
        return _servers[path]


def _endpoint_of(model: str) -> str:
    """Return a stable endpoint name for the model.

    The address cannot be used, because its port changes with every start. A user's file may change under the same name,
    so its size and time are included.
    """
    path = model_file(model)
    if model in MODELS or not path.is_file():
        return "local"
    status = path.stat()
    return f"local/{status.st_size}-{int(status.st_mtime)}"


def _ignore_progress(what: str, done: int, total: int) -> None:
    pass


class Local(Compatible):
    concurrency = 1  # more at once only slows a CPU down
    free = True
    default_timeout = 600.0
    default_deadline = 3600.0

    def __init__(self, model: str, config: Config) -> None:
        super().__init__(model, config, Endpoint("http://127.0.0.1"))
        self.endpoint = _endpoint_of(model)
        self.custom_address = None
        self._key = ""
        self._restart_lock = asyncio.Lock()

    def key(self) -> str:
        return self._key

    def check(self) -> None:
        is_gguf_file = self.model.endswith(".gguf") and model_file(self.model).is_file()
        if self.model not in MODELS and not is_gguf_file:
            raise WorkbenchError(f"local:{self.model} is not a model. Use {', '.join(MODELS)} or a .gguf file.")
        if find_spec("xllamacpp") is None:
            raise WorkbenchError(
                f"local:{self.model} needs the package xllamacpp, which is not installed, and may have no wheel for "
                "this system. Choose another model. Ollama's models also need no key."
            )

    async def _connect_to(self, server: Server) -> None:
        self.base_url = f"{server.address}/openai/v1"
        self._key = server.key
        await super().open(_ignore_progress)

    async def open(self, progress: OnStep) -> None:
        server = await in_daemon_thread(lambda: serve(self.model, progress))
        self.notices = list(server.notices)
        server.notices.clear()  # each is shown once, though the server outlives this provider
        await self._connect_to(server)

    async def complete(self, request: Request, listener: Listener) -> Response:
        async with self._restart_lock:
            server = await in_daemon_thread(lambda: serve(self.model, _ignore_progress))
            was_restarted = server.key != self._key
            if was_restarted:
                await self.close()
                await self._connect_to(server)
            server.active_requests += 1
        try:
            return await super().complete(request, listener)
        finally:
            server.active_requests -= 1

    async def list_models(self) -> list[str]:
        return list(MODELS)
