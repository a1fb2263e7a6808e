"""Registers the built-in learners without importing them."""

from typing import Any

from bench_core import Citation, Method, hookimpl
from bench_plugins.learners.citations import AROW, FESL, OCDS, OFID, OLSF, OLVF, PA, PUFE
from bench_plugins.limits import MAX_QUADRATIC_FEATURES

# The name suffix and step rule of variants 0, 1 and 2.
_PA_VARIANTS = (("", "uncapped steps"), ("-1", "steps capped at C"), ("-2", "steps damped by C"))
_APPLICABILITY: dict[str, dict[str, Any]] = {
    # These use new features only after old ones vanish, which never happens in a trapezoidal stream.
    **{
        name: {"excluded_scenarios": ["trapezoidal"]}
        for name in ("fesl-c", "fesl-s", "pufe", "nogd", "rogd-u", "rogd-f")
    },
    **{name: {"max_columns": MAX_QUADRATIC_FEATURES} for name in ("arow", "ocds")},
    # A row takes time in proportion to the columns, up to the members' limits, and not to its stored entries.
    "stack": {"max_cells": 10**9},
}


def _declare_learner(
    name: str, factory: str, summary: str, basis: Any, citation: Citation | None = None, **params: Any
) -> Method:
    return Method(
        name, "learner", f"{__name__}.{factory}", params, summary, basis, citation, **_APPLICABILITY.get(name, {})
    )


def _declare_pa_variants(name: str, factory: str, summary: str, basis: str, citation: Citation) -> list[Method]:
    return [
        _declare_learner(name + suffix, factory, f"{summary}; {step_rule}", basis, citation, variant=variant)
        for variant, (suffix, step_rule) in enumerate(_PA_VARIANTS)
    ]


def _declare_fesl_variant(name: str, class_name: str, summary: str) -> Method:
    return _declare_learner(name, f"fesl.variants:{class_name}", summary, "paper", FESL)


@hookimpl
def bench_methods() -> list[Method]:
    return [
        *_declare_pa_variants("ofid", "ofid:OFID", "PA on rows completed from a sketch", "reconstruction", OFID),
        _declare_fesl_variant("fesl-c", "FESLc", "Weighted mean of rogd-u and nogd"),
        _declare_fesl_variant("fesl-s", "FESLs", "Samples rogd-u or nogd by weight, row by row"),
        _declare_learner(
            "pufe", "fesl.variants:PUFE", "FESL for features that vanish at different times", "reconstruction", PUFE
        ),
        _declare_fesl_variant("nogd", "NOGD", "Gradient descent, restarted when features vanish"),
        _declare_fesl_variant("rogd-u", "ROGDu", "The old model, still updated, on recovered rows"),
        _declare_fesl_variant("rogd-f", "ROGDf", "The old model, frozen, on recovered rows"),
        *_declare_pa_variants("pa", "pa:PA", "Passive-aggressive, absent features as 0", "paper", PA),
        *_declare_pa_variants("olsf", "olsf:OLSF", "PA with an L1 ball and truncation", "paper", OLSF),
        _declare_learner("olvf", "olsf:OLVF", "PA weighted by feature-space confidence", "reconstruction", OLVF),
        _declare_learner("ocds", "ocds:OCDS", "Imputes absent features from a learned graph", "reconstruction", OCDS),
        _declare_learner(
            "arow", "arow:AROW", "Second-order linear learner, absent features as 0", "reconstruction", AROW
        ),
        _declare_learner("naive-bayes", "naive_bayes:NaiveBayes", "Gaussian, on the features present", "baseline"),
        _declare_learner("majority", "baselines:Majority", "The most frequent label so far", "baseline"),
        _declare_learner("last-label", "baselines:LastLabel", "The latest label", "baseline"),
        _declare_learner(
            "stack", "stack:Stack", "An online ensemble of Gaussian, linear and neighbour models", "ours, unpublished"
        ),
    ]
