"""The HTTP client under each SDK."""

from typing import Any


def http_client(sdk: Any, base_url: str) -> Any:
    return sdk.DefaultAioHttpClient()
