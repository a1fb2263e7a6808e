"""Decide whether two spellings are one class or category, or two."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from bench_core.data.readers.cells import Cells, Quoting
from bench_core.data.readers.numbers import parse_exact_number
from bench_core.data.readers.raw_table import format_truncated_list
from bench_core.plugin_api.errors import InputError

# With this many pairs such as a and A, the values are an alphabet and not typing errors.
MIN_ALPHABET_PAIRS = 10
_SHORT_WORDS = ("no", "ok", "up")
_PADDING_PATTERN = re.compile(r"[+-]?(?P<leading>0+(?=\d))?\d*([.,](\d*[1-9](?P<trailing>0*)|0*))?")


class Spelling(NamedTuple):
    text: str
    quoting: Quoting


class Relation(Enum):
    SAME = auto()
    DISTINCT = auto()
    AMBIGUOUS = auto()


def compute_key(text: str) -> Hashable:
    """Return a value that is equal for all the spellings that may have the same meaning."""
    number = parse_exact_number(text)
    return _normalize_text(text).casefold() if number is None else number


def _normalize_text(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    return text.removesuffix(".") if len(text) > 2 else text


def compare_spellings(first: Spelling, second: Spelling) -> Relation:
    """Compare two different texts with the same key."""
    quoting = min(first.quoting, second.quoting)
    if quoting is Quoting.DECLARED:
        return Relation.DISTINCT
    if parse_exact_number(first.text) is None:
        is_same = _are_case_variants(_normalize_text(first.text), _normalize_text(second.text))
    else:
        is_same = quoting < Quoting.SELECTIVE and _get_padding(first.text) == _get_padding(second.text)
    if is_same:
        return Relation.SAME
    return Relation.AMBIGUOUS if quoting is Quoting.NONE else Relation.DISTINCT


def _get_padding(number_text: str) -> tuple[str, str]:
    """Return the zeros that distinguish codes: 01 from 1, and 2.10 from 2.1, but not 1.0 from 1."""
    match = _PADDING_PATTERN.fullmatch(number_text)
    return (match["leading"] or "", match["trailing"] or "") if match else ("", "")


def _are_case_variants(first: str, second: str) -> bool:
    """Return whether the texts differ only as yes, Yes and YES do, and are too long to be codes such as Aa."""
    if len(first) <= 2 and first.casefold() not in _SHORT_WORDS:
        return first == second
    word_pairs = zip(*(re.findall(r"[^\W\d_]+", text) for text in (first, second)), strict=False)
    return all(
        words[0] == words[1] or all(word in (word.lower(), word.upper(), word.capitalize()) for word in words)
        for words in word_pairs
    )


def build_ambiguity_error(first: str, second: str, location: str, noun: str, hint: str = "") -> InputError:
    return InputError(
        f"{first!r} and {second!r} in {location} may be one {noun} or two. If they are one, use one spelling. "
        f"If they are two, rename one or, in a CSV file, enclose both in double quotes.{hint}"
    )


class Vocabulary:
    """The classes or categories of a column. `names` has the most frequent spelling of each."""

    def __init__(
        self, location: str, noun: str, *, is_verbatim: bool, accepts_ambiguity: bool = False, hint: str = ""
    ) -> None:
        """With `is_verbatim` nothing is merged, and with `accepts_ambiguity` ambiguous spellings are distinct."""
        self._location, self._noun, self._hint = location, noun, hint
        self._is_verbatim, self._accepts_ambiguity = is_verbatim, accepts_ambiguity
        self._spellings_by_key: dict[Hashable, list[Spelling]] = defaultdict(list)
        self.names: list[Spelling] = []
        self.indices: dict[str, int] = {}

    def add_cells(self, cells: Cells, notes: list[str]) -> np.ndarray:
        """Add the texts of `cells`, and return the index in `names` of each."""
        letters = {text for text in cells.texts if len(text) == 1}
        is_alphabet = sum(text.islower() and text.upper() in letters for text in letters) >= MIN_ALPHABET_PAIRS
        merges = []
        for code in np.argsort(-cells.count_rows(), kind="stable").tolist():
            text = cells.texts[code]
            if text in self.indices:
                continue
            is_exact = self._is_verbatim or (is_alphabet and text in letters)
            spelling = Spelling(text, Quoting.DECLARED if is_exact else cells.quoting[code])
            index = self._find_index(spelling)
            if index is None:
                index = len(self.names)
                self.names.append(Spelling(text, cells.quoting[code]))
            else:
                merges.append(f"{text!r} into {self.names[index].text!r}")
            self.indices[text] = index
            self._spellings_by_key[compute_key(text)].append(spelling)
        if merges:
            notes.append(f"merged {format_truncated_list(merges)} in {self._location}")
        return np.array([self.indices[text] for text in cells.texts], dtype=np.int64)

    def _find_index(self, spelling: Spelling) -> int | None:
        """Return the index in `names` of the entry that `spelling` is a variant of, or None."""
        matches = {}
        for other in self._spellings_by_key.get(compute_key(spelling.text), ()):
            relation = compare_spellings(other, spelling)
            if relation is Relation.SAME:
                matches[self.indices[other.text]] = other
            if (relation is Relation.AMBIGUOUS and not self._accepts_ambiguity) or len(matches) > 1:
                raise build_ambiguity_error(other.text, spelling.text, self._location, self._noun, self._hint)
        return next(iter(matches), None)
