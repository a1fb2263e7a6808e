"""Named checks of the plugin contract. In pytest, call `checks.assert_passes("my-method")`."""

from bench_core.checks.runner import CheckResult, assert_passes, find_methods_to_check, run_checks

__all__ = ["CheckResult", "assert_passes", "find_methods_to_check", "run_checks"]
