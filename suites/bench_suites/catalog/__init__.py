"""Declare the built-in data sets from sets.toml, without importing their loaders or NumPy."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench_core import Citation, DataFile, Dataset, hookimpl
from bench_suites.catalog.file_loader import FileLoader


@hookimpl
def bench_datasets() -> list[Dataset]:
    citations = {key: Citation(key, **fields) for key, fields in _read_toml("credits.toml").items()}
    return [_build_dataset(name, citations, **fields) for name, fields in _read_toml("sets.toml").items()]


def _read_toml(file_name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(file_name).read_text(encoding="utf-8"))


def _build_dataset(
    name: str,
    citations: dict[str, Citation],
    load: str = "",
    layout: dict[str, Any] | None = None,
    transform: str = "",
    url: str = "",
    checksum: str = "",
    mirrors: Sequence[str] = (),
    credit: str = "",
    **fields: Any,
) -> Dataset:
    files = (DataFile(url.rpartition("/")[2], url, checksum, mirrors),) if url else ()
    loader = FileLoader(**layout, transform=transform and f"{__name__}.{transform}") if layout else f"{__name__}.{load}"
    return Dataset(name, loader, files, citation=citations[credit] if credit else None, **fields)
