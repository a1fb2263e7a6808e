import os
from functools import cache
from pathlib import Path

import pytest

from bench_core.plugin_api.declarations import import_factory
from bench_core.plugin_api.registry import Registry

DATA_DIRECTORY = Path(os.environ["FEATBENCH_DATA"]).resolve() if os.environ.get("FEATBENCH_DATA") else None
if DATA_DIRECTORY:
    os.environ["FEATBENCH_DATA"] = str(DATA_DIRECTORY)  # The path may be relative, and tests change directory.
os.environ["FEATBENCH_OFFLINE"] = "1"


@pytest.fixture(scope="session")
def data_file():
    """A function that returns the path of a file in FEATBENCH_DATA, or skips the test if it is absent."""

    def find_file(name):
        if DATA_DIRECTORY is None or not (DATA_DIRECTORY / name).exists():
            pytest.skip(f"requires {name} in FEATBENCH_DATA")
        return DATA_DIRECTORY / name

    return find_file


@pytest.fixture(scope="session")
def dataset(data_file):
    """A function that loads a catalog data set by name as a `Data`, without downloading."""

    @cache
    def load_dataset(name):
        declaration = Registry().datasets[name]
        return import_factory(declaration.load)(*(data_file(file.name) for file in declaration.files))

    return load_dataset
