"""Names the cause of a failed HTTP transfer, and decides whether another attempt can succeed."""

import socket
import ssl
from collections.abc import Iterator
from http.client import IncompleteRead

import requests
from urllib3.exceptions import ConnectTimeoutError, NewConnectionError, ProtocolError

from bench_core.plugin_api.errors import format_exception


class TransferError(Exception):
    """A failure that a retry would repeat. The argument is its cause."""


class TransientError(TransferError):
    """A failure that is retried. `retry_after` is the response's header of that name."""

    def __init__(self, cause: str, retry_after: str = "") -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class RateLimitError(TransientError):
    """The host asked for fewer requests."""


class ReadTimeoutError(TransientError):
    """The host accepted the connection, and then sent nothing."""


class ConnectError(TransientError):
    """No connection to the host, or to the proxy, was established."""


def check_status(response: requests.Response) -> None:
    status, retry_after = response.status_code, response.headers.get("Retry-After", "")
    cause = f"HTTP {status} {response.reason}".rstrip()
    if status == 429 or (status >= 500 and retry_after):
        raise RateLimitError(cause, retry_after)
    if status == 408 or status >= 500:
        raise TransientError(cause)
    if status != 200:
        raise TransferError(cause)


def translate_request_error(error: Exception) -> TransferError:
    """Classify an exception of requests by its innermost cause."""
    chain = list(_iter_causes(error))
    error_type, cause = _classify_causes(chain)
    if isinstance(error, requests.exceptions.ProxyError):
        return error_type(f"proxy error: {cause}")
    return error_type(cause)


def _iter_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _classify_causes(chain: list[BaseException]) -> tuple[type[TransferError], str]:
    def has_cause(*types: type[BaseException]) -> bool:
        return any(isinstance(error, types) for error in chain)

    detail = getattr(chain[-1], "strerror", None) or str(chain[-1])
    if has_cause(socket.gaierror):
        return ConnectError, f"DNS lookup failed: {detail}"
    if has_cause(ConnectionRefusedError):
        return ConnectError, "connection refused"
    if has_cause(ConnectTimeoutError, NewConnectionError):
        return ConnectError, "connection timed out" if has_cause(TimeoutError) else f"cannot connect: {detail}"
    if has_cause(TimeoutError):
        return ReadTimeoutError, "read timed out"
    if has_cause(IncompleteRead, requests.exceptions.ChunkedEncodingError):
        return TransientError, "truncated body"
    if has_cause(ConnectionError, ssl.SSLEOFError):
        return TransientError, "connection closed without a complete response"
    if has_cause(ssl.SSLError):
        return TransferError, f"TLS error: {detail}"
    if has_cause(requests.exceptions.ProxyError):
        return ConnectError, detail
    if has_cause(ProtocolError):
        return TransientError, f"invalid HTTP response: {detail[:80]!r}"
    return TransferError, format_exception(chain[0])
