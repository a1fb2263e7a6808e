"""A learner whose parameter `fault` selects a failure mode, and one whose block route reads the labels."""

import ctypes
import os
import sys
import time
from pathlib import Path

import numba
import numpy as np

from bench_core import Method, Skip, hookimpl


@numba.njit
def loop_forever(value):
    while value > 0:
        value = value % 7 + 1
    return value


class UnpicklableError(Exception):
    def __reduce__(self):
        raise TypeError


class FaultyLearner:
    def __init__(self, context, fault="none", pid_file=""):
        self.fault, self.last_label = fault, 0
        if pid_file:
            with Path(pid_file).open("a") as file:
                print(os.getpid(), file=file)
        if fault == "raise" or (fault == "intermittent" and context.rng.random() < 0.5):
            raise UnpicklableError("deliberate failure")
        if fault == "skip":
            raise Skip("deliberate skip")
        {
            "exit": lambda: os._exit(0),
            "quit": lambda: sys.exit(3),
            "segfault": lambda: ctypes.string_at(0),
            "hang": lambda: loop_forever(1),
            "slow": lambda: time.sleep(0.1),
            "print": lambda: (print("PLUGIN_OUTPUT"), os.write(1, b"PLUGIN_OUTPUT"), sys.stdin.read()),
        }.get(fault, lambda: None)()

    def predict(self, features, values):
        return 7 if self.fault == "range" else self.last_label

    def learn(self, features, values, label):
        self.last_label = label


class PeekingLearner(FaultyLearner):
    def run_block(self, indptr, features, values, labels):
        return np.maximum(labels, 0)


@hookimpl
def bench_methods():
    return [Method("faulty", "learner", FaultyLearner), Method("peeks", "learner", PeekingLearner)]
