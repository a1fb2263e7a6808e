"""A store of format 2 opens and gives the same files.

Commit 7c05cc3 wrote format_2.zip, with `featbench run suite.toml --focus saola`. The store has a grid, anytime scores
and n/a cells.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from msgspec import msgpack
from pandas.testing import assert_frame_equal

from bench_core.analysis.results import Results
from bench_core.storage.manifest import Manifest
from run_helpers import run_cli, run_suite


@pytest.fixture
def store_directory(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_2.zip"), tmp_path)
    return tmp_path / "store"


def test_report_reproduces_released_files(store_directory):
    content = (store_directory / "results.sqlite").read_bytes()
    process = run_cli("report", store_directory, "--focus", "saola")
    assert process.returncode == 0, process.stderr
    expected_directory = store_directory.with_name("expected")
    names = [path.relative_to(expected_directory) for path in expected_directory.rglob("*.csv")]
    assert len(names) == 25
    for name in names:
        assert (store_directory / name).read_text("utf-8") == (expected_directory / name).read_text("utf-8"), name
    assert (store_directory / "results.sqlite").read_bytes() == content


def test_cells_match_released_predictions(store_directory):
    cells = [cell._asdict() for cell in Results.load(store_directory).cells()]
    expected = json.loads(store_directory.with_name("cells.json").read_text())
    assert json.loads(json.dumps(cells, default=np.ndarray.tolist)) == expected


def test_new_run_keeps_released_run(store_directory):
    released = Results.load(store_directory)
    store = run_suite(store_directory, datasets="iris", methods="majority").store
    (first_manifest,), _ = store._connection.execute("SELECT manifest FROM runs ORDER BY id")
    assert_frame_equal(Results(store, msgpack.decode(first_manifest, type=Manifest)).table, released.table)
