import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irl
from forage_envs import TabularModel, competition_game, save_model
from irl.reporting.csv_files import OF_FITS, OF_PLANS
from irl.results.estimate import Estimate
from irl.results.variation import Coefficient, Correlation, Individual, Variation
from irl.studies.differences import Comparison, Difference
from scripts.figures import ROOT
from tests.oracles import model_of
from tests.simulated import individuals

TRUTH = {"food": 4, "distance": 0.65, "discount": 0.8}
GUESSES = [f"--param={name}={value}" for name, value in TRUTH.items()]
SHEET = ["sheet.csv", "--array=pentagon", "--route=route", "--plain"]
NAMES = ["=1+1", "-3", "@x", 'a "b", é']
SWEET = TabularModel([[[1], [1]]], [[[0], [1]]], ["sweet"])


@pytest.fixture(scope="module")
def pooled():
    task = model_of("ForagingAlone")
    return irl.fit(task, individuals(task, [TRUTH] * 3, [30, 20, 10]), plain=True)


@pytest.fixture
def sheet(cli):
    cli("simulate", "sheet.csv", "--array=pentagon", "--trials=60", *GUESSES)
    table = pd.read_csv("sheet.csv").assign(who=NAMES * 15, site=["+east"] * 30 + ["west"] * 30)
    table.to_csv("sheet.csv", index=False)
    return table


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def test_an_undetermined_estimate_is_missing_and_a_fixed_one_has_no_interval():
    fit = irl.fit(SWEET, irl.Trajectories([[0]] * 20, [[1]] * 20), fixed={"discount": 0.5}, plain=True)
    sweet, discount = fit.table().itertuples()
    assert np.isfinite(fit["sweet"]) and np.isnan(sweet.estimate)
    assert (sweet.status, sweet.low, sweet.high) == ("unbounded", fit.intervals["sweet"][0], np.inf)
    assert (discount.status, discount.estimate) == ("fixed", 0.5) and np.isnan([discount.low, discount.high]).all()
    assert fit.individuals.empty and fit.individuals.estimate.dtype == float


def test_spreads_effects_correlations_and_individuals_are_tabled_without_the_trials(pooled):
    food, discount = (pooled.parameters[key].parameter for key in ("food", "discount"))
    own = {
        "food": Estimate(food, 30.0, "unbounded", (3, np.inf)),
        "discount": Estimate(discount, 0.7, "estimated", (0, 0.9), gaps=((0.1, 0.4),)),
    }
    variation = Variation(
        effects=(Coefficient(discount, "sex[T.m]", 9.0, (1, np.inf), 0.01, is_determined=False),),
        spreads=(Coefficient(food, None, 0.0, (0, 2)), Coefficient(discount, None, 0.6, (0.2, 1.1))),
        correlations=(Correlation("food", "discount", None),),
        individuals={"Ann": Individual(7, own)},
    )
    fit = replace(pooled, variation=variation).without_data()
    table = fit.table()[3:]
    assert table.kind.tolist() == ["spread", "spread", "effect", "correlation"]
    assert table.scale.tolist() == ["natural", "logit", "logit", "correlation"]
    assert table.status.tolist() == ["at_bound", "estimated", "unbounded", "not_identified"]
    np.testing.assert_array_equal(table.estimate, [0, 0.6, np.nan, np.nan])
    np.testing.assert_array_equal(
        fit.individuals[["n_trials", "estimate", "low", "high"]], [[7, np.nan, 3, np.inf], [7, 0.7, 0, 0.9]]
    )
    assert fit.individuals.gaps[1] == "0.1 to 0.4"


def test_a_pooled_fit_counts_trials_but_gives_nobody_a_value(pooled):
    table = pooled.individuals
    assert table[table.parameter == "discount"].n_trials.tolist() == [30, 20, 10]
    assert table[["estimate", "low", "high"]].isna().all(axis=None) and set(table.status) == {"pooled"}
    with pytest.raises(irl.InputError, match="loaded from a file"):
        _ = pooled.without_data().individuals


