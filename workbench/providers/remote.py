"""What every provider behind HTTP shares: one attempt, from the request to a whole response or a fault."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlencode

from workbench.axes import caption, spelled
from workbench.config import Config, Endpoint
from workbench.errors import WorkbenchError
from workbench.keys import check_trusted, filled, is_secret_name, secret, variable, without_password
from workbench.providers.allowances import allowances
from workbench.providers.base import Blocked, Fault, Listener, Provider, Remedy, TooLarge
from workbench.providers.connecting import Stall, check_address, connection_fault, proxy_for
from workbench.providers.faults import HttpError, status_fault
from workbench.providers.pricing import tier_in
from workbench.providers.wire import EventReader
from workbench.records import Request, Response, Usage

_LONGEST_TIMEOUT = 600.0
_USAGE_WAIT = 2.0  # seconds after the stop reason, for the usage and the terminator
_CLOSE_WAIT = 0.05  # after the terminator, for the end of the body, which lets the connection be used again
_CUT_OFF = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_BLOCKS = re.compile(r"refusal|content_filter|safety|prohibited|recitation|blocklist|spii|sensitive|guardrail")
_BROKEN = re.compile(r"abort|error|cancel|insufficient_system|malformed|pause_turn|failed")
_NOT_FOR_CHAT = re.compile(
    r"(?i)embed|whisper|transcribe|speech|orpheus|dall-e|moderation|realtime|rerank|prompt-guard|minilm"
    r"|(?<![a-z])(?:tts|stt|asr|audio|image|imagen|sora|veo|bge|e5|gte)(?![a-z])"
)

Incoming = tuple[Mapping[str, str], AsyncIterator[bytes]]
"""A reply's headers, and its body as it comes."""


@dataclass(slots=True)
class Reply:
    """A response while it arrives."""

    listener: Listener
    text: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    stop_reason: str | None = None
    stop_detail: str = ""
    usage: dict[str, Any] = field(default_factory=dict)
    tier: dict[str, Any] = field(default_factory=dict)
    """The service tier, where the reply states it."""
    ended: bool = False
    """Whether the protocol has said that nothing follows."""
    first_at: float | None = None
    last_at: float = 0.0

    def say(self, piece: str) -> None:
        self.text.append(piece)
        self.listener.text(piece)

    def think(self, piece: str) -> None:
        self.reasoning.append(piece)
        self.listener.reasoning(piece)


def chat_models(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if not _NOT_FOR_CHAT.search(name))


