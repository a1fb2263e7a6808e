"""Unpack gzip, bzip2, xz and zip files within the size limit, which is applied to the bytes and not to any header."""

import bz2
import copy
import gzip
import lzma
import re
import shutil
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from bench_core.data.limits import check_content_size
from bench_core.data.readers.raw_table import format_truncated_list
from bench_core.plugin_api.errors import InputError

CHUNK_BYTES = 1 << 20
# Larger content is measured before it is written, so that a decompression bomb fills neither memory nor disk.
MAX_UNMEASURED_BYTES = 1 << 27
MAX_NESTING_DEPTH = 3
_COMPRESSORS: dict[str, tuple[bytes, Callable[[Path], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
}
_SUFFIX_PATTERN = re.compile(r"(\.(gz|gzip|bz2|xz|zip))+$", re.IGNORECASE)
_AUXILIARY_MEMBER_PATTERN = re.compile(
    r"(.*/)?(__MACOSX/.*|\.[^/]*|thumbs\.db|desktop\.ini|index|"
    r"(read_?me|licen[cs]e|copying|citation|changelog)([-_ ][^/.]*)?(\.(txt|rst))?|[^/]*\.(md|pdf|html?|docx?|names))",
    re.IGNORECASE,
)
# The messages of these exceptions describe a library's internals, and not the file.
_INTERNAL_ERRORS = (LookupError, TypeError, AttributeError, AssertionError, ArithmeticError, NameError, RecursionError)


@contextmanager
def translate_library_errors(format_name: str) -> Iterator[None]:
    """Silence a library's warnings, and report its failure to parse a file as an `InputError`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # A panic in a Rust library is not an `Exception`.
        if isinstance(error, OSError) and error.strerror and error.filename:
            raise
        cause = " ".join(str(error).split())[:200].rstrip(".")
        if isinstance(error, _INTERNAL_ERRORS) or re.search("Error|Exception", cause):
            cause = ""
        raise InputError(
            f"The file is damaged, or is not a supported {format_name} file{f' ({cause})' if cause else ''}."
        ) from None


@contextmanager
def unpack_file(path: Path) -> Iterator[tuple[Path, str]]:
    """Yield the path of the uncompressed content, which may be temporary, and the lowercase suffix of its name."""
    name = path.name
    check_content_size(path.stat().st_size)
    with ExitStack() as stack:
        for _ in range(MAX_NESTING_DEPTH + 1):
            signature = read_signature(path)
            container = next((key for key, (pattern, _) in _COMPRESSORS.items() if re.match(pattern, signature)), None)
            if container:
                open_content = partial(_COMPRESSORS[container][1], path)
            elif is_zip(signature) and not detect_zip_format(path):
                container = "zip"
                archive = stack.enter_context(zipfile.ZipFile(path))
                member = _find_data_member(archive)
                name, open_content = member.filename, partial(_open_member, archive, member)
            else:
                yield path, PurePosixPath(_SUFFIX_PATTERN.sub("", name)).suffix.lower()
                return
            path = Path(stack.enter_context(TemporaryDirectory(prefix="featbench-")), "content")
            with translate_library_errors(container):
                _extract_content(open_content, path)
    raise InputError(f"The file has more than {MAX_NESTING_DEPTH} layers of compression. Unpack it first.")


def read_signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(128)


def is_zip(signature: bytes) -> bool:
    return signature.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def detect_zip_format(path: Path) -> str | None:
    """Return "excel" or "npz" if the zip file is itself a file of that format."""
    with translate_library_errors("zip"), zipfile.ZipFile(path) as archive:
        names = archive.namelist()
    if "[Content_Types].xml" in names or {"mimetype", "content.xml"} <= set(names):
        return "excel"
    return "npz" if names and all(name.endswith(".npy") for name in names) else None


def check_zip_size(path: Path) -> None:
    """Apply the size limit to the total of all members, for a library that will unpack them itself."""
    n_bytes = 0
    with zipfile.ZipFile(path) as archive:
        check_content_size(sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            with _open_member(archive, member) as stream:
                while chunk := stream.read(CHUNK_BYTES):
                    check_content_size(n_bytes := n_bytes + len(chunk))


def _find_data_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    files = [member for member in archive.infolist() if not member.is_dir()]
    members = [member for member in files if not _AUXILIARY_MEMBER_PATTERN.fullmatch(member.filename)]
    if len(members) != 1:
        names = format_truncated_list([repr(member.filename) for member in members])
        detail = f"{len(members)}: {names}. Extract the one to read" if members else "none"
        raise InputError(f"Expected one data file in the zip archive, got {detail}.")
    check_content_size(members[0].file_size)
    return members[0]


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    """Open `member` to the end of its compressed stream: zipfile stops at the declared size, but others do not."""
    if member.flag_bits & 1:
        raise InputError(f"The zip member {member.filename!r} is encrypted. Extract it first.")
    unbounded_member = copy.copy(member)
    unbounded_member.file_size = 1 << 62
    return archive.open(unbounded_member)


def _extract_content(open_content: Callable[[], Any], output_path: Path) -> None:
    n_bytes = 0
    with open_content() as stream, output_path.open("wb") as output:
        while chunk := stream.read(CHUNK_BYTES):
            check_content_size(n_bytes := n_bytes + len(chunk))
            if n_bytes <= MAX_UNMEASURED_BYTES:
                output.write(chunk)
    if n_bytes > MAX_UNMEASURED_BYTES:
        with open_content() as stream, output_path.open("wb") as output:
            shutil.copyfileobj(stream, output, CHUNK_BYTES)
