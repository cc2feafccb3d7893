"""Ollama's own chat API. Its OpenAI-compatible one cuts long prompts in silence, and ignores the Modelfile."""

import ipaddress
import json
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any

from workbench.axes import spelled
from workbench.config import Config, Endpoint
from workbench.keys import variable
from workbench.providers.base import Fault, Listener, Remedy, TooLarge, count
from workbench.providers.faults import event_fault
from workbench.providers.plain import PlainProvider
from workbench.providers.remote import Incoming, Reply, chat_models
from workbench.records import Request, Response, Usage

# What Ollama 0.24 takes, beside `options` and inside it. It ignores any other name.
_BESIDE_OPTIONS = ("think", "format", "keep_alive", "logprobs", "top_logprobs", "tools")
_OPTIONS = (
    "num_keep", "seed", "num_predict", "top_k", "top_p", "min_p", "typical_p", "repeat_last_n", "temperature",
    "repeat_penalty", "presence_penalty", "frequency_penalty", "stop", "num_ctx", "num_batch", "num_gpu", "main_gpu",
    "use_mmap", "num_thread",
)  # fmt: skip
KNOWN_PARAMETERS = frozenset((*_BESIDE_OPTIONS, *_OPTIONS))
_RENAMED = {
    "max_tokens": "num_predict",
    "reasoning_effort": "think",
    "repetition_penalty": "repeat_penalty",
    "stop_sequences": "stop",
    "response_format": "format",
}
_THINK_LEVELS = (True, False, "low", "medium", "high", "max")
_EVERY_INTERFACE = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}


def ollama_address(given: str) -> str:
    """From any form of OLLAMA_HOST, which also tells the server where to listen."""
    scheme, stated, rest = given.strip().strip("\"'").rpartition("://")
    place, _, path = rest.partition("/")
    user, at, place = place.rpartition("@")
    try:
        host, port = f"[{ipaddress.IPv6Address(place.strip('[]'))}]", ""
    except ValueError:
        host, _, port = place.rpartition(":") if ":" in place else (place, "", "")
    if not stated:
        scheme, port = ("https", port) if host == "ollama.com" else ("http", port or "11434")
    address = f"{scheme}://{user}{at}{_EVERY_INTERFACE.get(host, host)}{f':{port}' if port else ''}/{path}"
    return address.rstrip("/").removesuffix("/v1").removesuffix("/api")


def _format(value: Any) -> Any:
    """From OpenAI's `response_format`. None if it has no counterpart."""
    if not isinstance(value, dict):
        return None
    if value.get("type") == "json_object":
        return "json"
    described = value.get("json_schema")
    return described.get("schema") if isinstance(described, dict) else None


def _translate(name: str, value: Any) -> tuple[str, Any] | None:
    """The parameter as Ollama takes it. None if it has no such parameter, or no such value."""
    if name == "response_format":
        value = _format(value)
    name = _RENAMED.get(name, name)
    if name == "stop" and not isinstance(value, list):
        value = [str(value)]
    if name == "think" and value == "none":
        value = False
    if value is None or name not in KNOWN_PARAMETERS or (name == "think" and value not in _THINK_LEVELS):
        return None
    return name, value


class Ollama(PlainProvider):
    own_address = "http://127.0.0.1:11434"
    concurrency = 2
    usual_timeout, usual_deadline = 300.0, 3600.0

    def __init__(self, model: str, config: Config) -> None:
        super().__init__(model, config, Endpoint(ollama_address(variable("OLLAMA_HOST") or "")))
        self.endpoint += "/v1"  # as in the identities of stored responses
        self.free = not model.endswith("cloud")

    def parameters(self, asked: Mapping[str, Any], stream: bool) -> dict[str, Any]:
        return dict(filter(None, (_translate(name, value) for name, value in asked.items())))

    async def complete(self, request: Request, listener: Listener) -> Response:
        for name, value in request.parameters.items():
            if _translate(name, value) is None:
                listener.notice(f'Ollama does not know "{name}" as {spelled(value)}, so it is left out.')
        return await super().complete(request, listener)

    def send(
        self, request: Request, parameters: dict[str, Any], stream: bool, timeout: float
    ) -> AbstractAsyncContextManager[Incoming]:
        body = {"model": self.model, "messages": request.messages, "stream": stream, "truncate": False, "shift": False}
        body |= {name: value for name, value in parameters.items() if name in _BESIDE_OPTIONS}
        body["options"] = {name: value for name, value in parameters.items() if name not in _BESIDE_OPTIONS}
        return self.exchange("POST", f"{self.base_url}/api/chat", body, timeout)

    def read(self, event: Any, reply: Reply) -> None:
        if error := event.get("error"):
            raise event_fault(error, None)
        message = event.get("message") or {}
        if piece := message.get("thinking"):
            reply.think(str(piece))
        if piece := message.get("content"):
            reply.say(str(piece))
        if event.get("done"):
            reply.stop_reason, reply.usage, reply.ended = str(event.get("done_reason") or "stop"), event, True

    def usage(self, stated: dict[str, Any]) -> Usage:
        return Usage(count(stated.get("prompt_eval_count")), count(stated.get("eval_count")))

    def fault(self, error: Exception) -> Fault:
        fault = super().fault(error)
        if isinstance(fault, TooLarge):
            return TooLarge(Remedy.FAIL_REQUEST, f"{fault}. Raise num_ctx, or OLLAMA_CONTEXT_LENGTH on the server")
        return fault

    async def list_models(self) -> list[str]:
        try:
            async with self.exchange("GET", f"{self.base_url}/api/tags", None, self.timeout) as (_, body):
                models = json.loads(b"".join([chunk async for chunk in body]))["models"] or ()
            return chat_models(m["name"] for m in models if "bert" not in (m.get("details") or {}).get("family", ""))
        except Exception as error:
            raise self.fault(error) from error
