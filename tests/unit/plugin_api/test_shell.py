import shlex

import pytest

from bench_core.plugin_api.shell import format_command

WINDOWS_FORMS = {
    "--only-repeat": "--only-repeat",
    "top-f:k=5": "top-f:k=5",
    r"C:\data\温度.csv": r"C:\data\温度.csv",
    "top-f:k=5,x=1": '"top-f:k=5,x=1"',
    "mine:mode='a b'": "\"mine:mode='a b'\"",
    "weight (kg)": '"weight (kg)"',
    r"C:\My Data\a.csv": r'"C:\My Data\a.csv"',
    "C:\\My Data\\": r'"C:\My Data\\"',
    "a&b|c^d;e<f>g": '"a&b|c^d;e<f>g"',
    "@all": '"@all"',
    "-a.b": '"-a.b"',
    "": '""',
    'a" & b': '"a"" & b"',
    "5% of US$": '"5% of US$"',
    "price$usd": 'price"$"usd',
    "a%PATH%.csv": 'a"%"PATH"%."csv',
    "$(exit)": '"`$(exit)"',
    "a`b\n\u201d": '"a``b`n`\u201d"',
}


@pytest.mark.parametrize(("argument", "expected"), WINDOWS_FORMS.items())
def test_windows_argument_is_quoted(argument, expected, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        command = format_command(["featbench", argument])
    assert command == f"featbench {expected}"


def test_posix_command_round_trips(monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    assert shlex.split(format_command(list(WINDOWS_FORMS))) == list(WINDOWS_FORMS)
