"""The built-in methods, scenarios, classifiers and metrics. They use only the public API of `bench_core`."""
