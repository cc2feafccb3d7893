"""What the HTTP providers share: one streamed attempt through an SDK, and the ways it can go wrong."""

import asyncio
import importlib
import json
import re
import time
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from workbench.config import redact, secret
from workbench.errors import WorkbenchError
from workbench.providers.base import Fault, Listener, Progress, Provider, Remedy, Unreachable
from workbench.providers.faults import allowances, status_fault
from workbench.records import Request, Response, Usage

_DEFAULT_TIMEOUT = 45.0
_LONGEST_TIMEOUT = 600.0
_REFUSED = re.compile(r"support|allow|permit|unknown|unrecogni[sz]ed|unexpected|deprecated|only|extra|not accept")


@dataclass(slots=True)
class Reply:
    """A response while it arrives."""

    listener: Listener
    text: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    stop_reason: str | None = None
    usage: dict[str, Any] = field(default_factory=dict)


async def events(chunks: AsyncIterator[bytes]) -> AsyncIterator[list[Any]]:
    """The JSON of server-sent events, a batch per read.

    The SDKs' typed events cost four times the CPU, and their line splitting breaks at U+2028.
    """
    unfinished: list[bytes] = []
    async for chunk in chunks:
        whole, newline, rest = chunk.rpartition(b"\n")
        if not newline:
            unfinished.append(rest)
            continue
        lines = b"".join([*unfinished, whole]).split(b"\n")
        unfinished = [rest]
        data = [line[5:] for line in lines if line.startswith(b"data:") and line[5:12].strip() not in (b"", b"[DONE]")]
        yield json.loads((b"[" + b",".join(data) + b"]").decode("utf-8", "replace"))


