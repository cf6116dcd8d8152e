"""Runs each page's `python` and `sh` blocks in order. `console` blocks are for installing and for long studies."""

import os
import re
import shlex

import pytest

from scripts.figures import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.filterwarnings("ignore::UserWarning:minari")
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, cli, tmp_path, monkeypatch, request):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    names = {}
    for language, code in examples(page):
        if "FORAGE_IRL_DATA" in code:
            monkeypatch.setenv("FORAGE_IRL_DATA", str(request.getfixturevalue("real_data")))
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.replace("\\\n", "").splitlines():
            program, *arguments = map(os.path.expandvars, shlex.split(line, comments=True))
            assert program == "forage-irl" and cli(*arguments).error is None


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_tables_are_filled(page):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    assert not re.search(r"-->\s*<!-- /", text)
