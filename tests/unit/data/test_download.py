"""Every URL here is on a server that the test starts on 127.0.0.1."""

import errno
import hashlib
import io
import os
import socket
import threading
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from bench_core import DataFile, Dataset, InputError
from bench_core.data import transfer
from bench_core.data.download import fetch_files

CONTENT = b"1,a\n2,b\n"


def build_response(status="200 OK", body=CONTENT, headers=""):
    return f"HTTP/1.0 {status}\r\nContent-Length: {len(body)}\r\n{headers}\r\n".encode() + body


def send_nothing(handler):
    handler.rfile.read()  # Returns when the client closes the connection.


def send_endlessly(head):
    def send_response(handler):
        handler.wfile.write(head)
        while True:
            handler.wfile.write(bytes(1 << 16))

    return send_response


OK, NOT_FOUND, UNAVAILABLE = build_response(), build_response("404 Not Found"), build_response("503 Unavailable")
TRANSIENT_FAILURES = {
    "connection closed": b"",
    "invalid HTTP response": b"not HTTP\r\n",
    "truncated body": OK[:-3],
    "truncated": b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\n1,a\n\r\n",
    "may be truncated": b"HTTP/1.0 200 OK\r\n\r\n" + CONTENT[:-3],
    "read timed out": send_nothing,
    "HTTP 429": build_response("429 Too Many Requests"),
    "HTTP 500": build_response("500 Internal Server Error"),
    "HTTP 503": UNAVAILABLE,
}


