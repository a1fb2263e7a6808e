import numpy as np
import pytest
from charset_normalizer.constant import TOO_BIG_SEQUENCE

from bench_core import InputError
from unit.data.format_helpers import parse_content

LATIN_HEADERS = ["température,durée", "Müller,Straße", "µg,°C", "año,price €", "Größe,Gewicht"]
CHINESE_HEADERS = ["身高,体重", "基因,b", "温度,湿度", "地区,值", "溫度,濕度"]
# charset_normalizer's default heuristics misread the first two in UTF-8.
OTHER_HEADERS = ["Łódź,żółć", "a\u2212b,Δt", "рост,вес", "a,b"]
ENCODED_HEADERS = [
    *(
        (encoding, header)
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32")
        for header in LATIN_HEADERS + CHINESE_HEADERS + OTHER_HEADERS
    ),
    *(("cp1252", header) for header in LATIN_HEADERS),
    *(("gbk", header) for header in CHINESE_HEADERS),
]


@pytest.mark.parametrize("repeat_count", [2, 500])
@pytest.mark.parametrize(("encoding", "header"), ENCODED_HEADERS)
def test_text_encoding_preserves_header(encoding, header, repeat_count, read_content):
    text = f"{header},class\n" + "1,0,0\n0,1,1\n" * repeat_count
    assert read_content(text.encode(encoding)).feature_names == header.split(",")


@pytest.mark.parametrize("min_bytes", [10_000, TOO_BIG_SEQUENCE])
@pytest.mark.parametrize(
    ("encoding", "last_label"), [("utf-8", "Müller"), ("utf-8-sig", "Müller"), ("cp1252", "Müller"), ("gbk", "健康")]
)
def test_text_encoding_preserves_late_non_ascii_label(encoding, last_label, min_bytes, read_content):
    row = "0.5," + "x" * 1_000 + "\n"
    text = "a,class\n" + row * (min_bytes // 1_000) + f"1.5,{last_label}\n"
    data = read_content(text.encode(encoding))
    assert (data.feature_names, data.y[-1]) == (["a"], last_label)


def test_encoding_declaration_does_not_override_utf8(read_content):
    assert read_content("# encoding: cp1252\ndurée,class\n1.5,0\n2.5,1\n").feature_names == ["durée"]


@pytest.mark.parametrize("content", [bytes(range(256)) * 4, bytes(range(128))], ids=["undecodable", "null byte"])
def test_binary_file_is_rejected(content, read_content):
    with pytest.raises(InputError, match=r"table\.csv: The file is not text"):
        read_content(content)


@pytest.mark.parametrize("drop", [0, np.int64(0), "0", "age", -3, [0], ("age",), np.array([0])], ids=repr)
def test_drop_accepts_single_column(drop, read_content):
    assert read_content("age,weight,y\n5,1.5,a\n3,2.5,b\n4,0.5,a\n", drop=drop).feature_names == ["weight"]


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp1251", "рост"), ("shift_jis", "身長"), ("utf-16-le", "a"), ("utf-8", "é")]
)
def test_stated_encoding_is_used(encoding, name):
    prefix = "\ufeff" if encoding.startswith("utf") else ""
    table = parse_content(f"{prefix}{name},class\n1.5,0\n2.5,1\n".encode(encoding), "table.csv", encoding=encoding)
    assert (table.column_names, table.notes) == ([name, "class"], [])


def test_detected_legacy_encoding_is_reported():
    table = parse_content("durée,class\n1.5,0\n2.5,1\n".encode("cp1252"), "table.csv")
    assert table.notes == ["decoded the text as cp1252 (change it with --encoding)"]


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        ("utf-9", "Unknown --encoding 'utf-9'"),
        ("base64", "Unknown --encoding 'base64'"),
        ("utf-8", "line 3: Byte 0xe9 is not valid in --encoding utf-8"),
    ],
)
def test_wrong_encoding_error_names_option(encoding, message):
    with pytest.raises(InputError, match=message):
        parse_content(b"a,class\n1.5,x\n2.5,\xe9\n", "table.csv", encoding=encoding)


def test_stated_format_overrides_suffix_and_content():
    table = parse_content("1 1:30\n2 2:45\n", "table.mat", format="csv", header=False)
    assert table.text_columns[1].tolist() == ["1:30", "2:45"]