def test_each_prediction_is_the_policy_at_the_move_in_its_row_of_the_sheet(cli):
    cli("simulate", "sheet.csv", "--array=pentagon", "--trials=40", "--individuals=3", "--move-bait", *GUESSES)
    data = irl.read_trials("sheet.csv", array="pentagon", route="route", bait="bait", individual="individual")
    fit = irl.fit(data, plain=True, intervals=False)
    table = fit.predictions()
    assert len(data.tasks) > 1 and table.log_probability.sum() == pytest.approx(fit.log_likelihood)

    sheet = pd.read_csv("sheet.csv")
    policies = [irl.policy(task, fit) for task in data.tasks]
    for trial, moves in table.groupby("trial"):
        row = sheet.iloc[moves.row.iloc[0] - 2]
        assert row.route.split(" > ")[1:] == moves.action.tolist() and set(moves.individual) == {row.individual}
        number = data.table.task[trial]
        task = data.tasks[number]
        labels = [task.layout.label(state) for state in range(task.n_states)]
        cells = [labels.index(state) for state in moves.state], [task.action_labels.index(a) for a in moves.action]
        np.testing.assert_allclose(moves.probability, policies[number][cells])


def test_two_animals_predictions_go_step_by_step():
    game = competition_game()
    play = irl.simulate_play(game, TRUTH, 5, levels=(1, 1), seed=0)
    fit = irl.fit(irl.LevelK(levels=(1, 1)), [(game, play)], fixed=TRUTH, plain=True)
    table = fit.predictions()
    assert table.role[:2].tolist() == ["dominant", "subordinate"] and table.row.isna().all()
    for role, own, policy in zip(game.roles, play.by_mover(game), fit.model.policies(game, fit), strict=True):
        np.testing.assert_allclose(table.probability[table.role == role], policy[own.state, own.action])


@given(st.one_of(st.none(), st.floats(-1, 1)), st.sampled_from([None, "dominant"]))
def test_a_difference_is_a_number_or_missing(estimate, owner):
    difference = Difference("a", "b", estimate, -1, 1, 0.2, True, 0.4, owner)
    (row,) = Comparison("discount", [difference], [], True).table().itertuples()
    np.testing.assert_equal(row.estimate, np.nan if estimate is None else estimate)
    assert (row.parameter, row.p_value, row.p_adjusted) == ("dominant.discount" if owner else "discount", 0.2, 0.4)


def test_groups_are_stacked_names_stay_text_and_numbers_stay_numbers(cli, sheet):
    assert not cli("compare", *SHEET, "--by=site", "--individual=who", "--csv=a/b", "--json=a/fit.json").error
    saved = json.loads(Path("a/fit.json").read_text())
    estimates = pd.read_csv("a/b/estimates.csv").query("parameter == 'discount'")
    assert estimates.group.tolist() == ["'+east", "west"]
    assert estimates.low.tolist() == pytest.approx([fit["parameters"]["discount"]["low"] for fit in saved["fits"]])
    assert pd.read_csv("a/b/comparisons.csv").low[0] == pytest.approx(saved["comparisons"][0]["differences"][0]["low"])
    predictions = pd.read_csv("a/b/predictions.csv")
    assert set(predictions.individual) == {"'=1+1", "'-3", "'@x", 'a "b", é'}
    assert predictions.log_probability.sum() == pytest.approx(sum(fit["log_likelihood"] for fit in saved["fits"]))
    assert len(files("a/b")) == 4 and files("a/b")["comparisons.csv"].rstrip().endswith(b",TRUE")  # as R spells it
    for content in files("a/b").values():
        for cell in (cell for row in csv.reader(content.decode().splitlines()) for cell in row):
            assert not cell.startswith(("=", "+", "@", "-")) or (cell != "-3" and float(cell) < 0)


