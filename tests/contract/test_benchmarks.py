"""asv identifies stored timings by position, so the list of benchmarked methods may only grow at its end."""

import runpy

from bench_core.plugin_api.registry import Registry
from run_helpers import ROOT

RELEASED_METHODS = """
    ofid ofid-1 ofid-2 fesl-c fesl-s pufe nogd rogd-u rogd-f pa pa-1 pa-2 olsf olsf-1 olsf-2 olvf ocds
    arow naive-bayes majority last-label stack ofsc oh-relieff osfs fast-osfs saola group-saola alpha-investing
    k-ofsd ofs-a3m ofs-density ofs-reconstructed all-features random-k top-f ridge-pool
""".split()  # noqa: SIM905
BENCHMARKED_METHODS = runpy.run_path(str(ROOT / "suites/timing/methods.py"))["METHODS"]


def test_released_benchmarks_keep_their_positions():
    assert BENCHMARKED_METHODS[: len(RELEASED_METHODS)] == RELEASED_METHODS


def test_every_built_in_has_one_benchmark():
    assert sorted(BENCHMARKED_METHODS) == sorted(Registry().methods.items)
