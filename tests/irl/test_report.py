import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import FancyArrowPatch
from playwright.sync_api import sync_playwright

import irl
from forage_envs import TabularModel, competition_game
from forage_envs.worlds.competitors import level0
from irl.reporting import plots
from irl.reporting.methods import methods
from irl.studies.routes import RouteCount
from tests.oracles import model_of
from tests.simulated import individuals

pytestmark = pytest.mark.filterwarnings("error:constrained_layout")

TRUTH = {"food": 4, "distance": 0.65, "discount": 0.8}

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


def on_first_action(situations, n_actions):
    flags = np.zeros((n_actions, len(situations.state)))
    flags[0] = 1
    return flags


class Biased(irl.Wrapper):
    """Another model, with a bias towards action 0."""

    def own_parameters(self, task):
        return [irl.Parameter("bias")]

    def adjust(self, logits, values, task, situations):
        flags = on_first_action(situations, task.n_actions)
        return irl.Logits(logits.values + values[0] * flags, np.concatenate([logits.slopes, [flags]]))


class OnlyBias(irl.Model):
    """No reward and no discount: a bias towards action 0, which is scanned like a discount."""

    def parameters(self, task):
        return [irl.Parameter("$bias$", lower=0, upper=0.5, searched_globally=True)]

    def logits(self, task, situations):
        flags = on_first_action(situations, task.n_actions)
        return lambda theta, workspace, with_slopes: irl.Logits(theta[0] * flags, flags[None])


def reported(results, folder):
    irl.report(results, folder / "report.html", workers=1)
    return (folder / "report.html").read_text(encoding="utf-8")


def arrows(axes):
    return [patch for patch in axes.patches if isinstance(patch, FancyArrowPatch)]


def widths(axes):
    return [arrow.get_linewidth() for arrow in arrows(axes)]


def test_a_wrapped_planner_is_reported_and_so_is_its_file_without_the_model(tmp_path):
    task = model_of("ForagingAlone")
    fit = irl.fit(Biased(), [(task, individuals(task, [TRUTH] * 2, 20))])
    page = reported(fit, tmp_path)
    for phrase in ("How far ahead", "Routes", "It predicts unseen", "Individuals", f"<p>{fit.model.describe()}"):
        assert phrase in page

    fit.save(tmp_path / "fit.json")
    loaded = irl.Fit.load(tmp_path / "fit.json")
    page = reported({"a": loaded, "b": loaded}, tmp_path)
    assert "Side by side" in page and "own class Biased" in page and "Routes" not in page
    for plot in (plots.moves, plots.routes):
        with pytest.raises(irl.InputError, match="does not hold its trials"):
            plot(loaded)
    with pytest.raises(irl.InputError, match="your own class Biased"):
        plots.maps(model_of("GridWorld"), loaded)


def test_wrapped_competitors_are_reported(tmp_path):
    game = competition_game()
    play = irl.simulate_play(game, TRUTH, 20, levels=(1, 1), seed=0)
    fit = irl.fit(Biased(irl.LevelK(levels=(1, 1))), [(game, play)], fixed=TRUTH)
    page = reported(fit, tmp_path)
    assert "dominant and subordinate, step by step" not in page
    for phrase in ("Subordinate, predicted", "It predicts unseen"):
        assert phrase in page


@pytest.mark.parametrize(("world", "heading"), [("ForagingAlone", "Routes"), ("GridWorld", "Policy")])
def test_a_model_without_reward_or_discount_is_reported(tmp_path, world, heading):
    task = model_of(world)
    trials = OnlyBias().simulate(task, {"$bias$": 0.3}, 20, seed=0, max_steps=6).named(np.array(["a", "b"] * 10))
    fit = irl.fit(OnlyBias(), [(task, trials)])
    page = reported([fit, fit], tmp_path)
    assert f"<h3>{heading}</h3>" in page and ">$bias$</text>" in page and "over [0, 0.5]" in page
    for untrue in ("discount", "How far ahead", "Reward", "Side by side"):
        assert untrue not in page
    assert plots.groups({"a": fit}, "$bias$").axes[0].get_xlim() == (0, 0.5)
    with pytest.raises(irl.InputError, match="no parameter 'discount'"):
        plots.groups({"a": fit})


def test_predicted_moves_come_from_the_fits_own_model():
    task = model_of("ForagingAlone")
    trials = Biased().simulate(task, TRUTH | {"bias": 4}, 1000, seed=0, max_steps=6)

    def misfit(model):
        observed, predicted = plots.moves(irl.fit(model, [(task, trials)], fixed=TRUTH, intervals=False)).axes
        return abs(max(widths(observed)) - max(widths(predicted)))

    assert misfit(Biased()) < 0.3 < misfit(irl.Planner())


@pytest.mark.parametrize(("role", "other"), [("dominant", "subordinate"), ("subordinate", "dominant")])
def test_moves_in_one_roles_view_of_a_game_start_from_its_own_platform(role, other):
    game = competition_game()
    view = game.model(role, level0(game, other))
    trials = irl.Trajectories([[view.layout.locate(("C1", "C3"))]], [[view.action_labels.index("C2")]])
    observed, _ = plots.moves(irl.fit(view, trials, fixed=TRUTH)).axes
    (arrow,) = arrows(observed)
    tail = arrow.get_path().vertices[0]
    nearest = np.linalg.norm(view.layout.points - tail, axis=1).argmin()
    assert view.layout.place_names[nearest] == "C1"


@pytest.fixture(scope="module")
def priced():
    """A fit to simulated choices, whose weight is named like an animal's discount."""
    task = TabularModel([[[1], [1]]], [[[0], [1]]], ["price.discount"])
    trials = irl.Trajectories([[0]] * 100, [[1]] * 90 + [[0]] * 10, individuals=list("abcde") * 20)
    return irl.fit(task, trials, fixed={"discount": 0.5}, population=False)


def test_a_weight_named_like_a_discount_is_drawn_as_a_weight(priced):
    (axes,) = plots.groups({"all": priced}, "price.discount").axes
    assert axes.get_xlim()[1] > priced.intervals["price.discount"][1] > np.log(9)
    assert axes.get_xlabel().startswith("price.discount,")


def test_the_methods_say_only_what_was_done(priced):
    (paragraph,) = methods({"all": priced})
    assert paragraph.startswith(priced.model.describe())
    assert "discount = 0.5" in paragraph and "design effect" in paragraph and "searched" not in paragraph

    few = replace(priced, n_individuals=4)
    shrunk = irl.fit(priced.data, ridge=2, intervals=False)
    about_few, about_shrunk = methods({"few": few, "shrunk": shrunk})
    assert "independent" in about_few and "design effect" not in about_few and about_few.endswith("to: few.")
    assert "ridge penalty of 2" in about_shrunk and "over [0, 0.999]" in about_shrunk
    assert "Intervals" not in about_shrunk


def test_long_names_of_routes_leave_room_for_the_counts(priced):
    counts = [RouteCount(", ".join(["C1 and B5"] * steps), 5, 4.0, 2.0, 7.0) for steps in (13, 13, 2, 9)]
    figure = plots.routes(priced, counts)
    figure.draw_without_rendering()
    (axes,) = figure.axes
    assert axes.get_position().width > 0.5
    boxes = [label.get_window_extent() for label in axes.get_yticklabels()]
    assert all(box.x0 >= 0 and box.count_overlaps(boxes) == 1 for box in boxes)
