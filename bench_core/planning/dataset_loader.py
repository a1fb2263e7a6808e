"""Describes a run's data sets, and loads each only while its jobs run."""

import os
import pickle
from collections.abc import Iterable
from tempfile import TemporaryFile
from typing import Self

import msgspec

from bench_core.data.dataset import LoadedDataset
from bench_core.data.download import fetch_files
from bench_core.data.sparse import is_sparse
from bench_core.planning.dataset_notes import build_fold_notes, build_value_notes
from bench_core.planning.datasets import DatasetResolver
from bench_core.planning.serialization import SerializedObject
from bench_core.plugin_api.declarations import import_factory
from bench_core.plugin_api.errors import InputError, format_exception
from bench_core.storage.manifest import DatasetInfo
from bench_core.storage.schema import hash_record
from bench_core.storage.store import Store


class DatasetLoader:
    """A built-in data set's `DatasetInfo` is stored, so a run whose cells are all stored loads none.

    Each loader is called at most once. Its output waits in a temporary file, since a second call could differ.
    """

    def __init__(self, resolver: DatasetResolver, store: Store, code_digest: str) -> None:
        self._resolver, self._store, self._code_digest = resolver, store, code_digest
        self._spool = TemporaryFile(dir=store.directory)  # noqa: SIM115
        self._spool_ranges: dict[str, range] = {}
        self.infos: dict[str, DatasetInfo] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    def describe_datasets(self, names: Iterable[str]) -> dict[str, DatasetInfo]:
        datasets = [self._resolver[name] for name in names]
        self._paths = fetch_files(datasets)
        self.infos = {dataset.name: self._describe_dataset(dataset.name) for dataset in datasets}
        return self.infos

    def load_serialized(self, name: str) -> SerializedObject:
        checksum = self.infos[name].checksum
        if checksum not in self._spool_ranges:
            dataset = self._load_dataset(name)
            if dataset.compute_checksum() != checksum:
                raise InputError(f"data set {name} differs from its stored description; run again with --force")
            self._spool_dataset(checksum, dataset)
        self._spool.seek(self._spool_ranges[checksum].start)
        return SerializedObject(checksum, self._spool.read(len(self._spool_ranges[checksum])))

    def _spool_dataset(self, checksum: str, dataset: LoadedDataset) -> None:
        start = self._spool.seek(0, os.SEEK_END)
        pickle.dump(dataset, self._spool, protocol=5)
        self._spool_ranges[checksum] = range(start, self._spool.tell())

    def _load_dataset(self, name: str) -> LoadedDataset:
        try:
            return LoadedDataset.from_data(import_factory(self._resolver[name].load)(*self._paths[name]))
        except (Exception, SystemExit) as error:
            raise InputError(f"data set {name}: {format_exception(error)}") from None

    def _describe_dataset(self, name: str) -> DatasetInfo:
        declaration = self._resolver[name]
        if name not in self._paths:
            return DatasetInfo(name=name, citation=declaration.citation)
        key = hash_record([self._code_digest, declaration]) if self._resolver.is_built_in(name) else ""
        if record := self._store.get_record(key):
            return msgspec.convert(record, DatasetInfo)
        dataset = self._load_dataset(name)
        info = DatasetInfo(
            name=name,
            checksum=dataset.compute_checksum(),
            n_rows=dataset.X.shape[0],
            n_columns=dataset.X.shape[1],
            classes=dataset.classes,
            has_hierarchy=dataset.hierarchy is not None,
            is_sparse=is_sparse(dataset.X),
            n_test_rows=0 if dataset.is_test is None else int(dataset.is_test.sum()),
            n_declared_groups=dataset.n_declared_groups,
            time_column=dataset.time_column,
            notes=build_value_notes(dataset, declaration.natural),
            fold_notes=build_fold_notes(dataset),
            synthetic=declaration.synthetic,
            citation=declaration.citation,
        )
        self._spool_dataset(info.checksum, dataset)
        if key:
            self._store.save_record(key, info)
        return info
