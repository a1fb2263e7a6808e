"""numba compilation with a disk cache that is invalidated by edits to imported modules.

numba checks only the kernel's own file, although it compiles called functions and global constants into the kernel.
So each kernel's cache directory is named by a digest of the modules that it imports and the globals that it reads.
"""

import ast
import hashlib
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from functools import cache, partial
from importlib.machinery import all_suffixes
from importlib.util import find_spec, resolve_name
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast, overload

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher
from platformdirs import user_cache_path

from bench_core.plugin_api.locations import is_installed_package, is_standard_library

# Their __init__.py files name every module, so following those would recompile all kernels after any edit.
_BUILT_IN_PACKAGES = ("bench_core", "bench_plugins")
_COMPILED_TYPES = (Number, str, tuple, np.ndarray, Dispatcher)


@overload
def kernel[Function: Callable[..., Any]](function: Function, /) -> Function: ...
@overload
def kernel[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function with `numba.njit`, cached on disk if the cache directory is writable.

    Parameters
    ----------
    function : callable, optional
    **options
        Passed to `numba.njit`. By default, division by zero follows NumPy.

    Returns
    -------
    callable
        The compiled function, or a decorator if `function` is omitted.
    """
    if function is None:
        return partial(kernel, **options)
    is_cached = options.pop("cache", True)
    dispatcher: Any = numba.njit(function, **{"error_model": "numpy", **options})
    if is_cached and dispatcher is not function:  # With NUMBA_DISABLE_JIT, numba returns the function.
        # numba reads globals at the first compilation, so the digest is computed then, and not at import.
        dispatcher.compile = partial(_compile_with_cache, dispatcher)
    return dispatcher


@global_compiler_lock  # CpuTimer excludes the time for which this lock is held.
def _compile_with_cache(dispatcher: Any, signature: Any) -> Any:
    vars(dispatcher).pop("compile", None)
    config = cast(Any, numba.config)
    previous_directory = config.CACHE_DIR
    try:
        directory = Path(previous_directory or user_cache_path("featbench") / "numba", _compute_digest(dispatcher))
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
        config.CACHE_DIR = str(directory)
        dispatcher.enable_caching()
    except OSError:  # The function has no source file, or the directory is not writable.
        pass
    finally:
        config.CACHE_DIR = previous_directory
    return dispatcher.compile(signature)


def _compute_digest(dispatcher: Any) -> str:
    function = dispatcher.py_func
    package, path = function.__globals__.get("__package__") or "", Path(function.__code__.co_filename)
    root_package = str(function.__module__).partition(".")[0]
    source_digest, imports = _read_module(path, package)
    digests, pending = {function.__module__: source_digest}, [*imports, *_list_parents(function.__module__)]
    while pending:
        name = pending.pop()
        if name in digests:
            continue
        digests[name] = ""
        pending += _list_parents(name)
        if not (file := _locate_module(name)[0]):
            continue
        with suppress(OSError):
            if file.suffix == ".py" and (name.partition(".")[0] == root_package or not _is_library(str(file))):
                digests[name], imports = _read_module(
                    file, name if file.stem == "__init__" else name.rpartition(".")[0]
                )
                pending += imports
            else:
                status = file.stat()
                digests[name] = f"{status.st_mtime_ns} {status.st_size}"
    description = sorted(item for item in digests.items() if item[1]), _describe_value(dispatcher, (), set())
    return hashlib.sha256(repr(description).encode()).hexdigest()[:16]


def _is_library(file: str) -> bool:
    return is_standard_library(file) or is_installed_package(file)


def _list_parents(name: str) -> list[str]:
    parent = name.rpartition(".")[0]
    return [parent] if parent and name.partition(".")[0] not in _BUILT_IN_PACKAGES else []


def _locate_module(name: str) -> tuple[Path | None, list[str]]:
    """Return a module's file, if any, and the directories of its submodules, without importing anything."""
    parent, _, stem = name.rpartition(".")
    if not parent:
        if attributes := getattr(sys.modules.get(name), "__dict__", None):
            file = attributes.get("__file__")
            return Path(file) if file else None, list(attributes.get("__path__", ()))
        with suppress(ImportError, ValueError):
            if spec := find_spec(name):
                file = spec.origin if spec.has_location else None
                return Path(file) if file else None, list(spec.submodule_search_locations or ())
        return None, []
    bases = [f"{directory}/{stem}" for directory in _locate_module(parent)[1]]
    for base in bases:
        for suffix in ("/__init__.py", *all_suffixes()):
            if (path := Path(base + suffix)).is_file():
                return path, [base] if path.stem == "__init__" else []
    return None, [base for base in bases if Path(base).is_dir()]  # A namespace package, or not a module.


def _read_module(path: Path, package: str) -> tuple[str, tuple[str, ...]]:
    """Return the digest of a source file, and the names that it may import."""
    source = path.read_bytes()
    return hashlib.sha256(source).hexdigest(), _list_imports(source, package)


@cache
def _list_imports(source: bytes, package: str) -> tuple[str, ...]:
    try:
        pending: list[Any] = list(ast.parse(source).body)
    except SyntaxError, ValueError:  # A module in a branch that never runs.
        return ()
    names, is_built_in = [], package.partition(".")[0] in _BUILT_IN_PACKAGES
    while pending:
        match node := pending.pop():
            case ast.Import():
                names += [alias.name for alias in node.names]
            case ast.ImportFrom():
                with suppress(ImportError):
                    base = resolve_name("." * node.level + (node.module or ""), package)
                    names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
            case ast.If(test=ast.Name(id="TYPE_CHECKING")) if is_built_in:
                pending += node.orelse
            case _:
                for field in ("body", "orelse", "finalbody", "handlers", "cases"):
                    pending += getattr(node, field, ())
    return tuple(names)


def _describe_value(value: Any, attribute_names: tuple[str, ...], seen: set[Any]) -> Any:
    """Describe what numba compiles for `value`, in a form that is equal in every process.

    This covers what the import statements do not: constants read from a file or the environment, modules imported by
    a computed name, and modules that were edited after their import.
    """
    describe = partial(_describe_value, attribute_names=attribute_names, seen=seen)
    match value:
        case None | Number() | str() | bytes() | Enum() | np.generic() | np.dtype():
            return repr(value)
        case np.ndarray() if not value.dtype.hasobject:
            return repr(value.dtype), value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        case tuple() | list():
            return [describe(item) for item in value]
        case set() | frozenset():
            return sorted(repr(describe(item)) for item in value)
        case dict():
            return describe(sorted(value.items(), key=lambda item: str(item[0])))
        case CodeType():
            return value.co_code, value.co_names, describe(value.co_consts)
        case Dispatcher():
            return describe(value.targetoptions), _describe_function(value.py_func, seen)
        case FunctionType() if not _is_library(value.__code__.co_filename):
            return _describe_function(value, seen)
        case ModuleType() if (value, attribute_names) not in seen:
            seen.add((value, attribute_names))
            attributes = {name: vars(value)[name] for name in attribute_names if name in vars(value)}
            if _is_library(vars(value).get("__file__") or ""):  # A library may load its other attributes lazily.
                attributes = {name: item for name, item in attributes.items() if isinstance(item, _COMPILED_TYPES)}
            return describe(attributes)
    return type(value).__name__


def _describe_function(function: FunctionType, seen: set[Any]) -> Any:
    if function in seen:
        return function.__qualname__
    seen.add(function)
    names = tuple(dict.fromkeys(_iter_names(function.__code__)))
    values = [function.__code__, function.__defaults__, *(function.__globals__.get(name) for name in names)]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # An empty cell.
            values.append(cell.cell_contents)
    return _describe_value(values, names, seen)


def _iter_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_names(constant)
