"""Seed every source of randomness in a wrapped model that the user left unseeded."""

import inspect
import pickle
import random
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from bench_core.adapters.model_spec import (
    SEED_NAMES,
    ModelSpec,
    Parameter,
    instantiate_spec,
    iter_parameters,
    replace_parameter,
)

_GENERATOR_TYPES = (random.Random, np.random.RandomState, np.random.Generator)


class _UnseededGenerator:
    """Replaces a generator whose state came from the operating system, and would make the pickle random."""

    def __init__(self, generator: Any) -> None:
        self.generator_type = type(generator)


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))


def remove_unseeded_generators(spec: ModelSpec) -> ModelSpec:
    """Replace the state of each generator in `spec` that is known to be unseeded."""
    for _, path, value, parent in list(iter_parameters(spec)):
        if _has_system_entropy(value) or (isinstance(value, _GENERATOR_TYPES) and _has_unset_seed(parent)):
            spec = replace_parameter(spec, path, _UnseededGenerator(value))
    return spec


def _has_system_entropy(value: Any) -> bool:
    """NumPy records the 128 bits that it draws when it is given no seed. `random.Random` records nothing."""
    if not isinstance(value, np.random.RandomState | np.random.Generator):
        return False
    entropy = getattr(value._bit_generator.seed_seq, "entropy", None)  # type: ignore[union-attr]
    return isinstance(entropy, int) and entropy >= 2**96


def _has_unset_seed(spec: ModelSpec) -> bool:
    """Return whether `spec` is a copied object whose generators were created from a seed of None."""
    return spec.kind == "object" and any(spec.children.get(name, 0) is None for name in SEED_NAMES)


def seed_spec(spec: ModelSpec, rng: np.random.Generator) -> ModelSpec:
    """Give each unset seed its own value, so that the members of an ensemble differ."""
    for parameter in list(iter_parameters(spec)):
        _, path, value, parent = parameter
        if isinstance(value, _UnseededGenerator):
            spec = replace_parameter(spec, path, _create_generator(value.generator_type, draw_seed(rng)))
        elif value is None and path[-1] in SEED_NAMES:
            spec = replace_parameter(spec, path, _create_seed_argument(parameter, draw_seed(rng)))
            if parent.kind == "object":  # Its constructor does not run again, so seed its private generators.
                template = instantiate_spec(parent.source)
                for generator in vars(template).values():
                    _reseed_generator(generator, rng)
                spec = _replace_source(spec, path[:-1], template)
    return spec


def _replace_source(spec: ModelSpec, path: tuple[Any, ...], source: Any) -> ModelSpec:
    if not path:
        return spec._replace(source=source)
    return replace_parameter(spec, path[:1], _replace_source(spec.children[path[0]], path[1:], source))


def _create_seed_argument(parameter: Parameter, seed: int) -> Any:
    """Return an integer or, for `rng`, the generator that the model's library uses by convention."""
    if parameter.path[-1] != "rng":
        return seed
    return random.Random(seed) if parameter.parent.kind == "river" else np.random.default_rng(seed)


def _create_generator(generator_type: type, seed: int) -> Any:
    return np.random.default_rng(seed) if generator_type is np.random.Generator else generator_type(seed)


def build_model(spec: ModelSpec, rng: np.random.Generator) -> Any:
    """Instantiate a seeded spec. A generator whose state differs in a second instance is unseeded, so seed it."""
    model = instantiate_spec(spec)
    if generators := _find_generators(model):
        for generator, other in zip(generators, _find_generators(instantiate_spec(spec)), strict=False):
            if pickle.dumps(generator) != pickle.dumps(other):
                _reseed_generator(generator, rng)
    return model


def _find_generators(model: Any) -> list[Any]:
    generators, seen_ids, pending = [], set(), [model]
    while pending:
        value = pending.pop()
        if id(value) in seen_ids or isinstance(value, type | random.SystemRandom) or inspect.ismodule(value):
            continue
        seen_ids.add(id(value))
        if isinstance(value, _GENERATOR_TYPES):
            generators.append(value)
        elif isinstance(value, list | tuple | deque):
            pending += value
        else:
            pending += (value if isinstance(value, dict) else getattr(value, "__dict__", {})).values()
    return generators


def _reseed_generator(generator: Any, rng: np.random.Generator) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(draw_seed(rng)).state
    elif isinstance(generator, random.Random | np.random.RandomState):
        generator.seed(draw_seed(rng))


@contextmanager
def seed_global_state(seed: int) -> Iterator[None]:
    """Seed `random` and `numpy.random` for a model that has no seed parameter, and restore the caller's state."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
