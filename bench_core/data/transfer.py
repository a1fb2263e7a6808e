"""Downloads one URL into a file, with retries."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import requests
from urllib3 import Retry
from urllib3.exceptions import HTTPError, InvalidHeader, MaxRetryError

from bench_core.data import limits
from bench_core.data.transfer_errors import (
    ConnectError,
    RateLimitError,
    ReadTimeoutError,
    TransferError,
    TransientError,
    check_status,
    translate_request_error,
)
from bench_core.data.transfer_progress import track_chunks

CONNECT_TIMEOUT_SECONDS, READ_TIMEOUT_SECONDS = 5, 10
MAX_RETRIES, MAX_TIMEOUT_RETRIES = 4, 2
FIRST_BACKOFF_SECONDS, MAX_RETRY_AFTER_SECONDS = 0.5, 30
# The numbers of consecutive failed URLs after which a host gets no more backoff, and no more requests.
FAILURES_BEFORE_NO_BACKOFF, FAILURES_BEFORE_SKIP = 2, 3
CHUNK_BYTES = 1 << 16
# Each further URL would wait again for a timeout or for Retry-After.
_SLOW_ERRORS = (ConnectError, ReadTimeoutError, RateLimitError)

type Verifier = Callable[[Path], bool]


@dataclass
class _HostState:
    """`failures` has the last error of each consecutive URL that retries did not fix."""

    has_connected: bool = False
    failures: list[TransientError] = field(default_factory=list)


class HttpClient:
    """Tracks the failures of each host, so that many files on an unavailable host fail as quickly as a few."""

    def __init__(self) -> None:
        self._hosts: defaultdict[str, _HostState] = defaultdict(_HostState)

    def download_url(self, url: str, path: Path, has_expected_checksum: Verifier) -> None:
        """Write the verified body to `path`. Raise TransferError, or OSError if `path` cannot be written."""
        try:
            host = self._hosts[urlsplit(url).netloc]
        except ValueError as error:
            raise TransferError(f"invalid URL: {error}") from None
        recent_failures = host.failures[-FAILURES_BEFORE_SKIP:]
        if sum(isinstance(error, _SLOW_ERRORS) for error in recent_failures) == FAILURES_BEFORE_SKIP:
            raise TransferError(f"not tried after {FAILURES_BEFORE_SKIP} failures of this host: {host.failures[-1]}")
        print(f"Downloading {url}", file=sys.stderr)
        try:
            _retry_transfer(host, lambda: _transfer_body(url, path, has_expected_checksum))
        except TransferError as error:
            host.failures = [*host.failures, error] if isinstance(error, TransientError) else []
            print(f"  failed: {error}", file=sys.stderr)
            raise
        host.failures, host.has_connected = [], True


def _retry_transfer(host: _HostState, transfer: Callable[[], None]) -> None:
    """An adapter's `Retry` would not cover the body, so this loop applies one to the whole transfer."""
    is_failing = len(host.failures) >= FAILURES_BEFORE_NO_BACKOFF
    # `Retry` has no backoff after its first increment, so that one is made in advance.
    retry = Retry(
        total=1 + (1 if is_failing else MAX_RETRIES),
        other=MAX_TIMEOUT_RETRIES,
        backoff_factor=0 if is_failing else FIRST_BACKOFF_SECONDS / 2,
        retry_after_max=MAX_RETRY_AFTER_SECONDS,
    ).increment()
    while True:
        try:
            return transfer()
        except TransferError as error:
            # A host that has never accepted a connection suggests that there is no network.
            host.has_connected |= not isinstance(error, ConnectError)
            if not (isinstance(error, TransientError) and host.has_connected):
                raise
            if is_failing and isinstance(error, _SLOW_ERRORS):
                raise
            try:
                retry = retry.increment(error=error if isinstance(error, ReadTimeoutError) else None)
            except MaxRetryError:
                raise error from None
            delay = retry.get_backoff_time()
            with suppress(InvalidHeader):
                delay = max(delay, retry.parse_retry_after(error.retry_after))
            print(f"  {error}; retrying in {delay:.3g} s", file=sys.stderr)
        time.sleep(delay)


def _transfer_body(url: str, path: Path, has_expected_checksum: Verifier) -> None:
    with _send_request(url) as response:
        check_status(response)
        total_bytes = response.raw.length_remaining
        _check_size(total_bytes or 0)
        with path.open("wb") as file, closing(track_chunks(_iter_chunks(response), total_bytes)) as chunks:
            for chunk in chunks:
                _check_size(file.tell() + len(chunk))
                file.write(chunk)
    if not has_expected_checksum(path):
        cause = f"checksum mismatch in the {path.stat().st_size:,} bytes received"
        if total_bytes is None and not response.raw.chunked:
            raise TransientError(f"{cause}; without Content-Length, the body may be truncated")
        raise TransferError(cause)


def _send_request(url: str) -> requests.Response:
    try:
        return requests.get(
            url,
            stream=True,
            timeout=(CONNECT_TIMEOUT_SECONDS, READ_TIMEOUT_SECONDS),
            headers={"Accept-Encoding": "identity"},
            # requests would read a redirect's body into memory, whatever its size.
            hooks={"response": lambda response, **_: response.close() if response.is_redirect else None},
        )
    except (OSError, HTTPError, ValueError) as error:
        raise translate_request_error(error) from None


def _iter_chunks(response: requests.Response) -> Iterator[bytes]:
    try:
        yield from response.iter_content(CHUNK_BYTES)
    except (OSError, HTTPError) as error:
        raise translate_request_error(error) from None


def _check_size(n_bytes: int) -> None:
    if n_bytes > limits.MAX_BYTES:
        raise TransferError(f"the body exceeds the limit of {limits.MAX_BYTES / 1e9:g} GB")
