"""Convert a DataFrame to a `RawTable`; shared by the Parquet and RData readers."""

import numpy as np
import pandas as pd

from bench_core.data.limits import check_cell_count
from bench_core.data.readers.raw_table import RawTable
from bench_core.plugin_api.errors import InputError


def convert_frame(frame: pd.DataFrame) -> RawTable:
    """Convert the columns of `frame` by their dtypes, and ignore its index."""
    check_cell_count(*frame.shape)
    table = RawTable(np.full(frame.shape, np.nan), column_names=list(map(str, frame.columns)), has_declared_types=True)
    for column, (_, series) in enumerate(frame.items()):
        _set_column(table, column, series)
    return table


def _set_column(table: RawTable, column: int, series: pd.Series) -> None:
    if isinstance(series.dtype, pd.CategoricalDtype):
        table.nominal_levels[column] = [format_value(level) for level in series.cat.categories]
        values = series.cat.codes.where(series.notna())
    elif series.dtype.kind == "M":
        table.date_columns.add(column)
        values = (series - pd.Timestamp(0, unit="s", tz=series.dt.tz and "UTC")) / pd.Timedelta(1, unit="s")
    elif series.dtype.kind == "m":
        values = series.dt.total_seconds()
    elif series.dtype.kind in "bf" or (series.dtype.kind in "iu" and not _has_float_collisions(series)):
        values = series
    elif series.dtype.kind == "c":
        raise InputError(f"Expected real numbers in {table.format_column(column)}, got complex numbers.")
    else:
        codes, unique_values = pd.factorize(series)
        table.text_columns[column] = np.array([*map(format_value, unique_values), ""], dtype=object)[codes]
        return
    table.numeric_values[:, column] = values.to_numpy(dtype=np.float64, na_value=np.nan)


def format_value(value: object) -> str:
    """Return a level or a text value as a string."""
    if not isinstance(value, bytes):
        return str(value)
    try:
        return value.decode()
    except UnicodeDecodeError:
        raise InputError(
            f"The text {value[:60]!r} is not valid UTF-8. If this is an R file, pass its encoding with --encoding."
        ) from None


def _has_float_collisions(integers: pd.Series) -> bool:
    """Return whether distinct integers, such as 64-bit identifiers, would become equal as floats."""
    if integers.dtype.itemsize < 8:
        return False
    unique_values = integers.dropna().drop_duplicates()
    return not unique_values.astype(np.float64).is_unique
