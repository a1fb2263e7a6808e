"""The jobs of a cell: its method, the check of a third-party block route, each classifier, each missing metric."""

from typing import NamedTuple

from bench_core.execution.cache import CellCache
from bench_core.execution.messages import ABSENT, Job, JobInputs, Step
from bench_core.planning.cache_keys import JobInput
from bench_core.planning.cells import CellSpec
from bench_core.planning.serialization import SerializedObject
from bench_core.storage.manifest import CellResultIds
from bench_core.storage.schema import FAILURE_STATUSES, hash_record
from bench_core.storage.store import ResultHeader, Store


class JobSpec(NamedTuple):
    """A job without its data. `source_id` is the result whose artifacts it reads."""

    step: Step
    key: str
    config: JobInput | None
    component: JobInput | None
    metrics: JobInput
    source_id: str = ""

    @property
    def providers(self) -> tuple[str, ...]:
        inputs = filter(None, (self.config, self.component, self.metrics))
        return tuple(dict.fromkeys(provider for job_input in inputs for provider in job_input.providers))

    @property
    def runs_method(self) -> bool:
        return self.step in ("method", "route check")


class CellState(NamedTuple):
    """`missing_jobs` can run now. If there are none, `result_ids` has an entry per classifier."""

    missing_jobs: list[JobSpec]
    result_ids: dict[str, CellResultIds]
    failures: list[ResultHeader]


def inspect_cell(cell: CellSpec, cache: CellCache, store: Store) -> CellState:
    scoring, state = cell.group.scoring, CellState([], {}, [])

    def find_result(job: JobSpec) -> ResultHeader | None:
        header = cache.find_result(job.key, bool(job.providers))
        if header is None:
            state.missing_jobs.append(job)
        elif header.status in FAILURE_STATUSES:
            state.failures.append(header)
        return header

    def find_metric_results(predictions: ResultHeader) -> dict[str, str]:
        stored_keys, result_ids = cache.get_metric_keys(predictions), {}
        for name, metric in scoring.metrics.items() if predictions.status == "ok" else ():
            if stored_keys.get(name) != metric.key:
                key = f"{hash_record(predictions.id)}/{metric.key}"
                if header := find_result(JobSpec("metric", key, None, None, metric, predictions.id)):
                    result_ids[name] = header.id
        return result_ids

    method_job = JobSpec("method", cell.key, cell.group.config, cell.method, scoring.method_metrics)
    if not (method := find_result(method_job)):
        return state
    if method.route == "block" and cell.method.providers:
        if not (route_check := find_result(method_job._replace(step="route check", key=cell.route_check_key))):
            return state
        if route_check.status != "ok":
            method = route_check
    if method.status != "ok" or not scoring.classifiers:
        result_ids = CellResultIds(method.id, "", find_metric_results(method))
        return state._replace(result_ids=dict.fromkeys(cell.group.track.classifier_names, result_ids))
    selections = store.read_artifacts(method.id)
    for name, classifier in scoring.classifiers.items():
        key = cell.get_classifier_key(classifier, selections)
        job = JobSpec("classifier", key, scoring.classification_config, classifier, scoring.inline_metrics, method.id)
        if header := find_result(job):
            state.result_ids[name] = CellResultIds(method.id, header.id, find_metric_results(header))
    return state


def build_job(spec: JobSpec, cell: CellSpec, dataset: SerializedObject, store: Store) -> Job:
    inputs = spec.config, spec.component, spec.metrics
    return Job(
        step=spec.step,
        evaluator_module=cell.group.track.track.evaluator.module,
        inputs=JobInputs(dataset, *(job_input.serialized if job_input else ABSENT for job_input in inputs)),
        repeat=cell.group.scenario.repeats[0] if spec.step == "route check" else cell.repeat,
        artifacts=store.read_artifacts(spec.source_id) if spec.source_id else b"",
        providers=spec.providers,
        third_party_method=cell.method_name if spec.runs_method and cell.method.providers else "",
    )
