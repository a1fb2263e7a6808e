"""The packages that `featbench new` wrote at commit 3ad63c0 still work."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from run_helpers import install_package, run_cli

RUN_BENCHMARKS = """
import benchmarks
small, score = benchmarks.Small(), benchmarks.SmallScore()
for benchmark in (small, score):
    benchmark.setup(benchmarks.METHODS[0], "block")
small.time_run()
print(score.track_score())
"""


@pytest.mark.parametrize("name", ["released-selector", "released-learner"])
def test_released_scaffold_works(name, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("scaffolds_0.1.0.zip"), tmp_path)
    options = install_package(tmp_path / name, tmp_path / "site")

    subprocess.run([sys.executable, "-m", "pytest", "-q"], check=True, **options)
    assert run_cli("run", "--dataset", "wine", "--method", name, **options).returncode == 0
    scores = pd.read_csv(tmp_path / name / "results/results.csv")
    assert scores.query("metric == 'accuracy'")["value"].min() > 0.5
    assert float(subprocess.check_output([sys.executable, "-c", RUN_BENCHMARKS], **options)) > 0.5
    benchmarks = runpy.run_path(str(tmp_path / name / "benchmarks/__init__.py"))
    assert benchmarks["Large"].params == [[name], ["block", "single"]]
    assert hasattr(benchmarks["LargeMemory"], "peakmem_run")
