"""The output of an evaluation step, and its stored encoding."""

from typing import Any, NamedTuple

import msgspec
import numpy as np


class Artifacts(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The arrays of one job. The field names are part of the store's format.

    A checkpoint is a point of the column stream at which the selection is scored. The last is the end of the stream.
    """

    y_true: np.ndarray | None = None
    # Shape (n_checkpoints, n_rows).
    predictions: np.ndarray | None = None
    # Prequential evaluation: the data set's row at each step, the first step of each phase, and, for repeat 0, an
    # evenly subsampled mask [step, feature] of the features present.
    rows: np.ndarray | None = None
    phases: np.ndarray | None = None
    presence: np.ndarray | None = None
    # Cross-validation: each row's test fold, the ascending column indices by [checkpoint][fold], the percentage of
    # columns at each checkpoint of an anytime run, and each metric's value by fold. With a fixed test set,
    # `rows` lists its rows, the arrays by row cover only those, and a classifier's `folds` are disjoint parts of them.
    folds: np.ndarray | None = None
    selections: list[list[np.ndarray]] = []
    anytime_percents: list[int] = []
    fold_scores: dict[str, np.ndarray] = {}


class StepOutput(NamedTuple):
    scores: dict[str, float]
    artifacts: Artifacts
    route: str = ""


def _encode_array(array: np.ndarray) -> tuple[str, tuple[int, ...], bytes | None]:
    """Omit the buffer of the array 0, 1, 2, ..., such as a selection of every column."""
    length = len(array)
    may_be_range = array.dtype.kind == "u" and array.ndim == 1 and length > 0 and array.item(-1) == length - 1
    is_range = may_be_range and (array == np.arange(length)).all()
    return array.dtype.str, array.shape, None if is_range else array.tobytes()


def _decode_array(_: type, encoded: Any) -> np.ndarray:
    dtype, shape, buffer = encoded
    return np.arange(shape[0], dtype=dtype) if buffer is None else np.frombuffer(buffer, dtype).reshape(shape)


encode_artifacts = msgspec.msgpack.Encoder(enc_hook=_encode_array).encode
decode_artifacts = msgspec.msgpack.Decoder(Artifacts, dec_hook=_decode_array).decode


def downcast_codes(codes: np.ndarray, maximum: int) -> np.ndarray:
    """Return integers from 0 to `maximum` in the narrowest dtype."""
    return codes.astype(np.min_scalar_type(maximum))
