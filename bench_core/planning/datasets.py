"""Resolves the data sets of a run by name: registered ones, `Dataset` objects and files."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bench_core.planning.request import FILE_OPTIONS, RunRequest
from bench_core.planning.suite import FileSpec, TrackSpec
from bench_core.plugin_api.data_declarations import Data, Dataset
from bench_core.plugin_api.errors import InputError
from bench_core.plugin_api.registry import Registry
from bench_core.storage.manifest import DatasetInfo


class DatasetResolver:
    """`requested_names` lists the data sets that replace the suite's, if the request has any.

    `infos` is empty until the data sets have been loaded.
    """

    def __init__(self, request: RunRequest, registry: Registry, specs: Iterable[TrackSpec]) -> None:
        self._registry = registry
        self.infos: Mapping[str, DatasetInfo] = {}
        self._unregistered: dict[str, Dataset] = {}
        self._file_names: list[tuple[FileSpec, str]] = []
        for spec in specs:
            self.resolve_names(spec.datasets)
        options = {name: getattr(request, name) for name in FILE_OPTIONS}
        files = [FileSpec(file=str(path), **options) for path in request.data]
        self.requested_names = self.resolve_names([*request.datasets, *files])

    def __getitem__(self, name: str) -> Dataset:
        return self._unregistered.get(name) or self._registry.datasets[name]

    def get_info(self, name: str) -> DatasetInfo:
        return self.infos.get(name) or DatasetInfo(name=name)

    def is_built_in(self, name: str) -> bool:
        return self._registry.datasets.is_built_in(self[name])

    def resolve_names(self, entries: Iterable[Any]) -> list[str]:
        return list(dict.fromkeys(map(self._resolve_name, entries)))

    def _resolve_name(self, entry: str | FileSpec | Dataset) -> str:
        if isinstance(entry, str):
            return self[entry].name
        if isinstance(entry, Dataset):
            self._unregistered[entry.name] = entry
            return entry.name
        if not isinstance(entry, FileSpec):
            raise InputError(f"a data set must be a name or a bench_core.Dataset, got a {type(entry).__name__}")
        for file_spec, name in self._file_names:
            if file_spec == entry:
                return name
        # A file named wine.csv must not be reported as the catalog's wine.
        candidates = [entry.name] if entry.name else [Path(entry.file).stem, Path(entry.file).name, entry.file]
        for name in candidates:
            if name not in self._unregistered and name not in self._registry.datasets.items:
                self._file_names.append((entry, name))
                self._unregistered[name] = Dataset(name, partial(_read_file, entry), natural=bool(entry.natural))
                return name
        raise InputError(f"two data sets are named {candidates[0]!r}; give {entry.file} another `name`")


def _read_file(spec: FileSpec) -> Data:
    from bench_core.data.readers.data_file import read_data

    data = read_data(spec.file, **{name: getattr(spec, name) for name in FILE_OPTIONS})
    return data if spec.natural is None else replace(data, time_column="")
