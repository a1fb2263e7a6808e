"""One SQLite file per output directory. Results are only ever added, so earlier results remain."""

import shutil
import sqlite3
import sys
import weakref
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from filelock import FileLock, Timeout

from bench_core.plugin_api.errors import InputError
from bench_core.storage import schema
from bench_core.storage.manifest import Manifest
from bench_core.storage.migrations import migrate_store
from bench_core.storage.schema import APPLICATION_ID, FORMAT_VERSION, CellResult, encode_json

FILE_NAME, LOCK_FILE_NAME, LOG_FILE_NAME = "results.sqlite", ".lock", "workers.log"
# The output directory, within a run's own, of the command that repeats a failed cell.
RETRY_DIRECTORY_NAME = "retry"


class ResultHeader(NamedTuple):
    """The columns that decide whether a result is reusable. `provenance` and `metric_keys` are record digests."""

    id: str
    status: str
    reason: str
    route: str
    provenance: str
    metric_keys: str


class ResultSummary(NamedTuple):
    status: str
    reason: str
    route: str
    machine: str
    scores: dict[str, float | None]


@contextmanager
def translate_storage_errors(directory: Path) -> Iterator[None]:
    """Convert a full disk or a corrupt file into an InputError."""
    try:
        yield
    except (sqlite3.DatabaseError, OSError) as error:
        is_corrupt = getattr(error, "sqlite_errorname", "") in ("SQLITE_NOTADB", "SQLITE_CORRUPT")
        advice = "choose another directory" if is_corrupt else "finished cells are kept; fix this and run again"
        raise InputError(f"cannot use the results in {directory}: {error}; {advice}") from None


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Create the output directory, and serialise the runs that share it."""
    with translate_storage_errors(directory):
        directory.mkdir(parents=True, exist_ok=True)
        lock = FileLock(directory / LOCK_FILE_NAME)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            print(f"Waiting for another run in {directory} to end.", file=sys.stderr)
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _delete_store(connection: sqlite3.Connection, directory: Path) -> None:
    connection.close()  # Windows cannot delete an open file.
    shutil.rmtree(directory, ignore_errors=True)


class Store:
    def __init__(self, directory: Path, *, read_only: bool = False) -> None:
        """Open the directory's store. A writer creates or migrates it, and must hold the directory's lock.

        A reader migrates a temporary copy, and leaves the file unchanged.
        """
        self.directory = directory
        self._records: dict[str, Any] = {}
        path = directory / FILE_NAME
        with translate_storage_errors(directory):
            if read_only and not path.is_file():
                raise InputError(f"{directory} has no results ({FILE_NAME}); give the --out directory of a run")
            self._connection = self._connect(path)
            (application_id,), (version,), (n_tables,) = (
                self._connection.execute(query).fetchone()
                for query in ("PRAGMA application_id", "PRAGMA user_version", "SELECT count(*) FROM sqlite_master")
            )
            if not (n_tables or version):
                self._connection.executescript(schema.CREATE_TABLES)
            elif version > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {version}, from a newer featbench; this one reads versions up to "
                    f"{FORMAT_VERSION}. Upgrade featbench, or choose another directory"
                )
            elif application_id != APPLICATION_ID:
                raise InputError(f"{path} is not a featbench store; choose another directory")
            elif version < FORMAT_VERSION:
                if read_only:
                    with closing(self._connection) as original:
                        self._connection = self._connect("")  # SQLite deletes an unnamed database when it closes.
                        original.backup(self._connection)
                migrate_store(self._connection, version)

    def _connect(self, path: Path | str) -> sqlite3.Connection:
        # The default rollback journal also works on network file systems, unlike WAL.
        connection = sqlite3.connect(path, timeout=60, check_same_thread=False)
        weakref.finalize(self, connection.close)
        return connection

    def delete_on_finalize(self) -> None:
        """Delete the store's directory when this object is collected, or at exit."""
        weakref.finalize(self, _delete_store, self._connection, self.directory)

    def commit(self) -> None:
        self._connection.commit()

    def save_record(self, digest: str, record: Any) -> None:
        if digest not in self._records:
            self._connection.execute("INSERT OR IGNORE INTO records VALUES (?, ?)", (digest, encode_json(record)))
            self._records[digest] = record

    def get_record(self, digest: str) -> Any:
        """Return the record with this digest, or None."""
        if digest not in self._records:
            row = self._connection.execute("SELECT json FROM records WHERE digest = ?", (digest,)).fetchone()
            if row is None:
                return None
            self._records[digest] = msgspec.json.decode(row[0])
        return self._records[digest]

    def save_result(self, key: str, provenance: str, metric_keys: str, result: CellResult) -> ResultHeader:
        result_id = schema.insert_result(self._connection, key, provenance, metric_keys, result)
        return ResultHeader(result_id, result.status, result.reason, result.route, provenance, metric_keys)

    def find_results(self, key: str) -> list[ResultHeader]:
        """Return the results of a key, newest first."""
        query = "SELECT id, status, reason, route, provenance, metric_keys FROM results WHERE id > ? AND id < ?"
        # "0" follows "/" in ASCII, so this range is the prefix "key/".
        rows = self._connection.execute(f"{query} ORDER BY rowid DESC", (f"{key}/", f"{key}0"))
        return list(map(ResultHeader._make, rows))

    def read_summaries(self, result_ids: Iterable[str]) -> dict[str, ResultSummary]:
        query = "SELECT id, status, reason, route, provenance, scores FROM results"
        rows = self._connection.execute(
            f"{query} WHERE id IN (SELECT value FROM json_each(?))", (encode_json(list(result_ids)),)
        )
        return {
            result_id: ResultSummary(
                status, reason, route, self.get_record(provenance)["machine"], msgspec.json.decode(scores)
            )
            for result_id, status, reason, route, provenance, scores in rows
        }

    def read_traceback(self, result_id: str) -> str:
        return self._connection.execute("SELECT traceback FROM results WHERE id = ?", (result_id,)).fetchone()[0]

    def read_artifacts(self, result_id: str) -> bytes:
        """Return a result's encoded arrays, which are empty unless its status is "ok"."""
        return self._connection.execute("SELECT artifacts FROM results WHERE id = ?", (result_id,)).fetchone()[0]

    def save_run(self, manifest: Manifest) -> None:
        encoded = msgspec.msgpack.encode(manifest)
        if encoded != self._read_latest_manifest():
            self._connection.execute("INSERT INTO runs VALUES (NULL, ?)", (encoded,))
        self.commit()

    def read_latest_run(self) -> Manifest:
        if not (encoded := self._read_latest_manifest()):
            raise InputError(f"no run in {self.directory} has finished; run the same command again to resume it")
        return msgspec.msgpack.decode(encoded, type=Manifest)

    def _read_latest_manifest(self) -> bytes:
        row = self._connection.execute("SELECT manifest FROM runs ORDER BY id DESC LIMIT 1").fetchone()
        return row[0] if row else b""
