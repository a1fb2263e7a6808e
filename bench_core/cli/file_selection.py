"""`featbench select`: one selector on one file, with the columns in the file's order."""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from typing import Any

from bench_core.api.methods import select_columns
from bench_core.data.readers.data_file import read_data
from bench_core.plugin_api.errors import ContractError, InputError, Skip, format_exception
from bench_core.plugin_api.registry import Registry
from bench_core.plugin_api.specs import parse_spec


def select_from_file(
    file: str, method_spec: str, registry: Registry, seed: int, read_options: Mapping[str, Any]
) -> tuple[list[str], list[str]]:
    """Return the names of the selected features, and notes for the user."""
    registry.require_files()
    name, params = parse_spec(method_spec)
    method = registry.methods[name]
    data = read_data(file, **read_options)
    names = data.feature_names or []
    try:
        with redirect_stdout(sys.stderr):
            selected = select_columns(
                method, data.X, data.y, params, hierarchy=data.hierarchy, seed=seed, column_names=names
            )
    except (InputError, Skip) as error:
        raise InputError(f"{file}: {name}: {format_exception(error)}") from None
    except Exception as error:
        raise ContractError(f"{name} failed: {format_exception(error)}") from None
    file_notes = [*data.notes, f"{name} selected {len(selected)} of {len(names)} features"]
    notes = registry.list_notes() + [f"{file}: {note}." for note in file_notes]
    return [names[column] for column in selected], notes
