import pytest

from jaxdehaze.cli import main


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs `jaxdehaze …` in an empty folder and returns its output; with `fails`, checks its one-line error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=None):
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert status == (1 if fails else 0), printed.err
        if fails:
            assert printed.err.splitlines()[-1].startswith("jaxdehaze: error: ")
            assert fails in printed.err.splitlines()[-1]
        return printed

    return run
