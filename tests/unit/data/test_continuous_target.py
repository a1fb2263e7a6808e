import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_iris

from bench_core import InputError, adapters, prequential, read_data, select
from bench_core.data.dataset import LoadedDataset

RNG = np.random.default_rng(0)
CONTINUOUS_TARGETS = {
    "normal": RNG.normal(size=200),
    "objects": RNG.normal(size=2000).round(1).astype(object),
    "few rows": RNG.normal(size=8),
    "one decimal": load_iris().data[:, 0],
    "repeated rows": np.tile(RNG.normal(size=150), 6),
    "prices": RNG.integers(50, 900, 100) * 1000,
    "counts": RNG.integers(0, 400, 200),
    "diabetes": load_diabetes().target,
    "identifiers": np.array([f"row{index}" for index in range(50)]),
}
CLASS_LABELS = {
    "signed decimals": np.tile([-1.5, 0.0, 7.0], 20),
    "section numbers": np.tile([2.1, 2.2], 2),
    "many section numbers": np.tile([major + minor / 10 for major in range(6) for minor in range(1, 6)], 8),
    "long tail": np.repeat(np.arange(1, 201), [20] * 50 + [2] * 50 + [1] * 100),
    "two rows per class": np.tile(np.arange(101, 141), 2),
    "one row per class": np.arange(3),
}


def read_as_file(X, y, directory):
    pd.DataFrame(X, columns=["a", "b"]).assign(label=y).to_csv(directory / "table.csv", index=False)
    return read_data(directory / "table.csv")


INTERFACES = {
    "select": lambda X, y, _: select("all-features", X, y),
    "select with iterator": lambda X, y, _: select("all-features", iter(X.T), y),
    "prequential": lambda X, y, _: prequential("majority", X, y),
    "loader": lambda X, y, _: LoadedDataset.from_data((X, y)),
    "SklearnSelector": lambda X, y, _: adapters.SklearnSelector("all-features").fit(X, y),
    "read_data": read_as_file,
}


@pytest.mark.parametrize("interface", INTERFACES.values(), ids=INTERFACES)
@pytest.mark.parametrize("y", CONTINUOUS_TARGETS.values(), ids=CONTINUOUS_TARGETS)
def test_continuous_target_is_rejected(interface, y, tmp_path):
    with pytest.raises(InputError, match="continuous target"):
        interface(RNG.normal(size=(len(y), 2)), y, tmp_path)


@pytest.mark.parametrize("interface", INTERFACES.values(), ids=INTERFACES)
@pytest.mark.parametrize("y", CLASS_LABELS.values(), ids=CLASS_LABELS)
def test_class_labels_are_accepted(interface, y, tmp_path):
    interface(RNG.normal(size=(len(y), 2)), y, tmp_path)


def test_river_classifier_rejects_continuous_classes():
    with pytest.raises(InputError, match="continuous target"):
        adapters.RiverClassifier("pa", classes=CONTINUOUS_TARGETS["normal"].tolist())
