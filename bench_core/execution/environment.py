"""The environment variables of workers."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

_WORKER_VARIABLES = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR", "NUMBA")},
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONHASHSEED": "0",  # A plugin's sets iterate in the same order in every worker.
}


def build_worker_environment(environment: Mapping[str, str]) -> dict[str, str]:
    return {**environment, **_WORKER_VARIABLES}


def normalize_variable_name(name: str) -> str:
    """Windows ignores the case of a name, and `os.environ` has it in upper case there."""
    return name.upper() if sys.platform == "win32" else name


def track_variable_reads(on_read: Callable[[str], None]) -> None:
    """Call `on_read` for each variable that is read from `os.environ` by name. No audit event reports these."""
    # Copying the environment looks up the very string objects that its iterator yielded.
    iterated_names: dict[str, str] = {}

    class TrackedEnviron(os._Environ):
        def __iter__(self) -> Iterator[str]:
            for name in super().__iter__():
                iterated_names[name] = name
                yield name

        def __getitem__(self, name: Any) -> str:
            if isinstance(name, str) and iterated_names.get(name) is not name:
                on_read(name)
            return super().__getitem__(name)

        def copy(self) -> dict[str, str]:
            return TrackedCopy(self)

    class TrackedCopy(dict[str, str]):
        def __getitem__(self, name: str) -> str:
            on_read(name)
            return super().__getitem__(name)

        def get(self, name: str, default: Any = None) -> Any:
            on_read(name)
            return super().get(name, default)

        def __reduce__(self) -> Any:
            return dict, (dict(self.items()),)

    os.environ.__class__ = TrackedEnviron
