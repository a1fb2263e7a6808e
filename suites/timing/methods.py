"""Every built-in method. Only append to this list: asv identifies stored timings by position."""

from bench_core import timing

METHODS = """
    ofid ofid-1 ofid-2 fesl-c fesl-s pufe nogd rogd-u rogd-f pa pa-1 pa-2 olsf olsf-1 olsf-2 olvf ocds
    arow naive-bayes majority last-label stack ofsc oh-relieff osfs fast-osfs saola group-saola alpha-investing
    k-ofsd ofs-a3m ofs-density ofs-reconstructed all-features random-k top-f ridge-pool
""".split()  # noqa: SIM905


class Small(timing.Time):
    methods, size = METHODS, "small"


class Large(timing.Time):
    methods, size, repeat = METHODS, "large", (3, 10, 3.0)


class LargeMemory(timing.Memory):
    methods, size = METHODS, "large"


class SmallScore(timing.Score):
    methods, size = METHODS, "small"
