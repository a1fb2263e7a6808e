"""Decode the bytes of a text file."""

import math
import unicodedata

import charset_normalizer

from bench_core.plugin_api.errors import InputError

# The order breaks ties. GB18030 also accepts most cp1252 text, such as "Müller"; its common subset GB2312 does not.
TEXT_ENCODINGS = ["utf_8", "utf_16", "utf_32", "gb2312", "cp1252", "gb18030"]


def check_encoding(encoding: str | None) -> None:
    try:
        if encoding is not None:
            "a".encode(encoding)
    except LookupError, ValueError:
        raise InputError(f"Unknown --encoding {encoding!r}. Pass a codec such as utf-8, gb18030 or cp1252.") from None


def convert_to_utf8(content: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """Return `content` as NFC-normalized UTF-8 with LF line endings, and a note if its encoding is uncertain."""
    text, detected_encoding = (_decode(content, encoding), "") if encoding else _detect_and_decode(content)
    if text is None or "\0" in text:
        raise InputError(
            f"The file is not text in {encoding or 'UTF-8, UTF-16, GB18030 or cp1252'}. Pass its encoding with "
            "--encoding or, if it is binary, give it the suffix of its format (such as .xlsx, .mat or .npz)."
        )
    text = unicodedata.normalize("NFC", text.removeprefix("\ufeff"))
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    is_uncertain = detected_encoding and not detected_encoding.startswith("utf") and not content.isascii()
    return text.encode(), [
        f"decoded the text as {detected_encoding} (change it with --encoding)"
    ] if is_uncertain else []


def _decode(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line_number = content[: error.start].decode(encoding, errors="replace").count("\n") + 1
        raise InputError(
            f"line {line_number}: Byte 0x{error.object[error.start]:02x} is not valid in --encoding {encoding}."
        ) from None


def _detect_and_decode(content: bytes) -> tuple[str | None, str]:
    # The heuristics are made for prose, and reject or misread some tables. With an infinite threshold they only order
    # the valid encodings, after valid Unicode. No language reaches a coherence of 2, which disables that test.
    matches = charset_normalizer.from_bytes(
        content, threshold=math.inf, cp_isolation=TEXT_ENCODINGS, preemptive_behaviour=False, language_threshold=2
    )
    match = min(matches, key=_rank_match, default=None)
    return (None, "") if match is None else (str(match), match.encoding)


def _rank_match(match: charset_normalizer.CharsetMatch) -> tuple[bool, float, int]:
    priority = min(index for index, name in enumerate(TEXT_ENCODINGS) if name in match.could_be_from_charset)
    return not match.encoding.startswith("utf"), match.chaos, priority
