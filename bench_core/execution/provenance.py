"""What a cache key cannot contain: the machine, and the inputs that third-party code read while it ran."""

import platform
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec

from bench_core.planning.fingerprints import find_package_directories, fingerprint_source
from bench_core.storage.schema import encode_json, hash_bytes, hash_record

UNKNOWN, ABSENT_FILE = "unknown", "absent"
MAX_HASHED_BYTES = 1 << 26


@cache
def describe_machine() -> str:
    return f"{platform.node()} ({platform.system()}, {platform.machine()})"


class Provenance(msgspec.Struct, kw_only=True):
    """Each mapping gives an input's digest. A built-in module is named by its path from its package's parent."""

    machine: str = msgspec.field(default_factory=describe_machine)
    built_in_modules: dict[str, str] = {}
    files: dict[str, str] = {}
    variables: dict[str, str] = {}
    absent_modules: list[str] = []

    def count_entries(self) -> int:
        return len(self.built_in_modules) + len(self.files) + len(self.variables) + len(self.absent_modules)

    def encode(self) -> str:
        return encode_json(self)


def hash_file(path: Path, is_editable: bool | None = None) -> str:
    """Python source is fingerprinted, except that of installed libraries. A large file counts by its size and time."""
    try:
        if (status := path.stat()).st_size > MAX_HASHED_BYTES:
            return hash_record([status.st_size, status.st_mtime_ns])
        content = path.read_bytes()
    except OSError:
        return ABSENT_FILE
    if is_editable is None:
        is_editable = "site-packages" not in path.parts
    return fingerprint_source(content) if is_editable and path.suffix == ".py" else hash_bytes(content)


def hash_variable(name: str, environment: Mapping[str, str]) -> str:
    """Only a digest is stored, since a value may be a secret."""
    return hash_bytes(ascii((name, environment.get(name))).encode())


def is_importable(module_name: str) -> bool:
    try:
        return find_spec(module_name) is not None
    except ImportError, ValueError:
        return True


class ProvenanceChecker:
    def __init__(self, built_in_packages: Iterable[str], worker_environment: Mapping[str, str]) -> None:
        self._directories, self._environment = find_package_directories(built_in_packages), worker_environment
        self._hash_file, self._is_importable = cache(hash_file), cache(is_importable)

    def is_provenance_current(self, record: Any) -> bool:
        """Whether every input behind a result is unchanged."""
        provenance = msgspec.convert(record, Provenance)
        return (
            all(hash_variable(name, self._environment) == digest for name, digest in provenance.variables.items())
            and all(self._hash_built_in(name) == digest for name, digest in provenance.built_in_modules.items())
            and all(self._hash_file(Path(name)) == digest for name, digest in provenance.files.items())
            and not any(map(self._is_importable, provenance.absent_modules))
        )

    def _hash_built_in(self, name: str) -> str:
        return self._hash_file(self._directories[name.partition("/")[0]].parent / name, True)
