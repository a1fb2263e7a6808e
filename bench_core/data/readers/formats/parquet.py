"""Read Parquet files, with the optional dependency pyarrow."""

from pathlib import Path
from typing import Any

import pandas as pd

from bench_core.data.limits import check_cell_count, check_content_size
from bench_core.data.readers.formats.containers import translate_library_errors
from bench_core.data.readers.formats.frames import convert_frame
from bench_core.data.readers.raw_table import RawTable
from bench_core.plugin_api.errors import InputError

# Compression and dictionary encoding can expand a few bytes to many long strings, so few are decoded at a time.
_MEASURED_BATCH_ROWS = 64


def read_parquet(path: Path) -> RawTable:
    """Read a flat table. pandas' index comes first, as in its CSV files, unless it is neither named nor a date."""
    try:
        from pyarrow import parquet
    except ImportError:
        raise InputError(
            "Reading Parquet requires pyarrow. In featbench's source directory, run: pip install '.[parquet]'"
        ) from None
    with translate_library_errors("Parquet"), path.open("rb") as stream:
        file = parquet.ParquetFile(stream, page_checksum_verification=True)
        _check_size(file)
        arrow_table = file.read()
        arrow_table.validate(full=True)
        index_names = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        columns = [
            _convert_column(values).rename(name)
            for name, values in zip(arrow_table.column_names, arrow_table.columns, strict=True)
        ]
    columns.sort(key=lambda series: series.name not in index_names)
    is_skipped = [str(series.name).startswith("__index_level_") and series.dtype.kind != "M" for series in columns]
    if all(is_skipped):
        raise InputError("The file has no data columns.")
    frame = pd.concat([series for series, skip in zip(columns, is_skipped, strict=True) if not skip], axis=1)
    table = convert_frame(frame.rename(columns={"__index_level_0__": "index"}))
    if any(is_skipped):
        table.notes.append("skipped the unnamed index that pandas saved")
    return table


def _check_size(file: Any) -> None:
    import pyarrow as pa

    schema, metadata = file.schema_arrow, file.metadata
    for field in schema:
        if pa.types.is_nested(getattr(field.type, "storage_type", field.type)):
            raise InputError(f"Column {field.name!r} has the nested type {field.type}. Save one value per column.")
    row_groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    check_cell_count(sum(group.num_rows for group in row_groups), len(schema))
    check_content_size(sum(group.total_byte_size for group in row_groups))
    n_bytes = 0
    for index, column in enumerate(file.schema):
        # The metadata may be wrong, and omits the expansion of encoded values.
        batch_size = _MEASURED_BATCH_ROWS if column.physical_type.endswith("BYTE_ARRAY") else 1 << 16
        n_rows = 0
        for batch in file.reader.iter_batches(batch_size, range(len(row_groups)), [index], use_threads=False):
            values = batch.column(0)
            n_bytes += getattr(values, "indices", values).nbytes
            check_cell_count(n_rows := n_rows + len(values), len(schema))
            check_content_size(n_bytes)


def _convert_column(values: Any) -> pd.Series:
    import pyarrow as pa

    if pa.types.is_decimal(values.type):  # Unlike a direct cast, parsing the digits rounds correctly.
        values = values.cast(pa.string()).cast(pa.float64())
    elif pa.types.is_time(values.type):
        values = values.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.duration("ns"))
    elif pa.types.is_boolean(values.type) or pa.types.is_null(values.type):
        values = values.cast(pa.float64())
    nullable_types = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    return values.to_pandas(date_as_object=False, types_mapper=nullable_types.get)
