import pytest

from bench_core.reporting.score_file import rank_file

# Data set u has a missing score, so it is excluded from the ranks.
SCORES_CSV = """dataset,A,B,C
p,0.9,0.8,0.7
q,0.85,0.85,0.6
r,0.7,0.75,0.65
s,0.95,0.9,0.9
t,0.8,0.7,0.6
u,0.5,,0.1
"""


def run_rank(directory, higher_is_better=True):
    (directory / "scores.csv").write_text(SCORES_CSV)
    return "\n".join(rank_file(directory / "scores.csv", higher_is_better, directory))


def parse_mean_ranks(output):
    return [line.split()[:2] for line in output.splitlines()[3:6]]


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("rank")


@pytest.fixture(scope="module")
def rank_output(output_directory):
    return run_rank(output_directory)


def test_rank_prints_mean_ranks(rank_output):
    assert parse_mean_ranks(rank_output) == [["A", "1.30"], ["B", "1.80"], ["C", "2.90"]]


def test_rank_prints_critical_difference(rank_output):
    assert "CD = 1.482" in rank_output


def test_rank_prints_reader_notes(rank_output):
    assert "Excluded data sets with a missing score: u." in rank_output


@pytest.mark.usefixtures("rank_output")
def test_rank_writes_critical_difference_diagram(output_directory):
    assert (output_directory / "scores-critical-difference.pdf").exists()


def test_rank_reverses_order_when_lower_is_better(tmp_path):
    assert parse_mean_ranks(run_rank(tmp_path, higher_is_better=False))[0] == ["C", "1.10"]


def test_rank_reads_stated_encoding(tmp_path):
    (tmp_path / "scores.csv").write_text(SCORES_CSV.replace("A,", "Метод,"), encoding="cp1251")
    assert "Метод has the best" in "".join(rank_file(tmp_path / "scores.csv", True, tmp_path, "cp1251"))
