"""Registers the built-in selectors. Factories are import paths, so listing them imports neither NumPy nor numba."""

from typing import Any

from bench_core import Citation, Method, hookimpl
from bench_plugins.limits import (
    MAX_EXPANDED_CELLS,
    MAX_MINORITY_CLASSES,
    MAX_NEIGHBOURHOOD_ROWS,
    MAX_SLOW_EXPANDED_CELLS,
)

_OFSC = Citation(
    "lin-ofsc",
    "Lin, Peirong and Zeng, Hailiang and Wang, Chenxi and Lu, Shun and Lin, Yaojin",
    "Online feature selection by consistency analysis for small, class-imbalanced samples "
    "(in Chinese; title paraphrased)",
    kind="misc",
)
_OH_RELIEFF = Citation(
    "zhang2022relieff",
    "Zhang, Xiaoqing and Wang, Chenxi and Lyu, Yan and Lin, Yaojin",
    "Hierarchical classification online streaming feature selection algorithm based on ReliefF algorithm",
    "Journal of Computer Applications",
    2022,
    volume="42",
    pages="688-694",
    doi="10.11772/j.issn.1001-9081.2021040789",
)
_OSFS = Citation(
    "wu2013online",
    "Wu, Xindong and Yu, Kui and Ding, Wei and Wang, Hao and Zhu, Xingquan",
    "Online Feature Selection with Streaming Features",
    "IEEE Transactions on Pattern Analysis and Machine Intelligence",
    2013,
    volume="35",
    pages="1178-1192",
)
_SAOLA = Citation(
    "yu2016scalable",
    "Yu, Kui and Wu, Xindong and Ding, Wei and Pei, Jian",
    "Scalable and Accurate Online Feature Selection for Big Data",
    "ACM Transactions on Knowledge Discovery from Data",
    2016,
    volume="11",
    url="https://arxiv.org/abs/1511.09263",
)
_ALPHA_INVESTING = Citation(
    "zhou2006streamwise",
    "Zhou, Jing and Foster, Dean P. and Stine, Robert A. and Ungar, Lyle H.",
    "Streamwise Feature Selection",
    "Journal of Machine Learning Research",
    2006,
    volume="7",
    pages="1861-1885",
)
_ZHOU_HU_LI_WU = "Zhou, Peng and Hu, Xuegang and Li, Peipei and Wu, Xindong"
_K_OFSD = Citation(
    "zhou2017online",
    _ZHOU_HU_LI_WU,
    "Online feature selection for high-dimensional class-imbalanced data",
    "Knowledge-Based Systems",
    2017,
    volume="136",
    pages="187-199",
    doi="10.1016/j.knosys.2017.09.006",
)
_OFS_A3M = Citation(
    "zhou2019adapted",
    _ZHOU_HU_LI_WU,
    "Online streaming feature selection using adapted Neighborhood Rough Set",
    "Information Sciences",
    2019,
    volume="481",
    pages="258-279",
)
_OFS_DENSITY = Citation(
    "zhou2019density",
    _ZHOU_HU_LI_WU,
    "OFS-Density: A novel online streaming feature selection method",
    "Pattern Recognition",
    2019,
    volume="86",
    pages="48-61",
)
_OFS = Citation(
    "chen-ofs",
    "Chen, Xiangyan and Lin, Yaojin and Wang, Chenxi",
    "Online Streaming Feature Selection for High-Dimensional and Class-Imbalanced Data Based on Neighborhood Rough Set",
    kind="misc",
)

_AUTHORS_CODE = "authors' code"
_SELECTORS: list[tuple[str, str, Any, Citation | None, str]] = [
    ("ofsc", "ofsc:OFSC", "reconstruction", _OFSC, "Consistency of class centres, for imbalanced data"),
    ("oh-relieff", "oh_relieff:OHReliefF", "reconstruction", _OH_RELIEFF, "ReliefF among sibling classes"),
    ("osfs", "osfs:OSFS", _AUTHORS_CODE, _OSFS, "Markov blanket by conditional independence tests"),
    ("fast-osfs", "osfs:FastOSFS", _AUTHORS_CODE, _OSFS, "OSFS that tests the candidate for redundancy first"),
    ("saola", "saola:SAOLA", _AUTHORS_CODE, _SAOLA, "Pairwise comparisons of relevance and redundancy"),
    ("group-saola", "saola:GroupSAOLA", _AUTHORS_CODE, _SAOLA, "SAOLA inside each group, then between groups"),
    (
        "alpha-investing",
        "alpha_investing:AlphaInvesting",
        _AUTHORS_CODE,
        _ALPHA_INVESTING,
        "Streamwise regression with a budget for false discoveries",
    ),
    ("k-ofsd", "k_ofsd:KOFSD", _AUTHORS_CODE, _K_OFSD, "Dependency among k neighbours, for the smallest class"),
    ("ofs-a3m", "ofs_a3m:OFSA3M", _AUTHORS_CODE, _OFS_A3M, "Dependency in neighbourhoods that end at a gap"),
    ("ofs-density", "ofs_density:OFSDensity", _AUTHORS_CODE, _OFS_DENSITY, "Dependency in density neighbourhoods"),
    ("ofs-reconstructed", "k_ofsd:OFSReconstructed", "guess", _OFS, "An approximation, not the published OFS"),
    ("all-features", "baselines:AllFeatures", "baseline", None, "Selects every column"),
    ("random-k", "baselines:RandomK", "baseline", None, "k columns drawn uniformly"),
    ("top-f", "baselines:TopF", "baseline", None, "The k columns with the largest ANOVA F"),
    (
        "ridge-pool",
        "ridge_pool:RidgePool",
        "ours, unpublished",
        None,
        "Forward ridge selection from a bounded pool of columns",
    ),
]
_ADAPTIVE_LIMITS = {"max_rows": MAX_NEIGHBOURHOOD_ROWS, "max_cells": MAX_SLOW_EXPANDED_CELLS}
_MINORITY_LIMITS = {
    "max_rows": MAX_NEIGHBOURHOOD_ROWS,
    "max_cells": MAX_EXPANDED_CELLS,
    "max_classes": MAX_MINORITY_CLASSES,
    "excluded_tracks": ["hierarchical"],
}
_APPLICABILITY: dict[str, dict[str, Any]] = {
    "ofsc": {"max_cells": MAX_EXPANDED_CELLS},
    "oh-relieff": {"max_cells": MAX_EXPANDED_CELLS},
    "ofs-a3m": _ADAPTIVE_LIMITS,
    "ofs-density": _ADAPTIVE_LIMITS,
    "k-ofsd": _MINORITY_LIMITS,
    "ofs-reconstructed": _MINORITY_LIMITS | {"opt_in": True},  # It is not a published method.
}


@hookimpl
def bench_methods() -> list[Method]:
    return [
        Method(
            name,
            "selector",
            f"{__name__}.{factory}",
            summary=summary,
            basis=basis,
            citation=citation,
            **_APPLICABILITY.get(name, {}),
        )
        for name, factory, basis, citation, summary in _SELECTORS
    ]
