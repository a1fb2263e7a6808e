import sqlite3
from contextlib import closing

import psutil
import pytest

from bench_core import InputError
from bench_core.storage.schema import CellResult
from bench_core.storage.store import Store


@pytest.mark.parametrize("read_only", [False, True])
@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 99", "version 99, from a newer featbench"),
        ("CREATE TABLE t (c)", "not a featbench store"),
    ],
)
def test_foreign_store_is_refused_unchanged(statement, message, read_only, tmp_path):
    with closing(sqlite3.connect(tmp_path / "results.sqlite")) as connection:
        connection.execute(statement)
    content = (tmp_path / "results.sqlite").read_bytes()
    with pytest.raises(InputError, match=message):
        Store(tmp_path, read_only=read_only)
    assert (tmp_path / "results.sqlite").read_bytes() == content


def test_temporary_store_is_closed_before_deletion(tmp_path, monkeypatch):
    store, was_open = Store(tmp_path), []
    store.delete_on_finalize()

    def record_deletion(directory, **_):
        was_open.append(any(file.path.startswith(str(directory)) for file in psutil.Process().open_files()))

    monkeypatch.setattr("shutil.rmtree", record_deletion)
    del store
    assert was_open == [False]


def test_results_of_key_are_found_newest_first(tmp_path):
    store = Store(tmp_path)
    for key, status in [("a/1", "error"), ("a/10", "skipped"), ("a/1", "ok"), ("a/1-b", "crashed")]:
        store.save_result(key, "provenance", "metrics", CellResult(status))
    assert [header.status for header in store.find_results("a/1")] == ["ok", "error"]


def test_result_id_is_independent_of_insertion_order(tmp_path_factory):
    def save_results(keys):
        store = Store(tmp_path_factory.mktemp("store"))
        return {key: store.save_result(key, "provenance", "metrics", CellResult("ok")).id for key in keys}

    assert save_results("ab") == save_results("ba")
