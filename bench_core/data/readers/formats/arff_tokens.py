"""Split the lines of ARFF and KEEL files into tokens. A quoted token keeps its quotes, so '?' differs from ?."""

import re

from bench_core.plugin_api.errors import InputError

_QUOTED = rb"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
# As in Weka, any run of commas and whitespace separates tokens, and % starts a comment.
_TOKEN_PATTERN = re.compile(rb"""[^\s,{}'"%]++|[{}]|""" + _QUOTED + rb"""|%.*|['"]""")
# In KEEL's lists, a value extends to the next comma and may contain blanks, apostrophes and percent signs.
_KEEL_TOKEN_PATTERN = re.compile(rb"[{}]|(?:" + _QUOTED + rb")(?=\s*+(?:[,}]|\Z))|[^\s,{}](?:[^,{}]*[^\s,{}])?")
_ESCAPE_PATTERN = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|.)")
_CONTROL_CHARACTERS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))


def split_tokens(line: bytes, is_keel: bool = False) -> list[bytes]:
    """Return the words, quoted strings and braces of `line`, without its comment."""
    if is_keel and b"," in line:
        return [] if line.lstrip().startswith(b"%") else _KEEL_TOKEN_PATTERN.findall(line)
    if b"'" not in line and b'"' not in line:
        return line.partition(b"%")[0].replace(b",", b" ").replace(b"{", b" { ").replace(b"}", b" } ").split()
    tokens = _TOKEN_PATTERN.findall(line)
    if b"'" in tokens or b'"' in tokens:
        raise InputError("A quote is not closed. Put a value that contains an apostrophe in double quotes.")
    return tokens[:-1] if tokens[-1].startswith(b"%") else tokens


def split_first_token(text: bytes) -> tuple[bytes, bytes]:
    """Return the first token of `text`, or b"" if it has none, and the text after it."""
    match = _TOKEN_PATTERN.search(text)
    return (match[0], text[match.end() :]) if match and not match[0].startswith(b"%") else (b"", b"")


def decode_token(token: bytes) -> str:
    """Return the text of `token`, without its quotes and with its backslash escapes replaced."""
    text = token.decode()
    if len(text) < 2 or text[0] not in "'\"" or text[-1] != text[0]:
        return text
    return _ESCAPE_PATTERN.sub(_replace_escape, text[1:-1])


def _replace_escape(match: re.Match[str]) -> str:
    return chr(int(match[1], 8)) if match[1][0] in "01234567" else _CONTROL_CHARACTERS.get(match[1], match[1])
