"""Load a catalog file from its stated layout. Importing this module does not import NumPy."""

import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import bench_core


@dataclass(frozen=True, kw_only=True)
class FileLoader:
    """The arguments of `read_data`, as a record so that they are part of the data set's cache key.

    `transform` is the "module:attribute" of a function that is applied to the `Data`.
    """

    format: str
    label: str | int
    header: bool | None = None
    drop: Sequence[str | int] = ()
    unstored: str = "absent"
    transform: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "drop", tuple(self.drop))

    def __call__(self, path: Path) -> bench_core.Data:
        data = bench_core.read_data(
            path,
            self.label,
            drop=self.drop,
            encoding="utf-8",
            unstored=self.unstored,
            format=self.format,
            header=self.header,
            infer=False,
        )
        data = replace(data, notes=())
        return pkgutil.resolve_name(self.transform)(data) if self.transform else data
