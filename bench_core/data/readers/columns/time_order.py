"""Decide whether a table's rows are in time order."""

import math
from collections.abc import Collection, Iterator

import numpy as np

from bench_core.data.readers.columns.dates import SECONDS_PER_DAY, read_timestamps
from bench_core.data.readers.columns.row_order import compute_log_orderings, count_runs
from bench_core.data.readers.raw_table import RawTable
from bench_core.plugin_api.errors import InputError

# Rising timestamps count as a time order only if they have this many possible orders.
MIN_ORDERINGS = 100
# Rows that are sorted by class need this many distinct timestamps, since each class may be a batch with its own date.
MIN_SORTED_TIMESTAMPS = 20
# Late records and the end of summer time are tolerated: a few falls per rise, each by a fraction of the time span.
MAX_FALL_RATIO, MAX_DELAY_FRACTION = 0.1, 0.02


def find_time_column(table: RawTable, columns: list[int], dropped: Collection[int], label_codes: np.ndarray) -> str:
    """Return the name of the first of the date `columns` that rises, or "". A `dropped` column causes no error."""
    notes = {}
    for column, readings in _iter_timestamps(table, columns):
        name = table.format_column(column)
        directions = [_get_direction(seconds) for seconds in readings]
        if -1 in directions:
            notes[column] = f"{name} falls from row to row; to run the rows as a real stream, reverse their order"
        if 1 not in directions:
            continue
        if not _is_beyond_chance(readings[directions.index(1)], label_codes):
            notes[column] = f"{name} rises, but has too few distinct values to show that the rows are a real stream"
        elif min(directions) == 1:
            return table.get_column_name(column)
        else:
            order = "day/month" if directions[0] == 1 else "month/day"
            notes[column] = f"the dates in {name} rise if they are {order}, but not in the other order"
            if column not in dropped:
                raise InputError(
                    f"Cannot tell whether the rows are a real stream: {notes[column]}. "
                    "Write the dates as YYYY-MM-DD, or ignore them with --drop."
                )
    table.notes += notes.values()
    return ""


def _iter_timestamps(table: RawTable, columns: list[int]) -> Iterator[tuple[int, list[np.ndarray]]]:
    """Yield each date with the nearest time of day added, then without. Without dates, yield the times of day."""
    timestamps = {column: read_timestamps(table, column) for column in columns}
    clock_columns = [column for column in columns if timestamps[column].is_time_of_day]
    for column in [column for column in columns if column not in clock_columns] or clock_columns:
        readings = timestamps[column].readings
        if clock_columns and column not in clock_columns and not (readings[0] % SECONDS_PER_DAY > 0).any():
            clock_column = clock_columns[int(np.abs(np.array(clock_columns) - column - 0.1).argmin())]
            is_constant = np.fmin.reduce(readings[0]) == np.fmax.reduce(readings[0])
            combined_readings = [seconds + timestamps[clock_column].readings[0] for seconds in readings]
            yield clock_column if is_constant else column, combined_readings
        yield column, readings


def _get_direction(seconds: np.ndarray) -> int:
    """Return 1 if the timestamps rise, -1 if they fall, and 0 if they do neither or are mostly missing."""
    present = seconds[~np.isnan(seconds)]
    if 2 * len(present) <= len(seconds):
        return 0
    return int(_is_rising(present)) - int(_is_rising(-present))


def _is_rising(seconds: np.ndarray) -> bool:
    steps, max_delay = np.diff(seconds), (np.maximum.accumulate(seconds) - seconds).max()
    is_mostly_rising = np.count_nonzero(steps < 0) < MAX_FALL_RATIO * np.count_nonzero(steps > 0)
    return bool(is_mostly_rising and max_delay <= MAX_DELAY_FRACTION * (seconds[-1] - seconds[0]))


def _is_beyond_chance(seconds: np.ndarray, label_codes: np.ndarray) -> bool:
    seconds, n_classes = seconds[~np.isnan(seconds)], label_codes.max() + 1
    if count_runs(label_codes) == n_classes and count_runs(seconds) < max(MIN_SORTED_TIMESTAMPS, 2 * n_classes):
        return False
    return compute_log_orderings(seconds) > math.log(MIN_ORDERINGS)
