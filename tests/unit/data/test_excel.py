from datetime import date, datetime

import pandas as pd

from bench_core import read_data
from unit.data.format_helpers import get_cells, parse_content, save_to_bytes
from unit.data.sample_table import FRAME, assert_equals_sample


def test_workbook_title_is_skipped(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as writer:
        FRAME.to_excel(writer, index=False, startrow=2, startcol=1)
        writer.sheets["Sheet1"]["A1"] = "Results"
    assert_equals_sample(read_data(tmp_path / "book.xlsx", "kind"))


def test_workbook_dates_are_iso_text():
    frame = pd.DataFrame({"day": [date(2020, 1, 2), datetime(2020, 1, 2, 3, 4, 5)], "a": [1.5, 2.5]})
    table = parse_content(save_to_bytes(lambda file: frame.to_excel(file, index=False)), "book.xlsx")
    assert get_cells(table, 0) == ["2020-01-02", "2020-01-02 03:04:05"]


def test_workbook_text_is_composed(tmp_path):
    FRAME.rename(columns={"kind": "espe\u0300ce"}).to_excel(tmp_path / "book.xlsx", index=False)
    assert_equals_sample(read_data(tmp_path / "book.xlsx", "esp\u00e8ce"))
