"""Reference selections that the authors' code produced under Octave 7.3, with columns streamed in file order.

The code was github.com/kuiy/LOFS at e3cc5c4 and github.com/doodzhou/OSFS at 6a38135. There are two exceptions.
`derived_self_excluded` comes from a NumPy implementation in which no row is its own neighbour.
The runs of OFSC and OH_ReliefF, whose code is not public, come from a separate NumPy implementation.
"""

import json
from pathlib import Path

import numpy as np
import pytest

RUNS = json.loads((Path(__file__).parent / "plugins" / "selectors" / "reference_runs.json").read_text())


def get_run_cases(*algorithms, where=lambda run: True):
    """Return a pytest case for each run of `algorithms` that satisfies the predicate `where`."""
    return [
        pytest.param(run, id="{algorithm}-{dataset}-{n_columns}".format(**run))
        for run in RUNS
        if run["algorithm"] in algorithms and where(run)
    ]


def encode_levels(values):
    return np.unique(values, return_inverse=True)[1]


def encode_tertiles(column):
    return encode_levels((column[:, None] > np.quantile(column, [1 / 3, 2 / 3])).sum(axis=1))


def load_run_inputs(run, dataset):
    """Return the X and y that the authors' code received. `dataset` is the fixture of that name."""
    data = dataset(run["dataset"])
    X = np.asarray(data.X, dtype=np.float64)[: run["n_rows"], : run["n_columns"]]
    y = encode_levels(np.asarray(data.y))[: run["n_rows"]]
    if run["preprocessing"] == "minority":
        classes, class_sizes = np.unique(y, return_counts=True)
        y = (y == classes[class_sizes.argmin()]).astype(np.int64)
    elif run["preprocessing"] != "raw":
        encode_column = {"codes": encode_levels, "tertiles": encode_tertiles}[run["preprocessing"]]
        X = np.apply_along_axis(encode_column, 0, X).astype(np.float64)
    return X, y
