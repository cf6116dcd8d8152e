import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import irl
from tests.oracles import model_of

NAMES = ["<script>", "$x$", "[red]"]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def opened(path):
    """The page's text, its pictures' text, and anything that it fetched or complained of."""
    browser_path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not browser_path and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser, events = playwright.chromium.launch(executable_path=browser_path, args=QUIET), []
        page, address = browser.new_page(), Path(path).resolve().as_uri()
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error))
        page.goto(address)
        assert events == [address] and not page.locator("script").count()
        return page.locator("h2, h3, td").all_inner_texts(), page.locator("svg text").all_text_contents()


def test_names_show_as_typed_in_the_page_the_plots_and_the_terminal(cli):
    cli(
        "simulate",
        "sheet.csv",
        "--array=z",
        "--trials=90",
        "--param=food=8",
        "--param=distance=1",
        "--param=discount=0.5",
    )
    pd.read_csv("sheet.csv").assign(group=NAMES * 30, who=["$a$", "\x1b[31m"] * 45).to_csv("sheet.csv")
    out = cli(
        "compare", "sheet.csv", "--array=z", "--route=route", "--by=group", "--individual=who", "--report=report.html"
    ).out
    page, pictures = opened("report.html")
    for name in NAMES:
        assert f"== {name} ==" in out and name in page and f"{name} (30)" in pictures
    assert {"Side by side", "Routes", "Held-out prediction", "Individuals", "The rows of sheet.csv", "Methods"} < set(
        page
    )
    assert "$a$ (15)" in pictures
    assert "\x1b" not in cli("fit", "sheet.csv", "--array=z", "--route=route", "--by=who").out


def test_competition_grids_checks_and_loaded_fits_are_reported(cli):
    cli("demo", "--competition", "--report=game.html", "--json=fit.json")
    page, pictures = opened("game.html")
    assert "The level-k ladder" in page and {"subordinate discount", "Dominant, predicted"} < set(pictures)

    grid = model_of("GridWorld", walls=[(2, 2)])
    fit = irl.fit(grid, irl.simulate(grid, {"goal": 5, "discount": 0.8}, 50, seed=0, max_steps=20))
    irl.report([fit, irl.check(grid, fit, steps=1), irl.Fit.load("fit.json")], "grid.html")
    page, pictures = opened("grid.html")
    assert "The agent check" in page and {"Reward", "Policy"} < set(pictures)
