"""Alpha-investing: Zhou, Foster, Stine and Ungar, "Streamwise Feature Selection", JMLR 7, 2006."""

import math

import numpy as np
from scipy.sparse import csr_array

from bench_core import SelectorContext
from bench_plugins.parameters import validate_probability
from bench_plugins.selectors.base import BlockSelector, ensure_capacity, normalize_column
from bench_plugins.selectors.class_coding import resolve_class_coding
from bench_plugins.selectors.investing_kernels import compute_alpha, process_candidates
from bench_plugins.selectors.investing_screen import InvestingScreen
from bench_plugins.selectors.sparse_screen import iter_dense_blocks, scale_entries


class AlphaInvesting(BlockSelector):
    """Select a column if it is significantly associated with the class, given all selected columns.

    The model has an intercept. The selected columns are stored as an orthonormal basis. Sparse columns are tested
    by an `InvestingScreen`, and enter the basis only when that cannot decide a test.

    Parameters
    ----------
    context : SelectorContext
        The training labels.
    wealth : float, default=0.5
        Initial alpha-wealth, in (0, 1). Each test subtracts its significance level from the wealth.
    payout : float, default=0.5
        Wealth added for each selected column, in (0, 1).
    class_coding : {"nominal", "ordinal"}, default="nominal"
        With three or more classes, "nominal" takes the p-value from the F test of an analysis of covariance.
        "ordinal" is the authors' rule, which fits the class code and so depends on class names.
    """

    def __init__(
        self, context: SelectorContext, wealth: float = 0.5, payout: float = 0.5, class_coding: str = "nominal"
    ) -> None:
        self._wealth = validate_probability("wealth", wealth)
        self._payout = validate_probability("payout", payout)
        self._partition = resolve_class_coding(class_coding, context.y)
        self._y, self._residual = context.y, np.empty(len(context.y))
        normalize_column(context.y.astype(np.float64), self._residual)
        self._basis = np.empty((0, len(context.y)))
        # The same for the columns minus their class means, with a zero row for each linearly dependent one.
        self._within_basis = np.empty((0, len(context.y)))
        self._features = np.empty(0, np.int64)
        self._n_selected = 0  # The number of columns in the bases.
        # The features selected after those, each with its non-zero rows and their values.
        self._deferred: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self._screen: InvestingScreen | None = None

    def add_block(self, first: int, columns: np.ndarray) -> None:
        if self._screen is None:
            self._wealth = self._test_dense_columns(first, columns, self._wealth)
        else:
            self.add_sparse_block(first, csr_array(columns))

    def add_sparse_block(self, first: int, columns: csr_array) -> None:
        if self._screen is None:
            self._screen = InvestingScreen(self._basis[: self._n_selected], self._y, self._partition)
        screen, n_columns = self._screen, columns.shape[0]
        starts, rows = columns.indptr.astype(np.int64, copy=False), columns.indices.astype(np.int64, copy=False)
        values, index = scale_entries(columns), 0
        while screen.is_valid:
            index, self._wealth = screen.skip_rejected(first, index, starts, rows, values, self._wealth)
            if index == n_columns:
                return
            entries = slice(starts[index], starts[index + 1])
            self._test_sparse_column(screen, first + index, rows[entries], columns.data[entries], values[entries])
            index += 1
        self._update_bases()
        for offsets, block in iter_dense_blocks(columns, np.arange(index, n_columns)):
            self._wealth = self._test_dense_columns(first + int(offsets[0]), block, self._wealth)

    def selected(self) -> np.ndarray:
        features = self._features[: self._n_selected]
        return np.append(features, list(self._deferred)) if self._deferred else features.copy()

    def _test_sparse_column(
        self, screen: InvestingScreen, feature: int, rows: np.ndarray, values: np.ndarray, scaled_values: np.ndarray
    ) -> None:
        column = self._expand_column(rows, scaled_values)
        if np.isnan(scaled_values).any():
            normalize_column(self._expand_column(rows, values), column)
        projection, alpha = screen.regression.project_column(column), compute_alpha(self._wealth, feature)
        is_selected = screen.test_column(column, projection, alpha)
        if is_selected is None:
            self._update_bases()
            n_selected = self._n_selected
            self._test_dense_columns(feature, self._expand_column(rows, values)[None], self._wealth)
            is_selected = self._n_selected > n_selected
        elif is_selected:
            self._deferred[feature] = rows.copy(), values.copy()
        self._wealth -= alpha
        if is_selected:
            self._wealth += self._payout
            screen.append_column(column, projection)

    def _expand_column(self, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        column = np.zeros(len(self._residual))
        column[rows] = values
        return column

    def _update_bases(self) -> None:
        """Append the deferred columns to the bases. With infinite wealth, the kernel accepts any p-value."""
        for feature, (rows, values) in self._deferred.items():
            self._test_dense_columns(feature, self._expand_column(rows, values)[None], math.inf)
        self._deferred.clear()

    def _test_dense_columns(self, first_feature: int, columns: np.ndarray, wealth: float) -> float:
        """Run the dense kernel on consecutive features, and return the remaining `wealth`."""
        self._basis = ensure_capacity(self._basis, self._n_selected + len(columns))
        self._features = ensure_capacity(self._features, len(self._basis))
        if self._partition is not None:
            self._within_basis = ensure_capacity(self._within_basis, len(self._basis))
        self._n_selected, wealth = process_candidates(
            first_feature,
            columns,
            self._basis,
            self._features,
            self._n_selected,
            self._residual,
            self._partition,
            self._within_basis,
            wealth,
            self._payout,
        )
        return wealth
