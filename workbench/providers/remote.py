"""The base of every HTTP provider: one attempt, from the request to a complete response or a fault."""

import asyncio
import math
import re
import time
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field
from itertools import product
from typing import Any
from urllib.parse import parse_qsl, urlencode

from workbench import secrecy
from workbench.axes import caption, value_as_typed
from workbench.config import Config, Endpoint, origin_of
from workbench.consent import confirm_sending
from workbench.errors import WorkbenchError
from workbench.keys import (
    address_variables,
    check_sendable,
    check_trusted,
    expand_url,
    expand_variables,
    is_printable_ascii,
    require_variables,
    secret,
    variable,
    variables_in,
    with_their_sources,
    without_credentials,
    without_password,
)
from workbench.providers.allowances import allowances
from workbench.providers.base import Blocked, Fault, Listener, Provider, Remedy, TooLarge
from workbench.providers.connecting import Stall, check_address, connection_fault, proxy_for
from workbench.providers.faults import HttpError, status_fault
from workbench.providers.pricing import tier_in
from workbench.providers.wire import EventReader
from workbench.records import Request, Response, Usage
from workbench.text import digest

_LONGEST_TIMEOUT = 600.0
USAGE_WAIT = 2.0  # seconds after the stop reason, for the usage and the terminator
_CLOSE_WAIT = 0.05  # seconds after the terminator, for the end of the body, which lets the connection be reused
TRUNCATED_REASONS = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_BLOCKED_REASON = re.compile(r"refusal|content_filter|safety|prohibited|recitation|blocklist|spii|sensitive|guardrail")
_BROKEN_REASON = re.compile(r"abort|error|cancel|insufficient_system|malformed|pause_turn|failed")
_NOT_FOR_CHAT = re.compile(
    r"(?i)embed|whisper|transcribe|speech|orpheus|dall-e|moderation|realtime|rerank|prompt-guard|minilm"
    r"|(?<![a-z])(?:tts|stt|asr|audio|image|imagen|sora|veo|bge|e5|gte)(?![a-z])"
)

Incoming = tuple[Mapping[str, str], AsyncIterator[bytes]]
"""A reply's headers, and the chunks of its body as they arrive."""


@dataclass(slots=True)
class Reply:
    """A response that is still arriving."""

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
    first_token_at: float | None = None
    last_event_at: float = 0.0

    def add_text(self, piece: str) -> None:
        self.text.append(piece)
        self.listener.text(piece)

    def add_reasoning(self, piece: str) -> None:
        self.reasoning.append(piece)
        self.listener.reasoning(piece)

    @property
    def is_whole(self) -> bool:
        return bool(self.stop_reason or (self.ended and self.usage))


def chat_models(names: Iterable[str]) -> list[str]:
    """Sort model names, leaving out those for embeddings, speech, images and the like."""
    return sorted(name for name in names if not _NOT_FOR_CHAT.search(name))


