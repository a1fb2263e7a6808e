"""The table that the reader tests write in each format."""

import numpy as np
import pandas as pd

X = np.array([[1.5, 1200.25, -3], [0.25, 7.5, 8], [4, np.nan, 5.5], [2.75, 9, 1], [6, 2.5, 2], [3, 4, 9.5]])
LABELS = ["cat", "dog", "cat", "dog", "dog", "cat"]
FEATURE_NAMES = ["a", "b c", "d"]
FRAME = pd.DataFrame(X, columns=FEATURE_NAMES).assign(kind=LABELS)
CSV_TEXT = FRAME.to_csv(index=False)


def assert_equals_sample(data):
    np.testing.assert_array_equal(data.X, X)
    assert (data.y.tolist(), data.feature_names) == (LABELS, FEATURE_NAMES)


def build_csv(row_count=40, label=None, **columns):
    """Return a CSV with two noise features, then the cells of `columns` as written, then a sorted `label`."""
    noise = np.random.default_rng(0).normal(size=(2, row_count)).round(3)
    label = ["case"] * (row_count // 2) + ["control"] * (row_count // 2) if label is None else label
    table = {"a": noise[0], "b": noise[1], **columns, "label": label}
    cells = [np.resize(np.array(list(values), dtype=object), row_count) for values in table.values()]
    return "".join(",".join(map(str, row)) + "\n" for row in [table, *zip(*cells, strict=True)])


def build_arff(attributes, rows):
    header = "".join(f"@attribute {name} {declaration}\n" for name, declaration in attributes.items())
    return f"@relation r\n{header}@data\n" + "".join(f"{row}\n" for row in rows)


def quote(*texts):
    return [f'"{text}"' for text in texts]
