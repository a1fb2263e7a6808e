"""Distinguishes the files that featbench wrote from the user's, which are never replaced or deleted."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from bench_core.evaluation.tracks import TRACKS
from bench_core.plugin_api.errors import InputError
from bench_core.storage.store import FILE_NAME, LOCK_FILE_NAME, LOG_FILE_NAME, RETRY_DIRECTORY_NAME

# The digest of the report's inputs, then a line "name<TAB>digest" per file. Version 0.1.0 wrote only the names.
INDEX_FILE_NAME = ".report"
REPORT_FILE_NAMES = ("results.csv", "grids.csv", "references.bib", "report.html")
_SUFFIXES_BY_SUBDIRECTORY = {"tables": (".tex", ".md", ".csv"), "figures": (".svg", ".pdf")}
_ANY_DIGEST = ""


def format_stem(*name_parts: str) -> str:
    return re.sub(r"[^A-Za-z0-9.]+", "-", "-".join(name_parts)).strip("-.")[:120]


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


def build_conflict_error(paths: Iterable[Path]) -> InputError:
    first, *others = paths
    subject = f"{first} and {len(others)} more files" if others else str(first)
    return InputError(
        f"refusing to overwrite {subject}, which featbench did not write or which changed since; "
        "move or delete what you do not need, or choose another --out directory"
    )


class OutputDirectory:
    """A file is recorded in the index before it is replaced, so an interrupted report leaves no unrecorded file."""

    def __init__(self, path: Path) -> None:
        self.path, self._index_path = path, path / INDEX_FILE_NAME
        self._written: dict[str, str] = {}
        self._digests: dict[str, set[str]] = {}
        self.input_digest, *lines = _read_text(self._index_path).split("\n")
        if not self._index_path.exists():
            lines = self._list_linked_files()
        for name, _, digest in (line.partition("\t") for line in lines):
            if re.fullmatch(r"(tables/|figures/)?\w[\w.-]*", name):
                self._digests.setdefault(name, set()).add(digest)

    def check_conflicts(self, stem_prefixes: Iterable[str]) -> None:
        """Raise if a report whose tables and figures start with these prefixes could replace a user's file."""
        conflicts = [self.path / name for name in self._iter_report_names(stem_prefixes) if self._is_foreign(name)]
        conflicts += [
            path
            for name in _SUFFIXES_BY_SUBDIRECTORY
            if os.path.lexists(path := self.path / name) and not path.is_dir()
        ]
        if not re.fullmatch(r"([0-9a-f]{20,32})?", self.input_digest):
            conflicts.append(self._index_path)
        if _read_text(self.path / LOCK_FILE_NAME).strip():
            conflicts.append(self.path / LOCK_FILE_NAME)
        if os.path.lexists(self.path / LOG_FILE_NAME) and not (self.path / FILE_NAME).exists():
            conflicts.append(self.path / LOG_FILE_NAME)
        if conflicts:
            raise build_conflict_error(conflicts)

    def is_complete(self, input_digest: str) -> bool:
        return self.input_digest == input_digest and all((self.path / name).is_file() for name in self._digests)

    def delete_report(self) -> None:
        for name in self._digests:
            if not self._is_foreign(name):
                (self.path / name).unlink(missing_ok=True)
        self._digests.clear()
        self.save_index("")

    def write_file(self, name: str, chunks: Iterable[str | bytes]) -> None:
        if self._is_foreign(name):
            raise build_conflict_error([self.path / name])
        temporary_path = write_temporary_file(self.path / name, chunks)
        self._written[name] = _hash_file(temporary_path)
        with self._index_path.open("a", encoding="utf-8") as index:
            index.write(f"\n{name}\t{self._written[name]}")
        temporary_path.replace(self.path / name)

    def save_index(self, input_digest: str) -> None:
        lines = [input_digest, *(f"{name}\t{digest}" for name, digest in self._written.items())]
        write_temporary_file(self._index_path, ["\n".join(lines)]).replace(self._index_path)

    def _iter_report_names(self, stem_prefixes: Iterable[str]) -> Iterator[str]:
        yield from REPORT_FILE_NAMES
        prefixes = tuple(prefix.lower() for prefix in stem_prefixes)
        for subdirectory, suffixes in _SUFFIXES_BY_SUBDIRECTORY.items():
            for path in sorted(self.path.glob(f"{subdirectory}/*")):
                if path.name.lower().startswith(prefixes) and path.suffix.lower() in suffixes:
                    yield f"{subdirectory}/{path.name}"

    def _is_foreign(self, name: str) -> bool:
        path, digests = self.path / name, self._digests.get(name, set())
        if not os.path.lexists(path):
            return False
        return not (digests and path.is_file() and (_ANY_DIGEST in digests or _hash_file(path) in digests))

    def _list_linked_files(self) -> list[str]:
        """A directory that was copied without its hidden files has no index, but its page links to every file."""
        page = _read_text(self.path / "report.html")
        if "<title>featbench: " not in page or not (self.path / FILE_NAME).exists():
            return []
        has_grids = _read_text(self.path / "grids.csv").startswith("track,dataset,scenario,method,classifier,repeat,")
        return ["report.html", *(["grids.csv"] if has_grids else []), *re.findall(r'<a href="([\w./-]+)"', page)]


def write_temporary_file(path: Path, chunks: Iterable[str | bytes]) -> Path:
    """Write the content that will atomically replace `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.featbench-part")
    with temporary_path.open("wb") as file:
        file.writelines(chunk.encode() if isinstance(chunk, str) else chunk for chunk in chunks)
    return temporary_path


def _read_text(path: Path) -> str:
    """An empty file is not opened: on Windows, reading the lock file fails while another run holds it."""
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() and path.stat().st_size else ""


def list_stem_prefixes(scenario_labels_by_track: dict[str, list[str]]) -> list[str]:
    """Return the start of the name of every table and figure that these tracks can have."""
    return [
        format_stem(track, label)
        for track, labels in scenario_labels_by_track.items()
        for label in [*labels, "overview", "features"]
    ]


def list_output_prefixes(directory: Path) -> tuple[str, ...]:
    """Return the start of every path that a run writes. Not the whole directory, which may contain the plugin."""
    names = [FILE_NAME, LOG_FILE_NAME, *REPORT_FILE_NAMES, RETRY_DIRECTORY_NAME + os.sep]
    names += [f"{subdirectory}{os.sep}{track}-" for subdirectory in _SUFFIXES_BY_SUBDIRECTORY for track in TRACKS]
    return tuple(os.path.normpath(directory.absolute()) + os.sep + name for name in names)
