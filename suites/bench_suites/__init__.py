"""The built-in suites."""

from pathlib import Path

from bench_core import Suite, hookimpl

_SUMMARIES = {
    "quick": "all three tracks on bundled and synthetic data; needs no files",
    "files": "the methods of quick with their default parameters, for your own files (--data)",
    "standard": "the full leaderboard on real data",
    "held": "data sets that were held back while stack and ridge-pool were designed",
    "paper-ofid": "the experiments of the OFID paper",
    "paper-ofsc": "the experiments of the OFSC paper",
    "paper-oh-relieff": "the experiments of the OH_ReliefF paper",
}


@hookimpl
def bench_suites() -> list[Suite]:
    return [Suite(name, Path(__file__).with_name(f"{name}.toml"), summary) for name, summary in _SUMMARIES.items()]
