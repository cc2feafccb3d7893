"""Reaching a server: its address, the proxy, certificates, and naming what went wrong on the way."""

import os
import ssl
from urllib.parse import urlsplit

from workbench.errors import WorkbenchError
from workbench.keys import redact
from workbench.providers.base import Fault, Remedy, Unreachable


def check_address(address: str) -> None:
    try:
        parts = urlsplit(address)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not address.isprintable():
        raise WorkbenchError(f'"{redact(address)}" is not a base URL. Write it like https://host/v1.')


def proxy_for(address: str) -> str | None:
    parts = urlsplit(address)
    if parts.hostname in ("127.0.0.1", "localhost", "::1"):  # a proxy could never reach this machine
        return None
    from urllib.request import getproxies, proxy_bypass  # saves 20 ms

    proxies = getproxies()
    scheme = next((name for name in (parts.scheme, "all") if proxies.get(name)), None)
    if scheme is None or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    proxy = proxies[scheme] if "://" in proxies[scheme] else f"http://{proxies[scheme]}"
    try:
        check_address(proxy)
    except WorkbenchError:
        cause = "a SOCKS proxy, which is not supported" if proxy.lower().startswith("socks") else "not a proxy's URL"
        raise WorkbenchError(
            f"{scheme.upper()}_PROXY is {redact(proxy)}, {cause}. Set {parts.scheme.upper()}_PROXY to an http:// "
            f"proxy, or add {parts.hostname} to NO_PROXY."
        ) from None
    return proxy


def own_certificates() -> ssl.SSLContext | None:
    """The authorities that SSL_CERT_FILE or SSL_CERT_DIR name, if either is set."""
    file, folder = os.environ.get("SSL_CERT_FILE") or None, os.environ.get("SSL_CERT_DIR") or None
    try:
        return ssl.create_default_context(cafile=file, capath=folder) if file or folder else None
    except OSError as error:
        raise WorkbenchError(f"SSL_CERT_FILE is {file}, which holds no certificates that can be read.") from error


class Stall(Fault):
    """Nothing came for a whole `timeout`."""


def connection_fault(error: Exception, address: str, proxy: str | None) -> Fault:
    causes: list[BaseException] = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and len(causes) < 8:
        causes.append(cause)
    names = " ".join(type(cause).__name__ for cause in causes)
    if failed := next((cause for cause in reversed(causes) if isinstance(cause, ssl.SSLCertVerificationError)), None):
        return Unreachable(
            Remedy.STOP_MODEL,
            f"the certificate of {address} is not trusted ({getattr(failed, 'verify_message', failed)}). "
            "For a private authority, point SSL_CERT_FILE at its certificate",
        )
    if "ClientConnectorSSLError" in names:
        return Unreachable(Remedy.RETRY, f"TLS with {address} failed ({causes[-1]}). Check that it speaks https")
    # The SDKs call every lost connection a ConnectTimeout, so aiohttp's own names decide.
    no_connection = "ClientConnector" in names or "ConnectionTimeoutError" in names
    if proxy and ("Proxy" in names or no_connection):
        status = next((f"HTTP {cause.status}" for cause in causes if hasattr(cause, "status")), "no connection")
        return Unreachable(Remedy.RETRY, f"the proxy {proxy} failed ({status}). Check HTTPS_PROXY and NO_PROXY")
    if no_connection:
        return Unreachable(Remedy.RETRY, f"cannot reach {address}. Check the address, and that it is up")
    if "TimeoutError" in names.replace("APITimeoutError", ""):
        return Stall(Remedy.RETRY, "the server stalled")
    if isinstance(error, ValueError | AttributeError | LookupError | TypeError | RecursionError):
        return Fault(Remedy.RETRY, f"the reply could not be read ({type(error).__name__}: {error})")
    return Fault(Remedy.RETRY, f"the connection dropped ({type(causes[-1]).__name__})")
