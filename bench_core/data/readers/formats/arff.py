"""Parse the ARFF files of Weka, MOA and Clus, and KEEL's variant of the format."""

import io
import re
from collections.abc import Sequence

import numpy as np

from bench_core.data.limits import check_cell_count
from bench_core.data.readers.formats.arff_header import parse_header
from bench_core.data.readers.formats.arff_rows import RowParser
from bench_core.data.readers.hierarchy import build_hierarchy_from_paths
from bench_core.data.readers.raw_table import RawTable, format_truncated_list
from bench_core.plugin_api.errors import InputError

_START_PATTERN = re.compile(rb"(?:\s*+%.*+\n)*+\s*+@(?:relation|attribute)\s", re.IGNORECASE)
_SPARSE_ROW_PATTERN = re.compile(rb"\n[ \t,]*+\{")


def is_arff(content: bytes) -> bool:
    return bool(_START_PATTERN.match(content))


def parse_arff(content: bytes) -> RawTable:
    """Parse UTF-8 `content`. The table is sparse if any row is."""
    lines = enumerate(io.BytesIO(content), 1)
    header = parse_header(lines)
    parser = RowParser(header, is_sparse=bool(_SPARSE_ROW_PATTERN.search(content)))
    table = parser.parse_rows(lines)
    attributes = header.attributes
    used_columns = sorted(set(range(len(attributes))).difference(header.unused_columns))
    if header.unused_columns:
        names = format_truncated_list([repr(attributes[column].name) for column in header.unused_columns])
        table.notes.append(f"skipped the attributes that are in neither @inputs nor @outputs: {names}")
        table.numeric_values = table.numeric_values[:, used_columns]
        attributes = [attributes[column] for column in used_columns]
    table.column_names = [attribute.name for attribute in attributes]
    table.label_column = None if header.output_column is None else used_columns.index(header.output_column)
    table.default_label_column = len(attributes) - 1
    texts = np.array(parser.string_codes.texts, dtype=object)
    for column, attribute in enumerate(attributes):
        if attribute.kind == "nominal":
            table.nominal_levels[column] = attribute.levels
        elif attribute.kind == "date":
            table.date_columns.add(column)
        elif attribute.kind != "numeric":
            check_cell_count(table.n_rows, len(table.text_columns) + 1)
            table.text_columns[column] = texts[table.get_values(column).astype(np.intp)]
        if attribute.kind == "hierarchical":
            _set_hierarchical_label(table, column, attribute.levels)
    return table


def _set_hierarchical_label(table: RawTable, column: int, declared_paths: Sequence[str]) -> None:
    """Make `column` the label column, and reduce each of its @-separated lists of paths to the deepest path."""
    if table.hierarchy is not None:
        raise InputError(f"Expected at most one hierarchical attribute, got another in {table.format_column(column)}.")
    table.label_column = column
    table.hierarchy = build_hierarchy_from_paths(declared_paths)
    labels = table.text_columns[column]
    for row, cell in enumerate(labels):
        paths = cell.split("@")
        labels[row] = deepest_path = max(paths, key=len)
        if not all(f"{deepest_path}/".startswith(f"{path}/") for path in paths):
            raise table.build_cell_error(
                row, column, f"{cell!r} spans multiple branches of the hierarchy, but a row must have a single label."
            )
