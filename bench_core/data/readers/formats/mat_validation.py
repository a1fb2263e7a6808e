"""Validate the elements of a v5 MAT file before SciPy reads it.

SciPy applies no size limit, and an invalid element type crashes the interpreter.
"""

import math
import struct
import zlib
from typing import BinaryIO

from bench_core.data.limits import check_cell_count, check_content_size
from bench_core.data.readers.formats.containers import CHUNK_BYTES

_HEADER_BYTES = 128
# The element types and array classes of MathWorks' "MAT-File Format".
_MATRIX, _COMPRESSED = 14, 15
_DATA_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _OBJECT, _CHAR, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
_COMPLEX_FLAG = 0x800


def validate_mat_v5(file: BinaryIO) -> None:
    """Raise `ValueError` if an element is malformed, or `InputError` if the content exceeds a limit."""
    file.seek(_HEADER_BYTES - 2)
    byte_order, n_bytes = "<" if file.read(2) == b"IM" else ">", 0
    while len(tag := file.read(8)) == 8:
        element_type, element_bytes = struct.unpack(f"{byte_order}II", tag)
        end = file.tell() + element_bytes
        if element_type != _COMPRESSED:
            file.seek(-8, 1)
        reader = _VariableReader(file, byte_order, element_type == _COMPRESSED, n_bytes)
        reader.validate_matrix()
        n_bytes = reader.n_bytes
        file.seek(end)


class _VariableReader:
    """Reads one variable, a chunk at a time. `n_bytes` counts the uncompressed bytes of the file so far."""

    def __init__(self, file: BinaryIO, byte_order: str, is_compressed: bool, n_bytes: int) -> None:
        self.file, self.byte_order, self.n_bytes = file, byte_order, n_bytes
        self.decompressor = zlib.decompressobj() if is_compressed else None

    def validate_matrix(self) -> None:
        element_type, n_bytes = self._unpack_integers(self._read_bytes(8))
        if element_type != _MATRIX:
            raise ValueError(f"expected an array, got element type {element_type}")
        if not n_bytes:
            return
        flags = self._unpack_integers(self._read_bytes(16))[2]
        array_class = flags & 0xFF
        n_cells = 1 if array_class == _OPAQUE else self._count_cells(array_class)
        for _ in range({_OBJECT: 2, _OPAQUE: 3}.get(array_class, 1)):  # The names of the variable and its class.
            self._read_element()
        if array_class in (_STRUCT, _OBJECT):
            (name_bytes,) = self._unpack_integers(self._read_element()[1])
            n_cells *= self._read_element()[0] // max(name_bytes, 1)
        if array_class in (_CELL, _STRUCT, _OBJECT, _FUNCTION, _OPAQUE):
            for _ in range(n_cells):
                self.validate_matrix()
        else:
            for _ in range((3 if array_class == _SPARSE else 1) + bool(flags & _COMPLEX_FLAG and array_class != _CHAR)):
                self._read_element()

    def _count_cells(self, array_class: int) -> int:
        shape = self._unpack_integers(self._read_element()[1])
        if not shape:
            raise ValueError("an array has no dimensions")
        if array_class != _SPARSE:
            check_cell_count(shape[0], math.prod(shape[1:]))
        return math.prod(shape)

    def _read_element(self) -> tuple[int, bytes]:
        """Return the size of the next data element, and its first bytes."""
        tag = self._read_bytes(8)
        element_type, n_bytes = self._unpack_integers(tag)
        n_inline_bytes, element_type = divmod(element_type, 1 << 16)
        if element_type not in _DATA_TYPES:
            raise ValueError(f"expected numbers or text, got element type {element_type}")
        if n_inline_bytes:
            return n_inline_bytes, tag[4 : 4 + n_inline_bytes]
        content = self._read_bytes(n_bytes)
        self._read_chunk(-n_bytes % 8)  # Some writers omit the padding of the last element.
        return n_bytes, content

    def _read_bytes(self, n_bytes: int) -> bytes:
        """Consume `n_bytes` bytes, and return the first chunk of them."""
        check_content_size(self.n_bytes + n_bytes)
        self.n_bytes += n_bytes
        chunks = (self._read_chunk(min(CHUNK_BYTES, n_bytes - start)) for start in range(0, n_bytes, CHUNK_BYTES))
        first_chunk = next(chunks, b"")
        if len(first_chunk) + sum(map(len, chunks)) < n_bytes:
            raise ValueError("a variable is truncated")
        return first_chunk

    def _read_chunk(self, n_bytes: int) -> bytes:
        if self.decompressor is None:
            return self.file.read(n_bytes)
        chunk = b""
        while len(chunk) < n_bytes and not self.decompressor.eof:
            compressed = self.decompressor.unconsumed_tail or self.file.read(min(max(n_bytes, 512), 1 << 16))
            chunk += (inflated := self.decompressor.decompress(compressed, n_bytes - len(chunk)))
            if not compressed and not inflated:
                break
        return chunk

    def _unpack_integers(self, content: bytes) -> tuple[int, ...]:
        return struct.unpack_from(f"{self.byte_order}{len(content) // 4}I", content)
