"""Parse localized numbers and missing-value markers."""

import math
import re
import unicodedata
from collections.abc import Iterable

NA_VALUES = ["", "?", "NA", "N/A", "NaN", "NULL", "#N/A", "<NA>", "na", "n/a", "nan", "null", "Null", "NAN", "Na"]
BOOLEAN_VALUES = {"false": 0, "true": 1}
# The additional markers apply only to numeric columns: in a text column they may be categories.
_NUMERIC_NA_VALUES = {*map(str.lower, NA_VALUES), "none", "missing", "-", "--", "\u2013", "\u2014", ".", "n.a."}
_FLOAT_PATTERN = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)", re.IGNORECASE)
_THOUSANDS_PATTERNS = {
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"),
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_THREE_DIGITS_PATTERN = re.compile(r"\D\d{3}(?!\d)")
_FORMATTING_PATTERN = re.compile(r"^['$€£¥]|(?<=^-)[$€£¥]|[$€£¥]$|(?<=\d)[ '\u2019](?=\d{3}\b)")


def is_missing(text: str) -> bool:
    """Return whether `text` denotes a missing value in a numeric column."""
    return text.strip().lower() in _NUMERIC_NA_VALUES


def parse_number(text: str, decimal_separator: str = ".") -> float | None:
    """Return the number in `text`, or None; `decimal_separator` only resolves ambiguous forms such as 1,234."""
    if decimal_separator == "." and _FLOAT_PATTERN.fullmatch(text):
        return float(text)
    literal = _FORMATTING_PATTERN.sub("", unicodedata.normalize("NFKC", text).strip().replace("\u2212", "-")).strip()
    if literal.endswith("%"):
        percentage = parse_number(literal[:-1], decimal_separator) if literal.count("%") == 1 else None
        return None if percentage is None else float(f"{percentage / 100:.15g}")
    if literal.startswith("(") and literal.endswith(")"):
        literal = f"-{literal[1:-1]}"
    elif re.search(r"[.,]\d+-$", literal):  # Without a fraction, a trailing minus may be a grade such as 2-.
        literal = f"-{literal[:-1]}"
    for separator, pattern in _THOUSANDS_PATTERNS.items():
        if pattern.fullmatch(literal) and (separator != decimal_separator or len(re.findall("[.,]", literal)) > 1):
            literal = literal.replace(separator, "")
    literal = literal.replace(",", ".")
    return float(literal) if _FLOAT_PATTERN.fullmatch(literal) else None


def parse_exact_number(text: str) -> int | float | None:
    """Return the finite number in `text`, as an `int` of any length if it is integral, or None."""
    if re.fullmatch(r"[+-]?[0-9]{1,100}", text):
        return int(text)
    number = parse_number(text)
    if number is None or not math.isfinite(number):
        return None
    return int(number) if number.is_integer() else number


def is_canonical_integer(text: str) -> bool:
    """Return whether `text` is the only spelling of an int64, so that converting it loses nothing."""
    return bool(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text))


def format_number(number: float) -> str:
    """Format `number`, avoiding exactly three decimals because 1.234 could be parsed as 1234."""
    text = repr(float(number)).removesuffix(".0")
    return f"{text}0" if text[-4:-3] == "." else text


def find_decimal_separators(texts: Iterable[str]) -> set[str]:
    """Return the decimal separators implied by the unambiguous numbers in `texts`."""
    separators = set()
    for text in texts:
        last_index = max(text.rfind("."), text.rfind(","))
        if last_index >= 0 and parse_number(text) is not None and not is_ambiguous(text):
            separator = text[last_index]
            if text.count(separator) > 1:  # A repeated separator groups thousands.
                separator = "." if separator == "," else ","
            separators.add(separator)
    return separators


def is_ambiguous(text: str) -> bool:
    """Return whether the value of `text` depends on the decimal separator."""
    return bool(_THREE_DIGITS_PATTERN.search(text)) and parse_number(text, ".") != parse_number(text, ",")
