import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from irl.cli import main

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("FORAGE_IRL_DATA"):
        pytest.skip("FORAGE_IRL_DATA does not name the folder of real data")
    return Path(os.environ["FORAGE_IRL_DATA"]).resolve()


class Outcome(NamedTuple):
    out: str  # on one line, since the terminal's is wrapped
    error: str | None


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run the command in a scratch folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["forage-irl", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return Outcome(" ".join(out.split()), f"{stop.value.code} {err}" if stop.value.code else None)

    return run
