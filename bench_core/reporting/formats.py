"""Tables as LaTeX, Markdown and CSV, and citations as BibTeX. Each format escapes users' text."""

import csv
import io
import math
import re
from collections.abc import Iterable

from tabulate import tabulate

from bench_core.plugin_api.declarations import Citation
from bench_core.reporting.columns import LOSS_SYMBOL, MISSING_TEXT, WIN_SYMBOL, TableCell
from bench_core.reporting.tables import Table

# The page width in characters, at the tables' font size.
LATEX_WIDTH = 74
_LATEX_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "\n": " ",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "±": r"$\pm$",
        "†": r"$^\dagger$",
        "‡": r"$^\ddagger$",
        "§": r"\S{}",
        "¶": r"\P{}",
        WIN_SYMBOL: r"$\bullet$",
        LOSS_SYMBOL: r"$\circ$",
    }
)


def escape_latex(text: str) -> str:
    return text.translate(_LATEX_ESCAPES)


def _join_notes(table: Table) -> str:
    return " ".join(filter(None, [table.summary, *table.notes, table.legend]))


def format_latex(table: Table, label: str) -> str:
    """Requires booktabs. A table wider than the page continues in another, which repeats the first column."""
    widths = [
        max(*(len(row[index].plain_text) for row in table.rows), *map(len, header.split()), 0) + 2
        for index, header in enumerate(table.headers)
    ]
    parts, used_width = [[0]], widths[0]
    for index, width in enumerate(widths[1:], 1):
        if used_width + width > LATEX_WIDTH and len(parts[-1]) > 1:
            parts, used_width = [*parts, [0]], widths[0]
        parts[-1].append(index)
        used_width += width
    lines = []
    for part_number, indices in enumerate(parts, 1):
        caption_suffix, label_suffix = (".", "") if part_number == 1 else (" (continued).", f"-{part_number}")
        lines += [
            r"\begin{table*}[!htbp]",
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{escape_latex(table.title)}{caption_suffix}}}\label{{tab:{label}{label_suffix}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(indices) - 1)}}}",
            r"\toprule",
            " & ".join(_format_latex_header(table.headers[index], widths[index]) for index in indices) + r" \\",
            r"\midrule",
            *(" & ".join(_format_latex_cell(row[index]) for index in indices) + r" \\" for row in table.rows),
            r"\bottomrule",
            r"\end{tabular}",
            rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize\raggedright {escape_latex(_join_notes(table))}}}",
            r"\end{table*}",
        ]
    return "\n".join(lines) + "\n"


def _format_latex_header(header: str, width: int) -> str:
    first_word, _, remainder = header.partition(" ")
    if len(header) <= width or len(remainder) < 2:
        return escape_latex(header)
    return rf"\shortstack[r]{{{escape_latex(first_word)}\\{escape_latex(remainder)}}}"


def _format_latex_cell(cell: TableCell) -> str:
    text = escape_latex(cell.text) if math.isnan(cell.value) else cell.text.replace("-", "$-$")
    text = rf"\textbf{{{text}}}" if cell.is_best else text
    return text + (rf"\,$\pm$\,{cell.deviation}" if cell.deviation else "") + escape_latex(cell.symbol)


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", " ".join(text.split())).replace("\\<", "&lt;")


def format_markdown(table: Table) -> str:
    rows = [
        [f"**{cell.plain_text}**" if cell.is_best else escape_markdown(cell.plain_text) for cell in row]
        for row in table.rows
    ]
    body = tabulate(rows, list(map(escape_markdown, table.headers)), "github", disable_numparse=True)
    return "\n\n".join([escape_markdown(table.title), body, escape_markdown(_join_notes(table))]).strip() + "\n"


def escape_spreadsheet(text: str) -> str:
    """A leading apostrophe prevents a spreadsheet from evaluating the text as a formula."""
    return f"'{text}" if text.lstrip(" ").startswith(tuple("=+-@\t\r")) else text


def format_csv(table: Table) -> str:
    """Means have full precision. Deviations and test symbols get columns of their own."""
    columns: list[list[str]] = []
    for header, cells in zip(table.headers, zip(*table.rows, strict=True), strict=False):
        columns.append([escape_spreadsheet(header), *map(_format_csv_cell, cells)])
        if any(cell.deviation for cell in cells):
            columns.append([escape_spreadsheet(f"{header} deviation"), *(cell.deviation for cell in cells)])
        if any(cell.symbol for cell in cells):
            outcomes = {WIN_SYMBOL: "focus better", LOSS_SYMBOL: "focus worse"}
            columns.append([escape_spreadsheet(f"{header} test"), *(outcomes.get(cell.symbol, "") for cell in cells)])
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(zip(*columns, ["Basis", *table.bases], strict=True))
    return buffer.getvalue()


def _format_csv_cell(cell: TableCell) -> str:
    if not math.isnan(cell.value):
        return repr(cell.value)
    if cell.text == MISSING_TEXT:
        return ""
    # A spreadsheet would parse a record such as 3/2/1 as a date.
    return escape_spreadsheet(re.sub(r"^(\d+)/(\d+)/(\d+)(?=$| \()", r"\1 W \2 T \3 L", cell.text))


def format_bibtex(citations: Iterable[Citation]) -> str:
    entries = []
    for key, citation in {re.sub(r"[^\w:.-]", "-", citation.key): citation for citation in citations}.items():
        venue_field = {"article": "journal", "inproceedings": "booktitle"}.get(citation.kind, "howpublished")
        fields = {
            "author": _escape_bibtex(citation.authors),
            venue_field: _escape_bibtex(citation.venue),
            "year": _escape_bibtex(str(citation.year or "")),
            "volume": _escape_bibtex(citation.volume),
            "title": f"{{{_escape_bibtex(citation.title)}}}",
            "pages": _escape_bibtex(citation.pages).replace("-", "--"),
            "doi": re.sub(r"[{}\\]", "", citation.doi),
            "url": re.sub(r"[{}\\]", "", citation.url),
        }
        lines = "".join(f"  {name} = {{{text}}},\n" for name, text in fields.items() if text)
        entries.append(f"@{citation.kind}{{{key},\n{lines}}}\n")
    return "\n".join(entries)


def _escape_bibtex(text: str) -> str:
    """BibTeX requires even escaped braces to be balanced."""
    return escape_latex(text).replace(r"\{", r"\textbraceleft{}").replace(r"\}", r"\textbraceright{}")