class RemoteProvider(Provider):
    """A model behind HTTP. A subclass supplies the protocol: `send`, `read_event` and `parse_usage`."""

    default_address = ""
    address_env = ""
    """The environment variable that overrides `default_address`."""
    default_timeout = 45.0
    fallback_names: Mapping[str, str] = {}
    """Another name to try for a parameter that the model does not support."""

    def __init__(self, model: str, config: Config, endpoint: Endpoint | None = None) -> None:
        super().__init__(model, config)
        if endpoint is None:
            address = variable(self.address_env) or self.default_address
            endpoint = Endpoint(address, self.key_env)
        self._address, _, written_query = endpoint.base_url.partition("?")
        self.base_url, _, query = expand_url(self._address).partition("?")
        self.key_env = endpoint.key_env
        self._headers = endpoint.headers
        self._untrusted = endpoint.untrusted
        self._from_project = endpoint.from_project
        self._query = dict(parse_qsl(query)) | dict(parse_qsl(written_query)) | dict(endpoint.query)
        self.endpoint = _address_without_secrets(self.base_url, self._query)
        self.custom_address = None if self.endpoint == self.default_address else self.endpoint
        self.timeout = config.timeout or self.default_timeout
        self._unsupported_names: set[str] = set()
        self._unsupported_values: set[str] = set()
        """The unsupported parameters with their values.

        Another arm may send the same parameter with a supported value.
        """
        self._stall_counts: dict[int, int] = {}
        """The number of stalls, by the `id` of the request."""

    def translate_parameters(self, parameters: Mapping[str, Any], stream: bool) -> dict[str, Any]:
        """Return the request's parameters under this protocol's names."""
        return dict(parameters)

    def send(
        self, request: Request, parameters: dict[str, Any], stream: bool, timeout: float
    ) -> AbstractAsyncContextManager[Incoming]:
        """Send the request, and provide the reply's headers and body. Raises HttpError."""
        raise NotImplementedError

    def read_event(self, event: Any, reply: Reply) -> None:
        """Add one event of a stream, or a whole unstreamed body, to `reply`."""
        raise NotImplementedError

    def parse_usage(self, usage: dict[str, Any]) -> Usage:
        """Read the token counts from the reply's usage object."""
        raise NotImplementedError

    def parse_cost(self, usage: dict[str, Any]) -> float | None:
        """Read the cost in dollars from the reply's usage object, if it states one."""
        return None

    def key(self) -> str:
        """Return the API key. Raise WorkbenchError if it is missing, malformed, or must not be sent to this address."""
        if self.key_env is None:
            return "none"
        value = secret(self.key_env)
        if not value:
            raise WorkbenchError(f"{self.key_env} is not set. Export it, or add {self.key_env}=… to .env.")
        if not is_printable_ascii(value):
            raise WorkbenchError(f"{self.key_env} contains characters that are not valid in a key. Paste it again.")
        if self.address_env and self.custom_address:
            check_trusted(self.key_env, self.address_env)
        return value

    def variables_sent(self) -> list[str]:
        """Return the names of the variables whose values reach the server."""
        in_address = [name for name in variables_in(self._address) if name not in address_variables(self._address)]
        key = [self.key_env] if self.key_env else []
        return [*key, *in_address, *variables_in([self._headers, self._query])]

    def headers_and_query(self) -> tuple[dict[str, str], dict[str, str]]:
        """Return the headers and the query with their variables filled in.

        Raise WorkbenchError if a variable must not be sent.
        """
        if self._untrusted:
            check_sendable([*self.variables_sent(), *variables_in(self._address)], self.endpoint)
        else:
            for name, address_name in product(self.variables_sent(), address_variables(self._address)):
                check_trusted(name, address_name)
        headers = expand_variables(self._headers, ("headers",), f"a header for {self.endpoint}")
        query = expand_variables(self._query, ("query",), f"the query for {self.endpoint}")
        for name, value in (headers | query).items():
            if not is_printable_ascii(name + value):
                raise WorkbenchError(
                    f'{self.endpoint}: "{name}" has characters that HTTP cannot carry. Use only ASCII.'
                )
        return headers, query

    def check(self) -> None:
        # Each of these raises WorkbenchError for a set-up that cannot work.
        require_variables(variables_in(self._address), f"the address {self.endpoint}")
        self.key()
        check_address(self.base_url)
        proxy_for(self.base_url)
        self.headers_and_query()

    def confirm_variables(self) -> None:
        if self._from_project:
            indirect = with_their_sources(variables_in(self._address))[len(variables_in(self._address)) :]
            names = with_their_sources([*self.variables_sent(), *indirect])
            confirm_sending(names, origin_of(without_password(self.base_url))[1])

    def fault_for(self, error: Exception) -> Fault:
        """Classify an exception from an attempt."""
        if isinstance(error, HttpError):
            return status_fault(error.status, error.body, error.headers, self.key_env)
        address = self.custom_address or self.default_address or self.endpoint
        return connection_fault(error, address, proxy_for(self.base_url))

    async def complete(self, request: Request, listener: Listener) -> Response:
        """Make one attempt. If the server does not support a parameter, send the request again without it."""
        while True:
            stream = "stream" not in self._unsupported_names
            parameters = self._supported_parameters(request, stream)
            try:
                response = await self._attempt(request, parameters, stream, listener)
            except HttpError as error:
                sent = {**parameters, "stream": True} if stream else parameters
                unsupported = error.unsupported_parameter(sent)
                if unsupported is None:
                    raise self.fault_for(error) from error
                self._mark_unsupported(unsupported, parameters.get(unsupported), listener)
            except Fault:
                raise
            except Exception as error:
                fault = self.fault_for(error)
                if isinstance(fault, Stall):
                    self._stall_counts[id(request)] = self._stall_counts.get(id(request), 0) + 1
                raise fault from error
            else:
                self._stall_counts.pop(id(request), None)
                return response

    def _supported_parameters(self, request: Request, stream: bool) -> dict[str, Any]:
        supported = {}
        for name, value in self.translate_parameters(request.parameters, stream).items():
            if name in self._unsupported_names:
                name = self.fallback_names.get(name, name)
            if name in self._unsupported_names or caption(name, value) in self._unsupported_values:
                continue
            supported[name] = value
        return supported

    def _mark_unsupported(self, name: str, value: Any, listener: Listener) -> None:
        if name == "stream":
            self._unsupported_names.add(name)
            listener.notice("streaming is not supported, so each response arrives all at once.")
        elif name in self.fallback_names:
            self._unsupported_names.add(name)
            if self.fallback_names[name] in self._unsupported_names:
                listener.notice(f'the model does not support "{name}", so it is left out.')
        else:
            self._unsupported_values.add(caption(name, value))
            listener.notice(f'the model does not support "{name}" = {value_as_typed(value)}, so it is left out.')

    def _timeout_for(self, request: Request) -> float:
        """Return the request's timeout. It doubles after each stall, since the model may be reasoning silently."""
        stalls = self._stall_counts.get(id(request), 0)
        longest = max(self.timeout, _LONGEST_TIMEOUT)
        return min(self.timeout * 2.0**stalls, longest)

    async def _attempt(
        self, request: Request, parameters: dict[str, Any], stream: bool, listener: Listener
    ) -> Response:
        timeout = self._timeout_for(request) if stream else self.deadline
        reply = Reply(listener)
        started = time.perf_counter()
        async with self.send(request, parameters, stream, timeout) as (headers, body):
            listener.admitted(allowances(headers))
            try:
                await self._receive(body, reply)
            except Exception:
                if not reply.stop_reason:  # after a stop reason, the answer is complete despite the error
                    raise
        if not reply.is_whole:
            if "html" in headers.get("content-type", ""):
                raise Fault(Remedy.RETRY, "the server sent an HTML page")
            raise Fault(Remedy.RETRY, "the stream ended with no stop reason")

        text = "".join(reply.text)
        usage = self.parse_usage(reply.usage)
        cost = self.parse_cost(reply.usage)
        tier = tier_in(parameters | reply.tier | reply.usage)
        stop_reason = (reply.stop_reason or "").lower()
        if fault := stop_reason_fault(stop_reason, reply.stop_detail, text):
            fault.usage = usage
            fault.cost = cost
            fault.tier = tier
            raise fault
        return Response(
            raw=text,
            reasoning="".join(reply.reasoning),
            stop_reason=reply.stop_reason,
            truncated=_is_truncated(request, stop_reason, text, usage),
            usage=usage,
            latency=reply.last_event_at - started,
            first_token=reply.first_token_at - started if stream and reply.first_token_at else None,
            cost=cost,
            parameters=parameters,
            tier=tier,
        )

    async def _receive(self, body: AsyncIterator[bytes], reply: Reply) -> None:
        """Read until the body ends, or until the reply is whole and the server merely leaves the connection open."""
        reader = EventReader()
        cutoff = asyncio.timeout(None)
        try:
            async with cutoff:
                async for chunk in body:
                    events = [] if reader.done else reader.feed(chunk)
                    if events:
                        self._read_events(events, reader, reply)
                    if reply.ended or reader.done:
                        _expire_within(cutoff, _CLOSE_WAIT)
                    elif reply.stop_reason:
                        _expire_within(cutoff, USAGE_WAIT)
        except TimeoutError:
            if not cutoff.expired():
                raise
        with suppress(ValueError):
            self._read_events(reader.finish(), reader, reply)

    def _read_events(self, events: list[Any], reader: EventReader, reply: Reply) -> None:
        if events:
            reply.last_event_at = time.perf_counter()
        for event in events:
            self.read_event(event, reply)
        if reply.first_token_at is None and (reply.text or reply.reasoning):
            reply.first_token_at = reply.last_event_at
        if reader.done:
            reply.ended = True


