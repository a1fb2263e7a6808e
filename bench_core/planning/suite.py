"""The schema of a suite file. docs/suites.md explains the keys."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from bench_core.evaluation.tracks import CROSS_VALIDATION, PREQUENTIAL, TRACKS
from bench_core.planning.request import RepeatCount, Unstored
from bench_core.plugin_api.errors import InputError, build_unknown_name_error

Grid = dict[str, Annotated[list[Any], Meta(min_length=1)]]


class FileSpec(Struct, forbid_unknown_fields=True):
    file: str
    label: str | int | None = None
    name: str = ""
    tree: str | None = None
    drop: list[str | int] = []
    keep: list[str | int] = []
    group: str | int | None = None
    test: str | None = None
    encoding: str | None = None
    unstored: Unstored = "absent"
    samples_in_columns: bool = False
    # None leaves it to the file: one whose timestamp rises is a real stream.
    natural: bool | None = None


class MethodSpec(Struct, forbid_unknown_fields=True):
    name: str
    params: dict[str, Any] = {}
    grid: Grid = {}
    choose: Literal["others", "oracle", "each"] = "others"
    study: list[str] = []
    label: str = ""


class ScenarioSpec(Struct, forbid_unknown_fields=True):
    name: str
    params: dict[str, Any] = {}
    grid: Grid = {}
    datasets: list[str] = []
    rank_by: str = ""


class TrackSpec(Struct, forbid_unknown_fields=True):
    datasets: list[str | FileSpec] = []
    methods: list[str | MethodSpec] = []
    scenarios: list[str | ScenarioSpec] = []
    repeats: RepeatCount | None = None
    rank_by: str = ""


class CrossValidationSpec(TrackSpec, forbid_unknown_fields=True):
    folds: Annotated[int, Meta(ge=2, le=1000)] = 5
    splitter: str = "stratified"
    classifiers: list[str] = []
    anytime: bool = False


SPEC_TYPES: dict[str, type[TrackSpec]] = {
    name: {PREQUENTIAL: TrackSpec, CROSS_VALIDATION: CrossValidationSpec}[track.evaluator]
    for name, track in TRACKS.items()
}
SuiteSpec = msgspec.defstruct(
    "SuiteSpec", [(name, spec_type | None, None) for name, spec_type in SPEC_TYPES.items()], forbid_unknown_fields=True
)
_TYPES_BY_KEY: dict[str, type[Struct]] = {
    "": SuiteSpec,
    **SPEC_TYPES,
    "datasets": FileSpec,
    "methods": MethodSpec,
    "scenarios": ScenarioSpec,
}


def read_suite(path: Path) -> dict[str, TrackSpec]:
    """Return the file's tracks by name. Paths of data files are resolved against the suite's directory."""
    try:
        suite = msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), SuiteSpec)
    except msgspec.ValidationError as error:
        raise _translate_validation_error(str(error), path) from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as a TOML suite file: {error}") from None
    specs = {name: spec for name in TRACKS if (spec := getattr(suite, name)) is not None}
    if not specs:
        raise InputError(f"{path} has no track; add one of {', '.join(f'[{name}]' for name in TRACKS)}")
    for entry in (entry for spec in specs.values() for entry in spec.datasets if isinstance(entry, FileSpec)):
        for key in ("file", "tree", "test"):
            if value := getattr(entry, key):
                setattr(entry, key, str(path.parent / Path(value).expanduser()))
    return specs


def _translate_validation_error(message: str, path: Path) -> InputError:
    match = re.fullmatch(r"Object contains unknown field `(.*?)`(?: - at `\$\.(.*)`)?", message)
    if not match:
        return InputError(f"{path}: {message.replace('$.', '')}")
    key, location = match[1], match[2] or ""
    valid_keys = _TYPES_BY_KEY[location.rpartition(".")[2].partition("[")[0]].__struct_fields__
    return build_unknown_name_error("key", key, valid_keys, f" in {location} of {path}" if location else f" in {path}")