class Server(ThreadingHTTPServer):
    """Sends the responses of a file in order, and then repeats the last."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.responses, self.request_counts = {}, Counter()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def add_file(self, name, *responses):
        self.responses[name] = list(responses)
        return f"{self.url}/{name}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.rpartition("/")[2]
        self.server.request_counts[name] += 1
        responses = self.server.responses[name]
        response = responses.pop(0) if len(responses) > 1 else responses[0]
        with suppress(ConnectionError):
            response(self) if callable(response) else self.wfile.write(response)


@pytest.fixture
def delays(monkeypatch):
    """The backoff delays, which are recorded instead of slept."""
    recorded_delays = []
    monkeypatch.setattr(transfer, "time", SimpleNamespace(sleep=recorded_delays.append))
    return recorded_delays


@pytest.fixture
def server(tmp_path, monkeypatch, delays):
    monkeypatch.setattr("bench_core.data.download.user_cache_path", lambda _: tmp_path / "cache")
    monkeypatch.setattr(transfer, "READ_TIMEOUT_SECONDS", 0.5)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("FEATBENCH_DATA", str(tmp_path / "user_data"))
    monkeypatch.setenv("FEATBENCH_OFFLINE", "0")
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def refusing_url():
    with socket.socket() as reserved_socket:
        reserved_socket.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved_socket.getsockname()[1]}"


def make_dataset(url, *mirrors, **fields):
    name = url.rpartition("/")[2]
    return Dataset(name, "", [DataFile(name, url, f"sha256:{hashlib.sha256(CONTENT).hexdigest()}", mirrors)], **fields)


def fetch_content(url, *mirrors):
    ((path,),) = fetch_files([make_dataset(url, *mirrors)]).values()
    return path.read_bytes()


def get_error(*datasets):
    with pytest.raises(InputError) as error:
        fetch_files(datasets)
    return str(error.value)


def test_download_is_cached(server):
    url = server.add_file("a.csv", OK, NOT_FOUND)
    assert [fetch_content(url), fetch_content(url)] == [CONTENT, CONTENT]


def test_offline_mode_sends_no_request(server, monkeypatch):
    monkeypatch.setenv("FEATBENCH_OFFLINE", "1")
    assert "FEATBENCH_OFFLINE is set" in get_error(make_dataset(server.add_file("a.csv", OK)))
    assert not server.request_counts


@pytest.mark.parametrize("cause", TRANSIENT_FAILURES)
def test_transient_failure_is_retried(cause, server, capsys):
    assert fetch_content(server.add_file("a.csv", TRANSIENT_FAILURES[cause], OK)) == CONTENT
    assert cause in capsys.readouterr().err


def test_backoff_doubles_until_retries_are_exhausted(server, delays):
    assert "HTTP 503" in get_error(make_dataset(server.add_file("a.csv", UNAVAILABLE)))
    assert (delays, server.request_counts["a.csv"]) == ([0.5, 1, 2, 4], 5)


@pytest.mark.parametrize(
    ("header", "expected"), [("7", 7), ("86400", 30), ("Fri, 1 Jan 2100 00:00:00 GMT", 30), ("x", 0.5)]
)
def test_retry_after_is_honoured_within_bound(header, expected, server, delays):
    fetch_content(server.add_file("a.csv", build_response("429 Busy", headers=f"Retry-After: {header}\r\n"), OK))
    assert delays == [expected]


@pytest.mark.parametrize(
    ("response", "cause"), [(NOT_FOUND, "HTTP 404 Not Found"), (build_response(body=b"other"), "checksum mismatch")]
)
def test_permanent_failure_is_final(response, cause, server, tmp_path):
    assert cause in get_error(make_dataset(server.add_file("a.csv", response, OK)))
    assert not list((tmp_path / "cache" / "data").iterdir())


def test_mirrors_are_tried_in_order(server, refusing_url):
    mirrors = [server.add_file(*entry) for entry in {"b": build_response(body=b"other"), "c": OK, "d": OK}.items()]
    assert fetch_content(f"{refusing_url}/a.csv", *mirrors) == CONTENT
    assert list(server.request_counts) == ["b", "c"]


def test_error_lists_destination_with_cause_for_each_url(server, refusing_url):
    urls = [server.add_file("a.csv", NOT_FOUND), f"{refusing_url}/a", f"{server.url.replace('http', 'https')}/b.csv"]
    heading, *lines = get_error(make_dataset(*urls[:2]), make_dataset(urls[2]), make_dataset("http://[/c")).splitlines()
    assert "user_data" in heading
    assert lines[:2] == [f"  a.csv  {urls[0]}  (HTTP 404 Not Found)", f"  a.csv  {urls[1]}  (connection refused)"]
    assert ["TLS error" in lines[2], "invalid URL" in lines[3]] == [True, True]


def test_unavailable_optional_dataset_is_omitted(server):
    assert fetch_files([make_dataset(server.add_file("a.csv", NOT_FOUND), optional=True)]) == {}


def test_failed_files_do_not_end_others(server):
    failing = [make_dataset(server.add_file(f"{index}.csv", b""), optional=True) for index in range(10)]
    assert list(fetch_files([*failing, make_dataset(server.add_file("a.csv", b"", OK))])) == ["a.csv"]


def test_failing_host_gets_bounded_backoff(server, delays):
    get_error(*(make_dataset(server.add_file(f"{index}.csv", UNAVAILABLE)) for index in range(20)))
    assert sum(delays) == 15


def test_silent_host_is_skipped(server, monkeypatch):
    monkeypatch.setattr(transfer, "READ_TIMEOUT_SECONDS", 0.02)
    message = get_error(*(make_dataset(server.add_file(f"{index}.csv", send_nothing)) for index in range(100)))
    assert (message.count("read timed out"), message.count("not tried")) == (100, 97)


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (socket.gaierror(socket.EAI_NONAME, "Name or service not known"), "DNS lookup failed"),
        (TimeoutError("timed out"), "connection timed out"),
        (OSError(errno.ENETUNREACH, "Network is unreachable"), "cannot connect: Network is unreachable"),
    ],
)
def test_absent_network_fails_after_few_attempts(error, cause, server, delays, monkeypatch):
    monkeypatch.setattr("socket.getaddrinfo", lookup := Mock(side_effect=error))
    message = get_error(*(make_dataset(f"{server.url}/{index}.csv") for index in range(100)))
    assert (message.count(cause), lookup.call_count, delays) == (100, 3, [])


def test_connection_is_retried_once_host_has_responded(server, monkeypatch):
    addresses = socket.getaddrinfo(*server.server_address, type=socket.SOCK_STREAM)
    monkeypatch.setattr("socket.getaddrinfo", Mock(side_effect=[addresses, socket.gaierror(), addresses]))
    assert len(fetch_files([make_dataset(server.add_file(name, OK)) for name in ("a.csv", "b.csv")])) == 2


def test_proxy_variable_is_honoured(server, refusing_url, monkeypatch):
    monkeypatch.delenv("NO_PROXY")
    monkeypatch.setenv("HTTP_PROXY", server.url)
    server.add_file("a.csv", OK)
    assert fetch_content(f"{refusing_url}/a.csv") == CONTENT


def test_proxy_failure_is_named(server, refusing_url, monkeypatch):
    monkeypatch.delenv("NO_PROXY")
    monkeypatch.setenv("HTTP_PROXY", refusing_url)
    assert "(proxy error: connection refused)" in get_error(make_dataset(server.add_file("a.csv", OK)))


@pytest.mark.parametrize(
    "response", [send_endlessly(b"HTTP/1.0 200 OK\r\n\r\n"), b"HTTP/1.0 200 OK\r\nContent-Length: 1000001\r\n\r\n"]
)
def test_oversized_body_is_stopped(response, server, monkeypatch):
    monkeypatch.setattr("bench_core.data.limits.MAX_BYTES", 1_000_000)
    assert "exceeds the limit of 0.001 GB" in get_error(make_dataset(server.add_file("a.csv", response, OK)))


def test_redirect_body_is_not_read(server):
    server.add_file("b.csv", OK)

    def send_redirect(handler):
        handler.wfile.write(b"HTTP/1.0 302 Found\r\nLocation: /b.csv\r\n\r\n")
        send_nothing(handler)

    assert fetch_content(server.add_file("a.csv", send_redirect)) == CONTENT


def test_full_disk_is_named(server, monkeypatch):
    dataset = make_dataset(server.add_file("a.csv", OK), server.add_file("mirror", OK))
    monkeypatch.setattr(Path, "open", Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
    assert "No space left on device" in get_error(dataset)
    assert server.request_counts == {"a.csv": 1}


def test_open_copy_of_concurrent_run_is_used(server, monkeypatch):
    def fail_replace(_, target):
        target.write_bytes(CONTENT)
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(Path, "replace", fail_replace)
    assert fetch_content(server.add_file("a.csv", OK)) == CONTENT


def test_corrupt_local_file_is_refused(server, tmp_path):
    (tmp_path / "user_data").mkdir()
    (tmp_path / "user_data" / "a.csv").write_bytes(b"other")
    assert "does not match checksum" in get_error(make_dataset(server.add_file("a.csv", OK)))


def test_local_file_that_differs_in_case_is_ignored(server, tmp_path, monkeypatch):
    (tmp_path / "user_data").mkdir()
    (tmp_path / "user_data" / "a.csv").write_bytes(b"other")
    monkeypatch.setattr(Path, "iterdir", lambda directory: iter([directory / "A.csv"]))
    assert fetch_content(server.add_file("a.csv", OK)) == CONTENT


@pytest.mark.parametrize(("is_terminal", "expected"), [(False, "8 bytes of 8 bytes\n"), (True, "8/8 bytes")])
def test_progress_is_shown_on_stderr(is_terminal, expected, server, monkeypatch):
    monkeypatch.setattr("bench_core.data.transfer_progress.LINE_INTERVAL_SECONDS", 0)
    monkeypatch.setattr("sys.stderr", stderr := io.StringIO())
    monkeypatch.setattr(stderr, "isatty", lambda: is_terminal)
    monkeypatch.setenv("TERM", "xterm")
    fetch_content(server.add_file("a.csv", OK))
    assert expected in stderr.getvalue()
