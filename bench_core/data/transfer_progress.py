"""The progress of a download, on stderr: a bar on a terminal, and otherwise plain lines."""

import sys
from collections.abc import Generator, Iterable
from time import monotonic

from rich.console import Console
from rich.filesize import decimal
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

LINE_INTERVAL_SECONDS = 10


def track_chunks(chunks: Iterable[bytes], total_bytes: int | None) -> Generator[bytes]:
    """Yield `chunks`, and show how many bytes have passed. Close the iterator to remove the bar."""
    return _draw_bar(chunks, total_bytes) if sys.stderr.isatty() else _print_lines(chunks, total_bytes)


def _draw_bar(chunks: Iterable[bytes], total_bytes: int | None) -> Generator[bytes]:
    columns = BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as progress:
        task = progress.add_task("", total=total_bytes)
        for chunk in chunks:
            progress.advance(task, len(chunk))
            yield chunk


def _print_lines(chunks: Iterable[bytes], total_bytes: int | None) -> Generator[bytes]:
    n_bytes, last_line_time = 0, monotonic()
    for chunk in chunks:
        n_bytes += len(chunk)
        if monotonic() - last_line_time >= LINE_INTERVAL_SECONDS:
            print(f"  {decimal(n_bytes)}" + (f" of {decimal(total_bytes)}" if total_bytes else ""), file=sys.stderr)
            last_line_time = monotonic()
        yield chunk
