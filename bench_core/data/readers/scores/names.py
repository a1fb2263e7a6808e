"""Classify the names of the columns and rows in a table of scores."""

import re
import unicodedata
from enum import Enum, auto


class ColumnRole(Enum):
    DATASET = auto()
    METHOD = auto()
    SCORE = auto()
    REPEAT = auto()
    IDENTIFIER = auto()
    SIZE = auto()
    MEASUREMENT = auto()
    OTHER = auto()


_SIZE_NOUNS = (
    r"(row|col|column|sample|instance|example|object|observation|obs|record|case|pattern|point|inst|feature|feat|"
    r"attribute|attr|att|variable|gene|class|classe|label|dim|dimension|dimensionality|size|length|train|test)s?"
)
_SIZE_PREFIXES = r"(n|no|nr|nb|num|number|total|sample|dataset|data|set|train|training|test)(of)?"
_IDENTIFIER_NOUNS = r"(id|index|idx|no|nr|num|number|key)"
# Matched against normalized names, in this order.
_ROLE_PATTERNS = {
    ColumnRole.DATASET: r"(dataset|data|set|problem|task|benchmark)s?(name|id)?|数据集",
    ColumnRole.METHOD: r"(method|algorithm|algo|model|learner|selector|approach|classifier)s?(name|id)?",
    ColumnRole.SCORE: r"(value|score|result)s?",
    ColumnRole.REPEAT: r"(cv|random|outer|inner)?(repeat|repetition|rep|replicate|replication|fold|seed|run|shuffle|"
    rf"trial)s?{_IDENTIFIER_NOUNS}?|randomstate",
    ColumnRole.IDENTIFIER: r"(row|line|item|serial|s|sr|sl|dataset|data|ds|set|task|problem|openml|uci|experiment)?"
    rf"{_IDENTIFIER_NOUNS}|row|rownames?|name|serial|sn|did|uid|uuid|identifier|unnamed\d+|level\d|编号|序号|",
    ColumnRole.SIZE: rf"({_SIZE_PREFIXES})?{_SIZE_NOUNS}(count|size|num|number)?|n|count|year|ir|imbalance(ratio)?|"
    r"样本数|特征数|类别数",
    ColumnRole.MEASUREMENT: r"(fit|train|training|test|score|cpu|wall|run|elapsed|total)?"
    r"(time|seconds|secs?|duration|elapsed)(s|ms|secs?|seconds)?|memory(mb)?|timestamp|date|n?selected|"
    r"(score|accuracy)?(std|sd|stdev|stderr)|notes?|comments?",
}
_ABBREVIATED_SIZE_NAMES = {"c", "d", "k", "m", "p"}
_MEAN_WORDS = (
    r"means?|averages?|averaged|avg|ave|aver|median|overall|totals?|geomean|平均值?|均值|合计|总计|mittelwert|"
)
_MEAN_WORDS += r"durchschnitt|moyenne|promedio"
_DEVIATION_WORDS = r"std|stdev|stddev|stderr|sd|deviation|variance"
_SUMMARY_WORDS = (
    rf"{_MEAN_WORDS}|{_DEVIATION_WORDS}|(mean|average|avg|median|total)(rank|score|acc|accuracy)s?|rank(ing)?s?|"
    r"wins?|ties?|loss|losses|wtl|wdl|wlt|wintieloss|summary|pvalue|friedman|平均排名"
)
# A data set or a method may have one of these names.
_EXTREME_WORDS = r"all|sum|min|max|minimum|maximum|best|worst|count|var|media"
_QUALIFIER_WORDS = (
    r"of|on|over|across|the|and|per|no|number|data|sets?|datasets?|methods?|results?|scores?|values?|acc|accuracy|"
    r"errors?|f|auc|geometric|geo|harmonic|arithmetic|weighted|macro|micro|grand|standard|st|dev|draws?|\d+"
)


def normalize_name(name: str) -> str:
    return "".join(_split_words(name))


def _split_words(name: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFKC", name).casefold())


def get_column_role(name: str) -> ColumnRole:
    key = normalize_name(name)
    role = next((role for role, pattern in _ROLE_PATTERNS.items() if re.fullmatch(pattern, key)), ColumnRole.OTHER)
    if role is ColumnRole.OTHER and name.startswith("#"):
        return ColumnRole.SIZE
    return ColumnRole.IDENTIFIER if role is ColumnRole.OTHER and re.search(r"[\s_.](?i:id)$", name) else role


def is_abbreviated_size_name(name: str) -> bool:
    return normalize_name(name) in _ABBREVIATED_SIZE_NAMES


def is_summary_name(name: str, *, include_extremes: bool = False) -> bool:
    """Return whether `name` consists of summary words, such as "Avg. rank", and their qualifiers."""
    if re.fullmatch(_SUMMARY_WORDS, normalize_name(name)):
        return True
    pattern = f"{_SUMMARY_WORDS}|{_EXTREME_WORDS}" if include_extremes else _SUMMARY_WORDS
    words = [word for word in _split_words(name) if not re.fullmatch(_QUALIFIER_WORDS, word)]
    # A single number after a word is part of a name, such as "sd1" or "mean-2".
    is_numbered = bool(re.fullmatch(r"[^\W\d]+[-_ ]?\d+", name))
    has_summary_word = any(re.fullmatch(pattern, word) for word in words)
    are_known = all(re.fullmatch(f"{pattern}|all", word) for word in words)
    return has_summary_word and are_known and not is_numbered


def has_summary_word(name: str) -> bool:
    return any(re.fullmatch(f"{_SUMMARY_WORDS}|{_EXTREME_WORDS}", word) for word in _split_words(name))


def is_derived_name(name: str, other_names: list[str]) -> bool:
    """Return whether `name` is the deviation or rank of another column, as `A_std` is of `A` or of `A_mean`."""
    words = _split_words(name)
    stem = [word for word in words if not re.fullmatch(f"{_DEVIATION_WORDS}|rank", word)]
    return stem != words and any(
        stem == [word for word in _split_words(other) if not re.fullmatch(f"{_MEAN_WORDS}|score|acc|accuracy", word)]
        for other in other_names
    )
