"""Reaching a server: its address, the proxy, certificates, and classifying connection errors."""

import os
import ssl
from urllib.parse import urlsplit

from workbench.errors import WorkbenchError
from workbench.keys import redact
from workbench.providers.base import Fault, Remedy, Unreachable

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_DEEPEST_CAUSE = 8
_PARSING_ERRORS = (ValueError, AttributeError, LookupError, TypeError, RecursionError)


class Stall(Fault):
    """Nothing arrived for a whole `timeout`."""


def _is_http_url(address: str) -> bool:
    if not address.isprintable():
        return False
    try:
        parts = urlsplit(address)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def check_address(address: str) -> None:
    if not _is_http_url(address):
        raise WorkbenchError(f'"{redact(address)}" is not a base URL. Write it like https://host/v1.')


def proxy_for(address: str) -> str | None:
    """Return the proxy that the environment sets for an address, if any. Raises WorkbenchError if it cannot be used."""
    parts = urlsplit(address)
    if parts.hostname in _LOOPBACK:  # a proxy could never reach this machine
        return None
    from urllib.request import getproxies, proxy_bypass  # saves 20 ms

    proxies = getproxies()
    scheme = parts.scheme if proxies.get(parts.scheme) else "all"
    proxy = proxies.get(scheme)
    host_and_port = parts.netloc.rpartition("@")[2]
    if not proxy or proxy_bypass(host_and_port):
        return None
    if "://" not in proxy:
        proxy = f"http://{proxy}"
    if _is_http_url(proxy):
        return proxy
    cause = "a SOCKS proxy, which is not supported" if proxy.lower().startswith("socks") else "not a proxy's URL"
    raise WorkbenchError(
        f"{scheme.upper()}_PROXY is {redact(proxy)}, {cause}. Set {parts.scheme.upper()}_PROXY to an http:// "
        f"proxy, or add {parts.hostname} to NO_PROXY."
    )


def custom_ssl_context() -> ssl.SSLContext | None:
    """Return a context that trusts the authorities in SSL_CERT_FILE or SSL_CERT_DIR, if either is set."""
    file = os.environ.get("SSL_CERT_FILE") or None
    folder = os.environ.get("SSL_CERT_DIR") or None
    if not (file or folder):
        return None
    try:
        return ssl.create_default_context(cafile=file, capath=folder)
    except OSError as error:
        raise WorkbenchError(f"SSL_CERT_FILE is {file}, which holds no certificates that can be read.") from error


def _cause_chain(error: BaseException) -> list[BaseException]:
    """Return the error, then its cause, and so on down to the root cause."""
    chain = [error]
    while len(chain) < _DEEPEST_CAUSE:
        cause = chain[-1].__cause__ or chain[-1].__context__
        if not cause:
            break
        chain.append(cause)
    return chain


def connection_fault(error: Exception, address: str, proxy: str | None) -> Fault:
    """Classify an exception from connecting to a server, or from reading its reply."""
    causes = _cause_chain(error)
    root_cause = causes[-1]
    for cause in reversed(causes):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return Unreachable(
                Remedy.STOP_MODEL,
                f"the certificate of {address} is not trusted ({getattr(cause, 'verify_message', cause)}). "
                "For a private authority, point SSL_CERT_FILE at its certificate",
            )

    # The SDKs call every lost connection a ConnectTimeout, so the names of aiohttp's exceptions decide.
    class_names = " ".join(type(cause).__name__ for cause in causes)
    if "ClientConnectorSSLError" in class_names:
        return Unreachable(Remedy.RETRY, f"TLS with {address} failed ({root_cause}). Check that it supports https")
    no_connection = "ClientConnector" in class_names or "ConnectionTimeoutError" in class_names
    if proxy and ("Proxy" in class_names or no_connection):
        statuses = [cause.status for cause in causes if hasattr(cause, "status")]
        detail = f"HTTP {statuses[0]}" if statuses else "no connection"
        return Unreachable(Remedy.RETRY, f"the proxy {proxy} failed ({detail}). Check HTTPS_PROXY and NO_PROXY")
    if no_connection:
        return Unreachable(Remedy.RETRY, f"cannot reach {address}. Check the address and the server")
    if "TimeoutError" in class_names.replace("APITimeoutError", ""):
        return Stall(Remedy.RETRY, "the server stalled")
    if isinstance(error, _PARSING_ERRORS):
        return Fault(Remedy.RETRY, f"the reply could not be read ({type(error).__name__}: {error})")
    return Fault(Remedy.RETRY, f"the connection dropped ({type(root_cause).__name__})")
