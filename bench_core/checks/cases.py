"""Small inputs for the contract checks. Each differs from a typical input by one edge case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from bench_core.evaluation import route_check
from bench_core.evaluation.column_stream import SelectorOutput
from bench_core.evaluation.row_stream import WITHHELD, LearnerOutput
from bench_core.plugin_api.declarations import Method
from bench_core.plugin_api.hierarchy import Hierarchy
from bench_core.plugin_api.protocols import LearnerContext, SelectorContext

SEED = 0
EARLY_COLUMN_COUNTS = (1, 2, 3, 5, 8, 13, 21, 34)
HIERARCHY = Hierarchy.from_parents({0: 4, 1: 4, 2: 5, 3: 5, 4: 6, 5: 6, 6: None})


@dataclass(frozen=True, eq=False)
class LearnerInput:
    """A stream of rows."""

    X: np.ndarray
    y: np.ndarray
    n_classes: int

    def create_context(self) -> LearnerContext:
        return route_check.create_learner_context(self.n_classes, SEED)

    def run_method(self, method: Method) -> LearnerOutput:
        return route_check.run_learner(method, {}, self.X, self.y, self.n_classes, SEED)

    def check_routes(self, method: Method) -> None:
        route_check.compare_routes(method, self.run_method, self.compare_outputs)

    compare_outputs = staticmethod(route_check.compare_predictions)


@dataclass(frozen=True, eq=False)
class SelectorInput:
    """A stream of columns, with an interim selection at each column count in `reports`."""

    X: Any
    y: np.ndarray
    n_classes: int
    hierarchy: Hierarchy | None
    reports: Sequence[int] | None = ()

    def create_context(self) -> SelectorContext:
        return route_check.create_selector_context(self.y, self.n_classes, self.hierarchy, SEED)

    def run_method(self, method: Method) -> SelectorOutput:
        return route_check.run_selector(method, {}, self.X, self.y, self.n_classes, self.hierarchy, SEED, self.reports)

    def check_routes(self, method: Method) -> None:
        with_interim_selections = replace(self, reports=None)
        route_check.compare_routes(method, with_interim_selections.run_method, self.compare_outputs)

    compare_outputs = staticmethod(route_check.compare_selections)


type CheckInput = LearnerInput | SelectorInput


class Case(NamedTuple):
    """A check that a method handles `inputs`. Its failure message is "fails {condition}: {error}. {hint}"."""

    name: str
    condition: str
    hint: str
    # One per task type (binary, multiclass, hierarchical), so that a method that skips some types is still checked.
    inputs: Sequence[CheckInput] = ()


def _generate_data(n_rows: int, n_columns: int, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Generate Gaussian classes whose columns vary in scale and in relevance."""
    rng = np.random.default_rng([n_rows, n_columns, n_classes])
    y = rng.permutation(n_rows) % n_classes
    class_means = rng.normal(size=(n_classes, n_columns)) * rng.uniform(0, 1.2, n_columns)
    X = class_means[y] + rng.normal(size=(n_rows, n_columns))
    return X * rng.uniform(0.5, 2, n_columns) + rng.normal(size=n_columns), y


def _replace_entries(array: np.ndarray, value: float, *indices: object) -> np.ndarray:
    """Return a copy of `array` with `value` assigned at each of `indices`."""
    result = array.copy()
    for index in indices:
        result[index] = value  # type: ignore[call-overload]
    return result


def _build_learner_inputs(n_classes: int) -> dict[str, LearnerInput]:
    narrow = LearnerInput(*_generate_data(36, 6, n_classes), n_classes)
    wide = LearnerInput(*_generate_data(48, 40, n_classes), n_classes)
    X, y = narrow.X, narrow.y
    X_growing = _replace_entries(wide.X, np.nan, np.s_[:12, 4:], np.s_[:24, 12:])
    X_shifting = _replace_entries(X_growing, np.nan, np.s_[20:, :2], np.s_[36:, :12], np.s_[1::3, 1::2])
    X_constant = _replace_entries(_replace_entries(X, 0, np.s_[:, 1], np.s_[0, :4]), 3, np.s_[:, 4])
    return {
        "valid-answers": LearnerInput(*_generate_data(100, 6, n_classes), n_classes),
        "empty-row": replace(narrow, X=_replace_entries(X, np.nan, [0, 1, 17, 35])),
        "vanished-feature": replace(narrow, X=_replace_entries(X, np.nan, np.s_[10:, 0], np.s_[15:25, 3:])),
        "new-feature": replace(wide, X=X_growing),
        "shifting-features": replace(wide, X=X_shifting),
        "constant-column": replace(narrow, X=X_constant),
        "withheld-label": replace(narrow, y=_replace_entries(y, WITHHELD, np.s_[::3])),
        "late-class": replace(narrow, y=_replace_entries(y, 0, np.s_[:20])),
    }


