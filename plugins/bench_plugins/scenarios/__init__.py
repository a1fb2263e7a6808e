"""Register the built-in scenarios without importing NumPy."""

from bench_core import Scenario, hookimpl

_SUMMARIES = {
    "inheritance": "a third of the features vanish, a third survive and a third arrive, with an overlap",
    "cycles": "inheritance, repeated several times",
    "evolvable": "all features are replaced by random mixtures of them, after a short overlap",
    "unpredictable": "evolvable, but half of the old features vanish at random rows of the overlap",
    "trapezoidal": "features arrive in ten steps and never vanish",
    "haphazard": "each value is present with probability p",
    "natural": "the rows in their original order, with their original missing values",
}


@hookimpl
def bench_scenarios() -> list[Scenario]:
    return [
        Scenario(
            name, f"{__name__}.generators:generate_{name}", summary, natural=name == "natural", accepts_sparse=True
        )
        for name, summary in _SUMMARIES.items()
    ]
