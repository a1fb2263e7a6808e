"""Print the time and peak memory of commands on a libsvm file of 20,000 rows by 1,000,000 columns.

Usage: python suites/speed/sparse_files.py [FILTER ...]
If filters are given, only the commands that contain one of them are measured.
"""

import sys
import time
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryDirectory

import numpy as np
import psutil

N_ROWS, N_COLUMNS, ENTRIES_PER_ROW = 20_000, 1_000_000, 100
N_SIGNAL_COLUMNS, SIGNALS_PER_ROW = 200, 5
COMMANDS = [
    *(f"select FILE --method {method}" for method in ("saola", "alpha-investing", "top-f", "ridge-pool")),
    "run --data FILE --track evolving --method pa-2 --method ofid-2 --repeats 1",
]


def write_libsvm_file(path: Path, n_rows: int, is_zipf: bool) -> None:
    """Write two classes of 0/1 rows. Three quarters of a row's signal entries are from its class's half of them."""
    rng = np.random.default_rng(0)
    column_order, half = rng.permutation(N_COLUMNS) + 1, N_SIGNAL_COLUMNS // 2
    with path.open("w", encoding="ascii") as file:
        for label in rng.integers(2, size=n_rows):
            signals = rng.integers(half, size=SIGNALS_PER_ROW) + half * (label ^ (rng.random(SIGNALS_PER_ROW) < 0.25))
            draws, n_noise_columns = rng.random(3 * ENTRIES_PER_ROW), N_COLUMNS - N_SIGNAL_COLUMNS
            noise = N_SIGNAL_COLUMNS + (n_noise_columns**draws if is_zipf else n_noise_columns * draws).astype(int)
            columns = list(dict.fromkeys([*signals, *noise]))[:ENTRIES_PER_ROW]
            print(label, *(f"{column}:1" for column in np.sort(column_order[columns])), file=file)


def measure_command(command: str, path: Path) -> tuple[float, float]:
    """Return the wall seconds, and the peak of the resident megabytes summed over the command and its workers."""
    arguments = [sys.executable, "-m", "bench_core", *command.replace("FILE", path.name).split()]
    start_time, peak_bytes = time.perf_counter(), 0
    with TemporaryDirectory() as output_directory:
        arguments += ["--out", output_directory] if command.startswith("run") else []
        with psutil.Popen(arguments, cwd=path.parent, stdout=DEVNULL, stderr=PIPE, text=True) as process:
            while process.poll() is None:
                with suppress(psutil.Error):
                    processes = [process, *process.children(recursive=True)]
                    peak_bytes = max(peak_bytes, sum(member.memory_info().rss for member in processes))
                time.sleep(0.02)
            if process.returncode:
                sys.exit(process.stderr.read())
    return time.perf_counter() - start_time, peak_bytes / 1e6


def main() -> None:
    commands = [command for command in COMMANDS if any(part in command for part in sys.argv[1:] or [""])]
    with TemporaryDirectory() as directory:
        small, uniform, zipf = (Path(directory, f"{name}.svm") for name in ("small", "uniform", "zipf"))
        for path in (small, uniform, zipf):
            write_libsvm_file(path, 200 if path is small else N_ROWS, path is zipf)
        print(
            "| command | uniform columns: s | peak MB | Zipf columns: s | peak MB |\n|---|---|---|---|---|", flush=True
        )
        for command in commands:
            measure_command(command, small)  # Warm-up, which compiles the kernels.
            cells = ["{:.1f} | {:,.0f}".format(*measure_command(command, path)) for path in (uniform, zipf)]
            print(f"| `{command}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
