"""The report of a population, and the pictures as files. The populations here are written down, not fitted."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import FancyArrowPatch
from scipy import special, stats

import irl
from irl.reporting import individuals as individuals_section
from irl.reporting import plots, sections
from irl.reporting.methods import methods
from irl.results.estimate import Estimate
from irl.results.variation import Coefficient, Correlation, Individual, Variation
from tests.oracles import model_of
from tests.simulated import individuals

pytestmark = pytest.mark.filterwarnings("error:constrained_layout")

TASK = model_of("ForagingAlone")
TRUTH = {"food": 4, "distance": 0.65, "discount": 0.8}
GUESSES = [f"--param={name}={value}" for name, value in TRUTH.items()]


def as_population(fit, own_values, n_trials=20):
    """Give a pooled fit these individuals, each with a narrow interval round its values."""

    def estimate(key, value):
        return Estimate(fit.parameters[key].parameter, value, "estimated", (0.9 * value, 1.05 * value))

    everyone = {
        name: Individual(n_trials, {key: estimate(key, value) for key, value in values.items()})
        for name, values in own_values.items()
    }
    spreads = [Coefficient(fit.parameters[key].parameter, None, 0.5, (0.2, 0.9)) for key in ("distance", "discount")]
    return replace(fit, variation=Variation(spreads=tuple(spreads), individuals=everyone, p_alike=0.002))


@pytest.fixture(scope="module")
def pooled():
    return irl.fit(TASK, individuals(TASK, [TRUTH] * 6, [10, 30, 10, 40, 20, 20]), plain=True)


@pytest.fixture(scope="module")
def population(pooled):
    return as_population(pooled, {f"sim0-{i}": {"distance": 0.4 + i / 10, "discount": 0.6 + i / 20} for i in range(6)})


def reported(results, folder):
    irl.report(results, folder / "report.html", workers=1)
    return (folder / "report.html").read_text(encoding="utf-8").replace("\N{NO-BREAK SPACE}", " ")


def stretches(axes):
    return sorted(tuple(segment[:, 0]) for lines in axes.collections for segment in lines.get_segments())


def test_gaps_are_drawn_and_written_as_gaps(pooled, population, tmp_path):
    two_pieces = replace(pooled.parameters["discount"], interval=(0, 0.9), gaps=((0.2, 0.6),))
    split = replace(pooled, parameters=pooled.parameters | {"discount": two_pieces})
    (axes,) = plots.groups({"a": split}, pooled=split).axes
    assert stretches(axes) == [(0, 0.2), (0.6, 0.9)]
    bands = [(band.get_x(), band.get_x() + band.get_width()) for band in axes.patches]
    np.testing.assert_allclose(bands, stretches(axes))

    variation = replace(population.variation, individuals={"Ann": Individual(3, {"discount": two_pieces})})
    fit = replace(population, variation=variation).without_data()
    assert stretches(plots.individuals(fit).axes[0]) == [(0, 0.2), (0.6, 0.9)]
    assert "(0.000 to 0.200 or 0.600 to 0.900)" in reported(fit, tmp_path)


def test_an_undetermined_individual_has_no_dot_and_its_open_end_has_an_arrow(population):
    unbounded = Estimate(population.parameters["distance"].parameter, 30.0, "unbounded", (2, np.inf))
    variation = replace(population.variation, individuals={"$a$": Individual(3, {"distance": unbounded})})
    fit = replace(population, variation=variation)
    (axes,) = plots.individuals(fit).axes
    assert [line.get_marker() for line in axes.lines] == [">"] and axes.get_xlim()[1] < 30
    assert [line.get_label() for line in plots.distribution(fit).axes[0].lines] == ["fitted population"]


def test_the_density_is_the_normal_one_carried_to_the_natural_scale(population):
    discount, distance = (axes.lines[0].get_data() for axes in plots.distribution(population).axes)
    np.testing.assert_allclose(distance[1], stats.norm.pdf(distance[0], population["distance"], 0.5))

    def share_below(x):
        return stats.norm.cdf(special.logit(x / 0.999), special.logit(population["discount"] / 0.999), 0.5)

    x, density = discount
    np.testing.assert_allclose(density, (share_below(x + 1e-6) - share_below(x - 1e-6)) / 2e-6, rtol=1e-4)


@pytest.mark.parametrize(
    ("median", "spread", "words"),
    [
        ({}, {"value": 0.0}, "spread is 0"),
        ({}, {"is_determined": False}, "do not"),
        ({"status": "not_identified"}, {}, "do not"),
        ({"value": 0.0, "status": "at_bound"}, {}, "do not"),
    ],
)
def test_no_density_is_drawn_that_the_data_do_not_give(population, median, spread, words):
    parameters = population.parameters | {"discount": replace(population.parameters["discount"], **median)}
    variation = replace(population.variation, spreads=(replace(population.variation.spreads[1], **spread),))
    (axes,) = plots.distribution(replace(population, parameters=parameters, variation=variation), ["discount"]).axes
    assert [line.get_label() for line in axes.lines] == ["individuals"] and words in axes.texts[0].get_text()


def test_individuals_that_are_shrunk_together_are_not_magnified_apart(pooled):
    fit = as_population(pooled, {"a": {"distance": 0.6}, "b": {"distance": 0.6001}})
    variation = replace(fit.variation, spreads=(replace(fit.variation.spreads[0], value=0.0),))
    (axes,) = plots.distribution(replace(fit, variation=variation)).axes
    assert np.ptp(axes.get_xlim()) > 0.5


def test_a_population_is_reported_whole_and_nobody_is_refitted(population, tmp_path, monkeypatch):
    monkeypatch.delattr(individuals_section, "fit_individuals")
    discount = population.parameters["discount"].parameter
    variation = replace(
        population.variation,
        formulas=("discount ~ <b>",),
        effects=(Coefficient(discount, "<b>[T.$x$]", 0.31, (0.1, 0.5), 0.004),),
        correlations=(Correlation("distance", "discount", -0.25, (-0.7, 0.3)),),
    )
    page = reported(replace(population, variation=variation), tmp_path)
    for heading in ("The population", "Effects of covariates", "Individuals", "Check of fit", "References"):
        assert f"<h3>{heading}</h3>" in page
    low, high = stats.norm.interval(0.95, population["distance"], 0.5)
    for phrase in (f"{low:#.4g} to {high:#.4g}", "-0.70 to 0.30", "p = 0.004", "&lt;b&gt;[T.$x$]</text>"):
        assert phrase in page
    for phrase in ("normal for distance and logit-normal for discount", "shared food", "Train, K. E.", "formulaic"):
        assert phrase in page
    assert "<td>sim0-5</td><td>20</td><td>0.850 (0.765 to " in page
    assert "<b>" not in page and "<script" not in page and "design effect" not in page


def test_the_methods_give_the_equations_and_sources_of_this_fit_only(pooled, tmp_path):
    page = reported(pooled.without_data(), tmp_path)
    for phrase in ("V(s) = log Σ exp Q", "Ziebart et al. 2010", "1255–1262", "Giwa, B. H.", "Zheng, L."):
        assert phrase in page
    for untrue in ("Train", "formulaic", "lapse rate", "Habit", "marginal", "κ"):
        assert untrue not in page

    (paragraph,) = methods({"": replace(pooled.without_data(), model=irl.Lapse(irl.Planner(discounting="hyperbolic")))})
    assert "ε/n" in paragraph and "1 / (1 + κk)" in paragraph
    (paragraph,) = methods({"": replace(pooled.without_data(), model=irl.Planner(likelihood="trajectory", horizon=30))})
    assert "Z(s₀)" in paragraph and "causal" not in paragraph


def widths(axes):
    return [patch.get_linewidth() for patch in axes.patches if isinstance(patch, FancyArrowPatch)]


def test_a_populations_moves_and_routes_come_from_its_individuals():
    truths = [{"food": 8, "distance": distance, "discount": 0.5} for distance in (3, -3)]
    pooled = irl.fit(TASK, individuals(TASK, truths, 400), fixed={"food": 8, "discount": 0.5}, plain=True)
    population = as_population(pooled, {"sim0-0": truths[0], "sim0-1": truths[1]})

    def n_outside(fit):
        return sum(not count.low <= count.observed <= count.high for count in irl.route_frequencies(fit))

    assert n_outside(population) <= 3 < 9 <= n_outside(pooled)

    def largest_error(fit):
        observed, predicted = map(widths, plots.moves(fit).axes)
        return np.abs(np.sort(observed)[-10:] - np.sort(predicted)[-10:]).max()

    assert largest_error(population) < 0.3 < largest_error(pooled)


def test_predicted_moves_follow_habit():
    truth = TRUTH | {"habit": 6, "habit_memory": 0.9}
    trials = irl.Habit().simulate(TASK, truth, 300, seed=0, max_steps=8)
    observed, predicted = plots.moves(irl.fit(irl.Habit(), [(TASK, trials)], fixed=truth, plain=True)).axes
    assert max(widths(predicted)) == pytest.approx(max(widths(observed)), rel=0.05)


def test_a_thousand_individuals_take_no_more_room_than_fifty(pooled, tmp_path):
    def crowd(count):
        discounts = np.linspace(0.1, 0.9, count)
        return as_population(pooled, {f"id{i}": {"discount": value} for i, value in enumerate(discounts)})

    few, many = plots.individuals(crowd(50)), plots.individuals(crowd(1000))
    assert few.get_figheight() == many.get_figheight() and len(stretches(many.axes[0])) == 1000
    page = reported(crowd(1000).without_data(), tmp_path)
    assert '<figure class="long"' in page and "<td>id999</td>" in page and len(page) < 1_000_000


def test_a_costly_pooled_fit_refits_only_those_with_most_trials(pooled, tmp_path, monkeypatch):
    monkeypatch.setattr(individuals_section, "_REFIT_BUDGET", 0)
    page = reported(pooled, tmp_path)
    assert "only the 4 individuals with most trials, of 6" in page
    assert re.findall(r"<td>(sim0-\d)</td><td>10</td><td></td>", page) == ["sim0-0", "sim0-2"]
    alone = irl.fit_individuals(pooled, workers=1)["sim0-3"].parameters["discount"]
    assert f"{alone.value_text} ({alone.interval_text})" in page


@pytest.fixture
def sheet(cli):
    cli("simulate", "sheet.csv", "--array=pentagon", "--trials=60", *GUESSES)
    table = pd.read_csv("sheet.csv").assign(group=["../A b", "a/B", "é" * 300] * 20, half=["x", "y"] * 30)
    table.to_csv("sheet.csv", index=False)
    return ["sheet.csv", "--array=pentagon", "--route=route", "--plain"]


def test_a_validation_that_was_asked_for_is_shown_once_and_not_repeated(cli, sheet, monkeypatch):
    monkeypatch.delattr(sections, "validate")
    assert not cli("fit", *sheet, "--by=half", "--validate", "--report=report.html").error
    assert Path("report.html").read_text(encoding="utf-8").count("Held-out prediction") == 2  # one for each group


def test_pictures_have_safe_and_distinct_names(cli, sheet, monkeypatch):
    monkeypatch.delattr(sections, "validate")  # no picture needs it
    assert "Saved 10 pictures" in cli("fit", *sheet, "--by=group", "--pictures=out", "--picture-format=svg").out
    names = {path.name for path in Path("out").iterdir()}
    assert {"groups-discount.svg", "A-b-moves.svg", "a-B-moves-2.svg", f"{'é' * 50}-routes.svg"} < names
    assert sorted(path.name for path in Path().iterdir()) == ["out", "sheet.csv"]


@pytest.mark.parametrize(
    ("options", "suffix", "start"), [([], "png", b"\x89PNG"), (["--picture-format=pdf"], "pdf", b"%PDF")]
)
def test_the_pictures_are_those_of_the_report(cli, sheet, options, suffix, start):
    cli("fit", *sheet, "--pictures=out", "--report=out/report.html", *options)
    assert Path("out/report.html").read_text(encoding="utf-8").count("<svg") == 3
    for name in ("profile", "moves", "routes"):
        assert Path(f"out/{name}.{suffix}").read_bytes().startswith(start)


def test_letters_that_the_font_lacks_are_pointed_out_and_kept_in_svg(cli, sheet):
    pd.read_csv("sheet.csv").assign(half=["猴", "y"] * 30).to_csv("sheet.csv", index=False)
    assert "font lacks" in cli("fit", *sheet, "--by=half", "--pictures=out", "--picture-format=pdf").out
    assert "font lacks" not in cli("fit", *sheet, "--by=half", "--pictures=out", "--picture-format=svg").out
    assert "猴 (30)</text>" in Path("out/groups-discount.svg").read_text(encoding="utf-8")
