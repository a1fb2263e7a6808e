import sys
from importlib import import_module, invalidate_caches

import numba
import pytest

from bench_core.plugin_api import jit

KERNEL_SOURCE = "from bench_core import kernel\n{imports}\n@kernel\ndef get_value(): return {expression}\n"
CONSTANT = "VALUE = {value}\n"
CALLEE = "from bench_core import kernel\n@kernel\ndef get_size(): return {value}\n"
# Each case has the kernel's imports, its return expression, and the other files.
CASES = {
    "subpackage": ("from helpers.a.b import get_size", "get_size()", {"helpers/a/b.py": CALLEE}),
    "package init": ("from helpers import VALUE", "VALUE", {"helpers/__init__.py": CONSTANT}),
    "module attribute": ("import helpers.a", "helpers.a.VALUE", {"helpers/a.py": CONSTANT}),
    "other directory": ("import sizes", "sizes.get_size()", {"../library/sizes.py": CALLEE}),
    "try": ("try: from sizes import VALUE\nexcept ImportError: VALUE = 0", "VALUE", {"sizes.py": CONSTANT}),
    "function": ("def load():\n import sizes\n return sizes.VALUE\nVALUE = load()", "VALUE", {"sizes.py": CONSTANT}),
    "transitive": (
        "from helpers import VALUE",
        "VALUE",
        {"helpers/__init__.py": "if True: from .a import *", "helpers/a.py": CONSTANT},
    ),
    "computed name": ("sizes = __import__('siz' + 'es')", "sizes.get_size()", {"sizes.py": CALLEE}),
    "data file": ("VALUE = int(open('size.txt').read())", "VALUE", {"size.txt": "{value}"}),
    "overload": (
        "from sizes import get_size",
        "get_size()",
        {
            "sizes.py": "import numba\ndef get_size(): ...\n"
            "@numba.extending.overload(get_size)\ndef _(): return lambda: {value}"
        },
    ),
}


@pytest.fixture
def load_kernel(tmp_path, monkeypatch):
    """Return a function that writes a case with a value, and imports its kernel afresh."""
    for name in ("project", "library"):
        (tmp_path / name).mkdir()
        monkeypatch.syspath_prepend(tmp_path / name)
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def unload_modules():
        for name in [name for name in sys.modules if name.partition(".")[0] in ("user_kernel", "helpers", "sizes")]:
            del sys.modules[name]

    def write_and_import(case, value):
        imports, expression, files = CASES[case]
        sources = {name: source.format(value=value) for name, source in files.items()}
        sources["user_kernel.py"] = KERNEL_SOURCE.format(imports=imports, expression=expression)
        for name, source in sources.items():
            path = tmp_path / "project" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists() or path.read_text() != source:
                path.write_text(source)
        unload_modules()
        invalidate_caches()
        return import_module("user_kernel").get_value

    yield write_and_import
    unload_modules()


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("case", CASES)
def test_edit_invalidates_cache(case, load_kernel):
    assert [load_kernel(case, value)() for value in (1, 3)] == [1, 3]


def test_unchanged_kernel_is_loaded_from_cache(load_kernel):
    load_kernel("subpackage", 1)()
    get_value = load_kernel("subpackage", 1)
    assert get_value() == 1
    assert get_value.stats.cache_hits.total() == 1


def test_edit_after_import_does_not_poison_cache(load_kernel, tmp_path):
    stale_kernel = load_kernel("package init", 1)
    (tmp_path / "project/helpers/__init__.py").write_text(CONSTANT.format(value=3))
    assert [stale_kernel(), load_kernel("package init", 3)()] == [1, 3]


def test_unwritable_cache_directory_disables_caching(load_kernel, tmp_path):
    (tmp_path / "cache").touch()
    assert load_kernel("package init", 1)() == 1


def test_built_in_kernel_depends_on_no_other_method(monkeypatch):
    paths, read_module = [], jit._read_module
    monkeypatch.setattr(jit, "_read_module", lambda path, package: paths.append(path) or read_module(path, package))
    module = import_module("bench_plugins.learners.pa")
    for value in vars(module).values():
        if isinstance(value, numba.core.dispatcher.Dispatcher):
            jit._compute_digest(value)
    names = {f"{path.parent.name}/{path.name}" for path in paths}
    assert "learners/pa.py" in names
    assert not names & {"learners/__init__.py", "learners/ofid.py", "selectors/saola.py", "reporting/writer.py"}
