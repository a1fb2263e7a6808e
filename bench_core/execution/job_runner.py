"""Runs one job inside a worker, under a timeout, and converts any exception into a result."""

import faulthandler
import pickle
import sys
import traceback
import warnings
from importlib import import_module
from time import monotonic
from typing import Any, TextIO

from bench_core.evaluation.artifacts import Artifacts, StepOutput, decode_artifacts, encode_artifacts
from bench_core.evaluation.classifiers import evaluate_classifier
from bench_core.evaluation.sampling import RandomStream, seed_global_generators
from bench_core.evaluation.scoring import score_predictions
from bench_core.evaluation.timer import CompileListener
from bench_core.evaluation.workload import warm_up_method
from bench_core.execution.input_tracker import InputTracker
from bench_core.execution.messages import Job, JobResult, WorkerConfig
from bench_core.execution.provenance import UNKNOWN, Provenance
from bench_core.planning.fingerprints import compute_source_digest
from bench_core.planning.serialization import SerializedObject
from bench_core.plugin_api.declarations import import_factory
from bench_core.plugin_api.errors import InputError, NotApplicableError, Skip, format_exception
from bench_core.storage.schema import NOT_APPLICABLE, CellResult, encode_json

# Compiling, and loading data and built-ins, do not count against the timeout, but have this limit.
GRACE_SECONDS = 600
MAX_REASON_LENGTH, MAX_TRACEBACK_LENGTH = 1_000, 20_000


class _Watchdog(CompileListener):
    """Exits the process on a timeout, even inside compiled code. The timer pauses while numba compiles."""

    def __init__(self, fault_file: TextIO) -> None:
        super().__init__()
        self._fault_file, self._deadline = fault_file, 0.0

    def start_timer(self, seconds: float) -> None:
        self._deadline = monotonic() + seconds
        faulthandler.dump_traceback_later(max(seconds, 1e-3), exit=True, file=self._fault_file)

    def cancel_timer(self) -> None:
        faulthandler.cancel_dump_traceback_later()

    def begin(self) -> None:
        self._remaining_seconds = self._deadline - monotonic()
        self.start_timer(max(self._remaining_seconds, 0) + GRACE_SECONDS)

    def end(self) -> None:
        self.start_timer(self._remaining_seconds)


class JobRunner:
    def __init__(self, fault_file: TextIO, config: WorkerConfig, is_third_party: bool) -> None:
        self._config, self._watchdog = config, _Watchdog(fault_file)
        self._is_same_source = compute_source_digest(config.built_in_packages) == config.source_digest
        self._built_in_provenance = Provenance().encode()
        self._pickles: dict[str, bytes] = {}
        self._objects: dict[str, Any] = {"": None}
        self._dataset_key = UNKNOWN
        self._pending_plugin_files = list(config.plugin_files)
        warnings.simplefilter("ignore")
        if is_third_party:
            sys.path[:0] = config.relocated_directories
        self._tracker = InputTracker(config) if is_third_party else None

    def run_job(self, job: Job) -> JobResult:
        try:
            result = self._run_step(job)
        except Skip as skip:
            result = CellResult("skipped", format_exception(skip))
        except NotApplicableError as error:
            result = CellResult(NOT_APPLICABLE, format_exception(error))
        except (Exception, KeyboardInterrupt) as error:
            reason = format_exception(error)[:MAX_REASON_LENGTH]
            result = CellResult("error", reason, traceback.format_exc()[-MAX_TRACEBACK_LENGTH:])
        finally:
            self._watchdog.cancel_timer()
        sys.stdout.flush()
        return JobResult(result, self._tracker.collect_provenance() if self._tracker else self._built_in_provenance)

    def _run_step(self, job: Job) -> CellResult:
        dataset, config, component, metrics = self._load_inputs(job)
        self._watchdog.start_timer(self._config.timeout)
        match job.step:
            case "method":
                output = import_module(job.evaluator_module).evaluate_method(
                    dataset, config, *component, job.repeat, metrics
                )
            case "route check":
                # It runs the method once by each route.
                self._watchdog.start_timer(2 * self._config.timeout)
                import_module(job.evaluator_module).check_routes(dataset, config, *component, job.repeat)
                output = StepOutput({}, Artifacts())
            case "classifier":
                (classifier, params), selections = component, decode_artifacts(job.artifacts)
                output = evaluate_classifier(dataset, config, classifier, params, job.repeat, metrics, selections)
            case "metric":
                seed_global_generators(0, job.repeat, RandomStream.METHOD)
                scores, fold_scores = score_predictions(metrics, decode_artifacts(job.artifacts), dataset.hierarchy)
                output = StepOutput(scores, Artifacts(fold_scores=fold_scores))
            case "call":
                function, argument = component
                return CellResult("ok", artifacts=function(argument))
        encoded_scores = encode_json({name: float(value) for name, value in output.scores.items()}, sort_keys=False)
        return CellResult("ok", route=output.route, scores=encoded_scores, artifacts=encode_artifacts(output.artifacts))

    def _load_inputs(self, job: Job) -> list[Any]:
        """Unpickle the inputs that are new to this worker, and import the code that they name."""
        if job.inputs.dataset.key != self._dataset_key:
            if self._dataset_key:
                self._objects.pop(self._dataset_key, None)
                self._pickles.pop(self._dataset_key, None)
            self._dataset_key = job.inputs.dataset.key
        self._pickles |= {item.key: item.content for item in job.inputs if item.content}
        if not self._is_same_source:
            raise InputError("this worker's featbench or libraries differ from those at the start of the run")
        if not all(item.key in self._objects for item in job.inputs):
            self._watchdog.start_timer(self._config.import_timeout if job.providers else GRACE_SECONDS)
            seed_global_generators(0, 0, RandomStream.METHOD)  # A plugin may draw random numbers when it is imported.
            while self._pending_plugin_files:
                self._pending_plugin_files[0].load_module()
                del self._pending_plugin_files[0]
            is_new_component = job.inputs.component.key not in self._objects
            _, config, component, metrics = map(self._unpickle, job.inputs)
            for metric in metrics or ():
                import_factory(metric.function)
            if component and job.step != "call":
                import_factory(component[0].factory)
            if job.step == "method":
                import_module(job.evaluator_module).import_steps(config)
                if is_new_component and not job.third_party_method:
                    warm_up_method(*component)
        return [self._objects[item.key] for item in job.inputs]

    def _unpickle(self, serialized: SerializedObject) -> Any:
        if serialized.key not in self._objects:
            self._objects[serialized.key] = pickle.loads(self._pickles[serialized.key])
            del self._pickles[serialized.key]
        return self._objects[serialized.key]
