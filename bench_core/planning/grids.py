"""Expands a parameter grid."""

import math
from collections.abc import Mapping
from itertools import product
from typing import Any

from bench_core.plugin_api.errors import InputError

MAX_POINTS = 10_000


def expand_grid(grid: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    """Return every combination. An empty grid has one point, which sets no parameter."""
    if (n_points := math.prod(map(len, grid.values()))) > MAX_POINTS:
        raise InputError(f"the grid over {', '.join(grid)} has {n_points:,} points; the limit is {MAX_POINTS:,}")
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
