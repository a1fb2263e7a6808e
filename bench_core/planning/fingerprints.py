"""Digests of source code. A fingerprint hashes syntax trees, so comments, docstrings and layout do not affect it."""

import ast
import platform
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import version
from importlib.util import find_spec, resolve_name
from pathlib import Path

from bench_core.storage.schema import hash_bytes, hash_record

# The libraries whose versions are part of every cache key: import name and distribution name.
LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "numba": "numba",
    "llvmlite": "llvmlite",
    "sklearn": "scikit-learn",
    "pandas": "pandas",
}
# A module, and a top-level name in it. An empty name is the whole module.
type Reference = tuple[str, str]


@cache
def get_library_versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES.values()}


def get_runtime_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | get_library_versions()


def find_package_directories(packages: Iterable[str]) -> dict[str, Path]:
    specs = {package: find_spec(package) for package in packages}
    return {package: Path(spec.origin).parent for package, spec in specs.items() if spec and spec.origin}


def compute_source_digest(packages: Iterable[str]) -> str:
    """Hash the bytes of these packages' modules and the library versions, to detect any difference at all."""
    digests = {
        path.relative_to(directory.parent).as_posix(): hash_bytes(path.read_bytes())
        for directory in find_package_directories(packages).values()
        for path in directory.rglob("*.py")
    }
    return hash_record([digests, get_library_versions()])


def fingerprint_source(source: bytes) -> str:
    """Fingerprint a whole module. Source that does not parse is hashed as bytes."""
    with suppress(SyntaxError, ValueError, RecursionError):
        return hash_bytes(ast.dump(_parse_source(source)).encode())
    return hash_bytes(source)


def _parse_source(source: bytes) -> ast.Module:
    # optimize=2 removes docstrings, which is valid only if the module does not read them.
    return ast.parse(source, optimize=0 if b"__doc__" in source else 2)


@dataclass(eq=False)
class _Statement:
    node: ast.stmt
    package: str

    @cached_property
    def digest(self) -> str:
        return hash_bytes(ast.dump(self.node).encode())

    @cached_property
    def dependencies(self) -> tuple[set[str], set[Reference]]:
        """The names that the statement uses, and the targets of the imports inside it."""
        nodes = list(ast.walk(self.node))
        imported = {reference for node in nodes for _, reference in _iter_imports(node, self.package)}
        return {node.id for node in nodes if isinstance(node, ast.Name)}, imported


@dataclass
class _Module:
    """`side_effects` are the statements that do more than bind a name."""

    definitions: dict[str, list[_Statement]] = field(default_factory=dict)
    imports: dict[str, set[Reference]] = field(default_factory=dict)
    side_effects: list[_Statement] = field(default_factory=list)


class SourceIndex:
    """Fingerprints a definition of the given packages together with every definition that it reaches by name."""

    def __init__(self, packages: Iterable[str]) -> None:
        self._directories = find_package_directories(packages)
        self._get_module = cache(self._read_module)
        self.compute_fingerprint = cache(self._compute_fingerprint)

    def _compute_fingerprint(self, target: str) -> str:
        """`target` is "module" or "module:name". A reference into another package is hashed as its name."""
        module_name, _, name = target.partition(":")
        pending, visited = [(module_name, name.partition(".")[0])], set()
        digests: dict[str, list[str]] = {}
        while pending:
            module_name, name = reference = pending.pop()
            if reference in visited:
                continue
            visited.add(reference)
            if name and self._get_module(f"{module_name}.{name}"):  # `from package import module`
                pending.append((f"{module_name}.{name}", ""))
            if not (module := self._get_module(module_name)):
                digests[f"{module_name}:{name}"] = []
                continue
            if not name:
                pending += [(module_name, bound_name) for bound_name in [*module.definitions, *module.imports]]
            statements = module.side_effects + module.definitions.get(name, [])
            imported = module.imports.get(name, set())
            digests[f"{module_name}:{name}"] = [statement.digest for statement in statements]
            digests[f"{module_name}:{name}"] += sorted(map(":".join, imported))
            pending += imported
            for used_names, nested_imports in (statement.dependencies for statement in statements):
                bound_names = (used for used in used_names if used in module.definitions or used in module.imports)
                pending += [*((module_name, used) for used in bound_names), *nested_imports]
        return hash_record([target, digests])

    def _read_module(self, name: str) -> _Module | None:
        package, *parts = name.split(".")
        if package not in self._directories:
            return None
        stem = self._directories[package].joinpath(*parts)
        if (path := stem / "__init__.py").is_file():
            return _index_module(path.read_bytes(), name)
        if (path := stem.with_suffix(".py")).is_file():
            return _index_module(path.read_bytes(), name.rpartition(".")[0])
        return None


@cache
def _index_module(source: bytes, package: str) -> _Module:
    module = _Module()
    for node in _parse_source(source).body:
        # `if TYPE_CHECKING:` also declares the names that a package imports lazily.
        children = node.body if isinstance(node, ast.If) and not node.orelse else [node]
        if all(isinstance(child, ast.Import | ast.ImportFrom) for child in children):
            for name, reference in (binding for child in children for binding in _iter_imports(child, package)):
                module.imports.setdefault(name, set()).add(reference)
            if "*" in module.imports:
                module.side_effects.append(_Statement(node, package))
        elif names := _list_bound_names(node):
            statement = _Statement(node, package)
            for name in names:
                module.definitions.setdefault(name, []).append(statement)
        elif not isinstance(node, ast.Pass):
            module.side_effects.append(_Statement(node, package))
    return module


def _iter_imports(node: ast.AST, package: str) -> Iterator[tuple[str, Reference]]:
    """Yield each name that an import statement binds, with its target."""
    if isinstance(node, ast.Import):
        for alias in node.names:
            yield alias.asname or alias.name.partition(".")[0], (alias.name, "")
    elif isinstance(node, ast.ImportFrom):
        module_name = resolve_name("." * node.level + (node.module or ""), package)
        for alias in node.names:
            yield alias.asname or alias.name, (module_name, "" if alias.name == "*" else alias.name)


def _list_bound_names(node: ast.stmt) -> list[str]:
    """Return the names that a plain definition binds, or [] for a statement that may affect other objects."""
    match node:
        case ast.FunctionDef() | ast.ClassDef():
            return [] if any(map(_is_registration, node.decorator_list)) else [node.name]
        case ast.TypeAlias(name=ast.Name(id=name)) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
        case ast.Assign(targets=[target]):
            elements = target.elts if isinstance(target, ast.Tuple) else [target]
            names = [element.id for element in elements if isinstance(element, ast.Name)]
            return names if len(names) == len(elements) else []
    return []


def _is_registration(decorator: ast.expr) -> bool:
    """Recognise the forms `@overload(function)` and `@function.register`, which attach a definition to another."""
    return bool(decorator.args) if isinstance(decorator, ast.Call) else isinstance(decorator, ast.Attribute)
