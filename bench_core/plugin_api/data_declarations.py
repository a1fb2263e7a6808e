"""The declarations of data sets and scenarios, and what they return. Imports no numerical library."""

# The annotations name NumPy, which is not imported here, so `inspect.signature` must not evaluate them.
from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

from bench_core.plugin_api.declarations import Citation, Factory

if TYPE_CHECKING:
    import numpy as np

    from bench_core.plugin_api.hierarchy import Hierarchy


@dataclass(frozen=True, eq=False)
class Data:
    """A loaded table.

    Parameters
    ----------
    X : array-like or SciPy sparse matrix of shape (n_rows, n_columns)
        NaN is a missing value. An unstored entry is absent for learners, and zero for selectors and classifiers.
    y : array-like of shape (n_rows,)
    hierarchy : Hierarchy, optional
    feature_names, groups : sequence of length n_columns, optional
        The name and the group of each column.
    planted : sequence of int, optional
        For each column, the index of the true signal that it carries, or -1 for noise.
    notes : sequence of str, optional
        Messages on how the file was read.
    group : array-like of shape (n_rows,), optional
        The patient, recording or other source of each row. The rows of one group stay in one fold.
    test : array-like of bool of shape (n_rows,), optional
        True for the rows of a fixed test set, which replaces cross-validation.
    time_column : str, optional
        The name of a timestamp that rises from row to row, which makes the table a real stream.
    """

    X: Any
    y: Any
    hierarchy: Hierarchy | None = None
    feature_names: Sequence[str] | None = None
    groups: Sequence[Any] | np.ndarray | None = None
    planted: Sequence[int] | np.ndarray | None = None
    notes: Sequence[str] = ()
    _: KW_ONLY
    group: Sequence[Any] | np.ndarray | None = None
    test: Sequence[bool] | np.ndarray | None = None
    time_column: str = ""


@dataclass(frozen=True)
class DataFile:
    """A published file.

    Parameters
    ----------
    name, url : str
    checksum : str
        "sha256:HEX" or "git-blob:HEX".
    mirrors : sequence of str, optional
        Other URLs of the same bytes, tried in order if `url` fails.
    """

    name: str
    url: str
    checksum: str
    mirrors: Sequence[str] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "mirrors", (self.mirrors,) if isinstance(self.mirrors, str) else tuple(self.mirrors))


@dataclass(frozen=True)
class Dataset:
    """A data set, returned by the hook `bench_datasets`.

    Parameters
    ----------
    name : str
    load : callable or "module:attribute"
        `load(*paths)` receives the paths of `files`, and returns a `Data` or a pair (X, y).
    files : sequence of DataFile, optional
    summary, citation : optional
    synthetic, natural, optional : bool, default False
        Whether it is generated; is a real stream, which runs only in its own order; is skipped if a file is absent.
    """

    name: str
    load: Factory
    files: Sequence[DataFile] = ()
    summary: str = ""
    citation: Citation | None = None
    synthetic: bool = False
    natural: bool = False
    optional: bool = False


@dataclass(frozen=True, eq=False)
class Stream:
    """The return value of a scenario.

    Parameters
    ----------
    rows : ndarray of int
        Step t has the label of the data set's row `rows[t]`.
    X : ndarray or SciPy sparse matrix of shape (n_steps, n_features)
        The values of each step. NaN is an absent feature, and so is an unstored entry.
    phases, losses : sequence of int, optional
        The steps at which a phase starts, and those at which features vanish.
    """

    rows: np.ndarray
    X: Any
    phases: Sequence[int] = (0,)
    losses: Sequence[int] = ()


@dataclass(frozen=True)
class Scenario:
    """A transformation of a table into a stream, returned by the hook `bench_scenarios`.

    Parameters
    ----------
    name : str
    factory : callable or "module:attribute"
        `factory(X, rng, **params)` returns a `Stream`.
    summary, citation : optional
    natural : bool, default False
        Whether it keeps the real row order, and therefore runs once.
    accepts_sparse : bool, default False
        Whether `X` may be a CSR array. Otherwise, sparse data arrives dense, with NaN for each unstored entry.
    """

    name: str
    factory: Factory
    summary: str = ""
    citation: Citation | None = None
    natural: bool = False
    _: KW_ONLY
    accepts_sparse: bool = False
