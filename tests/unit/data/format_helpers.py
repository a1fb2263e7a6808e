"""Write files for the tests of formats, and read them as tables."""

import io
import struct
import tempfile
import zipfile
from pathlib import Path

import h5py
import numpy as np
from hypothesis import settings
from scipy import sparse

from bench_core.data.readers.formats.dispatch import read_table

quick_property = settings(max_examples=60, derandomize=True, database=None, deadline=None)


def parse_content(content, file_name, **options):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, file_name)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)


def to_list(matrix):
    return (matrix.toarray() if sparse.issparse(matrix) else matrix).tolist()


def get_cells(table, column):
    """Return a column as numbers or strings, with None for a missing value."""
    if column in table.text_columns:
        return [text or None for text in table.text_columns[column]]
    levels = table.nominal_levels.get(column)
    values = [row[column] for row in to_list(table.numeric_values)]
    return [None if np.isnan(value) else value if levels is None else levels[int(value)] for value in values]


def get_columns(table):
    return {name: get_cells(table, column) for column, name in enumerate(table.column_names)}


def save_to_bytes(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def make_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def make_mat_v7_3(variables):
    """Write numeric, logical, char (`str` dtype), cell (`object` dtype) and sparse arrays as MATLAB does."""

    def write_variable(group, name, value):
        if sparse.issparse(value):
            item, matrix, matlab_class = group.create_group(name), sparse.csc_array(value), "double"
            item.update(data=matrix.data, ir=matrix.indices.astype("u8"), jc=matrix.indptr.astype("u8"))
            item.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
        elif value.dtype == object:
            cells = file.require_group("#refs#")
            references = [write_variable(cells, str(len(cells)), np.array([cell])).ref for cell in value.flat]
            item, matlab_class = group.create_dataset(name, data=[references], dtype=h5py.ref_dtype), "cell"
        elif value.dtype.kind == "U":
            codes = [list(map(ord, text.ljust(max(map(len, value))))) for text in value]
            item, matlab_class = group.create_dataset(name, data=np.array(codes, dtype="u2").T), "char"
        else:
            dtype, matlab_class = {"b": ("u1", "logical"), "u": ("u4", "categorical")}.get(
                value.dtype.kind, ("f8", "double")
            )
            item = group.create_dataset(name, data=np.atleast_2d(value).T.astype(dtype), compression="gzip")
        item.attrs["MATLAB_class"] = np.bytes_(matlab_class)
        return item

    buffer = io.BytesIO()
    with h5py.File(buffer, "w", userblock_size=512) as file:
        for name, value in variables.items():
            write_variable(file, name, value)
    return b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM" + buffer.getvalue()[128:]


def serialize_r(values, type_code=None, **attributes):
    """Serialize a vector in R's XDR format (R Internals, section 1.8). An attribute `class_` is R's class."""
    type_code = type_code or {bool: 10, int: 13, float: 14, str: 16, bytes: 19}[type(values[0])]
    flags = type_code | ("class_" in attributes) << 8 | bool(attributes) << 9
    if type_code == 25:  # An S4 object has only attributes.
        return struct.pack(">i", flags) + _serialize_pairs(attributes)
    serialize_item = {14: struct.Struct(">d").pack, 16: _serialize_string, 19: bytes}.get(type_code, _serialize_integer)
    body = struct.pack(">ii", flags, len(values)) + b"".join(map(serialize_item, values))
    return body + (_serialize_pairs(attributes) if attributes else b"")


def serialize_r_frame(columns):
    """Serialize (name, serialized vector) pairs as a data frame."""
    names, vectors = zip(*columns, strict=True)
    row_names = serialize_r([None, -struct.unpack(">i", vectors[0][4:8])[0]], 13)
    return serialize_r(
        vectors, names=serialize_r(names), class_=serialize_r(["data.frame"]), **{"row.names": row_names}
    )


def make_rds(serialized):
    return b"X\n" + struct.pack(">iii", 2, 0x40400, 0x20300) + serialized


def make_rdata(**variables):
    return b"RDX2\n" + make_rds(_serialize_pairs(variables))


def _serialize_integer(value):
    return struct.pack(">i", -(2**31) if value is None else value)


def _serialize_string(text):
    if text is None:
        return struct.pack(">ii", 9, -1)
    content = text if isinstance(text, bytes) else text.encode()
    return struct.pack(">ii", 9, len(content)) + content


def _serialize_pairs(pairs):
    items = (
        struct.pack(">ii", 0x402, 1) + _serialize_string(name.rstrip("_")) + value for name, value in pairs.items()
    )
    return b"".join(items) + struct.pack(">i", 254)
