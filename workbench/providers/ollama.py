"""Ollama's own chat API. Its OpenAI-compatible one silently truncates long prompts, and ignores the Modelfile."""

import ipaddress
import json
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any

from workbench.axes import value_as_typed
from workbench.config import Config, Endpoint
from workbench.keys import variable
from workbench.providers.base import Fault, Listener, Remedy, TooLarge, token_count
from workbench.providers.faults import event_fault
from workbench.providers.plain import PlainProvider
from workbench.providers.remote import Incoming, Reply, chat_models
from workbench.records import Request, Response, Usage

# The parameters that Ollama 0.24 takes, at the top of the body and inside `options`. It ignores any other name.
_TOP_LEVEL_PARAMETERS = ("think", "format", "keep_alive", "logprobs", "top_logprobs", "tools")
_OPTIONS = (
    "num_keep", "seed", "num_predict", "top_k", "top_p", "min_p", "typical_p", "repeat_last_n", "temperature",
    "repeat_penalty", "presence_penalty", "frequency_penalty", "stop", "num_ctx", "num_batch", "num_gpu", "main_gpu",
    "use_mmap", "num_thread",
)  # fmt: skip
KNOWN_PARAMETERS = frozenset((*_TOP_LEVEL_PARAMETERS, *_OPTIONS))
_RENAMED = {
    "max_tokens": "num_predict",
    "reasoning_effort": "think",
    "repetition_penalty": "repeat_penalty",
    "stop_sequences": "stop",
    "response_format": "format",
}
_THINK_LEVELS = (True, False, "low", "medium", "high", "max")
_LOOPBACK_FOR_WILDCARD = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}
_DEFAULT_PORT = "11434"


def _split_host_and_port(text: str) -> tuple[str, str]:
    """Return the host and the port, which is empty if there is none. An IPv6 address is put in brackets."""
    with suppress(ValueError):
        return f"[{ipaddress.IPv6Address(text.strip('[]'))}]", ""
    if ":" not in text:
        return text, ""
    host, _, port = text.rpartition(":")
    return host, port


def ollama_address(given: str) -> str:
    """Make a base URL from any form of OLLAMA_HOST, a variable that also tells the server where to listen."""
    unquoted = given.strip().strip("\"'")
    scheme, has_scheme, rest = unquoted.rpartition("://")
    authority, _, path = rest.partition("/")
    user, at_sign, host_and_port = authority.rpartition("@")
    host, port = _split_host_and_port(host_and_port)
    if not has_scheme:
        if host == "ollama.com":
            scheme = "https"
        else:
            scheme = "http"
            port = port or _DEFAULT_PORT
    host = _LOOPBACK_FOR_WILDCARD.get(host, host)
    port_suffix = f":{port}" if port else ""
    address = f"{scheme}://{user}{at_sign}{host}{port_suffix}/{path}"
    return address.rstrip("/").removesuffix("/v1").removesuffix("/api")


def _ollama_format(response_format: Any) -> Any:
    """Translate OpenAI's `response_format`. Return None if Ollama has no counterpart."""
    if not isinstance(response_format, dict):
        return None
    if response_format.get("type") == "json_object":
        return "json"
    json_schema = response_format.get("json_schema")
    return json_schema.get("schema") if isinstance(json_schema, dict) else None


def _translate(name: str, value: Any) -> tuple[str, Any] | None:
    """Translate a parameter's name and value. Return None if Ollama has no such parameter, or no such value."""
    if name == "response_format":
        value = _ollama_format(value)
    name = _RENAMED.get(name, name)
    if name == "stop" and not isinstance(value, list):
        value = [str(value)]
    if name == "think":
        if value == "none":
            value = False
        if value not in _THINK_LEVELS:
            return None
    if value is None or name not in KNOWN_PARAMETERS:
        return None
    return name, value


def _is_embedding_model(model: dict[str, Any]) -> bool:
    details = model.get("details") or {}
    return "bert" in details.get("family", "")


class Ollama(PlainProvider):
    default_address = "http://127.0.0.1:11434"
    concurrency = 2
    default_timeout = 300.0
    default_deadline = 3600.0

    def __init__(self, model: str, config: Config) -> None:
        address = ollama_address(variable("OLLAMA_HOST") or "")
        super().__init__(model, config, Endpoint(address))
        self.endpoint += "/v1"  # as in the identities of stored responses
        self.free = not model.endswith("cloud")

    def translate_parameters(self, parameters: Mapping[str, Any], stream: bool) -> dict[str, Any]:
        pairs = (_translate(name, value) for name, value in parameters.items())
        return dict(pair for pair in pairs if pair is not None)

    async def complete(self, request: Request, listener: Listener) -> Response:
        for name, value in request.parameters.items():
            if _translate(name, value) is None:
                listener.notice(f'Ollama does not support "{name}" = {value_as_typed(value)}, so it is left out.')
        return await super().complete(request, listener)

    def send(
        self, request: Request, parameters: dict[str, Any], stream: bool, timeout: float
    ) -> AbstractAsyncContextManager[Incoming]:
        body = {"model": self.model, "messages": request.messages, "stream": stream, "truncate": False, "shift": False}
        body |= {name: value for name, value in parameters.items() if name in _TOP_LEVEL_PARAMETERS}
        body["options"] = {name: value for name, value in parameters.items() if name not in _TOP_LEVEL_PARAMETERS}
        return self.exchange("POST", f"{self.base_url}/api/chat", body, timeout)

    def read_event(self, event: Any, reply: Reply) -> None:
        if error := event.get("error"):
            raise event_fault(error, None)
        message = event.get("message") or {}
        if thinking := message.get("thinking"):
            reply.add_reasoning(str(thinking))
        if content := message.get("content"):
            reply.add_text(str(content))
        if event.get("done"):
            reply.stop_reason = str(event.get("done_reason") or "stop")
            reply.usage = event
            reply.ended = True

    def parse_usage(self, usage: dict[str, Any]) -> Usage:
        return Usage(token_count(usage.get("prompt_eval_count")), token_count(usage.get("eval_count")))

    def fault_for(self, error: Exception) -> Fault:
        fault = super().fault_for(error)
        if isinstance(fault, TooLarge):
            return TooLarge(Remedy.FAIL_REQUEST, f"{fault}. Raise num_ctx, or OLLAMA_CONTEXT_LENGTH on the server")
        return fault

    async def list_models(self) -> list[str]:
        try:
            async with self.exchange("GET", f"{self.base_url}/api/tags", None, self.timeout) as (_, body):
                chunks = [chunk async for chunk in body]
            models = json.loads(b"".join(chunks))["models"] or ()
            return chat_models(model["name"] for model in models if not _is_embedding_model(model))
        except Exception as error:
            raise self.fault_for(error) from error
