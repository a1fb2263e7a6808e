"""Write the plugin package of `featbench new` from templates."""

import json
import ntpath
import re
import sys
from importlib.metadata import distribution
from pathlib import Path
from string import Template

from bench_core.plugin_api.errors import InputError
from bench_core.plugin_api.registry import Registry

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")


def create_package(name: str, kind: str, parent_directory: Path) -> str:
    """Write a plugin package into `parent_directory / name`, and return instructions for the next steps."""
    if not re.fullmatch(r"[A-Za-z]([\w-]{0,60}[A-Za-z0-9])?", name, re.ASCII):
        raise InputError(f"invalid package name {name!r}: start with a letter, and use letters, digits and hyphens")
    if sys.platform == "win32" and ntpath.isreserved(name):
        raise InputError(f"invalid package name {name!r}: Windows reserves it for a device")
    module = "featbench_" + name.lower().replace("-", "_")
    substitutions = {
        "name": name,
        "kind": kind,
        "module": module,
        "class_name": name.title().replace("-", "").replace("_", "") + kind.title(),
        "featbench_url": _get_install_url(),
    }
    templates_by_path = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        "asv.conf.json": "asv",
        ".gitignore": "ignore",
        f"{module}/__init__.py": kind,
        "tests/test_contract.py": "test",
        "benchmarks/__init__.py": "benchmarks",
    }
    directory = parent_directory / name
    if not directory.exists() and name in (methods := Registry().methods).items:
        raise InputError(f"{methods.providers[name]} already provides a method named {name!r}; choose another name")
    try:
        directory.mkdir()
        for relative_path, template_name in templates_by_path.items():
            path = directory / relative_path
            path.parent.mkdir(exist_ok=True)
            template = Template((TEMPLATE_DIRECTORY / f"{template_name}.txt").read_text(encoding="utf-8"))
            path.write_text(template.substitute(substitutions), encoding="utf-8")
    except FileExistsError:
        raise InputError(f"{directory} already exists; choose another name, or remove it") from None
    except OSError as error:
        raise InputError(f"cannot write {directory}: {error.strerror}") from None
    return (
        f"Wrote {directory}. Your method is in {directory / module / '__init__.py'}. Next:\n"
        f"  pip install -e ./{name}\n  featbench check {name}\n  featbench run"
    )


def _get_install_url() -> str:
    """Return the URL from which featbench was installed, so that asv can install it too."""
    direct_url = json.loads(distribution("featbench").read_text("direct_url.json") or "{}")
    if "vcs_info" in direct_url:
        return f"git+{direct_url['url']}@{direct_url['vcs_info']['commit_id']}"
    return str(direct_url.get("url", "PATH_TO_FEATBENCH"))
