"""Locate data set files in FEATBENCH_DATA or the user cache, and download those that are missing."""

import hashlib
import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from platformdirs import user_cache_path

from bench_core.plugin_api.data_declarations import DataFile, Dataset
from bench_core.plugin_api.errors import InputError

if TYPE_CHECKING:
    from bench_core.data.transfer import HttpClient


def fetch_files(datasets: Sequence[Dataset]) -> dict[str, list[Path]]:
    """Return the verified file paths by data set name, omitting optional data sets that are unavailable."""
    cache_directory = user_cache_path("featbench") / "data"
    data_directory = os.environ.get("FEATBENCH_DATA")
    directories = [Path(data_directory).expanduser().absolute()] if data_directory else []
    directories.append(cache_directory)
    files = dict.fromkeys(file for dataset in datasets for file in dataset.files)
    paths = {file: path for file in files if (path := _find_local_file(file, directories))}
    required_files = {file for dataset in datasets if not dataset.optional for file in dataset.files}
    failures = []
    for file, outcome in _download_files([file for file in files if file not in paths], cache_directory):
        if isinstance(outcome, Path):
            paths[file] = outcome
        elif file in required_files:
            failures += [f"  {file.name}  {url}  ({cause})" for url, cause in outcome.items()]
    if failures:
        destination = f"{directories[0]} (FEATBENCH_DATA)" if data_directory else "a directory set as FEATBENCH_DATA"
        heading = f"Missing data files. Download them to {destination} or to {cache_directory}:"
        raise InputError("\n".join([heading, *failures]))
    return {
        dataset.name: [paths[file] for file in dataset.files]
        for dataset in datasets
        if all(file in paths for file in dataset.files)
    }


def _parse_checksum(file: DataFile) -> tuple[str, str]:
    """Return the algorithm and the hexadecimal digest of `file.checksum`."""
    algorithm, _, digest = file.checksum.lower().partition(":")
    if algorithm not in ("sha256", "git-blob") or not digest.isalnum():
        raise InputError(f"{file.name}: checksum must be 'sha256:HEX' or 'git-blob:HEX', got {file.checksum!r}.")
    return algorithm, digest


def _build_cache_path(file: DataFile, directory: Path) -> Path:
    """Return a path in a per-checksum subdirectory, so that names equal up to case cannot collide."""
    _, digest = _parse_checksum(file)
    return directory / digest[:12] / file.name


def _has_expected_checksum(path: Path, file: DataFile) -> bool:
    algorithm, expected_digest = _parse_checksum(file)
    hasher = hashlib.sha256() if algorithm == "sha256" else hashlib.sha1(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hasher).hexdigest() == expected_digest


def _find_local_file(file: DataFile, directories: list[Path]) -> Path | None:
    """Return the first copy of `file` in `directories`, or None; raise if its checksum differs."""
    for directory in directories:
        for path in (_build_cache_path(file, directory), directory / file.name):
            try:
                if not path.is_file():
                    continue
                if _has_expected_checksum(path, file):
                    return path
                if path.name not in (sibling.name for sibling in path.parent.iterdir()):
                    continue  # The file system ignores case, and this is another file.
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}") from None
            raise InputError(
                f"{path} does not match checksum={file.checksum!r}. Delete it, or replace it with {file.url}"
            )
    return None


def _download_files(files: list[DataFile], cache_directory: Path) -> Iterator[tuple[DataFile, Path | dict[str, str]]]:
    """Yield each file with its path in the cache or, if it failed, with the cause for each URL."""
    if not files or os.environ.get("FEATBENCH_OFFLINE", "0") not in ("", "0"):
        yield from ((file, {file.url: "FEATBENCH_OFFLINE is set"}) for file in files)
        return
    from bench_core.data.transfer import HttpClient

    client = HttpClient()
    for file in files:
        yield file, _download_file(file, cache_directory, client)


def _download_file(file: DataFile, cache_directory: Path, client: HttpClient) -> Path | dict[str, str]:
    from bench_core.data.transfer_errors import TransferError

    causes = {}
    for url in dict.fromkeys([file.url, *file.mirrors]):
        try:
            cache_directory.mkdir(parents=True, exist_ok=True)
            # The file is renamed only when complete and verified, so a concurrent run never reads a partial file.
            with TemporaryDirectory(dir=cache_directory, ignore_cleanup_errors=True) as temporary_directory:
                temporary_path = Path(temporary_directory) / "download"
                client.download_url(url, temporary_path, partial(_has_expected_checksum, file=file))
                return _move_into_cache(temporary_path, file, cache_directory)
        except TransferError as error:
            causes[url] = str(error)
        except OSError as error:  # A mirror would fail likewise.
            causes[url] = f"cannot write to {cache_directory}: {error.strerror or error}"
            print(f"{file.name}: {causes[url]}", file=sys.stderr)
            break
    return causes


def _move_into_cache(temporary_path: Path, file: DataFile, cache_directory: Path) -> Path:
    path = _build_cache_path(file, cache_directory)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        temporary_path.replace(path)
    except PermissionError:  # Windows cannot replace the copy that a concurrent run has downloaded and opened.
        if not (path.is_file() and _has_expected_checksum(path, file)):
            raise
    print(f"  saved {file.name} ({path.stat().st_size:,} bytes)", file=sys.stderr)
    return path
