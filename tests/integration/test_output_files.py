"""No command overwrites a file that featbench did not write."""

import shutil

import pytest

import bench_core
from bench_core import InputError
from bench_core.api.runs import rebuild_report
from bench_core.reporting import writer
from bench_core.reporting.score_file import rank_file
from run_helpers import ROOT, write_file

OPTIONS = {"datasets": "iris", "methods": "majority", "jobs": 1}
SCORES = "dataset,A,B\np,1,2\nq,3,4\n"


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def finished_directory(tmp_path_factory):
    bench_core.run(out=(directory := tmp_path_factory.mktemp("finished")), **OPTIONS)
    return directory


@pytest.fixture
def output_directory(finished_directory, tmp_path):
    return shutil.copytree(finished_directory, tmp_path / "out")


@pytest.mark.parametrize(
    "name",
    [
        *("references.bib", "results.csv", "grids.csv", "report.html", "workers.log", ".report", ".lock", "tables"),
        *("tables/evolving-inheritance-accuracy.tex", "figures/evolving-features.pdf"),
    ],
)
def test_user_file_is_refused_before_run(name, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    path = write_file(tmp_path / name, "the user's content")
    with pytest.raises(InputError, match=f"refusing to overwrite .*{path.name}"):
        bench_core.run(out=tmp_path, **OPTIONS)
    assert read_files(tmp_path) == {path: b"the user's content"}


def test_unrelated_user_files_are_kept(output_directory):
    paths = [
        write_file(output_directory / name, "text")
        for name in ("paper.tex", "figures/evolving-idea.pdf", "results.csv.part")
    ]
    rebuild_report(output_directory)
    assert [path.read_text() for path in paths] == ["text"] * 3


def test_edited_report_file_is_refused(output_directory):
    write_file(output_directory / "references.bib", "@article{mine}")
    expected = read_files(output_directory)
    with pytest.raises(InputError, match=r"references\.bib"):
        rebuild_report(output_directory)
    assert read_files(output_directory) == expected


def test_directory_without_hidden_files_is_usable(output_directory):
    (output_directory / ".report").unlink()
    bench_core.run(out=output_directory, **OPTIONS | {"methods": "pa"})
    assert "majority" not in (output_directory / "results.csv").read_text()


def test_interrupted_report_is_usable(output_directory, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(writer, "render_page", lambda *_: 1 / 0)
        rebuild_report(output_directory)
    bench_core.run(out=output_directory, **OPTIONS)
    assert (output_directory / "report.html").exists()


def test_released_directory_is_usable(tmp_path):
    shutil.unpack_archive(ROOT / "tests/regression/format_1.zip", tmp_path)
    shutil.copytree(tmp_path / "expected", tmp_path / "store", dirs_exist_ok=True)
    bench_core.run(out=tmp_path / "store", **OPTIONS)
    assert not (tmp_path / "store/grids.csv").exists()


def test_rank_replaces_only_its_own_diagrams(tmp_path):
    scores = write_file(tmp_path / "scores.csv", SCORES)
    assert list(rank_file(scores, True, tmp_path)) == list(rank_file(scores, True, tmp_path))
    write_file(tmp_path / "scores-rank-intervals.pdf", "%PDF the user's")
    expected = read_files(tmp_path)
    with pytest.raises(InputError, match=r"refusing to overwrite .*scores-rank-intervals\.pdf"):
        list(rank_file(scores, False, tmp_path))
    assert read_files(tmp_path) == expected