def _build_selector_inputs(n_classes: int, hierarchy: Hierarchy | None) -> dict[str, SelectorInput]:
    narrow = SelectorInput(*_generate_data(48, 24, n_classes), n_classes, hierarchy)
    X, y = narrow.X, narrow.y
    X_constant = _replace_entries(_replace_entries(X, 0, np.s_[:, [0, 9]]), 3, np.s_[:, [5, 23]])
    # The last class has one row. With four classes, class 1 has none.
    y_rare = _replace_entries(np.where(y % 2, 0, y), n_classes - 1, 7)
    return {
        "valid-answers": SelectorInput(*_generate_data(60, 120, n_classes), n_classes, hierarchy),
        "early-answers": SelectorInput(*_generate_data(48, 36, n_classes), n_classes, hierarchy, EARLY_COLUMN_COUNTS),
        "one-column": replace(narrow, X=X[:, :1]),
        "constant-column": replace(narrow, X=X_constant),
        "duplicate-column": replace(narrow, X=X[:, np.arange(24) // 2]),
        "tied-values": replace(narrow, X=(np.median(X, axis=0) < X).astype(np.float64)),
        "rare-class": replace(narrow, y=y_rare),
    }


def build_large_input(kind: str) -> CheckInput:
    """Return an input on which a block route that misbehaves only after a warm-up is detected."""
    if kind == "learner":
        return LearnerInput(*_generate_data(2_000, 12, 2), 2)
    return SelectorInput(*_generate_data(40, 2_000, 2), 2, None)


def build_sparse_inputs() -> list[SelectorInput]:
    """Return matrices with empty and full columns, stored zeros and negative values, for each task type."""
    from scipy.sparse import csr_array

    inputs = []
    for n_classes, hierarchy in ((2, None), (4, None), (4, HIERARCHY)):
        X, y = _generate_data(60, 90, n_classes)
        matrix = csr_array(X * (np.random.default_rng(SEED).random(X.shape) < np.linspace(0, 1, 90) ** 2))
        matrix.data[::11] = 0
        inputs.append(SelectorInput(matrix, y, n_classes, hierarchy))
    return inputs


_CONSTANT_COLUMN_CASE = Case(
    "constant-column", "on a constant column", "Guard each division by a variance, a range or a norm"
)
_LEARNER_CASES = (
    Case(
        "valid-answers",
        "on a typical stream",
        "predict() must return a class code or one score per class for every row, including the first",
    ),
    Case("empty-row", "on an empty row", "Handle `features` and `values` of length 0, even in the first row"),
    Case(
        "vanished-feature",
        "after a feature vanished",
        "Index your state by the ids in `features`; `values` contains only the features present",
    ),
    Case("new-feature", "when new features arrived", "Handle unseen feature ids in both predict() and learn()"),
    Case(
        "shifting-features",
        "when features arrived and vanished simultaneously",
        "Accept any subset of ids in `features`; they need not be consecutive",
    ),
    _CONSTANT_COLUMN_CASE,
    Case(
        "withheld-label",
        "when labels were withheld",
        "Do not assume that learn() follows each predict(), and do not treat the label -1 as a class",
    ),
    Case("late-class", "when classes appeared late", "Handle classes that have no rows yet"),
)
_SELECTOR_CASES = (
    Case(
        "valid-answers",
        "on a typical table",
        "selected() must return distinct feature indices that were passed to this instance's add()",
    ),
    Case(
        "early-answers",
        "when selected() was called before the end of the stream",
        "selected() may be called after any column, so select among the columns that have arrived",
    ),
    Case("one-column", "on a single column", "Select at most as many columns as have arrived"),
    _CONSTANT_COLUMN_CASE,
    Case("duplicate-column", "on duplicate columns", "Handle a correlation of 1 and singular matrices"),
    Case("tied-values", "on binary columns", "Handle tied values, tied scores and distances of 0"),
    Case(
        "rare-class",
        "on a class with one row or none",
        "A training fold may contain one row of a class, or none; use context.n_classes as the number of classes",
    ),
)


def build_cases(kind: str) -> list[Case]:
    """Return the cases for a method kind with their inputs, starting with the typical case."""
    cases: Sequence[Case]
    inputs_by_task: Sequence[Mapping[str, CheckInput]]
    if kind == "learner":
        cases = _LEARNER_CASES
        inputs_by_task = [_build_learner_inputs(2), _build_learner_inputs(3)]
    else:
        cases = _SELECTOR_CASES
        inputs_by_task = [
            _build_selector_inputs(2, None),
            _build_selector_inputs(4, None),
            _build_selector_inputs(4, HIERARCHY),
        ]
    return [case._replace(inputs=[inputs[case.name] for inputs in inputs_by_task]) for case in cases]