class RemoteProvider(Provider):
    own_address = ""
    address_env = ""
    """The variable that moves it from `own_address`."""
    usual_timeout = 45.0
    alternatives: Mapping[str, str] = {}
    """Another name to try for a parameter that the model refuses."""

    def __init__(self, model: str, config: Config, endpoint: Endpoint | None = None) -> None:
        super().__init__(model, config)
        endpoint = endpoint or Endpoint(variable(self.address_env) or self.own_address, self.key_env)
        self.base_url, _, query = endpoint.base_url.partition("?")
        self.key_env, self._headers = endpoint.key_env, endpoint.headers
        self._query = dict(parse_qsl(query)) | dict(endpoint.query)
        public = urlencode({name: value for name, value in self._query.items() if not is_secret_name(name)})
        self.endpoint = without_password(self.base_url).rstrip("/") + (f"?{public}" if public else "")
        self.elsewhere = None if self.endpoint == self.own_address else self.endpoint
        self.timeout = config.timeout or self.usual_timeout
        self._refused: set[str] = set()
        self._refused_values: set[str] = set()
        """Another arm may send the same parameter with a value that is taken."""
        self._stalls: dict[int, int] = {}

    def parameters(self, asked: Mapping[str, Any], stream: bool) -> dict[str, Any]:
        """The request's parameters under this protocol's names."""
        return dict(asked)

    def send(
        self, request: Request, parameters: dict[str, Any], stream: bool, timeout: float
    ) -> AbstractAsyncContextManager[Incoming]:
        """Raises Refusal for an HTTP error."""
        raise NotImplementedError

    def read(self, event: Any, reply: Reply) -> None:
        """Take in one event of a stream, or a whole reply."""
        raise NotImplementedError

    def usage(self, stated: dict[str, Any]) -> Usage:
        raise NotImplementedError

    def stated_cost(self, stated: dict[str, Any]) -> float | None:
        return None

    def key(self) -> str:
        if self.key_env is None:
            return "none"
        value = secret(self.key_env)
        if not value:
            raise WorkbenchError(f"{self.key_env} is not set. Export it, or add {self.key_env}=… to .env.")
        if not (value.isascii() and value.isprintable()):
            raise WorkbenchError(f"{self.key_env} holds characters that no key has. Paste it again.")
        if self.address_env and self.elsewhere:
            check_trusted(self.key_env, self.address_env)
        return value

    def headers_and_query(self) -> tuple[dict[str, str], dict[str, str]]:
        return filled(self._headers, f"a header for {self.endpoint}"), filled(
            self._query, f"the query for {self.endpoint}"
        )

    def check(self) -> None:
        self.key()
        check_address(self.base_url)
        proxy_for(self.base_url)
        self.headers_and_query()

    async def complete(self, request: Request, listener: Listener) -> Response:
        while True:
            stream, parameters = "stream" not in self._refused, {}
            for name, value in self.parameters(request.parameters, stream).items():
                usable = self.alternatives.get(name, name) if name in self._refused else name
                if usable not in self._refused and caption(usable, value) not in self._refused_values:
                    parameters[usable] = value
            try:
                response = await self._attempt(request, parameters, stream, listener)
            except HttpError as error:
                refused = error.parameter_among(parameters | {"stream": True} if stream else parameters)
                if refused is None:
                    raise self.fault(error) from error
                self._go_without(refused, parameters.get(refused), listener)
            except Fault:
                raise
            except Exception as error:
                fault = self.fault(error)
                if isinstance(fault, Stall):
                    self._stalls[id(request)] = self._stalls.get(id(request), 0) + 1
                raise fault from error
            else:
                self._stalls.pop(id(request), None)
                return response

    def _go_without(self, name: str, value: Any, listener: Listener) -> None:
        if name == "stream":
            self._refused.add(name)
            listener.notice("streaming is refused, so each response comes whole.")
        elif name in self.alternatives:
            self._refused.add(name)
            if self.alternatives[name] in self._refused:
                listener.notice(f'the model refuses "{name}", so it is left out.')
        else:
            self._refused_values.add(caption(name, value))
            listener.notice(f'the model refuses "{name}" as {spelled(value)}, so it is left out.')

    async def _attempt(
        self, request: Request, parameters: dict[str, Any], stream: bool, listener: Listener
    ) -> Response:
        # A model that thinks in silence is not stalled, so each retry is more patient.
        timeout = min(self.timeout * 2 ** self._stalls.get(id(request), 0), max(self.timeout, _LONGEST_TIMEOUT))
        reply, started = Reply(listener), time.perf_counter()
        async with self.send(request, parameters, stream, timeout if stream else self.deadline) as (headers, body):
            listener.admitted(allowances(headers))
            try:
                await self._receive(body, reply)
            except Exception:
                if not reply.stop_reason:  # after that, the answer is whole whatever happens
                    raise
        if not (reply.stop_reason or (reply.ended and reply.usage)):
            html = "html" in headers.get("content-type", "")
            raise Fault(
                Remedy.RETRY, "the server sent an HTML page" if html else "the stream ended with no stop reason"
            )
        raw, usage, reason = "".join(reply.text), self.usage(reply.usage), (reply.stop_reason or "").lower()
        tier = tier_in(parameters | reply.tier | reply.usage)
        if fault := _stop_fault(reason, reply.stop_detail, raw):
            fault.tier = tier
            fault.usage, fault.cost = usage, self.stated_cost(reply.usage)
            raise fault
        at_limit = (usage.output or 0) >= request.parameters.get("max_tokens", float("inf"))
        return Response(
            raw=raw,
            reasoning="".join(reply.reasoning),
            stop_reason=reply.stop_reason,
            truncated=reason in _CUT_OFF or (at_limit and not (reason and raw.strip())),
            usage=usage,
            latency=reply.last_at - started,
            first_token=reply.first_at - started if stream and reply.first_at else None,
            cost=self.stated_cost(reply.usage),
            parameters=parameters,
            tier=tier,
        )

    async def _receive(self, body: AsyncIterator[bytes], reply: Reply) -> None:
        """Until the body ends, or until the reply is whole and the server merely leaves the connection open."""
        reader, loop = EventReader(), asyncio.get_running_loop()

        def take(events: list[Any]) -> None:
            if events:
                reply.last_at = time.perf_counter()
            for event in events:
                self.read(event, reply)
            if reply.first_at is None and (reply.text or reply.reasoning):
                reply.first_at = reply.last_at
            reply.ended = reply.ended or reader.done

        patience = asyncio.timeout(None)
        try:
            async with patience:
                async for chunk in body:
                    if not reader.done and (events := reader.feed(chunk)):
                        take(events)
                    if reply.ended or reader.done or reply.stop_reason:
                        wait = _CLOSE_WAIT if reply.ended or reader.done else _USAGE_WAIT
                        patience.reschedule(min(loop.time() + wait, patience.when() or float("inf")))
        except TimeoutError:
            if not patience.expired():
                raise
        with suppress(ValueError):
            take(reader.finish())

    def fault(self, error: Exception) -> Fault:
        if isinstance(error, HttpError):
            return status_fault(error.status, error.body, error.headers, self.key_env)
        return connection_fault(error, self.elsewhere or self.own_address or self.endpoint, proxy_for(self.base_url))


def _stop_fault(reason: str, detail: str, text: str) -> Fault | None:
    cause = f"{reason}: {detail}" if detail else reason
    if _BLOCKS.search(reason):
        return Blocked(Remedy.FAIL_REQUEST, f"the provider blocked the response ({cause})")
    if reason == "model_context_window_exceeded" and not text.strip():
        return TooLarge(Remedy.FAIL_REQUEST, "the model's context was full before the answer began")
    if _BROKEN.search(reason) or (reason.startswith("tool_") and not text.strip()):
        return Fault(Remedy.RETRY, f"the response broke off ({cause})")
    return None
