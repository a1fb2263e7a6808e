"""The scores of `quick`, as commit 3ad63c0 computed them."""

from pathlib import Path

import pandas as pd
from pandas.testing import assert_frame_equal

import bench_core

KEY_COLUMNS = ["track", "dataset", "scenario", "method", "classifier"]
CODED_SELECTORS = ("saola", "fast-osfs", "alpha-investing")


def test_quick_reproduces_released_scores():
    expected = pd.read_csv(Path(__file__).with_name("quick_scores.csv"), index_col=KEY_COLUMNS)
    methods = expected.index.unique("method")
    # That commit's default for these was the authors' class coding.
    specs = {f"{name}:class_coding=ordinal" if name in CODED_SELECTORS else name: name for name in methods}
    scores = bench_core.run("quick", methods=list(specs)).scores.replace({"method": specs})
    actual = scores.pivot(index=KEY_COLUMNS, columns="metric", values="value")
    assert_frame_equal(actual[expected.columns], expected, check_names=False, rtol=1e-12, atol=0)
