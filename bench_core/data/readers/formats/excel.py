"""Read Excel and OpenDocument workbooks."""

from pathlib import Path
from unicodedata import normalize

from python_calamine import CalamineWorkbook

from bench_core.data.limits import check_cell_count
from bench_core.data.readers.formats.containers import check_zip_size, is_zip, read_signature, translate_library_errors
from bench_core.data.readers.formats.rows import parse_rows
from bench_core.data.readers.numbers import format_number
from bench_core.data.readers.raw_table import RawTable
from bench_core.plugin_api.errors import InputError


def read_workbook(
    path: Path, label: str | int | None, samples_in_columns: bool, as_text: bool, header: bool | None
) -> RawTable:
    """Read the sheet with the most cells. Date and time cells become ISO 8601 text."""
    with translate_library_errors("spreadsheet"):
        if is_zip(read_signature(path)):
            check_zip_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            all_sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names)
            sheets = [sheet for sheet in all_sheets if sheet.height]
        if not sheets:
            raise InputError("The workbook is empty.")
        largest_sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        last_row, last_column = largest_sheet.end or (0, 0)
        check_cell_count(last_row + 1, last_column + 1)
        cells = largest_sheet.to_python(skip_empty_area=False)
    rows = [
        [format_number(cell) if isinstance(cell, float) else normalize("NFC", str(cell)) for cell in row]
        for row in cells
    ]
    table = parse_rows(rows, label, samples_in_columns, as_text, header=header)
    table.decimal_separator = table.decimal_separator or "."
    if len(sheets) > 1:
        table.notes.append(f"read sheet {largest_sheet.name!r}, the largest of {len(sheets)} sheets")
    return table
