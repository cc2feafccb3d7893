"""Providers that are reached by plain HTTP, with no SDK."""

import importlib
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from workbench.providers.connecting import own_certificates, proxy_for
from workbench.providers.faults import HttpError
from workbench.providers.remote import Incoming, RemoteProvider
from workbench.providers.threads import IMPORT_LOCK, in_daemon_thread
from workbench.steps import OnStep

_LONGEST_ERROR = 1 << 16


def _import_aiohttp() -> Any:
    with IMPORT_LOCK:
        return importlib.import_module("aiohttp")


class PlainProvider(RemoteProvider):
    _session: Any = None

    async def open(self, progress: OnStep) -> None:
        aiohttp = self._aiohttp = await in_daemon_thread(_import_aiohttp)
        headers, self._fixed_query = self.headers_and_query()
        if self.key_env:
            headers.setdefault("Authorization", f"Bearer {self.key()}")
        connector = aiohttp.TCPConnector(limit=0, ssl=own_certificates() or True)
        self._session = aiohttp.ClientSession(connector=connector, headers=headers, proxy=proxy_for(self.base_url))

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()

    @asynccontextmanager
    async def exchange(self, method: str, url: str, body: Any, timeout: float) -> AsyncIterator[Incoming]:
        """`body` is sent as JSON, or with GET as the query."""
        patience = self._aiohttp.ClientTimeout(sock_connect=min(timeout, 30), sock_read=timeout)
        query, content = (self._fixed_query | (body or {}), None) if method == "GET" else (self._fixed_query, body)
        # A redirect would carry the headers, and the keys in them, to an address that nobody chose.
        async with self._session.request(
            method, url, json=content, params=query, timeout=patience, allow_redirects=False
        ) as reply:
            headers = {name.lower(): value for name, value in reply.headers.items()}
            if reply.status >= 300:
                text = (await reply.content.read(_LONGEST_ERROR)).decode("utf-8", "replace")
                try:
                    stated = json.loads(text)
                except ValueError:
                    stated = f"moved to {headers['location']}" if "location" in headers else text
                raise HttpError(reply.status, stated, headers)
            yield headers, reply.content.iter_any()
