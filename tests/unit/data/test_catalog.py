import csv
from dataclasses import replace

import numpy as np
import pytest

from bench_core.data.download import fetch_files
from bench_core.plugin_api.registry import Registry
from bench_core.storage.schema import hash_record

FILTERED_SHAPES = {"wbc": (683, 9), "dlbcl": (77, 6285)}
REQUIRED_FILE_DATASETS = [
    name for name, entry in Registry().datasets.items.items() if entry.files and not entry.optional
]


@pytest.fixture(params=REQUIRED_FILE_DATASETS)
def metadata(request, data_file):
    """Return the published metadata of each required data set that has a file."""
    with data_file("catalog.csv").open(encoding="utf-8") as file:
        return next(row for row in csv.DictReader(file) if row["name"] == request.param)


def test_catalog_dataset_matches_published_metadata(metadata, dataset):
    data = dataset(metadata["name"])
    published_shape = int(metadata["n_samples"]), int(metadata["n_features"])
    assert data.X.shape == FILTERED_SHAPES.get(metadata["name"], published_shape)
    assert len(np.unique(data.y)) == int(metadata["n_classes"])
    assert (data.hierarchy is not None) == (metadata["has_tree"] != "no")


def test_catalog_file_matches_checksum(metadata, data_file):
    expected = {metadata["name"]: [data_file(metadata["file"])]}
    assert fetch_files([Registry().datasets[metadata["name"]]]) == expected


def test_stated_layout_is_part_of_the_cache_key():
    declaration = Registry().datasets["a8a"]
    sparse_declaration = replace(declaration, load=replace(declaration.load, unstored="absent"))
    assert hash_record(declaration) != hash_record(sparse_declaration)
    assert len({declaration, sparse_declaration, Registry().datasets["a8a"]}) == 2


def test_catalog_loader_infers_nothing(tmp_path):
    (tmp_path / "table.csv").write_text("".join(f"{row},{1980 + row},5,{row % 2}\n" for row in range(20)))
    assert Registry().datasets["haberman"].load(tmp_path / "table.csv").X[19].tolist() == [19, 1999, 5]