class StreamingProvider(Provider):
    sdk_name: str
    client_name: str
    truncations: tuple[str, ...]
    alternatives: Mapping[str, str] = {}
    """Another name to try for a parameter that the model refuses."""

    def __init__(self, model: str, base_url: str, key_env: str | None, timeout: float | None) -> None:
        super().__init__(model)
        self._base_url, self.key_env = base_url, key_env
        self.endpoint = redact(base_url).rstrip("/")
        self._timeout = timeout or _DEFAULT_TIMEOUT
        self._refused: set[str] = set()
        self._stalls: dict[int, int] = {}
        self._sdk: Any = None
        self.client: Any = None

    def parameters(self, asked: Mapping[str, Any]) -> dict[str, Any]:
        """The request's parameters under this protocol's names."""
        return dict(asked)

    def send(self, request: Request, parameters: dict[str, Any], timeout: float) -> Any:
        """The SDK's context manager for a raw streamed response."""
        raise NotImplementedError

    def read(self, batch: list[Any], reply: Reply) -> None:
        raise NotImplementedError

    def usage(self, stated: dict[str, Any]) -> Usage:
        raise NotImplementedError

    def key(self) -> str:
        if self.key_env is None:
            return "none"
        value = secret(self.key_env)
        if not value:
            raise WorkbenchError(f"{self.key_env} is not set. Export it, or add {self.key_env}=… to .env.")
        if not (value.isascii() and value.isprintable()):
            raise WorkbenchError(f"{self.key_env} holds characters that no key has. Paste it again.")
        return value

    def check(self) -> None:
        self.key()
        try:
            address = urlsplit(self._base_url)
            usable = address.scheme in ("http", "https") and bool(address.hostname) and address.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise WorkbenchError(f'"{self.endpoint}" is not a base URL. Write it like https://host/v1.')

    async def open(self, progress: Progress) -> None:
        # In a thread, so that other models go on during an import of up to 2 s.
        self._sdk = await asyncio.to_thread(importlib.import_module, self.sdk_name)
        # The engine sets the concurrency, so the pool must not; and a proxy could never reach this machine.
        limits = type(self._sdk.DEFAULT_CONNECTION_LIMITS)(max_connections=None)
        here = urlsplit(self._base_url).hostname in ("127.0.0.1", "localhost", "::1")
        self.client = getattr(self._sdk, self.client_name)(
            api_key=self.key(),
            base_url=self._base_url,
            max_retries=0,
            timeout=self._timeout,
            http_client=self._sdk.DefaultAioHttpClient(limits=limits, trust_env=not here),
        )

    async def close(self) -> None:
        if self.client is not None:
            await self.client.close()

    async def complete(self, request: Request, listener: Listener) -> Response:
        while True:
            parameters = {}
            for name, value in self.parameters(request.parameters).items():
                usable = self.alternatives.get(name, name) if name in self._refused else name
                if usable not in self._refused:
                    parameters[usable] = value
            try:
                response = await self._attempt(request, parameters, listener)
            except Fault:
                raise
            except Exception as error:
                refused = self._refused_parameter(error, parameters)
                if refused is None:
                    raise self.fault(error, request) from error
                self._refused.add(refused)
                if refused not in self.alternatives or self.alternatives[refused] in self._refused:
                    listener.notice(f'the model refuses "{refused}", so it is left out.')
            else:
                self._stalls.pop(id(request), None)
                return response

    async def _attempt(self, request: Request, parameters: dict[str, Any], listener: Listener) -> Response:
        reply, first_token = Reply(listener), None
        # A model that thinks in silence is not stalled, so each retry is more patient.
        timeout = min(self._timeout * 2 ** self._stalls.get(id(request), 0), max(self._timeout, _LONGEST_TIMEOUT))
        started = time.perf_counter()
        async with self.send(request, parameters, timeout) as raw:
            listener.admitted(allowances(raw.headers))
            async for batch in events(raw.iter_bytes()):
                self.read(batch, reply)
                if first_token is None and (reply.text or reply.reasoning):
                    first_token = time.perf_counter() - started
        if not reply.stop_reason:
            html = "html" in raw.headers.get("content-type", "")
            raise Fault(
                Remedy.RETRY, "the server sent an HTML page" if html else "the stream ended with no stop reason"
            )
        return Response(
            raw="".join(reply.text),
            reasoning="".join(reply.reasoning),
            stop_reason=reply.stop_reason,
            truncated=reply.stop_reason in self.truncations,
            usage=self.usage(reply.usage),
            latency=time.perf_counter() - started,
            first_token=first_token,
            parameters=parameters,
        )

    def _refused_parameter(self, error: Exception, parameters: dict[str, Any]) -> str | None:
        if not isinstance(error, self._sdk.APIStatusError) or error.status_code not in (400, 422):
            return None
        text = json.dumps(error.body).lower()
        named = [(text.find(name), name) for name in parameters if name in text]
        return min(named)[1] if named and _REFUSED.search(text) else None

    def fault(self, error: Exception, request: Request | None = None) -> Fault:
        if isinstance(error, self._sdk.APIStatusError):
            spent = "SpendLimit" in type(error).__name__
            body = {"type": "spend_limit", "error": error.body} if spent else error.body
            return status_fault(error.status_code, body, error.response.headers, self.key_env)
        causes: list[BaseException] = [error]
        while (cause := causes[-1].__cause__ or causes[-1].__context__) and len(causes) < 8:
            causes.append(cause)
        names = " ".join(type(cause).__name__ for cause in causes)
        if "ClientConnector" in names or "ConnectTimeout" in names or "ConnectionTimeout" in names:
            return Unreachable(Remedy.RETRY, f"cannot reach {self.endpoint}. Check the address, and that it is up")
        if "Timeout" in names:
            self._stalls[id(request)] = self._stalls.get(id(request), 0) + 1
            return Fault(Remedy.RETRY, "the server stalled")
        if isinstance(error, ValueError | AttributeError | LookupError | TypeError):
            return Fault(Remedy.RETRY, f"the reply could not be read ({type(error).__name__}: {error})")
        return Fault(Remedy.RETRY, f"the connection dropped ({type(causes[-1]).__name__})")

    async def list_models(self) -> list[str]:
        try:
            page = await self.client.models.list()
            models = [model async for model in page] if hasattr(page, "__aiter__") else page.data
            return sorted(str(model.id) for model in models if getattr(model, "active", True))
        except Exception as error:
            raise self.fault(error) from error


def count(value: Any) -> int | None:
    """A token count, if the server sent a sensible one."""
    return value if isinstance(value, int) and 0 <= value < 2**40 else None
