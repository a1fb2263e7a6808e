"""Records what third-party code reads in this process: modules, files, environment variables and scripts."""

import os
import re
import stat
import sys
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from types import FrameType
from typing import Any

from bench_core.execution.environment import normalize_variable_name, track_variable_reads
from bench_core.execution.messages import WorkerConfig
from bench_core.execution.provenance import UNKNOWN, Provenance, hash_file, hash_variable, is_importable
from bench_core.planning.fingerprints import LIBRARIES, find_package_directories
from bench_core.plugin_api.locations import PACKAGE_DIRECTORY_NAMES, is_installed_package, is_standard_library
from bench_core.storage.store import FILE_NAME

MAX_SIBLING_FILES = 2_000
_SPAWN_EVENTS = (
    *("subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "os.fork"),
    *("_posixsubprocess.fork_exec", "_winapi.CreateProcess"),
)
_CACHE_SUFFIXES = (".pyc", ".nbi", ".nbc")
_LOG_SUFFIXES = (".log", ".out")
# Installed libraries read these to find the terminal or the user's directories. They differ between shells.
_SESSION_VARIABLES = (
    *("TERM", "COLORTERM", "COLUMNS", "LINES", "NO_COLOR", "FORCE_COLOR", "DISPLAY", "WAYLAND_DISPLAY"),
    *("PATH", "PWD", "SHELL", "TMPDIR", "SSH_", "XDG_", "DBUS_"),
)


class InputTracker:
    """Create at most one per process: an audit hook cannot be removed. Files are hashed between jobs, untimed."""

    def __init__(self, config: WorkerConfig) -> None:
        self._config, self._provenance, self._encoded = config, Provenance(), ""
        self._initial_environment, self._initial_directory = dict(os.environ), Path.cwd()
        self._package_directories = find_package_directories(config.built_in_packages)
        library_directories = find_package_directories(LIBRARIES).values()
        # The code in these is covered by versions and fingerprints.
        self._covered_prefixes = tuple(
            f"{path}{os.sep}" for path in [*library_directories, *self._package_directories.values()]
        )
        self._seen_modules = set(sys.modules)
        self._written_paths: set[str] = set()
        self._command_paths: set[str] = set()  # The files named in command lines.
        self._opened_paths: set[str] = set()
        self._new_paths: dict[str, bool] = {}  # Whether each file existed before this process used it.
        self._new_imports: set[str] = set()
        self._scanned_directories: set[Path] = set()
        self._spawn_sources: set[Path] = set()
        self._first_spawn_time = float("inf")
        self._is_collecting = False
        self._handlers: dict[str, Callable[..., None]] = {
            "open": self._on_open,
            "sqlite3.connect": lambda path: self._on_open(path, "r", os.O_RDONLY),
            "import": lambda name, *_: self._new_imports.add(name.partition(".")[0]),
            **dict.fromkeys(_SPAWN_EVENTS, self._on_spawn),
        }
        track_variable_reads(self._on_variable)
        sys.addaudithook(self._on_event)

    def collect_provenance(self) -> str:
        """Return, encoded, everything that was read since the process started."""
        self._is_collecting = True
        try:
            n_entries = self._provenance.count_entries()
            self._collect_modules()
            self._collect_files()
            if not self._encoded or n_entries != self._provenance.count_entries():
                self._encoded = self._provenance.encode()
        finally:
            self._is_collecting, self._first_spawn_time = False, float("inf")
        return self._encoded

    def _on_event(self, event: str, arguments: tuple) -> None:
        if event in self._handlers and not self._is_collecting:
            self._handlers[event](*arguments)

    def _on_open(self, file: Any, mode: str | None, flags: int) -> None:
        if not isinstance(file, str | bytes | os.PathLike) or self._is_ignored(path := _make_absolute(file)):
            return
        try:
            is_regular, exists = stat.S_ISREG(Path(path).stat().st_mode), True
        except OSError, ValueError:
            is_regular = exists = False
        if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL) or (flags & os.O_CREAT and not exists):
            self._written_paths.add(path)
        # The absence of a file is an input too. `os.open` (mode None) may be relative to an unknown descriptor.
        elif is_regular or (mode and not exists):
            is_relative = not Path(os.fsdecode(file)).is_absolute() and Path.cwd() == self._initial_directory
            self._new_paths.setdefault(
                os.fsdecode(file) if is_relative else path, exists and path not in self._written_paths
            )
            self._opened_paths.add(path)

    def _on_spawn(self, *arguments: Any) -> None:
        callers = [file for file in _iter_caller_files() if not _is_standard(file)]
        if not callers or callers[0].startswith(self._covered_prefixes) or "threadpoolctl" in callers[0]:
            return
        self._first_spawn_time = min(self._first_spawn_time, time.time() - 0.02)  # File times lag by a clock tick.
        external = [Path(file) for file in callers if not file.startswith(self._covered_prefixes)]
        for file in [*(file for file in external if not is_installed_package(str(file))), external[-1]]:
            self._spawn_sources.add(file.parent if file.is_file() else Path.cwd())
        for word in _iter_command_words(arguments[:2]):
            if os.path.isfile(word) and not self._is_ignored(path := _make_absolute(word)):  # noqa: PTH113
                self._command_paths.add(path)

    def _on_variable(self, name: str) -> None:
        name = normalize_variable_name(name)
        if name in self._provenance.variables or self._is_collecting:
            return
        frame = sys._getframe(2)
        while frame.f_back and frame.f_globals.get("__name__") in ("os", "collections.abc", "posixpath", "ntpath"):
            frame = frame.f_back
        caller = frame.f_code.co_filename
        is_session_setting = is_installed_package(caller) and name.startswith(_SESSION_VARIABLES)
        if not (_is_standard(caller) or caller.startswith(self._covered_prefixes) or is_session_setting):
            self._provenance.variables[name] = hash_variable(name, self._initial_environment)
            self._encoded = ""

    def _is_ignored(self, path: str) -> bool:
        return (
            path.startswith((*self._covered_prefixes, "/proc/", "/sys/", "/dev/"))
            or path.endswith(_CACHE_SUFFIXES)
            or ".dist-info" in path
            or _is_standard(path)
        )

    def _collect_modules(self) -> None:
        new_names = sys.modules.keys() - self._seen_modules
        self._seen_modules |= new_names
        for name in new_names:
            file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
            if not isinstance(file, str):
                continue
            if directory := self._package_directories.get(name.partition(".")[0]):
                key = Path(file).relative_to(directory.parent).as_posix()
                self._provenance.built_in_modules[key] = self._hash_input(Path(file), is_editable=True)
            elif not self._is_ignored(path := _make_absolute(file)):
                self._new_paths.setdefault(path, True)
        # An optional dependency that is installed later can change the result.
        absent = {name for name in self._new_imports - sys.modules.keys() if name and not is_importable(name)}
        self._provenance.absent_modules = sorted({*self._provenance.absent_modules, *absent})
        self._new_imports.clear()

    def _collect_files(self) -> None:
        for name, existed in self._new_paths.items():
            path = self._initial_directory / name
            if not existed and _make_absolute(path) in self._written_paths:
                if path.exists():  # The plugin wrote it and read it back: a cache, or defaults that the user may edit.
                    self._provenance.files.setdefault(name, hash_file(path))
            # A file that vanished was temporary, and one that changed after a spawn is that process's output.
            elif not existed or (path.exists() and not self._first_spawn_time <= path.stat().st_mtime <= time.time()):
                self._add_file(name, path)
        self._new_paths.clear()
        child_inputs = [path for path in map(Path, self._command_paths) if path.exists()]
        self._command_paths.clear()
        for directory in self._spawn_sources - self._scanned_directories:
            self._scanned_directories.add(directory)
            child_inputs += islice(self._iter_sibling_files(directory), MAX_SIBLING_FILES)
        for path in child_inputs:
            if str(path) not in self._opened_paths and str(path) not in self._written_paths:
                self._add_file(str(path), path)

    def _add_file(self, name: str, path: Path) -> None:
        for copy, original in self._config.relocated_directories.items():
            if path.is_relative_to(copy):
                self._provenance.files.setdefault(str(original / path.relative_to(copy)), hash_file(path))
                return
        if name not in self._provenance.files and not self._is_our_output(path):
            self._provenance.files[name] = self._hash_input(path)

    def _hash_input(self, path: Path, is_editable: bool | None = None) -> str:
        """A file that changed during the run may have been read before or after the change."""
        is_edited = path.exists() and self._config.start_time < path.stat().st_mtime <= time.time()
        return UNKNOWN if is_edited else hash_file(path, is_editable)

    def _is_our_output(self, path: Path) -> bool:
        return _make_absolute(path).startswith(self._config.output_prefixes)

    def _iter_sibling_files(self, root: Path) -> Iterator[Path]:
        """Breadth first, without hidden files, logs, environments and output directories."""
        directories = [] if root.name in PACKAGE_DIRECTORY_NAMES else [root]
        for directory in islice(directories, MAX_SIBLING_FILES):
            for path in sorted(directory.iterdir()) if os.access(directory, os.R_OK | os.X_OK) else ():
                if path.name.startswith((".", "__pycache__")) or path.name.endswith(_LOG_SUFFIXES):
                    continue
                if path.is_file():
                    if not self._is_ignored(str(path)) and _get_file_id(path) not in self._config.terminal_file_ids:
                        yield path
                elif path.is_dir() and not any(os.path.lexists(path / marker) for marker in (FILE_NAME, "pyvenv.cfg")):
                    directories.append(path)


def _get_file_id(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _make_absolute(file: Any) -> str:
    return os.path.abspath(os.fsdecode(file))  # noqa: PTH100


def _is_standard(file: str) -> bool:
    return file.startswith("<frozen") or is_standard_library(file)


def _iter_caller_files() -> Iterator[str]:
    """Yield the source file of each frame that led to an audit event, innermost first."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_code.co_filename != __file__:
            yield frame.f_code.co_filename
        frame = frame.f_back


def _iter_command_words(command: Any) -> Iterator[str]:
    """Yield each argument of a command, and the words within it, since it may be a shell command."""
    if isinstance(command, list | tuple):
        for argument in command:
            yield from _iter_command_words(argument)
    elif isinstance(command, str | bytes | os.PathLike):
        yield os.fsdecode(command)
        yield from re.findall(r'"([^"]+)"', os.fsdecode(command))  # On Windows, every command is one string.
        yield from re.split(r"""[\s'"<>|;&=(),]+""", os.fsdecode(command))
