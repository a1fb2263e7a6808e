"""Detect, from their values, the rows and columns of a score table that are not data sets and methods."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from bench_core.data.readers.raw_table import format_truncated_list
from bench_core.data.readers.scores.names import ColumnRole, get_column_role, has_summary_word, normalize_name
from bench_core.plugin_api.errors import InputError

_SINGLE_VALUED_KEYS = ("metric", "measure", "track", "scenario", "classifier")
_PARTITION_KEYS = {"train", "training", "test", "testing", "val", "valid", "validation", "dev", "holdout"}


def is_integer_valued(values: pd.Series) -> bool:
    return bool((values.dropna() % 1 == 0).all())


def check_score_scales(scores: pd.DataFrame) -> None:
    """Reject an integer column that counts the rows, or whose scale differs from that of the other columns."""
    integer_names = [name for name in scores if is_integer_valued(scores[name])]
    fractional_scores = scores.drop(columns=integer_names)
    for name in integer_names:
        values = scores[name].dropna()
        others = scores.drop(columns=name) if fractional_scores.empty else fractional_scores
        low, high = others.min(axis=None), others.max(axis=None)
        if fractional_scores.empty:
            is_counter = len(values) > max(3, scores.shape[1]) and (np.diff(values) == 1).all()
            has_other_scale = high <= 100 < values.median()
        else:
            is_counter = len(values) > 2 and (np.diff(values) == 1).all()
            is_far_below = values.nunique() > 1 and values.max() < low / 2
            has_other_scale = is_far_below or any(high <= bound < values.max() for bound in (1, 100))
        if is_counter or has_other_scale:
            raise build_ambiguous_column_error(name, f"it has only integers, from {values.min():g} to {values.max():g}")


def build_ambiguous_column_error(name: str, reason: str) -> InputError:
    return InputError(
        f"Column {name!r} may be a method or describe the data sets: {reason}. "
        "Delete the column or, if it is a method, use the long format with the columns dataset, method and score."
    )


def find_computed_rows(scores: pd.DataFrame) -> list[str]:
    """Return the rows with a summary word in their name whose values are a statistic of the other rows."""
    candidates = [name for name in scores.index if has_summary_word(name)]
    return [
        name
        for name in candidates
        if any(
            _matches_statistic(scores.loc[name], scores.drop(index=excluded), ("mean", "median", "sum", "min", "max"))
            for excluded in (candidates, [name])
        )
    ]


def check_last_row(scores: pd.DataFrame, column_label: str) -> None:
    """Reject a last row that equals the mean of the rows above it, unless that may be a coincidence."""
    if len(scores) < 4:
        return
    last_row, other_rows = scores.iloc[-1], scores.iloc[:-1]
    match_probability = (2 * _compute_rounding_error(last_row) / (other_rows.max() - other_rows.min())).clip(upper=1)
    if match_probability.prod() < 1e-3 and _matches_statistic(last_row, other_rows, ["mean"]):
        raise InputError(
            f"The last row, {scores.index[-1]!r} in {column_label}, equals the mean of the other rows. "
            "Delete it or, if it is a data set, move it up."
        )


def _matches_statistic(row: pd.Series, other_rows: pd.DataFrame, statistics: Sequence[str]) -> bool:
    if len(other_rows) < 2 or (row := row.dropna()).empty:
        return False
    tolerance = _compute_rounding_error(row)
    return any(((other_rows[row.index].agg(name) - row).abs() <= tolerance).all() for name in statistics)


def _compute_rounding_error(row: pd.Series) -> float:
    """Return one unit of the last decimal in `row`: both it and the rows that it summarizes may be rounded."""
    values = row.dropna().to_numpy()
    return 10.0 ** -next((decimals for decimals in range(9) if (values.round(decimals) == values).all()), 9)


def check_name_variants(names: pd.Series, column_label: str) -> None:
    """Reject two spellings of a name. Names that each have as many rows as any other name are distinct."""
    row_counts = names.value_counts()
    names_by_key: dict[str, str] = {}
    for name, row_count in row_counts.items():
        key = " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")
        if (other_name := names_by_key.setdefault(key, name)) != name and row_count < row_counts.max():
            raise InputError(f"{other_name!r} and {name!r} in {column_label} may be one name. Use one spelling.")


def check_averaged_rows(keys: pd.DataFrame, columns: Sequence[tuple[str, pd.Series]]) -> None:
    """Reject a column that distinguishes rows with equal `keys`, unless it numbers or measures the repeats."""
    group_ids = keys.groupby(list(keys), sort=False).ngroup()
    repeat_columns = [values for name, values in columns if _is_repeat_column(name, values)]
    has_unique_repeats = not pd.concat([group_ids, *repeat_columns], axis=1, ignore_index=True).duplicated().any()
    for name, values in columns:
        role, value_sets = get_column_role(name), values.groupby(group_ids).agg(frozenset)
        varying_sets = [value_set for value_set in value_sets if len(value_set) > 1]
        if normalize_name(name) in _SINGLE_VALUED_KEYS and values.nunique() > 1:
            raise _build_varying_column_error(name, frozenset(values))
        if not varying_sets or _is_repeat_column(name, values) or (role is ColumnRole.IDENTIFIER and values.is_unique):
            continue
        # A setting takes the same values in every group, whereas a measurement differs between groups.
        is_setting = len(varying_sets) > 1 and len(set(varying_sets)) == 1
        if has_unique_repeats:
            is_numeric = pd.to_numeric(values[values != ""].str.replace(",", "."), errors="coerce").notna().all()
            is_measurement = role in (ColumnRole.MEASUREMENT, ColumnRole.SIZE) or (is_numeric and not is_setting)
            # A run number that never repeats identifies nothing, so it cannot vouch for an unknown column.
            if is_measurement and (role is not ColumnRole.OTHER or not any(item.is_unique for item in repeat_columns)):
                continue
        elif role is ColumnRole.MEASUREMENT and not is_setting:
            continue
        raise _build_varying_column_error(name, varying_sets[0])


def _is_repeat_column(name: str, values: pd.Series) -> bool:
    return get_column_role(name) is ColumnRole.REPEAT and len(_PARTITION_KEYS & set(map(normalize_name, values))) < 2


def _build_varying_column_error(name: str, values: frozenset[str]) -> InputError:
    return InputError(
        f"Expected a single value in column {name!r}, got {format_truncated_list(sorted(map(repr, values)))}. "
        "Keep only the rows with one of them or, to average them, delete the column."
    )
