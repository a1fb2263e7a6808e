"""Adapters to and from scikit-learn."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from bench_core.adapters.column_tracing import find_selected_columns
from bench_core.adapters.model_spec import ModelSpec, iter_parameters, replace_parameter
from bench_core.adapters.seeding import build_model, draw_seed, seed_global_state, seed_spec
from bench_core.api.methods import select_columns
from bench_core.plugin_api.declarations import Method
from bench_core.plugin_api.hierarchy import Hierarchy
from bench_core.plugin_api.protocols import LearnerContext, SelectorContext


class _LabelledRow(NamedTuple):
    features: np.ndarray
    values: np.ndarray
    label: int


class _RunningScaler:
    """Standardise features with Welford's running mean and variance."""

    def __init__(self, n_features: int) -> None:
        self._counts, self._means, self._squared_deviations = np.zeros((3, n_features))

    def update_moments(self, row: np.ndarray) -> None:
        features = np.flatnonzero(~np.isnan(row))
        values = row[features]
        self._counts[features] += 1
        deviations = values - self._means[features]
        self._means[features] += deviations / self._counts[features]
        self._squared_deviations[features] += deviations * (values - self._means[features])

    def standardise_row(self, row: np.ndarray) -> np.ndarray:
        squared_deviations = np.where(self._squared_deviations > 0, self._squared_deviations, np.inf)
        return (row - self._means) * np.sqrt(self._counts / squared_deviations)


class PartialFitLearner:
    """Implement the learner protocol with a scikit-learn classifier's `partial_fit`.

    Standardising erases a sparse feature whose stored values are equal, so on a sparse stream each feature also has an
    input that indicates its presence.
    """

    def __init__(self, spec: ModelSpec, context: LearnerContext, scale: bool = True) -> None:
        self._spec, self._scale = seed_spec(spec, context.rng), scale
        self._seed = draw_seed(context.rng)
        self._classes = np.arange(context.n_classes)
        self._history: list[_LabelledRow] = []
        self._capacity, self._has_indicators = 0, scale and context.is_sparse

    def predict(self, features: np.ndarray, values: np.ndarray) -> np.ndarray:
        if not self._history:
            return np.zeros(len(self._classes))
        dense_row = self._build_dense_row(features, values)
        if hasattr(self._model, "decision_function"):
            scores = self._model.decision_function(dense_row).ravel()
            return np.array([-scores[0], scores[0]]) if len(scores) == 1 else scores
        with np.errstate(all="ignore"):  # Some estimators return NaN until every class has a nonzero variance.
            return np.nan_to_num(self._model.predict_proba(dense_row)[0])

    def learn(self, features: np.ndarray, values: np.ndarray, label: int) -> None:
        self._history.append(_LabelledRow(features.copy(), values.copy(), label))
        pending_rows = self._history[-1:]
        if (required_capacity := features.max(initial=0) + 1) > self._capacity:
            # scikit-learn fixes the number of features at the first row, so refit a wider model on every row.
            self._capacity = max(required_capacity, 2 * self._capacity)
            self._model = build_model(self._spec, np.random.default_rng(self._seed))
            self._scaler = _RunningScaler(self._capacity * (1 + self._has_indicators))
            pending_rows = self._history
        for row in pending_rows:
            self._scaler.update_moments(self._build_raw_row(row.features, row.values))
            self._model.partial_fit(self._build_dense_row(row.features, row.values), [row.label], classes=self._classes)

    def _build_raw_row(self, features: np.ndarray, values: np.ndarray) -> np.ndarray:
        row = np.full(self._capacity, np.nan)
        is_within_capacity = features < self._capacity
        row[features[is_within_capacity]] = values[is_within_capacity]
        return np.concatenate([row, ~np.isnan(row)]) if self._has_indicators else row

    def _build_dense_row(self, features: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Return a matrix of one row, in which absent features are 0 after scaling."""
        row = self._build_raw_row(features, values)
        return np.nan_to_num(self._scaler.standardise_row(row) if self._scale else row)[None]


class BatchSelector:
    """Store the columns, and fit the estimator on all of them at each call to `selected`."""

    def __init__(self, spec: ModelSpec, context: SelectorContext) -> None:
        self._spec, self._y = seed_spec(spec, context.rng), context.y
        self._seed = draw_seed(context.rng)
        self._columns: list[np.ndarray] = []

    def add(self, feature: int, column: np.ndarray) -> None:
        self._columns.append(column)

    def selected(self) -> np.ndarray:
        spec, n_columns = self._spec, len(self._columns)
        if n_columns < 2:  # Some estimators reject a single column.
            return np.arange(n_columns)
        # skrebate rejects a request for more columns than have arrived, as at an early checkpoint.
        for name, path, value, _ in iter_parameters(self._spec):
            if path[-1] == "n_features_to_select" and isinstance(value, int) and value >= n_columns:
                if name == "n_features_to_select":
                    return np.arange(n_columns)
                spec = replace_parameter(spec, path, n_columns)
        X = np.column_stack(self._columns)
        with seed_global_state(self._seed):
            estimator = build_model(spec, np.random.default_rng(self._seed))
            estimator.fit(X, self._y)
            return find_selected_columns(estimator, X)


class SklearnSelector(SelectorMixin, BaseEstimator):
    """A featbench selector as a scikit-learn transformer. Columns are streamed from left to right.

    Parameters
    ----------
    method : str or Method, default="ridge-pool"
        The selector, or the name of an installed one.
    params : dict, optional
        Parameters of the selector.
    hierarchy : Hierarchy, optional
        Class hierarchy over the labels in `y`, for hierarchical selectors.
    groups : int or sequence of int, default=5
        Number of column groups, or the size of each group.
    random_state : int, default=0
        Seed of the selector's `context.rng`.

    Attributes
    ----------
    support_ : ndarray of bool, shape (n_features,)
        Mask of the selected features.
    """

    def __init__(
        self,
        method: str | Method = "ridge-pool",
        params: dict[str, Any] | None = None,
        hierarchy: Hierarchy | None = None,
        groups: int | Sequence[int] = 5,
        random_state: int = 0,
    ) -> None:
        self.method = method
        self.params = params
        self.hierarchy = hierarchy
        self.groups = groups
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> SklearnSelector:
        """Stream the columns of `X` to the selector and store its selection.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Training data, without missing values.
        y : array-like of shape (n_samples,)
            Class labels.

        Returns
        -------
        SklearnSelector
            The fitted transformer.
        """
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, ensure_min_samples=2)
        selected = select_columns(
            self.method, X, y, self.params or {}, hierarchy=self.hierarchy, groups=self.groups, seed=self.random_state
        )
        self.support_ = np.isin(np.arange(X.shape[1]), selected)
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.sparse = True
        return tags
