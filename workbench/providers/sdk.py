"""Providers that are reached through their makers' SDKs."""

import importlib
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

from workbench.providers.connecting import own_certificates, proxy_for
from workbench.providers.faults import HttpError
from workbench.providers.remote import Incoming, RemoteProvider, chat_models
from workbench.providers.threads import IMPORT_LOCK, in_daemon_thread
from workbench.records import Request
from workbench.steps import OnStep


class SdkProvider(RemoteProvider):
    sdk_name: str
    client_name: str
    http_name = "httpx2"
    """The HTTP library under the SDK."""
    path: str
    """Where a response is asked for, under the base URL."""
    request_options: Mapping[str, Any] = {}
    client: Any = None
    _sdk: Any = None

    def body(self, request: Request) -> dict[str, Any]:
        return {"messages": request.messages}

    def withheld_headers(self) -> list[str]:
        """Those that the SDK would add from the environment, and that are not meant for this server."""
        return []

    def _connect(self) -> None:
        sdk = self._sdk = importlib.import_module(self.sdk_name)
        headers, query = self.headers_and_query()
        given = {name.lower() for name in headers}
        self.client = getattr(sdk, self.client_name)(
            api_key=self.key(),
            base_url=self.base_url,
            max_retries=0,
            timeout=self.timeout,
            default_headers={name: sdk.Omit() for name in self.withheld_headers() if name.lower() not in given}
            | headers,
            default_query=query,
            http_client=sdk.DefaultAioHttpClient(
                # The engine sets the concurrency, so the pool must not.
                limits=type(sdk.DEFAULT_CONNECTION_LIMITS)(max_connections=None),
                trust_env=False,
                proxy=proxy_for(self.base_url),
                verify=own_certificates() or True,
            ),
        )
        self._url = f"{str(self.client.base_url).rstrip('/')}/{self.path}"
        self._unparsed = importlib.import_module(self.http_name).Response

    def _connect_alone(self) -> None:
        with IMPORT_LOCK:  # making a client imports more
            self._connect()

    async def open(self, progress: OnStep) -> None:
        # In a thread, so that other models go on during an import of up to 2 s, and no latency includes it.
        await in_daemon_thread(self._connect_alone)

    async def close(self) -> None:
        if self.client is not None:
            await self.client.close()

    @asynccontextmanager
    async def send(
        self, request: Request, parameters: dict[str, Any], stream: bool, timeout: float
    ) -> AsyncIterator[Incoming]:
        # `post` sends any parameter, and skips the walk of `create` through the SDK's types, a fifth of its time.
        body = {"model": self.model, "stream": stream} | parameters | self.body(request)
        options = {**self.request_options, "timeout": timeout}
        try:
            raw = await self.client.post(self._url, body=body, options=options, cast_to=self._unparsed, stream=True)
        except self._sdk.APIStatusError as error:
            raise _refusal(error) from error
        try:
            yield dict(raw.headers), raw.aiter_bytes()
        finally:
            await raw.aclose()

    async def list_models(self) -> list[str]:
        try:
            page = await self.client.models.list()
            models = [model async for model in page] if hasattr(page, "__aiter__") else page.data
            return chat_models(str(model.id) for model in models if getattr(model, "active", True))
        except Exception as error:
            raise self.fault(_refusal(error) if isinstance(error, self._sdk.APIStatusError) else error) from error


def _refusal(error: Any) -> HttpError:
    return HttpError(error.status_code, error.body, error.response.headers)
