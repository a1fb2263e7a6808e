import numpy as np
import pytest

from bench_core.data.dataset import LoadedDataset
from bench_core.planning.dataset_notes import build_fold_notes

NOISE = np.random.default_rng(0).normal(size=(50, 5))
COPY_NOTE = (
    "100 rows have the same features as another row, which chance does not explain: "
    "each group of copies stays in one fold"
)
CHANCE_NOTE = (
    "20 rows have the same features as another row, as expected by chance from columns with few levels or common "
    "values: these rows are assigned to folds individually"
)


@pytest.mark.parametrize(
    ("blocks", "expected"),
    [
        ([NOISE], []),
        ([NOISE, NOISE], [COPY_NOTE]),
        ([NOISE, np.zeros((20, 5))], [CHANCE_NOTE]),
        ([NOISE, NOISE, np.zeros((20, 5))], [COPY_NOTE, CHANCE_NOTE]),
    ],
)
def test_fold_notes_state_the_applied_rule(blocks, expected):
    X = np.vstack(blocks)
    assert build_fold_notes(LoadedDataset.from_data((X, np.arange(len(X)) % 2))) == expected
