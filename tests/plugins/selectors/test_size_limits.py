"""A selector that would expand a million sparse columns is n/a, and no dense file exceeds a limit on cells."""

import numpy as np
import pytest
from scipy.sparse import eye_array

from bench_core import Skip, select
from bench_plugins.selectors import bench_methods

DENSE_ONLY_SELECTORS = ["ofsc", "oh-relieff", "k-ofsd", "ofs-a3m", "ofs-density", "ofs-reconstructed"]


def select_from_wide_matrix(name, **params):
    return select(name, eye_array(20_000, 1_000_000, format="csr"), np.arange(20_000) % 2, **params)


@pytest.mark.parametrize("name", DENSE_ONLY_SELECTORS)
def test_selector_without_sparse_route_skips_wide_matrix(name):
    with pytest.raises(Skip, match="n_cells=20,000,000,000 exceeds its max_cells"):
        select_from_wide_matrix(name)


@pytest.mark.parametrize("name", ["saola", "group-saola"])
def test_symmetric_uncertainty_skips_wide_matrix(name):
    with pytest.raises(Skip, match="at most 500,000,000 cells"):
        select_from_wide_matrix(name, test="su")


@pytest.mark.parametrize("method", bench_methods(), ids=lambda method: method.name)
def test_largest_dense_file_is_within_limits(method):
    assert not method.explain_size_limit(n_rows=500, n_columns=1_000_000, n_classes=2)
