"""The options of a run. Imports no numerical library."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from bench_core.plugin_api.errors import InputError
from bench_core.plugin_api.shell import format_command
from bench_core.plugin_api.timeouts import MAX_TIMEOUT

DEFAULT_TIMEOUT = 3600.0
MAX_REPEATS = 100_000
RepeatCount = Annotated[int, Meta(ge=1, le=MAX_REPEATS)]
Unstored = Literal["absent", "zero"]
# The fields that say how to read a file, with their defaults. `FileSpec` and `read_data` use the same names.
FILE_OPTIONS: dict[str, Any] = {
    "label": None,
    "tree": None,
    "drop": [],
    "keep": [],
    "group": None,
    "test": None,
    "encoding": None,
    "unstored": "absent",
    "samples_in_columns": False,
}

_LIST_FIELDS = (
    "plugins",
    "tracks",
    "datasets",
    "methods",
    "scenarios",
    "classifiers",
    "exclude",
    "data",
    "drop",
    "keep",
)
_BOUNDED_FIELDS: dict[str, Any] = {
    "repeats": RepeatCount | None,
    "only_repeat": Annotated[int, Meta(ge=0, le=MAX_REPEATS)] | None,
    "seed": Annotated[int, Meta(ge=0, le=2**63 - 1)],
    "jobs": Annotated[int, Meta(ge=1, le=1024)] | None,
    "timeout": Annotated[float, Meta(gt=0)] | None,
    "memory_limit": Annotated[float, Meta(gt=0)] | None,
    "rank_by": str | None,
    "unstored": Unstored,
}


def validate_value(name: str, value: Any, annotation: Any) -> Any:
    """Return `value` converted to a type with `msgspec.Meta` constraints."""
    try:
        return msgspec.convert(value.item() if getattr(value, "shape", None) == () else value, annotation)
    except msgspec.ValidationError as error:
        raise InputError(f"{name}={value!r} is invalid: {str(error).replace('Expected', 'expected')}") from None


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    """The options of `featbench run`. A list field also accepts a single item. Without `suite`, `data` decides."""

    suite: str | PathLike[str] = ""
    plugins: Sequence[Any] = ()
    tracks: Sequence[str] = ()
    datasets: Sequence[Any] = ()
    methods: Sequence[Any] = ()
    scenarios: Sequence[str] = ()
    classifiers: Sequence[str] = ()
    exclude: Sequence[str] = ()
    rank_by: str | None = None
    data: Sequence[Any] = ()
    label: str | int | None = None
    tree: str | PathLike[str] | None = None
    drop: Sequence[Any] = ()
    keep: Sequence[Any] = ()
    group: str | int | None = None
    test: str | PathLike[str] | None = None
    encoding: str | None = None
    unstored: Unstored = "absent"
    samples_in_columns: bool = False
    repeats: int | None = None
    only_repeat: int | None = None
    seed: int = 0
    timeout: float | None = None
    memory_limit: float | None = None
    force: bool = False
    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        values = vars(self)
        for name in _LIST_FIELDS:
            if isinstance(values[name], list | tuple | set):
                values[name] = list(values[name])
            else:
                values[name] = [] if values[name] in (None, "") else [values[name]]
        for name, annotation in _BOUNDED_FIELDS.items():
            values[name] = validate_value(name, values[name], annotation)
        values["timeout"] = self.timeout and min(self.timeout, MAX_TIMEOUT)
        values["suite"] = self.suite or ("files" if self.data else "quick")
        for name in ("tree", "test"):
            values[name] = str(values[name]) if values[name] else None
        for name, default in FILE_OPTIONS.items():
            if values[name] != default and not self.data:
                raise InputError(
                    f"{_format_flag(name)} requires --data FILE; in a suite file, give `{name}` in the file's entry"
                )
        if self.test and len(self.data) > 1:
            raise InputError(
                f"--test requires a single --data FILE, got {len(self.data)}; list the pairs in a suite file"
            )

    def format_command(self) -> str:
        """Return the command line that gives the same results. An object is written as its name."""
        arguments = ["featbench", "run", str(self.suite)]
        for name in _LIST_FIELDS:
            for value in getattr(self, name):
                is_literal = isinstance(value, str | int | PathLike)
                arguments += [f"--{name.removesuffix('s')}", str(value) if is_literal else value.name]
        for name in ("rank_by", "label", "tree", "group", "test", "encoding", "repeats", "only_repeat", "seed"):
            if getattr(self, name) is not None:
                arguments += [_format_flag(name), str(getattr(self, name))]
        if self.unstored != FILE_OPTIONS["unstored"]:
            arguments += ["--unstored", self.unstored]
        if self.samples_in_columns:
            arguments.append("--samples-in-columns")
        for name in ("timeout", "memory_limit"):
            if getattr(self, name) is not None:
                arguments += [_format_flag(name), f"{getattr(self, name):g}"]
        return format_command(arguments)


def _format_flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
