"""Decides which stored results a run may reuse."""

from collections.abc import Mapping
from functools import cache

import msgspec

from bench_core.execution.messages import JobResult
from bench_core.execution.provenance import ProvenanceChecker
from bench_core.storage.schema import FAILURE_STATUSES, hash_record
from bench_core.storage.store import ResultHeader, Store


class CellCache:
    """The results of this run, and the stored ones that are still valid. With `force`, none of the latter is."""

    def __init__(self, store: Store, checker: ProvenanceChecker, force: bool = False) -> None:
        self._store, self._force = store, force
        self._headers: dict[str, ResultHeader] = {}
        self._is_current = cache(lambda digest: checker.is_provenance_current(store.get_record(digest)))
        self._get_provenance_digest = cache(self._save_provenance)

    def find_result(self, key: str, is_third_party: bool = False) -> ResultHeader | None:
        """Failures are retried, and so are third-party skips, whose cause may be a missing program or library."""
        if key not in self._headers and not self._force:
            retried_statuses = (*FAILURE_STATUSES, "skipped") if is_third_party else FAILURE_STATUSES
            # The newest result with current inputs decides, so a forced run supersedes what it recomputed.
            for header in self._store.find_results(key):
                if self._is_current(header.provenance):
                    if header.status not in retried_statuses:
                        self._headers[key] = header
                    break
        return self._headers.get(key)

    def save_result(self, key: str, metric_keys: str, job_result: JobResult) -> None:
        provenance = self._get_provenance_digest(job_result.provenance)
        self._headers[key] = self._store.save_result(key, provenance, metric_keys, job_result.result)

    def get_metric_keys(self, header: ResultHeader) -> Mapping[str, str]:
        """Return the key of each metric that was computed together with a result."""
        return self._store.get_record(header.metric_keys)

    def _save_provenance(self, provenance: str) -> str:
        record = msgspec.json.decode(provenance)
        self._store.save_record(digest := hash_record(record), record)
        return digest
