"""Random generators and subsamples. They depend on the seed and the repeat, never on the method."""

import random
import zlib
from enum import IntEnum

import numpy as np

from bench_core.plugin_api.jit import kernel


class RandomStream(IntEnum):
    """The independent random streams of a repeat. Published scores depend on these values."""

    SCENARIO, LABELS, FOLDS, ROWS, COLUMNS, METHOD, CLASSIFIER = range(7)


def create_rng(seed: int, repeat: int, stream: RandomStream, fold: int = 0) -> np.random.Generator:
    return np.random.default_rng([int(stream), fold, repeat, seed])


def seed_global_generators(seed: int, repeat: int, stream: RandomStream, fold: int = 0) -> None:
    """Seed `random` and `numpy.random`, in Python and in numba, for code that ignores `context.rng`."""
    state = zlib.crc32(f"{seed} {repeat} {stream:d} {fold}".encode())
    random.seed(state)
    np.random.seed(state)
    _seed_compiled_generators(state)


@kernel
def _seed_compiled_generators(state: int) -> None:
    random.seed(state)
    np.random.seed(state)


def subsample_indices(length: int, max_count: int) -> np.ndarray:
    """Return at most `max_count` evenly spaced indices."""
    return np.arange(min(length, max_count)) * length // min(length, max_count)