def _address_without_secrets(base_url: str, query: Mapping[str, str]) -> str:
    """Return the address without credentials.

    Any other secret becomes a short hash, because it may select which system answers.
    """

    def hashed(path: secrecy.Path, value: str) -> str:
        return f"hidden-{digest(value)[:6]}"

    address = secrecy.url_with_secrets_replaced(without_password(base_url).rstrip("/"), hashed)
    address = without_credentials(address)
    public = {name: value for name, value in query.items() if not secrecy.names_a_credential(name)}
    public_query = urlencode(secrecy.with_secrets_replaced(public, ("query",), hashed))
    return f"{address}?{public_query}" if public_query else address


def _expire_within(timeout: asyncio.Timeout, seconds: float) -> None:
    """Bring a timeout forward to `seconds` from now, unless it is due sooner."""
    due = asyncio.get_running_loop().time() + seconds
    timeout.reschedule(min(due, timeout.when() or math.inf))


def _is_truncated(request: Request, stop_reason: str, text: str, usage: Usage) -> bool:
    """Return whether the output limit cut the response off.

    Without a stop reason or any text, the token count decides.
    """
    if stop_reason in TRUNCATED_REASONS:
        return True
    if stop_reason and text.strip():
        return False
    output_limit: float = request.parameters.get("max_tokens", math.inf)
    return (usage.output or 0) >= output_limit


def stop_reason_fault(reason: str, detail: str, text: str) -> Fault | None:
    """Return the fault that a stop reason stands for, or None if the response ended normally."""
    cause = f"{reason}: {detail}" if detail else reason
    is_empty = not text.strip()
    if _BLOCKED_REASON.search(reason):
        return Blocked(Remedy.FAIL_REQUEST, f"the provider blocked the response ({cause})")
    if reason == "model_context_window_exceeded" and is_empty:
        return TooLarge(Remedy.FAIL_REQUEST, "the model's context was full before the answer began")
    if _BROKEN_REASON.search(reason) or (reason.startswith("tool_") and is_empty):
        return Fault(Remedy.RETRY, f"the response broke off ({cause})")
    return None
