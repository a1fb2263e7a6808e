from bench_core.reporting.terminal import format_leaderboards
from run_helpers import run_suite, write_file

SUITE = """
[evolving]
datasets = [{names}]
repeats = 2
methods = [
    {{ name = "pa-1", grid = {{ C = [0.003, 0.03, 0.3, 10] }} }},
    {{ name = "pa-1", grid = {{ C = [0.003, 0.03, 0.3, 10] }}, choose = "oracle" }},
]
"""


def test_grid_point_is_selected_on_other_datasets(tmp_path):
    suite = write_file(tmp_path / "suite.toml", SUITE.format(names='"iris", "wdbc"'))
    results = run_suite(tmp_path, suite)
    best = results.grid_table.groupby(["dataset", "params"])["accuracy"].mean().unstack().idxmax(axis=1)
    selected = results.table.groupby(["method", "dataset"])["params"].first()
    assert best["iris"] != best["wdbc"]
    assert selected["pa-1 (oracle)"].to_dict() == best.to_dict()
    assert selected["pa-1"].to_dict() == {"iris": best["wdbc"], "wdbc": best["iris"]}
    filtered = run_suite(tmp_path / "filtered", suite, datasets="iris", methods="pa-1").table
    assert filtered["params"].tolist() == [best["wdbc"]] * 2 + [best["iris"]] * 2


def test_grid_without_other_dataset_uses_default(tmp_path):
    results = run_suite(tmp_path, write_file(tmp_path / "suite.toml", SUITE.format(names='"iris"')))
    assert results.table.query("method == 'pa-1'")["params"].tolist() == ["", ""]
    assert "pa-1 uses its default parameters on iris" in "".join(format_leaderboards(results))


def test_grid_point_follows_direction_of_rank_by(tmp_path):
    suite = write_file(
        tmp_path / "suite.toml",
        '[selection]\nmethods = [{ name = "top-f", grid = { k = [6, 1] } }]\ndatasets = ["wine", "wdbc"]',
    )
    for metric, expected in (("f_score", "k=6"), ("n_selected", "k=1")):
        assert set(run_suite(tmp_path, suite, rank_by=metric, repeats=1).table["params"]) == {expected}
