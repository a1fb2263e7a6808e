"""Formats the commands that users copy into a shell."""

import re
import shlex
import sys
from collections.abc import Sequence

_PLAIN_CHARACTERS = r"[\w.\\/:=+-]*"
# PowerShell splits an unquoted argument such as -a.b or -a:b.
_PLAIN_ARGUMENT = re.compile(rf"--?\w[\w-]*|[\w.\\/]{_PLAIN_CHARACTERS}")
_VARIABLE_REFERENCE = re.compile(r"\$\w|%.+%")
# What PowerShell interprets between double quotes. It takes typographic double quotes for plain ones.
_POWERSHELL_SYNTAX = re.compile(r"[`\u201c-\u201e]|\$(?=[\w({$?^:])")


def format_command(arguments: Sequence[str]) -> str:
    """Join `arguments` for a POSIX shell or, on Windows, for both cmd.exe and PowerShell."""
    return " ".join(map(_quote_windows_argument, arguments)) if sys.platform == "win32" else shlex.join(arguments)


def _quote_windows_argument(argument: str) -> str:
    if _PLAIN_ARGUMENT.fullmatch(argument):
        return argument
    # A quote between $ or % and a name prevents expansion in both shells. PowerShell joins the quoted and unquoted
    # parts only if the first is unquoted.
    if argument[:1].isalpha() and _VARIABLE_REFERENCE.search(argument):
        parts = re.findall(r"\w+|\W+", argument)
        return "".join(part if re.fullmatch(_PLAIN_CHARACTERS, part) else _quote_text(part) for part in parts)
    return _quote_text(argument)


def _quote_text(text: str) -> str:
    """Where no form suits both shells, use PowerShell's escapes: cmd.exe passes on the backtick, but runs nothing."""
    text = _POWERSHELL_SYNTAX.sub(r"`\g<0>", text).replace("\r", "`r").replace("\n", "`n")
    # The C runtime halves the backslashes before a quote. Unlike \", a doubled quote keeps cmd.exe in quoted mode.
    text = re.sub(r'\\+(?="|\Z)', r"\g<0>\g<0>", text).replace('"', '""')
    return f'"{text}"'
