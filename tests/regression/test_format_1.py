"""A store of format 1 opens and gives the same files.

Commit 3ad63c0 wrote format_1.zip: a one-cell run, then its suite.toml, then `featbench report --focus saola`. The
store has all three tracks, two grids, anytime scores, and skipped, failed and crashed cells.
"""

import csv
import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from msgspec import msgpack
from pandas.testing import assert_frame_equal

from bench_core.analysis.results import Results
from bench_core.storage import migrations
from bench_core.storage.manifest import Manifest
from bench_core.storage.schema import FORMAT_VERSION
from bench_core.storage.store import Store
from run_helpers import run_cli, run_suite


@pytest.fixture
def fixture_directory(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), tmp_path)
    return tmp_path


def read_report_files(directory):
    paths = [*directory.glob("*.csv"), *directory.glob("*.bib"), *directory.glob("tables/*")]
    return {path.relative_to(directory).as_posix(): path.read_text(encoding="utf-8") for path in paths}


def extract_content(name, text):
    """Return a file's cells. Since that commit, tuned methods and tests that cannot run are marked as such."""
    if not name.startswith("tables/"):
        return text
    text = text.replace("pa-1 (tuned)", "pa-1").replace("not testable", "not separated")
    if name.endswith(".csv"):
        rows = list(csv.DictReader(text.splitlines()))
        return [row | {"Holm p": "1.0"} if row.get("Holm p") == "not tested" else row for row in rows]
    # The markup and the layout depend on the text's width, so compare the rounded scores of the tabular part.
    rows = [line for line in text.splitlines() if line.startswith("| ") or line.endswith(r" \\")]
    return sorted(re.findall(r"(?:\*\*|textbf\{)?\d+\.\d+", " ".join(rows)))


def test_report_reproduces_released_files(fixture_directory):
    process = run_cli("report", fixture_directory / "store", "--focus", "saola")
    assert process.returncode == 0, process.stderr
    expected = read_report_files(fixture_directory / "expected")
    assert len(expected) == 171
    actual = read_report_files(fixture_directory / "store")
    assert {name.rpartition("-")[2].partition(".")[0] for name in actual.keys() - expected.keys()} == {"parameters"}
    for name, text in expected.items():
        assert extract_content(name, actual[name]) == extract_content(name, text), name
    assert "11 cells failed (6 error, 5 crashed)" in process.stdout
    assert "in failing\nValueError: deliberate failure" in (fixture_directory / "store/report.html").read_text("utf-8")


def test_cells_match_released_predictions(fixture_directory):
    cells = [cell._asdict() for cell in Results.load(fixture_directory / "store").cells()]
    expected = json.loads((fixture_directory / "cells.json").read_text())
    assert json.loads(json.dumps(cells, default=np.ndarray.tolist)) == expected


def test_reading_leaves_store_unchanged(fixture_directory):
    content = (fixture_directory / "store/results.sqlite").read_bytes()
    assert len(Results.load(fixture_directory / "store").table) == 59
    assert (fixture_directory / "store/results.sqlite").read_bytes() == content


def test_new_run_keeps_every_earlier_run(fixture_directory):
    released = Results.load(fixture_directory / "store")
    store = run_suite(fixture_directory / "store", datasets="iris", methods="majority").store
    with closing(sqlite3.connect(fixture_directory / "store/results.sqlite")) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (FORMAT_VERSION,)
        manifests = [msgpack.decode(row[0], type=Manifest) for row in connection.execute("SELECT manifest FROM runs")]
    first, second, third = (Results(store, manifest).table for manifest in manifests)
    assert first[["method", "dataset", "status"]].to_numpy().tolist() == [["pa-2", "wdbc", "ok"]]
    assert_frame_equal(second, released.table)
    assert third["method"].tolist() == ["majority"]


def test_interrupted_migration_leaves_store_unchanged(fixture_directory, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    content = (fixture_directory / "store/results.sqlite").read_bytes()
    monkeypatch.setattr(migrations, "_convert_track", interrupt)
    with pytest.raises(KeyboardInterrupt):
        Store(fixture_directory / "store")
    assert (fixture_directory / "store/results.sqlite").read_bytes() == content
