import pytest

from bench_core.evaluation.tracks import TRACKS
from bench_core.planning.fingerprints import SourceIndex, fingerprint_source
from bench_core.plugin_api.registry import Registry

SOURCES = {
    "__init__.py": "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from example.lazy import offset\n",
    "lazy.py": "def offset(): return 100\n",
    "base.py": 'LIMIT, UNUSED = 10, 11\nTABLE = {}\nTABLE["key"] = 12\n'
    "class Base:\n    size = LIMIT\ndef unused(): return 13\n",
    "whole.py": "def first(): return 20\n",
    "nested.py": "VALUE = 30\n",
    "methods.py": '''
"""The module."""
from math import floor as rounding
from numba.extending import overload
from example import offset, whole
from .base import Base

def helper(): return 1

@overload(helper)
def overload_helper(): return 2

class Target(Base):
    """The class."""
    def run(self, rate=3):
        from example.nested import VALUE
        return rounding(helper() + whole.first() + offset() + VALUE)  # A comment.

class Other:
    size = 4
''',
}


@pytest.fixture
def changes_fingerprint(tmp_path, monkeypatch):
    (tmp_path / "example").mkdir()
    for name, source in SOURCES.items():
        (tmp_path / "example" / name).write_text(source)
    monkeypatch.syspath_prepend(tmp_path)

    def apply_edit(name, old, new):
        assert old in SOURCES[name]
        before = SourceIndex(["example"]).compute_fingerprint("example.methods:Target")
        (tmp_path / "example" / name).write_text(SOURCES[name].replace(old, new))
        return SourceIndex(["example"]).compute_fingerprint("example.methods:Target") != before

    return apply_edit


@pytest.mark.parametrize(
    "edit",
    [
        ("methods.py", "rate=3", "rate=3.0"),
        ("methods.py", "return 1", "return 0"),
        ("methods.py", "return 2", "return 0"),
        ("methods.py", "floor", "ceil"),
        ("methods.py", "size = 4", "size = 4\nTarget.run = None"),
        ("base.py", "10", "0"),
        ("base.py", "12", "0"),
        ("whole.py", "20", "0"),
        ("nested.py", "30", "0"),
        ("lazy.py", "100", "0"),
    ],
)
def test_reachable_edit_changes_fingerprint(edit, changes_fingerprint):
    assert changes_fingerprint(*edit)


@pytest.mark.parametrize(
    "edit",
    [
        ("methods.py", "The module.", "Edited."),
        ("methods.py", '"""The module."""', ""),
        ("methods.py", '    """The class."""\n', ""),
        ("methods.py", "A comment.", "Edited.\n\n"),
        ("methods.py", "size = 4", "size = 0"),
        ("base.py", "13", "0"),
        ("base.py", "class Base:\n", 'class Base:\n    """Added."""\n'),
    ],
)
def test_unreachable_edit_keeps_fingerprint(edit, changes_fingerprint):
    assert not changes_fingerprint(*edit)


def test_docstring_counts_if_module_reads_it():
    assert fingerprint_source(b'"1"\nx = int(__doc__)') != fingerprint_source(b'"2"\nx = int(__doc__)')


def test_built_ins_name_their_code_by_strings():
    """A callable would not be fingerprinted, so an edit to it would reuse stale results."""
    registry = Registry()
    sections = registry.methods, registry.scenarios, registry.classifiers
    factories = [item.factory for section in sections for item in section.items.values()]
    factories += [metric.function for metric in registry.metrics.items.values()]
    factories += [track.evaluator.module for track in TRACKS.values()]
    assert {type(factory) for factory in factories} == {str}
