"""Providers that are reached through their makers' SDKs."""

import importlib
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

from workbench.providers.connecting import custom_ssl_context, proxy_for
from workbench.providers.faults import HttpError
from workbench.providers.remote import Incoming, RemoteProvider, chat_models
from workbench.providers.threads import in_daemon_thread
from workbench.records import Request
from workbench.steps import OnStep
from workbench.user_code import IMPORT_LOCK


class SdkProvider(RemoteProvider):
    """A provider whose SDK makes the connection and sends the request. The reply is parsed here, from its bytes."""

    sdk_name: str
    """The module to import."""
    client_name: str
    """The SDK's async client class."""
    http_name = "httpx2"
    """The HTTP library under the SDK."""
    path: str
    """The path under the base URL to which requests are posted."""
    request_options: Mapping[str, Any] = {}
    client: Any = None
    _sdk: Any = None

    def message_fields(self, request: Request) -> dict[str, Any]:
        """Return the fields of the request's body that carry the prompt."""
        return {"messages": request.messages}

    def withheld_headers(self) -> list[str]:
        """Return the headers that the SDK would add from the environment, and that are not meant for this server."""
        return []

    def _make_client(self) -> Any:
        sdk = self._sdk
        headers, query = self.headers_and_query()
        configured = {name.lower() for name in headers}
        omitted = {name: sdk.Omit() for name in self.withheld_headers() if name.lower() not in configured}
        client_class = getattr(sdk, self.client_name)
        limits_class = type(sdk.DEFAULT_CONNECTION_LIMITS)
        return client_class(
            api_key=self.key(),
            base_url=self.base_url,
            max_retries=0,
            timeout=self.timeout,
            default_headers=omitted | headers,
            default_query=query,
            http_client=sdk.DefaultAioHttpClient(
                # The engine sets the concurrency, so the pool must not.
                limits=limits_class(max_connections=None),
                trust_env=False,
                proxy=proxy_for(self.base_url),
                verify=custom_ssl_context() or True,
            ),
        )

    def _connect(self) -> None:
        with IMPORT_LOCK:  # creating a client imports more modules, so it needs the lock too
            self._sdk = importlib.import_module(self.sdk_name)
            self.client = self._make_client()
            self._url = f"{str(self.client.base_url).rstrip('/')}/{self.path}"
            self._raw_response_class = importlib.import_module(self.http_name).Response

    async def open(self, progress: OnStep) -> None:
        # The import takes up to 2 s. In a thread, it does not block other models or count towards any latency.
        await in_daemon_thread(self._connect)

    async def close(self) -> None:
        if self.client is not None:
            await self.client.close()

    @asynccontextmanager
    async def send(
        self, request: Request, parameters: dict[str, Any], stream: bool, timeout: float
    ) -> AsyncIterator[Incoming]:
        # Unlike `create`, `post` sends any parameter. It also skips a walk through the SDK's types, which is a
        # fifth of the time that `create` takes.
        body = {"model": self.model, "stream": stream} | parameters | self.message_fields(request)
        options = {**self.request_options, "timeout": timeout}
        try:
            raw = await self.client.post(
                self._url, body=body, options=options, cast_to=self._raw_response_class, stream=True
            )
        except self._sdk.APIStatusError as error:
            raise _http_error(error) from error
        try:
            yield dict(raw.headers), raw.aiter_bytes()
        finally:
            await raw.aclose()

    async def list_models(self) -> list[str]:
        try:
            page = await self.client.models.list()
            is_paginated = hasattr(page, "__aiter__")
            models = [model async for model in page] if is_paginated else page.data
            return chat_models(str(model.id) for model in models if getattr(model, "active", True))
        except self._sdk.APIStatusError as error:
            raise self.fault_for(_http_error(error)) from error
        except Exception as error:
            raise self.fault_for(error) from error


def _http_error(error: Any) -> HttpError:
    return HttpError(error.status_code, error.body, error.response.headers)
