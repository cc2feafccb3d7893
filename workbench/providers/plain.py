"""Providers that are reached by plain HTTP, with no SDK."""

import importlib
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

from workbench.providers.connecting import custom_ssl_context, proxy_for
from workbench.providers.faults import HttpError
from workbench.providers.remote import Incoming, RemoteProvider
from workbench.providers.threads import in_daemon_thread
from workbench.steps import OnStep
from workbench.user_code import IMPORT_LOCK

_LONGEST_ERROR = 1 << 16  # bytes
_LONGEST_CONNECT_TIMEOUT = 30


def _import_aiohttp() -> Any:
    with IMPORT_LOCK:
        return importlib.import_module("aiohttp")


def _error_body(content: bytes, headers: Mapping[str, str]) -> Any:
    text = content.decode("utf-8", "replace")
    try:
        return json.loads(text)
    except ValueError:
        return f"moved to {headers['location']}" if "location" in headers else text


class PlainProvider(RemoteProvider):
    """A provider that sends its requests through one aiohttp session."""

    _session: Any = None

    async def open(self, progress: OnStep) -> None:
        self._aiohttp = await in_daemon_thread(_import_aiohttp)
        headers, self._fixed_query = self.headers_and_query()
        if self.key_env:
            headers.setdefault("Authorization", f"Bearer {self.key()}")
        connector = self._aiohttp.TCPConnector(limit=0, ssl=custom_ssl_context() or True)
        self._session = self._aiohttp.ClientSession(
            connector=connector, headers=headers, proxy=proxy_for(self.base_url)
        )

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()

    @asynccontextmanager
    async def exchange(self, method: str, url: str, body: Any, timeout: float) -> AsyncIterator[Incoming]:
        """Make one HTTP request. `body` is sent as JSON, or with GET as the query. Raises HttpError."""
        timeouts = self._aiohttp.ClientTimeout(sock_connect=min(timeout, _LONGEST_CONNECT_TIMEOUT), sock_read=timeout)
        query = self._fixed_query
        if method == "GET":
            query = query | (body or {})
            body = None
        # A redirect would carry the headers, and the keys in them, to an address that nobody chose.
        async with self._session.request(
            method, url, json=body, params=query, timeout=timeouts, allow_redirects=False
        ) as reply:
            headers = {name.lower(): value for name, value in reply.headers.items()}
            if reply.status >= 300:
                content = await reply.content.read(_LONGEST_ERROR)
                raise HttpError(reply.status, _error_body(content, headers), headers)
            yield headers, reply.content.iter_any()
