"""Populations and formulas as a user meets them."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import irl
from forage_envs import competition_game
from forage_envs.worlds.foraging import foraging_alone
from scripts import electricity

PENTAGON = foraging_alone().model
MEDIAN = {"food": 4, "distance": 0.65, "discount": 0.6}
SPREAD = {"distance": 0.15, "discount": 0.8}
CASES = Path(__file__).parents[1] / "cases"


def animals(count=8, each=40, median=MEDIAN, spread=SPREAD, seed=0, **columns):
    trials = irl.simulate(PENTAGON, median, count * each, individuals=count, spread=spread, seed=seed, max_steps=50)
    columns = {
        "sex": np.repeat(np.resize(["f", "m"], count), each),
        "day": np.tile(np.arange(each) // 10, count),
    } | columns
    return irl.Dataset([(PENTAGON, trials)], columns=pd.DataFrame(columns))


@cache
def with_formula():
    return irl.fit(animals(), vary=["discount ~ sex + day"])


@pytest.mark.parametrize(
    ("count", "options", "expected"),
    [
        (5, {}, True),
        (4, {}, False),
        (4, {"population": True}, True),
        (5, {"population": False}, False),
        (5, {"plain": True}, False),
        (5, {"plain": True, "population": True}, True),
    ],
)
def test_a_population_is_the_default_from_five_individuals(count, options, expected):
    assert irl.fit(animals(count), intervals=False, **options).is_population == expected


def test_a_default_population_gives_way_with_a_note_and_one_that_was_asked_for_is_refused():
    data = animals()
    assert "not given values of their own, because the weights have a ridge" in irl.fit(data, ridge=1).verdict
    with pytest.raises(irl.InputError, match="ridge penalty"):
        irl.fit(data, ridge=1, population=True)
    with pytest.raises(irl.InputError, match="these trials name 2"):
        irl.fit(animals(2), population=True)


def test_a_default_population_that_breaks_down_gives_way_too(monkeypatch):
    def break_down(*arguments):
        raise ArithmeticError

    monkeypatch.setattr("irl.fitting.populations.estimate_population", break_down)
    fit = irl.fit(animals())
    assert fit.converged and not fit.is_population and "search for those did not converge" in fit.verdict
    assert not irl.fit(animals(), population=True).converged


@pytest.mark.slow
def test_unlike_individuals_do_not_pass_for_habit():
    data = animals(spread={"distance": 0.5, "discount": 1.2}, count=6, each=120).in_sequence()
    assert "habit" in irl.fit(data, population=False, intervals=False).additions
    assert not irl.fit(data, intervals=False).additions


def test_lapses_and_leaving_are_added_to_a_population():
    fit = irl.fit(animals(each=150, median=MEDIAN | {"food": 6, "lapse": 0.08, "leave": -1}))
    assert {"lapse", "leave"} <= set(fit.additions) and not fit.misfit
    assert fit.intervals["lapse"][0] < 0.08 < fit.intervals["lapse"][1]
    assert set(fit.spread) == {"food", "distance", "leave", "discount"}
    assert len(fit.predictions()) == fit.data.n_decisions


@pytest.mark.xfail(reason="The search does not converge, so the default fit stays pooled.", strict=False)
@pytest.mark.slow
def test_animals_that_lapse_and_often_leave_get_a_population():
    assert irl.fit(animals(each=150, median=MEDIAN | {"lapse": 0.08, "leave": 1})).is_population


def test_myopic_individuals_are_not_said_to_look_ahead():
    fit = irl.fit(animals(median=MEDIAN | {"discount": 0}, spread={"distance": 0.15}, seed=2))
    assert fit.intervals["discount"][0] == 0
    assert "no clear sign that anyone looks" in fit.verdict


def test_one_planner_shows_with_and_without_it():
    data = irl.read_trials(CASES / "one-planner.csv", array="z", route="route", individual="id")
    fit, without = irl.fit(data), irl.fit(data[data.table["individual"] != "a0"])
    assert max(fit.profiles["discount"].p_zero, without.profiles["discount"].p_zero) < 0.01
    assert fit.variation.individuals["a0"].values["discount"].value == pytest.approx(0.74, abs=0.03)


@pytest.mark.slow
def test_two_animals_can_be_a_population_of_pairs():
    game = competition_game()
    truth = {"food": 5, "distance": 0.5, "discount": 0.6}
    play = irl.simulate_play(game, truth, 600, individuals=10, spread={"dominant.distance": 0.2}, levels=(1, 1), seed=0)
    fit = irl.fit_joint(game, play, levels=(1, 1), fixed={"food": 5})
    spreads = {row.key: row for row in fit.variation.spreads}
    assert fit.converged and spreads["dominant.distance"].p_value < 0.001 < spreads["subordinate.distance"].p_value
    assert spreads["dominant.distance"].interval[0] < 0.2 < spreads["dominant.distance"].interval[1]


def test_a_model_of_your_own_can_be_a_population():
    class FondOfFirst(irl.Wrapper):
        def own_parameters(self, task):
            return [irl.Parameter("fondness")]

        def adjust(self, logits, values, task, situations):
            is_first = np.broadcast_to(np.arange(task.n_actions)[:, None] == 0, logits.values.shape)
            return irl.Logits(logits.values + values[0] * is_first, np.concatenate([logits.slopes, [is_first]]))

    truths = np.linspace(-1.5, 1.5, 6)
    parts = [
        FondOfFirst().simulate(PENTAGON, MEDIAN | {"fondness": x}, 80, seed=i).named([i] * 80)
        for i, x in enumerate(truths)
    ]
    fit = irl.fit(FondOfFirst(), [(PENTAGON, irl.Trajectories.join(parts))])
    assert fit.individuals.query("parameter == 'fondness'")["estimate"].to_numpy() == pytest.approx(truths, abs=0.45)


def test_an_individual_without_a_choice_gets_the_population_s_values():
    ((_, trials),) = animals(6)
    idle = irl.Trajectories([[trials.starts[0]]], [[]], ["idle"])
    fit = irl.fit(PENTAGON, irl.Trajectories.join([trials, idle]))
    assert fit.variation.individuals["idle"].values["discount"].value == pytest.approx(fit["discount"], abs=0.03)


def test_a_population_is_saved_whole(tmp_path):
    fit = with_formula()
    fit.save(tmp_path / "fit.json")
    loaded = irl.Fit.load(tmp_path / "fit.json")
    assert loaded.variation == fit.variation and str(loaded) == str(fit)
    (saved,) = json.loads((tmp_path / "fit.json").read_text())["fits"]
    assert saved["spread"]["discount"]["low"] <= saved["spread"]["discount"]["estimate"] == fit.spread["discount"]
    assert {"estimate", "low", "high"} <= saved["individuals"]["sim1"]["discount"].keys()

    del saved["individuals"]["sim1"]["discount"]
    (tmp_path / "fit.json").write_text(json.dumps({"format": 1, "fits": [saved]}))
    with pytest.raises(irl.InputError, match="damaged"):
        irl.Fit.load(tmp_path / "fit.json")


def test_a_covariate_s_units_and_origin_change_only_its_effect():
    fit = with_formula()
    other = irl.fit(fit.data, vary=["discount ~ SEX + I(2000 + day / 100)"])
    assert other["discount"] == pytest.approx(fit["discount"], abs=0.005)
    assert other.variation.effects[1].interval == pytest.approx(
        100 * np.array(fit.variation.effects[1].interval), abs=1.5
    )


def test_factors_transforms_and_interactions_give_their_terms():
    fit = irl.fit(animals(), vary=["food + distance ~ sex * log(day + 1)"], population=False, intervals=False)
    terms = ["sex[T.m]", "log(day + 1)", "sex[T.m]:log(day + 1)"]
    assert [effect.key for effect in fit.variation.effects] == [
        f"{name} ~ {term}" for name in ("food", "distance") for term in terms
    ]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("discount", "is written like"),
        ("discont ~ sex", "Unknown parameter discont"),
        ("discount ~ age", "needs the column 'age'"),
        ("discount ~ gappy", "'gappy' has no value for trials 3"),
        ("discount ~ typo", "also '1O' for trial 7"),
        ("discount ~ log(day)", r"log\(day\) is not a finite number for trials 0"),
        ("discount ~ day + I(2 * day)", "follows from the terms before it"),
        ("discount ~ steps", "needs the column 'steps'"),
        ("discount ~ date", "holds dates"),
        ("discount ~ task", "the same in every trial"),
        ("discount ~ 0 + sex", "must keep its intercept"),
        ("discount ~ day + (1 | individual)", r"term with \|"),
        ("discount ~ day +* 2", "cannot be applied"),
        ("discount ~ frobnicate(day)", "frobnicate"),
        ("discount ~ individual", "too few to measure"),
        ("food ~ sex", "food is fixed"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(formula, message):
    gappy, typo = ["1", "2", "1", "NA", None] + ["2"] * 95, ["10"] * 7 + ["1O"] + ["3"] * 92
    with pytest.raises(irl.InputError, match=message):
        irl.fit(
            animals(5, 20, gappy=gappy, typo=typo, date=["05/02/2024", "08/01/2024"] * 50),
            vary=[formula],
            fixed={"food": 4},
        )


@pytest.mark.parametrize(
    ("right_side", "n_terms"),
    [
        ("poly(day, degree=2)", 2),
        ("scale(day) + sqrt(day)", 2),
        ("body.mass + `wing span`", 2),
        ("`body.mass`", 1),
        ("factor(day)", 3),
        ("C(sex, contr.treatment('m')) + I(day == 1e0)", 2),
    ],
)
def test_formulas_are_read_as_r_users_write_them(right_side, n_terms):
    from irl.population.covariates import Covariates, Formula

    sizes = np.random.default_rng(0).random((2, 320))
    data = animals(**{"body.mass": sizes[0], "wing span": sizes[1]})
    assert len(Covariates.learn(Formula.parse(f"discount ~ {right_side}"), data).terms) == n_terms


@pytest.mark.filterwarnings("error")
def test_a_rare_level_does_not_stop_validation():
    sites = ["rare"] + ["east", "west"] * 49 + ["east"]
    fit = irl.fit(animals(5, 20, site=sites), vary=["distance ~ site"], population=False, intervals=False)
    assert np.isfinite(irl.validate(fit, folds=2).log_likelihoods["the fit"])


def test_an_effect_on_a_discount_that_may_be_zero_is_no_estimate():
    myopic = animals(median=MEDIAN | {"discount": 0}, spread={"distance": 0.15}, seed=2)
    (effect,) = irl.fit(myopic, vary=["discount ~ sex"], intervals=["discount"]).variation.effects
    assert (effect.status, effect.interval) == ("not_identified", (-np.inf, np.inf))


@pytest.mark.parametrize("seed", range(4))
def test_a_weight_that_trades_against_the_discount_does_not_pin_it(seed):
    far_sighted = animals(5, 20, MEDIAN | {"discount": 0.93}, {"discount": 0.3}, seed)
    low, high = irl.fit(far_sighted, intervals=["discount"]).intervals["discount"]
    assert low < 0.93 < high


@pytest.mark.slow
def test_validation_and_ranking_prefer_a_population_only_if_the_individuals_differ():
    unlike, alike = animals(spread={"distance": 0.3, "discount": 1.2}), animals(spread={})
    lead = irl.validate(irl.fit(unlike, intervals=False), folds=3).leads["the pooled fit"]
    assert lead.total > 20
    ranking = irl.compare_models(unlike, ["pooled", "population"], folds=3)
    first = ranking.candidates[0]
    assert (first.name, first.n_parameters) == ("population", 6)
    assert first.in_sample.sum() == pytest.approx(first.fit.log_likelihood, abs=0.5)
    assert irl.compare_models(alike, ["pooled", "population"], folds=3).best.name == "pooled"


def test_each_resampled_copy_of_an_individual_counts_as_another(monkeypatch):
    from irl.studies import resampling

    counts = []
    refit = resampling.refit
    monkeypatch.setattr(
        resampling, "refit", lambda fit, data: counts.append(len(data.individuals.names)) or refit(fit, data)
    )
    irl.bootstrap(irl.fit(animals(6, 20), intervals=False), 3, workers=1)
    assert counts == [6, 6, 6]


def test_progress_rises_to_the_end():
    seen = []
    irl.fit(animals(5, 20), progress=seen.append)
    assert seen == sorted(seen) and seen[-1] == pytest.approx(1) and len(set(seen)) > 8


def test_the_command_names_the_row_of_a_missing_value(cli):
    rows = [
        f"a{number % 5},{'123456' if number % 3 else '2135464'},{'' if number == 6 else number}" for number in range(20)
    ]
    Path("routes.csv").write_text("\n".join(["id,route,age", *rows]))
    error = cli("fit", "routes.csv", "--array=z", "--route=route", "--individual=id", "--vary=discount ~ age").error
    assert "'age' has no value for row 8" in error


def z_array(folder, species):
    where = {"Array": "Zarray", "Species": species}
    return irl.read_trials(
        folder / "primate_routes/Visits Raw.csv", array="z", route="Trial", where=where, individual="ID"
    )


@pytest.mark.parametrize(
    ("species", "without", "marginal", "myopic", "median", "spread"),
    [
        ("Vervet", None, -1060.4, -1114.2, 0.41, 0.72),
        ("Vervet", "VP", -900.6, -929.2, 0.38, 0.64),
        ("Japanese macaque", None, -240.4, -245.1, 0.67, 0.45),
    ],
)
def test_the_primates_agree_with_an_independent_prototype(
    real_data, species, without, marginal, myopic, median, spread
):
    data = z_array(real_data, species)
    data = data[data.table["individual"] != without]
    fit = irl.fit(data, plain=True, population=True)
    at_zero = irl.fit(data, plain=True, population=True, fixed={"discount": 0}, intervals=False)
    assert (fit.log_likelihood, at_zero.log_likelihood) == pytest.approx((marginal, myopic), abs=1)
    assert fit["discount"] == pytest.approx(median, abs=0.02)
    assert fit.spread["discount"] == pytest.approx(spread, abs=0.06 if species == "Vervet" else 0.25)
    assert fit.profiles["discount"].p_zero < 0.01


def test_the_vervets_own_values_and_held_out_trials(real_data):
    fit = irl.fit(z_array(real_data, "Vervet"), plain=True, population=True)
    own = fit.individuals.query("parameter == 'discount'").set_index("individual")[["estimate", "low", "high"]]
    assert own.loc["VP"].tolist() == pytest.approx([0.70, 0.67, 0.73], abs=0.02)
    assert own.loc["MA"].tolist() == pytest.approx([0.30, 0.17, 0.43], abs=0.03)
    assert irl.validate(fit).leads["the pooled fit"].total > 60


def test_vervets_that_never_err_have_no_upper_limit_to_their_food_weight(real_data):
    fit = irl.fit(z_array(real_data, "Vervet"), intervals=["food"])
    highs = fit.individuals.query("parameter == 'food'").set_index("individual")["high"]
    assert fit.intervals["food"][1] == highs["PF"] == np.inf


def test_a_mixed_logit_of_electricity_suppliers(real_data):
    fit = irl.fit(
        electricity.as_dataset(*electricity.read_choices(real_data)), intervals=False, **electricity.MIXED_LOGIT
    )
    assert fit.log_likelihood == pytest.approx(-3878.8, abs=0.6)
    assert [fit[name] for name in electricity.FEATURES] == pytest.approx(
        [-1.008, -0.232, 2.347, 1.674, -9.719, -9.853], rel=0.015
    )
    assert list(fit.spread.values()) == pytest.approx([0.225, 0.410, 1.885, 1.248, 2.522, 1.582], rel=0.04)


def test_a_huge_effect_gets_a_tiny_p_value_even_with_few_degrees_of_freedom():
    parts = [
        irl.simulate(PENTAGON, MEDIAN | {"distance": 0.3 + number % 2 + number / 40}, 200, seed=number).named(
            [number] * 200
        )
        for number in range(8)
    ]
    data = irl.Dataset(
        [(PENTAGON, irl.Trajectories.join(parts))], columns=pd.DataFrame({"sex": np.arange(1600) // 200 % 2})
    )
    pooled = irl.fit(data, vary=["distance ~ sex"], population=False)
    assert pooled.variation.effects[0].p_value < 0.001
    assert pooled.profiles["discount"].p_zero is None


def test_a_refit_of_a_population_is_one_too():
    validation = irl.validate(irl.fit(animals(5), intervals=False), hold_out="individuals")
    assert validation.converged and validation.leads["the pooled fit"].total != 0


def test_a_resample_in_which_a_term_is_constant_counts_as_undetermined():
    fit = irl.fit(animals(5, 20, sex=np.repeat(list("fmmmm"), 20)), vary=["distance ~ sex"], intervals=False)
    assert 0 < np.isnan(irl.bootstrap(fit, 8, seed=1, workers=1).samples["distance"]).sum() < 8


def test_a_default_population_that_is_too_large_gives_way(monkeypatch):
    monkeypatch.setattr("irl.population.logit_table._MOST_ENTRIES", 1000)
    assert "too many decisions" in irl.fit(animals(), intervals=False).verdict
    with pytest.raises(irl.InputError, match="This population"):
        irl.fit(animals(), population=True)


def test_allowances_widen_effects_spreads_and_individuals():
    from irl.fitting.spanning import spanning

    fit = with_formula()
    other = irl.fit(animals(seed=1), vary=["discount ~ sex + day"])
    tables = [
        pd.concat([one.table(), one.individuals])[["low", "high"]].astype(float)
        for one in (fit, other, spanning(fit, [other]))
    ]
    assert (tables[2]["low"] == np.minimum(tables[0]["low"], tables[1]["low"])).all()
    assert (tables[2]["high"] == np.maximum(tables[0]["high"], tables[1]["high"])).all()


def test_a_parameter_that_was_not_profiled_has_no_intervals_for_individuals_or_correlations(tmp_path):
    fit = irl.fit(animals(8, 20), plain=True, population="correlated", intervals=["distance"])
    n_intervals = fit.individuals.groupby("parameter").low.count()
    assert n_intervals.to_dict() == {"food": 0, "distance": 8, "discount": 8}
    assert [(first, second) for first, second, _, interval in fit.variation.correlations if interval] == [
        ("distance", "discount")
    ]
    fit.save(tmp_path / "fit.json")
    loaded = irl.Fit.load(tmp_path / "fit.json")
    pd.testing.assert_frame_equal(loaded.individuals, fit.individuals)
    irl.report(loaded, tmp_path / "report.html")
