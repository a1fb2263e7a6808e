"""A damaged file gives data or a clear error. FEATBENCH_FUZZ_COUNT sets the number of mutations of each sample."""

import gzip
import os
import random
import re

import pytest

from bench_core import InputError
from unit.data.format_helpers import make_zip
from unit.data.format_samples import SAMPLES

MUTATION_COUNT = int(os.environ.get("FEATBENCH_FUZZ_COUNT", 40))
FILES = SAMPLES | {
    "types.arff": b"@relation r\n@attribute t date 'yyyy-MM-dd'\n@attribute s string\n@attribute x real\n"
    b"@attribute c hierarchical a,a/b,c\n@data\n2020-01-02,'x y',1.5,a@a/b\n2020-01-01,'x y',?,c\n",
    "table.csv.gz": gzip.compress(SAMPLES["table.csv"], mtime=0),
    "table.zip": make_zip({"table.svm": SAMPLES["table.svm"]}),
}
FRAGMENTS = [*(bytes([byte]) for byte in b"{}'\"%?,: \n\\@-0\0\xff"), b"9" * 25, b"1e999", b"nan", b"\x7f\xff\xff\xff"]


def mutate_content(content, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randrange(len(content) + 1)
        source = rng.randrange(len(content) + 1)
        replacement = rng.choice([b"", rng.choice(FRAGMENTS), rng.randbytes(1), content[source : source + 12]])
        n_replaced_bytes = rng.choice([len(replacement)] * 5 + [0, 1, 8, len(content)])
        content = content[:start] + replacement + content[start + n_replaced_bytes :]
    return content


@pytest.mark.parametrize("name", FILES)
def test_mutated_file_gives_data_or_clear_error(name, read_content):
    rng, unclear_errors = random.Random(name), {}
    for _ in range(MUTATION_COUNT):
        content = mutate_content(FILES[name], rng)
        try:
            data = read_content(content, name)
        except InputError as error:
            if re.search(r"cannot be read|[a-z](Error|Exception)\b", str(error)):
                unclear_errors[str(error)] = content[:400]
        else:
            assert data.X.shape == (len(data.y), len(data.feature_names))
    assert not unclear_errors
