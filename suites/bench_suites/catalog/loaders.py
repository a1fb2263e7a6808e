"""Load or transform the catalog's data sets that require more than a layout."""

from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from bench_core import Data, Hierarchy

UJI_NO_SIGNAL = 100


def select_complete_rows(data: Data) -> Data:
    is_complete = ~np.isnan(data.X).any(axis=1)
    return replace(data, X=data.X[is_complete], y=data.y[is_complete])


def add_glass_hierarchy(data: Data) -> Data:
    """Add the class hierarchy given in the data set's documentation."""
    # Class 4 has no rows, but is part of the published hierarchy.
    leaf_parents = {1: "float", 3: "float", 2: "non-float", 4: "non-float"} | dict.fromkeys([5, 6, 7], "non-window")
    internal_parents = {"float": "window", "non-float": "window", "window": "glass", "non-window": "glass"}
    hierarchy = Hierarchy.from_parents({**leaf_parents, **internal_parents, "glass": None})
    return replace(data, hierarchy=hierarchy)


def filter_dlbcl_genes(data: Data) -> Data:
    """Clip the values to [20, 16000], then keep the genes with max / min >= 3 and max - min >= 100."""
    X = np.clip(data.X, 20, 16_000)
    minima, maxima = X.min(axis=0), X.max(axis=0)
    is_selected = (maxima >= 3 * minima) & (maxima - minima >= 100)
    feature_names = np.array(data.feature_names)[is_selected].tolist()
    return replace(data, X=np.ascontiguousarray(X[:, is_selected]), feature_names=feature_names)


def load_ujiindoorloc(path: Path) -> Data:
    """Load both surveys in timestamp order, with a missing value for each undetected access point."""
    import pandas as pd

    with ZipFile(path) as archive:
        table = pd.concat(pd.read_csv(archive.open(f"{split}Data.csv")) for split in ("training", "validation"))
    table = table.sort_values("TIMESTAMP", kind="stable")
    signals = table.filter(like="WAP")
    X = np.array(signals, dtype=np.float64, order="C")
    X[X == UJI_NO_SIGNAL] = np.nan
    y = [f"b{building}f{floor}" for building, floor in zip(table.BUILDINGID, table.FLOOR, strict=True)]
    building_by_floor = {floor: floor.partition("f")[0] for floor in sorted(set(y))}
    parents = {**building_by_floor, **dict.fromkeys(building_by_floor.values(), "campus"), "campus": None}
    return Data(X, np.array(y), Hierarchy.from_parents(parents), list(signals))


def _load_sklearn_dataset(name: str) -> Data:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")()
    X = np.ascontiguousarray(bunch.data, dtype=np.float64)
    return Data(X, bunch.target, feature_names=list(map(str, bunch.feature_names)))


def load_wdbc() -> Data:
    return _load_sklearn_dataset("breast_cancer")


def load_wine() -> Data:
    return _load_sklearn_dataset("wine")


def load_digits() -> Data:
    return _load_sklearn_dataset("digits")


def load_iris() -> Data:
    return _load_sklearn_dataset("iris")
