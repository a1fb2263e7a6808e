"""Describes every metric that a track reports. Imports no numerical library."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Protocol

ANYTIME_PERCENTS = (10, 25, 50, 100)


@dataclass(frozen=True, kw_only=True)
class MetricInfo:
    name: str
    title: str
    higher_is_better: bool = True
    # Digits after the decimal point; None gives two significant digits.
    decimals: int | None = 3
    # Computed from predicted labels, so that every finished cell has a value.
    is_universal: bool = False
    # May be undefined on a whole data set although no cell failed.
    is_optional: bool = False
    # Has one value for all repeats, and therefore no deviation.
    is_pooled: bool = False
    # Has paired samples within a data set.
    is_testable: bool = False
    # For a point along the stream: the phase number or the percentage of columns, and the metric that it tracks.
    position: int | None = None
    base_name: str = ""


class MetricDescription(Protocol):
    """A `Metric`, or its entry in a manifest."""

    @property
    def name(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def higher_is_better(self) -> bool: ...
    @property
    def input(self) -> str: ...


# These describe the protocol rather than the predictions, so the evaluators record them.
SECONDS = MetricInfo(name="seconds", title="CPU seconds", higher_is_better=False, decimals=None)
ERROR_AFTER_LOSS = MetricInfo(
    name="error_after_loss", title="Error after a loss", higher_is_better=False, is_testable=True
)
N_SELECTED = MetricInfo(name="n_selected", title="Columns kept", higher_is_better=False, decimals=1)
STABILITY = MetricInfo(name="stability", title="Stability", is_optional=True, is_pooled=True)
RECOVERY_PRECISION = MetricInfo(name="recovery_precision", title="Recovery precision", is_optional=True)
RECOVERY_RECALL = MetricInfo(name="recovery_recall", title="Recovery recall", is_optional=True)


class MetricCatalog:
    """The metrics of one track. `metrics` omits the points along the stream, whose names are parametrised."""

    def __init__(self, declared: Iterable[MetricDescription], recorded: Iterable[MetricInfo]) -> None:
        infos = sorted(map(_describe_metric, declared), key=lambda info: not info.is_universal)
        self.metrics = {info.name: info for info in [*infos, *recorded]}
        self.universal_names = [info.name for info in infos if info.is_universal]
        self.find_metric = cache(self._find_metric)

    def _find_metric(self, name: str) -> MetricInfo | None:
        """Also resolve the names `error_phase_2` and `f_score@25%`."""
        if name in self.metrics:
            return self.metrics[name]
        if (match := re.fullmatch(r"error_phase_([1-9]\d*)", name)) and ERROR_AFTER_LOSS.name in self.metrics:
            return replace(ERROR_AFTER_LOSS, name=name, title=f"Error in phase {match[1]}", position=int(match[1]))
        match = re.fullmatch(r"(.+)@([1-9]\d*)%", name)
        if match and match[1] in self.universal_names and int(match[2]) in ANYTIME_PERCENTS:
            base = self.metrics[match[1]]
            return MetricInfo(
                name=name,
                title=f"{base.title} at {match[2]}%",
                higher_is_better=base.higher_is_better,
                position=int(match[2]),
                base_name=base.name,
            )
        return None

    def __getitem__(self, name: str) -> MetricInfo:
        if info := self.find_metric(name):
            return info
        raise KeyError(name)


def _describe_metric(metric: MetricDescription) -> MetricInfo:
    return MetricInfo(
        name=metric.name,
        title=metric.title or metric.name,
        higher_is_better=metric.higher_is_better,
        is_universal=metric.input != "scores",
        is_optional=metric.input == "scores",
        is_testable=True,
    )
