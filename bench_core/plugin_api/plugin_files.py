"""Imports a plugin file as an ordinary module."""

import hashlib
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from os import PathLike
from pathlib import Path
from types import ModuleType

from bench_core.plugin_api.errors import InputError

# The names under which this process has loaded plugin files. A later run may reuse one for another file.
_loaded_names: set[str] = set()


@dataclass(frozen=True)
class PluginFile:
    path: Path
    module_name: str

    def load_module(self) -> ModuleType:
        """Execute the file's current source, with its directory first on the import path."""
        directory = str(self.path.parent)
        sys.path[:] = [directory, *(entry for entry in sys.path if entry != directory)]
        spec = spec_from_file_location(self.module_name, self.path)
        assert spec is not None
        module = sys.modules[self.module_name] = module_from_spec(spec)
        _loaded_names.add(self.module_name)
        # Not `exec_module`, whose bytecode cache misses an edit within the same second.
        exec(compile(self.path.read_bytes(), self.path, "exec", dont_inherit=True), vars(module))
        return module


def resolve_plugin_files(paths: Iterable[str | PathLike[str]]) -> list[PluginFile]:
    """Name each module after its file, as `import` does, so that child processes and numba's cache can import it.

    If that name belongs to another module, such as a second plugin.py, the name is derived from the path.
    """
    files: dict[Path, PluginFile] = {}
    for given_path in paths:
        path = Path(given_path).resolve()
        if not path.is_file() or path.suffix != ".py":
            raise InputError(f"plugin {given_path}: there is no such Python file")
        name = path.stem
        if any(file.module_name == name for file in files.values()) or not _is_name_available(name, path):
            name = f"featbench_plugin_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
        files.setdefault(path, PluginFile(path, name))
    return list(files.values())


def _is_name_available(name: str, path: Path) -> bool:
    if "." in name or name.startswith("__"):
        return False
    if name in _loaded_names:
        return True
    try:
        spec = find_spec(name)
    except ValueError:  # The module is loaded, but has no spec.
        return False
    return spec is None or spec.origin is None or Path(spec.origin).resolve() == path


def load_plugin_file(file: PluginFile, all_files: Sequence[PluginFile]) -> ModuleType:
    """Load `file`, and raise if it could import another plugin's module in place of its own."""
    module = file.load_module()
    other_directories = {other.path.parent for other in all_files} - {file.path.parent}
    for sibling in file.path.parent.glob("*.py") if other_directories else ():
        loaded_path = getattr(sys.modules.get(sibling.stem), "__file__", None)
        if sibling != file.path and loaded_path and Path(loaded_path).parent in other_directories:
            raise InputError(f"{sibling} and {loaded_path} have the same module name; rename one")
    return module
