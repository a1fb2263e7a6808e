"""Parse the header of an ARFF or KEEL file."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from bench_core.data.readers.formats.arff_tokens import decode_token, split_first_token, split_tokens
from bench_core.data.readers.formats.sparse_rows import format_token
from bench_core.data.readers.raw_table import format_truncated_list
from bench_core.plugin_api.errors import InputError

type NumberedLines = Iterator[tuple[int, bytes]]

_KEEL_KEYWORDS = {b"@input": "inputs", b"@inputs": "inputs", b"@output": "outputs", b"@outputs": "outputs"}
_TYPE_PATTERN = re.compile(rb"\s*+([A-Za-z]*+)(.*)")


@dataclass(frozen=True, slots=True)
class Attribute:
    """A declared column. `levels` holds the nominal levels, or the paths of a hierarchical attribute."""

    name: str
    kind: Literal["numeric", "nominal", "string", "date", "hierarchical"]
    levels: tuple[str, ...] = ()
    date_pattern: str = ""


@dataclass
class Header:
    """The declarations of a file. Only KEEL's headers have `output_column` and `unused_columns`."""

    attributes: list[Attribute]
    is_keel: bool
    output_column: int | None = None
    unused_columns: list[int] = field(default_factory=list)


def parse_header(lines: NumberedLines) -> Header:
    """Consume `lines` up to and including @data."""
    declarations: list[tuple[int, bytes]] = []
    roles: dict[str, list[str]] = {}
    for line_number, line in lines:
        token, arguments = split_first_token(line)
        keyword = token.lower()
        if keyword == b"@attribute":
            declarations.append((line_number, arguments))
        elif keyword in _KEEL_KEYWORDS:
            names = arguments.partition(b"%")[0] + b","
            roles.setdefault(_KEEL_KEYWORDS[keyword], []).extend(map(decode_token, split_tokens(names, is_keel=True)))
        elif keyword == b"@data":
            if split_first_token(arguments)[0]:
                raise InputError(f"line {line_number}: Expected the first row on the line after @data.")
            break
        elif keyword not in (b"", b"@relation", b"@end"):
            raise InputError(f"line {line_number}: Expected @relation, @attribute or @data, got {format_token(token)}.")
    else:
        raise InputError("The ARFF header does not end with an @data line.")
    header = Header(_parse_attributes(declarations, is_keel=bool(roles)), is_keel=bool(roles))
    if roles:
        _assign_roles(header, roles)
    return header


def _parse_attributes(declarations: list[tuple[int, bytes]], is_keel: bool) -> list[Attribute]:
    attributes: dict[str, Attribute] = {}
    for line_number, text in declarations:
        try:
            attribute = _parse_attribute(text, is_keel)
            if attributes.setdefault(attribute.name, attribute) is not attribute:
                raise InputError(f"Attribute {attribute.name!r} is declared twice.")
        except InputError as error:
            raise InputError(f"line {line_number}: {error}") from None
    if not attributes:
        raise InputError("The ARFF header has no @attribute line.")
    return list(attributes.values())


def _parse_attribute(text: bytes, is_keel: bool) -> Attribute:
    """Parse the text after @attribute. A range or a weight after the type has no effect."""
    token, definition = split_first_token(text)
    name = decode_token(token)
    if definition.lstrip(b" \t,").startswith(b"{"):
        return Attribute(name, "nominal", _parse_levels(name, definition, is_keel))
    type_name, arguments = _TYPE_PATTERN.findall(definition)[0]
    match type_name.lower():
        case b"numeric" | b"real" | b"integer":
            return Attribute(name, "numeric")
        case b"string":
            return Attribute(name, "string")
        case b"date":
            is_quoted = arguments.lstrip().startswith((b"'", b'"'))
            pattern = split_first_token(arguments)[0] if is_quoted else re.split(rb"[%{]", arguments)[0].strip()
            return Attribute(name, "date", date_pattern=decode_token(pattern))
        case b"hierarchical":
            return Attribute(name, "hierarchical", tuple(map(decode_token, split_tokens(arguments))))
        case b"relational":
            raise InputError(
                f"Attribute {name!r} is relational (multi-instance data), which is not supported. "
                "Convert the file to one row per instance."
            )
    raise InputError(
        f"Expected numeric, real, integer, string, date or {{levels}} as the type of attribute {name!r}, "
        f"got {format_token(definition.strip())}. A name that contains a blank must be quoted."
    )


def _parse_levels(name: str, definition: bytes, is_keel: bool) -> tuple[str, ...]:
    tokens = split_tokens(definition, is_keel)
    if b"}" not in tokens:
        raise InputError(f"Expected }} after the levels of attribute {name!r}.")
    levels = tuple(map(decode_token, tokens[1 : tokens.index(b"}")]))
    if len(set(levels)) < len(levels):
        raise InputError(
            f"Attribute {name!r} declares the level {Counter(levels).most_common(1)[0][0]!r} twice. "
            "A level that contains a blank must be quoted."
        )
    return levels


def _assign_roles(header: Header, roles: dict[str, list[str]]) -> None:
    """Apply @inputs and @outputs. If only one of them is present, the other lists the remaining attributes."""
    names = [attribute.name for attribute in header.attributes]
    columns_by_name = {name.casefold(): column for column, name in enumerate(names)}
    columns_by_name |= {name: column for column, name in enumerate(names)}
    columns: dict[str, set[int]] = {}
    for role, entries in roles.items():
        for name in (name for entry in entries for name in ([entry] if entry in columns_by_name else entry.split())):
            if (column := columns_by_name.get(name, columns_by_name.get(name.casefold()))) is None:
                raise InputError(f"@{role} lists {name!r}, which is not a declared attribute.")
            columns.setdefault(role, set()).add(column)
    unlisted_columns = set(range(len(names))).difference(*columns.values())
    output_columns = sorted(columns.get("outputs", unlisted_columns))
    if len(output_columns) > 1 and "outputs" in columns:
        output_names = format_truncated_list([repr(names[column]) for column in output_columns])
        raise InputError(f"Expected one attribute in @outputs, got {output_names}. A row must have a single label.")
    header.output_column = output_columns[0] if len(output_columns) == 1 else None
    header.unused_columns = sorted(unlisted_columns) if len(columns) == 2 else []
