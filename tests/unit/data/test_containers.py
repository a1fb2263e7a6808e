import bz2
import gzip
import lzma
import struct
import tracemalloc
import zlib

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from bench_core import InputError
from bench_core.data import limits
from bench_core.data.readers.formats import containers
from unit.data.format_helpers import (
    make_mat_v7_3,
    make_rdata,
    make_zip,
    parse_content,
    save_to_bytes,
    serialize_r,
    to_list,
)
from unit.data.format_samples import EXPECTED_VALUES, SAMPLES

COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lambda content: lzma.compress(content, preset=0)}
CSV = SAMPLES["table.csv"]


@pytest.mark.parametrize("container", [*COMPRESSORS, "zip", "bare gz"])
@pytest.mark.parametrize("name", SAMPLES)
def test_compressed_file_gives_expected_values(name, container):
    if container == "zip":
        table = parse_content(make_zip({name: SAMPLES[name]}), "archive.zip")
    elif container == "bare gz":
        table = parse_content(gzip.compress(SAMPLES[name]), "data.gz")
    else:
        table = parse_content(COMPRESSORS[container](SAMPLES[name]), f"{name}.{container}")
    assert to_list(table.numeric_values) == EXPECTED_VALUES


def test_content_that_is_measured_first_is_read_whole(monkeypatch):
    monkeypatch.setattr(containers, "MAX_UNMEASURED_BYTES", 10)
    assert to_list(parse_content(gzip.compress(CSV), "table.csv.gz").numeric_values) == EXPECTED_VALUES


def test_zip_ignores_documentation_and_metadata():
    names = ["d/", "__MACOSX/d/._t.csv", "d/.DS_Store", "README", "d/ReadMe.txt", "LICENSE.md", "d/t.names"]
    content = make_zip(dict.fromkeys(names, b"") | {"d/t.csv.gz": gzip.compress(CSV)})
    assert to_list(parse_content(content, "archive.zip").numeric_values) == EXPECTED_VALUES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (make_zip({"train.csv": CSV, "license_plates.csv": CSV}), "got 2: 'train.csv', 'license_plates.csv'"),
        (make_zip({}), "Expected one data file in the zip archive, got none"),
        (make_zip({"t.pkl": b""}), "Unsupported file type '.pkl'"),
        (gzip.compress(CSV)[:-12], "damaged, or is not a supported gzip file"),
        (make_zip({"t.csv": CSV})[:-30], "damaged, or is not a supported zip file"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(CSV)))), "more than 3 layers"),
    ],
    ids=["several members", "empty", "pickle", "truncated gzip", "truncated zip", "nested"],
)
def test_unreadable_archive_is_rejected(content, message):
    with pytest.raises(InputError, match=message):
        parse_content(content, "archive.zip")


def forge_zip_sizes(members):
    """Make the last member's header describe only its first 10 bytes."""
    content = bytearray(make_zip(members))
    offset = content.rindex(b"PK\x01\x02")
    struct.pack_into("<I", content, offset + 16, zlib.crc32(list(members.values())[-1][:10]))
    struct.pack_into("<I", content, offset + 24, 10)
    return bytes(content)


BOMB_BYTES = 16_000_000
BOMBS = {
    "t.csv.gz": lambda: gzip.compress(bytes(BOMB_BYTES // 16)) * 16,
    "t.csv.bz2": lambda: bz2.compress(bytes(BOMB_BYTES // 16)) * 16,
    "t.csv.xz": lambda: lzma.compress(bytes(BOMB_BYTES // 16), preset=0) * 16,
    "t.rda": lambda: gzip.compress(make_rdata(x=serialize_r([0.0]))) + BOMBS["t.csv.gz"](),
    "t.zip": lambda: forge_zip_sizes({"t.csv": bytes(BOMB_BYTES)}),
    "t.npz": lambda: forge_zip_sizes({"X.npy": bytes(BOMB_BYTES)}),
    "t.xlsx": lambda: forge_zip_sizes({"[Content_Types].xml": b"", "xl/workbook.xml": bytes(BOMB_BYTES)}),
    "v5.mat": lambda: save_to_bytes(lambda file: savemat(file, {"X": np.zeros(BOMB_BYTES // 8)}, do_compression=True)),
    "v7.3.mat": lambda: make_mat_v7_3({"X": np.zeros(BOMB_BYTES // 8)}),
    "t.parquet": lambda: pd.DataFrame({"text": ["x" * 1000] * (BOMB_BYTES // 1000)}).to_parquet(),
}


@pytest.mark.parametrize("name", BOMBS)
def test_size_limit_applies_to_unpacked_content(name, monkeypatch):
    content = BOMBS[name]()
    monkeypatch.setattr(limits, "MAX_BYTES", BOMB_BYTES // 8)
    assert len(content) < limits.MAX_BYTES
    with pytest.raises(InputError, match=r"exceeds the limit of 0\.002 GB"):
        parse_content(content, name)


def test_refusal_does_not_hold_the_content_in_memory(monkeypatch):
    content = BOMBS["t.csv.gz"]() * 4
    monkeypatch.setattr(limits, "MAX_BYTES", 3 * BOMB_BYTES)
    tracemalloc.start()
    with pytest.raises(InputError, match="exceeds the limit"):
        parse_content(content, "t.csv.gz")
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < BOMB_BYTES
