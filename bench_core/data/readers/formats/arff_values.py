"""Convert the tokens of ARFF rows to floats: numbers, level indices, string indices and seconds since 1970."""

import math
import re
from collections.abc import Callable
from datetime import UTC, datetime

from bench_core.data.readers.formats.arff_header import Attribute
from bench_core.data.readers.formats.arff_tokens import decode_token
from bench_core.data.readers.formats.sparse_rows import format_token, parse_float
from bench_core.data.readers.raw_table import format_truncated_list
from bench_core.plugin_api.errors import InputError

type Converter = Callable[[bytes], float]

_MISSING_TOKENS = (b"?", b"<null>")
_JAVA_FIELD_PATTERN = re.compile(r"'(?P<literal>(?:[^']|'')+)'|''|(?P<letter>[A-Za-z])(?P=letter)*|.", re.DOTALL)
# The strptime directive for each run of 1, 2, 3 and more letters in a pattern of Java's SimpleDateFormat.
_DIRECTIVES = {"y": "YyY", "M": "mmbB", "E": "aaaA", "d": "d", "D": "j", "H": "H", "h": "I", "a": "p", "m": "M"}
_DIRECTIVES |= {"s": "S", "S": "f", "Z": "z", "X": "z", "z": "Z"}


class LevelCodes(dict[bytes, float]):
    """Maps each token of a nominal attribute to the index of its level, and caches it."""

    def __init__(self, levels: tuple[str, ...]) -> None:
        self.codes = {level: float(code) for code, level in enumerate(levels)}
        self[b"?"] = math.nan

    def __missing__(self, token: bytes) -> float:
        code = self.codes.get(decode_token(token), math.nan if token in _MISSING_TOKENS else None)
        if code is None:
            levels = format_truncated_list([repr(level) for level in self.codes])
            raise InputError(f"The value {decode_token(token)[:60]!r} is not among the declared levels: {levels}.")
        return self.setdefault(token, code)


class StringCodes(dict[bytes, float]):
    """Numbers the tokens of string attributes. Code 0, which is also an omitted sparse entry, is a missing value."""

    def __init__(self, is_keel: bool) -> None:
        super().__init__(dict.fromkeys(_MISSING_TOKENS if is_keel else [b"?"], 0.0))
        self.texts = [""]

    def __missing__(self, token: bytes) -> float:
        self.texts.append(decode_token(token))
        return self.setdefault(token, len(self.texts) - 1.0)


def create_converters(attributes: list[Attribute], string_codes: StringCodes) -> list[Converter]:
    """Return a converter for each attribute. Attributes with equal levels share one."""
    level_codes = {levels: LevelCodes(levels) for levels in {attribute.levels for attribute in attributes}}
    converters: list[Converter] = []
    for attribute in attributes:
        match attribute.kind:
            case "numeric":
                converters.append(convert_number)
            case "nominal":
                converters.append(level_codes[attribute.levels].__getitem__)
            case "date":
                converters.append(_create_date_converter(attribute))
            case _:
                converters.append(string_codes.__getitem__)
    return converters


def convert_number(token: bytes) -> float:
    if token in _MISSING_TOKENS:
        return math.nan
    if (value := parse_float(token.strip(b"'\""))) is None:
        raise InputError(f"Expected a number or ?, got {format_token(token)}.")
    return value


def _create_date_converter(attribute: Attribute) -> Converter:
    """Without a pattern, dates are ISO 8601. A time without a zone is UTC."""
    date_format = _translate_date_pattern(attribute)
    year_format, year = ("", "") if re.search("%[yY]", date_format) else ("%Y ", "1970 ")

    def convert_date(token: bytes) -> float:
        if token in _MISSING_TOKENS:
            return math.nan
        text = decode_token(token)
        try:
            if date_format:
                time = datetime.strptime(year + text, year_format + date_format)
            else:
                time = datetime.fromisoformat(text)
            return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
        except ValueError, re.PatternError:
            pattern = attribute.date_pattern or "yyyy-MM-dd'T'HH:mm:ss"
            raise InputError(f"Expected a date in the format {pattern!r}, got {text[:60]!r}.") from None

    return convert_date


def _translate_date_pattern(attribute: Attribute) -> str:
    """Return the strptime format for the attribute's Java pattern."""

    def translate_field(match: re.Match[str]) -> str:
        if not (letter := match["letter"]):
            return (match["literal"] or match[0]).replace("''", "'").replace("%", "%%")
        if letter not in _DIRECTIVES:
            raise InputError(
                f"The date format {attribute.date_pattern!r} of attribute {attribute.name!r} has the unsupported "
                f"letter {letter!r}. The supported letters are {', '.join(_DIRECTIVES)}."
            )
        return "%" + _DIRECTIVES[letter][: len(match[0])][-1]

    return _JAVA_FIELD_PATTERN.sub(translate_field, attribute.date_pattern)
