import sys

import pytest

from bench_core import InputError
from bench_core.plugin_api import timeouts
from bench_core.plugin_api.registry import Registry
from run_helpers import read_example, write_file

README_PLUGIN = read_example("README.md", "top_variance.py")


def test_plugin_overrides_built_in(tmp_path):
    registry = Registry([write_file(tmp_path / "plugin.py", README_PLUGIN.replace("top-variance", "saola"))])
    assert registry.methods["saola"].factory.__name__ == "TopVariance"
    assert not registry.methods.is_built_in(registry.methods["saola"])
    assert registry.list_notes() == [
        f"The method 'saola' comes from {tmp_path / 'plugin.py'}, and replaces the built-in of that name."
    ]


@pytest.mark.parametrize("name", ["top-variance", "saola"])
def test_duplicate_name_error_names_both_plugins(name, tmp_path):
    files = [write_file(tmp_path / file, README_PLUGIN.replace("top-variance", name)) for file in ("a.py", "b.py")]
    with pytest.raises(InputError, match=rf"'{name}': .*a\.py and .*b\.py"):
        Registry(files)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            README_PLUGIN.replace("bench_methods", "bench_metric"),
            "unknown hook 'bench_metric'; the nearest is 'bench_metrics'",
        ),
        (README_PLUGIN.replace("bench_methods", "bench_metrics"), "must return a list of bench_core.Metric"),
        (README_PLUGIN.replace("@hookimpl", ""), "implements no hook"),
        (README_PLUGIN.replace("return [Method", "[Method"), "bench_methods() returned None"),
        ("\n\n1 / 0", "ZeroDivisionError: division by zero (line 3)"),
    ],
)
def test_load_error_names_cause(source, message, tmp_path):
    (load_error,) = Registry([write_file(tmp_path / "plugin.py", source)]).load_errors.values()
    assert message in load_error


def test_unknown_optional_hook_is_ignored(tmp_path):
    source = README_PLUGIN + "\n@hookimpl(optionalhook=True)\ndef bench_future(): return []\n"
    assert "top-variance" in Registry([write_file(tmp_path / "plugin.py", source)]).methods.items


def test_hook_without_return_is_noted_if_others_work(tmp_path):
    registry = Registry([write_file(tmp_path / "plugin.py", README_PLUGIN + "\n@hookimpl\ndef bench_datasets(): []\n")])
    assert "top-variance" in registry.methods.items
    assert "bench_datasets() returned None" in registry.list_notes()[0]


def test_hanging_import_times_out(tmp_path, monkeypatch):
    monkeypatch.setattr(timeouts, "MIN_IMPORT_TIMEOUT", 0)
    source = "import time\nwhile True:\n    try: time.sleep(1)\n    except Exception: pass"
    (load_error,) = Registry([write_file(tmp_path / "plugin.py", source)], timeout=0.1).load_errors.values()
    assert load_error.startswith("the import exceeded timeout=0.1 seconds (line 3)")


def test_plugin_does_not_replace_module_of_its_name(tmp_path):
    Registry([write_file(tmp_path / "json.py", README_PLUGIN)]).require_files()
    sys.path.remove(str(tmp_path))
    assert hasattr(sys.modules["json"], "dumps")


def test_two_plugin_files_may_share_name(tmp_path):
    files = []
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        files.append(write_file(tmp_path / name / "plugin.py", README_PLUGIN.replace("top-variance", name)))
    assert list(Registry(files).methods.items)[-2:] == ["first", "second"]