def test_further_results_agree_with_the_json_and_stale_tables_go(cli, sheet):
    cli("fit", *SHEET, "--validate", "--bootstrap=3", "--csv=out", "--json=fit.json")
    saved = json.loads(Path("fit.json").read_text())
    validation = pd.read_csv("out/validations.csv", index_col="predictor")
    assert validation.held_out.to_dict() == pytest.approx(saved["validations"][0]["held_out"])
    assert validation.lead["uniform choice"] == pytest.approx(-validation.held_out.diff()["uniform choice"])
    bootstrap = pd.read_csv("out/bootstraps.csv", index_col="parameter")
    assert bootstrap.loc["distance", ["low", "high"]].tolist() == pytest.approx(
        saved["bootstraps"][0]["intervals"]["distance"]
    )

    Path("out/notes.csv").write_text("mine")
    cli("plan", "--array=pentagon", *GUESSES, "--csv=out", "--json=plan.json")
    (design,) = json.loads(Path("plan.json").read_text())["plans"][0]["designs"]
    assert pd.read_csv("out/plans.csv").trials.tolist() == [design["trials"]] and "bootstraps.csv" in files("out")

    out = cli("compare-models", *SHEET, "--model=thesis", "--model=myopic", "--csv=out", "--json=fit.json").out
    assert "earlier run: validations.csv, bootstraps.csv." in out
    assert set(files("out")) == {"estimates.csv", "predictions.csv", "rankings.csv", "plans.csv", "notes.csv"}
    (saved,) = json.loads(Path("fit.json").read_text())["rankings"]
    ranking = pd.read_csv("out/rankings.csv")
    assert ranking.model[ranking.best].tolist() == [saved["best"]]
    for column in ("held_out", "behind", "margin", "aic", "aic_behind", "aic_margin"):
        assert ranking[column].tolist() == pytest.approx([candidate[column] for candidate in saved["candidates"]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--csv=mine"], "individuals.csv is not a table as forage-irl writes it"),
        (["--csv=sheet.csv"], "sheet.csv is not a folder"),
        (["--pictures=sheet.csv/more"], "sheet.csv is not a folder"),
        (["--csv=out", "--json=out/estimates.csv"], "also uses"),
        (["--csv=out", "--json=out"], "must be a file"),
        (["--pictures=out", "--picture-format=gif"], "png, svg, pdf"),
        (["--picture-format=pdf"], "needs --pictures"),
    ],
)
def test_a_bad_output_is_refused_before_any_work(cli, sheet, options, message):
    Path("mine").mkdir()
    Path("mine/individuals.csv").write_text("individual,sex\n")
    outcome = cli("fit", *SHEET, *options)
    assert message in outcome.error and not outcome.out and not Path("out").exists()
    assert files("mine") == {"individuals.csv": b"individual,sex\n"}


def test_an_earlier_table_that_is_now_the_input_is_not_replaced(cli):
    save_model(SWEET, "model.npz")
    Path("choices.csv").write_text("trial,state,action\n1,0,1\n2,0,0\n3,0,1\n")
    options = "--model=model.npz", "--state=state", "--action=action", "--trial=trial", "--fix=discount=0", "--csv=."
    assert not cli("fit-table", "choices.csv", *options).error
    assert pd.read_csv("predictions.csv").probability.tolist() == pytest.approx([2 / 3, 1 / 3, 2 / 3], abs=1e-4)
    assert "also uses" in cli("fit-table", "predictions.csv", *options).error


def test_a_failed_write_leaves_the_earlier_tables_as_they_were(cli, sheet, monkeypatch):
    cli("fit", *SHEET, "--individual=who", "--csv=out")
    before = files("out")
    to_csv = pd.DataFrame.to_csv

    def fill_the_disk(table, path, **options):
        to_csv(table, path, **options)
        if "probability" in table:
            raise OSError("No space left")

    monkeypatch.setattr(pd.DataFrame, "to_csv", fill_the_disk)
    assert "No space left" in cli("fit", *SHEET, "--fix=discount=0", "--csv=out").error
    assert files("out") == before


def test_the_manual_lists_every_column_of_every_table():
    lines = (ROOT / "docs/results.md").read_text(encoding="utf-8").splitlines()
    for name, row_type in (OF_FITS | OF_PLANS).items():
        (line,) = [line for line in lines if line.startswith(f"| `{name}`")]
        assert line.endswith("| " + ", ".join(f"`{column}`" for column in row_type._fields) + " |")


def test_a_fitted_populations_tables_follow_its_individuals_and_survive_saving(tmp_path):
    truths = [TRUTH | {"distance": distance} for distance in (0.1, 0.4, 0.7, 1.0, 1.3)]
    task = model_of("ForagingAlone")
    fit = irl.fit(task, individuals(task, truths, 60), fixed={"food": 4, "discount": 0.8}, plain=True, population=True)
    np.testing.assert_allclose(fit.individuals.estimate, [truth["distance"] for truth in truths], atol=0.25)

    predicted = fit.predictions().groupby("individual").log_probability.sum()
    for row in fit.individuals.itertuples():
        own_trials = fit.data.by_individual()[row.individual]
        at_own_value = irl.log_likelihood(own_trials, TRUTH | {"distance": row.estimate})
        assert predicted[row.individual] == pytest.approx(at_own_value, abs=1)

    fit.save(tmp_path / "fit.json")
    loaded = irl.Fit.load(tmp_path / "fit.json")
    pd.testing.assert_frame_equal(loaded.individuals, fit.individuals)
    pd.testing.assert_frame_equal(loaded.table(), fit.table())
