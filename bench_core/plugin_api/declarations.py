"""The declarations of methods, metrics, classifiers and suites. Imports no numerical library."""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from numbers import Real
from os import PathLike
from typing import Any, Literal, get_args

from bench_core.plugin_api.errors import InputError
from bench_core.plugin_api.protocols import LearnerContext, SelectorContext

Kind = Literal["learner", "selector"]
Basis = Literal["", "authors' code", "paper", "reconstruction", "guess", "baseline", "batch", "ours, unpublished"]
MetricInput = Literal["labels", "scores", "hierarchy"]
Factory = Callable[..., Any] | str


def import_factory(factory: Factory) -> Callable[..., Any]:
    """Return the callable, importing it if it is given as "module:attribute"."""
    return pkgutil.resolve_name(factory) if isinstance(factory, str) else factory


@dataclass(frozen=True)
class Citation:
    """A bibliography entry in plain text.

    Parameters
    ----------
    key : str
        The BibTeX key.
    authors : str
        Names joined by " and ".
    title, venue, year, volume, pages, doi, url, kind
        The BibTeX fields, and the entry type.
    """

    key: str
    authors: str
    title: str
    venue: str = ""
    year: int | None = None
    volume: str = ""
    pages: str = ""
    doi: str = ""
    url: str = ""
    kind: Literal["article", "inproceedings", "misc"] = "article"


@dataclass(frozen=True)
class Method:
    """An algorithm, returned by the hook `bench_methods`.

    Parameters
    ----------
    name : str
    kind : {"learner", "selector"}
    factory : callable or "module:attribute"
        `factory(context, **params)` creates a new learner or selector.
    params : mapping, optional
        Default keyword arguments of `factory`.
    summary, basis, citation : optional
        A description, the source that the implementation follows, and its paper.
    blocks : bool, default True
        False forces the one-at-a-time route.
    opt_in : bool, default False
        True runs the method only where a suite or `--method` names it.
    excluded_tracks, excluded_scenarios : sequence of str, optional
        Where the method does not apply. It is reported as n/a there, which is not a loss.
    max_rows, max_columns, max_classes, max_cells : int, optional
        The largest input that the method applies to: the training rows or the stream that it receives. The cells are
        its rows times its columns, stored or not.
    """

    name: str
    kind: Kind
    factory: Factory
    params: Mapping[str, Any] = field(default_factory=dict)
    summary: str = ""
    basis: Basis = ""
    citation: Citation | None = None
    blocks: bool = True
    _: KW_ONLY
    opt_in: bool = False
    excluded_tracks: Sequence[str] = ()
    excluded_scenarios: Sequence[str] = ()
    max_rows: int | None = None
    max_columns: int | None = None
    max_classes: int | None = None
    max_cells: int | None = None

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            raise InputError(f"method {self.name!r}: kind must be 'learner' or 'selector', got kind={self.kind!r}")
        for name in ("excluded_tracks", "excluded_scenarios"):
            names = getattr(self, name)
            object.__setattr__(self, name, (names,) if isinstance(names, str) else tuple(names))
        for unit, limit in self.size_limits.items():
            if not (isinstance(limit, Real) and float(limit) >= 1):
                name = f"max_{unit}"
                raise InputError(f"method {self.name!r}: {name} must be at least 1 or None, got {name}={limit!r}")

    @property
    def size_limits(self) -> dict[str, int]:
        """The declared limits, by unit."""
        limits = {unit: getattr(self, f"max_{unit}") for unit in ("rows", "columns", "classes", "cells")}
        return {unit: limit for unit, limit in limits.items() if limit is not None}

    def explain_size_limit(self, *, n_rows: int, n_columns: int, n_classes: int) -> str:
        """Return which declared limit an input exceeds, or "" if none."""
        sizes = {"rows": n_rows, "columns": n_columns, "classes": n_classes, "cells": n_rows * n_columns}
        for unit, limit in self.size_limits.items():
            if sizes[unit] > limit:
                return f"n_{unit}={sizes[unit]:,} exceeds its max_{unit}={limit:,}"
        return ""

    def build(self, context: LearnerContext | SelectorContext, params: Mapping[str, Any]) -> Any:
        return import_factory(self.factory)(context, **{**self.params, **params})


@dataclass(frozen=True)
class Metric:
    """A score of predictions, returned by the hook `bench_metrics`.

    Parameters
    ----------
    name : str
    function : callable or "module:attribute"
        `function(y_true, y_pred)` takes int64 class codes and returns a float, or NaN if it is undefined.
    higher_is_better : bool, default True
    input : {"labels", "scores", "hierarchy"}, default "labels"
        With "scores", the second argument has a learner's score for each row and class. With "hierarchy", the class
        tree is a third argument. The metric applies to the tracks that have its input.
    params : mapping, optional
        Keyword arguments of `function`.
    title, summary : str, optional
        The heading in tables, by default `name`, and a description.
    """

    name: str
    function: Factory
    higher_is_better: bool = True
    _: KW_ONLY
    input: MetricInput = "labels"
    params: Mapping[str, Any] = field(default_factory=dict)
    title: str = ""
    summary: str = ""

    def __post_init__(self) -> None:
        if self.input not in get_args(MetricInput):
            raise InputError(f"metric {self.name!r}: input must be in {get_args(MetricInput)}, got {self.input!r}")
        if not isinstance(self.higher_is_better, bool):
            raise InputError(f"metric {self.name!r}: higher_is_better must be a bool, got {self.higher_is_better!r}")


@dataclass(frozen=True)
class Classifier:
    """A classifier that scores selections, returned by the hook `bench_classifiers`.

    Parameters
    ----------
    name : str
    factory : callable or "module:attribute"
        `factory(**params)` returns an unfitted scikit-learn classifier.
    summary : str, optional
    """

    name: str
    factory: Factory
    summary: str = ""


@dataclass(frozen=True)
class Suite:
    """A named suite file, returned by the hook `bench_suites`.

    Parameters
    ----------
    name : str
    path : path-like
        The TOML file.
    summary : str, optional
    """

    name: str
    path: str | PathLike[str]
    summary: str = ""
