"""Adapters to and from river, which is an optional extra."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from river import base, multiclass
from scipy.special import softmax

from bench_core.adapters.model_spec import ModelSpec
from bench_core.adapters.seeding import build_model, seed_spec
from bench_core.api.methods import resolve_method
from bench_core.data.validation import check_discrete_target
from bench_core.plugin_api.declarations import Method
from bench_core.plugin_api.errors import InputError
from bench_core.plugin_api.protocols import LearnerContext


class RiverLearner:
    """Implement the learner protocol with a river classifier."""

    def __init__(self, spec: ModelSpec, context: LearnerContext) -> None:
        self._model = build_model(seed_spec(spec, context.rng), context.rng)
        self._classes: list[Any] = list(range(context.n_classes))
        if context.n_classes == 2:
            self._classes = [False, True]
        elif not self._model._multiclass:
            self._model = multiclass.OneVsRestClassifier(self._model)

    def predict(self, features: np.ndarray, values: np.ndarray) -> np.ndarray | int:
        row = dict(zip(features.tolist(), values.tolist(), strict=True))
        try:
            probabilities = self._model.predict_proba_one(row)
        except NotImplementedError:
            return int(self._model.predict_one(row) or 0)
        return np.array([probabilities.get(label, 0.0) for label in self._classes])

    def learn(self, features: np.ndarray, values: np.ndarray, label: int) -> None:
        self._model.learn_one(dict(zip(features.tolist(), values.tolist(), strict=True)), self._classes[label])


class _EncodedRow(NamedTuple):
    features: np.ndarray
    values: np.ndarray
    new_feature_ids: dict[Hashable, int]  # Provisional until the row is learned.


class RiverClassifier(base.Classifier):
    """A featbench learner as a river classifier.

    Feature values must be finite numbers; None and NaN mark an absent feature. The predicted probabilities
    are the softmax of the learner's scores.

    Parameters
    ----------
    method : str or Method, default="stack"
        The learner, or the name of an installed one.
    classes : sequence of hashable, default=(False, True)
        Every label that can occur in the stream: at least two, without duplicates.
    params : dict, optional
        Parameters of the learner.
    seed : int, default=0
        Seed of the learner's `context.rng`.
    sparse : bool, default=False
        Whether to treat the dictionaries as the rows of a sparse matrix, which may omit zeros, as bags of words do.
        It sets the learner's `context.is_sparse`.
    """

    def __init__(
        self,
        method: str | Method = "stack",
        classes: Sequence[Hashable] = (False, True),
        params: dict[str, Any] | None = None,
        seed: int = 0,
        sparse: bool = False,
    ) -> None:
        self.method, self.classes, self.params, self.seed, self.sparse = method, classes, params, seed, sparse
        self._class_codes = {label: code for code, label in enumerate(classes)}
        if len(self._class_codes) < max(2, len(classes)):
            raise InputError(f"classes must list at least two labels without duplicates, got classes={classes!r}")
        check_discrete_target(np.fromiter(classes, dtype=object), None, "classes", "Bin the target.")
        context = LearnerContext(len(classes), np.random.default_rng(seed), is_sparse=sparse)
        self._learner = resolve_method(method, "learner", params or {}).build(context, params or {})
        self._feature_ids: dict[Hashable, int] = {}

    @property
    def _multiclass(self) -> bool:
        return len(self.classes) > 2

    def learn_one(self, x: dict[Any, Any], y: Any) -> None:
        if y not in self._class_codes:
            raise InputError(f"the label y={y!r} is not in classes={list(self.classes)}; pass classes=[...]")
        row = self._encode_row(x)
        self._feature_ids |= row.new_feature_ids
        self._learner.learn(row.features, row.values, self._class_codes[y])

    def predict_one(self, x: dict[Any, Any], **_: Any) -> Any:
        return self.classes[int(self._predict_scores(x).argmax())]

    def predict_proba_one(self, x: dict[Any, Any], **_: Any) -> dict[Any, float]:
        return dict(zip(self.classes, softmax(self._predict_scores(x)).tolist(), strict=True))

    def _predict_scores(self, x: dict[Any, Any]) -> np.ndarray:
        row = self._encode_row(x)
        prediction = np.asarray(self._learner.predict(row.features, row.values))
        return prediction if prediction.ndim else np.where(np.arange(len(self.classes)) == prediction, 0, -np.inf)

    def _encode_row(self, x: dict[Any, Any]) -> _EncodedRow:
        values_by_id: dict[int, float] = {}
        new_feature_ids: dict[Hashable, int] = {}
        for name, value in x.items():
            if value is None or value != value:
                continue
            if isinstance(value, str) or math.isinf(value):
                raise InputError(f"feature {name!r} must be a finite number, got {value!r}")
            if (feature := self._feature_ids.get(name)) is None:
                feature = new_feature_ids[name] = len(self._feature_ids) + len(new_feature_ids)
            values_by_id[feature] = value
        features = sorted(values_by_id)
        values = [values_by_id[feature] for feature in features]
        return _EncodedRow(np.array(features, np.int64), np.array(values, np.float64), new_feature_ids)
