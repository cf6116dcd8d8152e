import json
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pytest
from distributed import Client
from scipy import stats
from scipy.optimize import minimize

import irl
from forage_envs import competition_game
from scripts.studies.populations import PENTAGON, population
from tests.oracles import model_of

TRUTH = {"food": 4, "distance": 0.65, "discount": 0.8}
UNLIKE = population([60] * 20, (0.1, 0.9), 0)
fit_pooled = partial(irl.fit, population=False)
FIT = fit_pooled(PENTAGON, UNLIKE)


def width(fit):
    return np.ptp(fit.intervals["discount"])


def test_the_default_interval_matches_a_real_jackknife():
    left_out = [
        fit_pooled(PENTAGON, UNLIKE[UNLIKE.individuals != str(i)], intervals=False)["discount"] for i in range(20)
    ]
    assert width(FIT) == pytest.approx(2 * stats.t.ppf(0.975, 19) * np.sqrt(19 * np.var(left_out)), rel=0.1)
    assert width(FIT) > 1.3 * width(irl.fit(PENTAGON, UNLIKE.named(None)))


@pytest.mark.parametrize(
    ("names", "phrase"),
    [
        (None, "treated as independent"),
        ("a", "this one individual"),
        ("abc", "these individuals only"),
        ("abcdef", "not the mean"),
    ],
)
def test_the_verdict_says_what_the_interval_describes(names, phrase):
    assert phrase in fit_pooled(PENTAGON, UNLIKE[:60].named(names and list(names * 60)[:60])).verdict


def test_a_set_in_two_pieces_names_its_gap(real_data):
    where = {"Species": "Japanese macaque"}
    fit = fit_pooled(
        irl.read_trials(
            real_data / "primate_routes/Visits Raw.csv", array="z", route="Trial", individual="ID", where=where
        )
    )
    ((low, high),) = fit.gaps["discount"]
    assert fit.intervals["discount"][0] == 0 < low < 0.3 < high < fit["discount"] and "are ruled out" in fit.verdict


@pytest.mark.parametrize(("parameter", "shared"), [("discount", False), ("discount", True), ("distance", ["food"])])
def test_a_comparison_matches_brute_force_profiling(parameter, shared):
    first, second = (
        irl.simulate(PENTAGON, TRUTH | {"discount": x}, 400, seed=seed) for seed, x in enumerate((0.8, 0.6))
    )
    (found,) = irl.compare({"a": (PENTAGON, first), "b": (PENTAGON, second)}, parameter, shared=shared).differences
    scorers = [irl.differentiate(PENTAGON, data) for data in (first, second)]
    common = [name for name in TRUTH if name != parameter and (shared is True or name in (shared or ()))]

    def best(gap):
        def loss(x):
            a, b = dict(zip(TRUTH, x[:3], strict=True)), dict(zip(TRUTH, x[3:], strict=True))
            b |= {name: a[name] for name in common} | {parameter: a[parameter] - gap}
            return -scorers[0](a)[0] - scorers[1](b)[0]

        return -minimize(loss, [*TRUTH.values()] * 2, bounds=[(1, 9), (0.4, 1), (0.45, 0.95)] * 2, tol=1e-12).fun

    top = best(found.estimate)
    assert [top - best(found.low), top - best(found.high)] == pytest.approx([1.92, 1.92], abs=0.02)
    assert found.p_value == pytest.approx(stats.chi2.sf(2 * (top - best(0)), 1), rel=0.02)


def test_groups_at_the_bound_and_many_groups():
    samples = {
        name: (PENTAGON, irl.simulate(PENTAGON, TRUTH | {"discount": x}, 200, seed=seed))
        for seed, (name, x) in enumerate((("a", 0), ("b", 0), ("c", 0.8)))
    }
    ab, ac, bc = irl.compare(samples).differences
    assert (
        ab.low < 0 < ab.high
        and ab.p_adjusted > 0.05
        and max(ac.high, bc.high) < -0.5
        and ac.p_value < ac.p_adjusted < 0.001
    )


def test_the_roles_are_compared_within_the_joint_fit():
    game, truth = (
        competition_game(),
        {"food": 10, "distance": 0.5, "dominant.discount": 0.95, "subordinate.discount": 0.2},
    )
    fit = irl.fit_joint(
        game, irl.simulate_play(game, truth, 3000, levels=(1, 1), seed=0), levels=(1, 1), intervals=False
    )
    (found,) = irl.compare_roles(fit).differences
    assert found.estimate == pytest.approx(fit["dominant.discount"] - fit["subordinate.discount"], abs=1e-3)
    assert 0 < found.low < 0.75 < found.high and found.p_value < 0.05


@pytest.mark.slow
def test_the_bootstrap_is_the_same_on_any_workers_and_on_dask():
    alone = irl.bootstrap(FIT, 60, seed=1)
    assert alone.over == "individuals" and width(alone) == pytest.approx(width(FIT), rel=0.4)
    assert width(irl.bootstrap(FIT, 60, over="trials")) < width(alone)
    assert np.array_equal(irl.bootstrap(FIT, 60, seed=1, workers=2).samples["discount"], alone.samples["discount"])
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        with joblib.parallel_config(backend="dask"):
            assert np.array_equal(irl.bootstrap(FIT, 60, seed=1).samples["discount"], alone.samples["discount"])
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0


def test_held_out_scores():
    found = irl.validate(FIT, folds=20)
    others = fit_pooled(PENTAGON, UNLIKE[60:], intervals=False)
    assert found.unit == "individual"
    assert found.scores["the fit"][0] == pytest.approx(irl.log_likelihood(PENTAGON, UNLIKE[:60], others))
    fitted, uniform, nearest, _ = found.log_likelihoods.values()
    assert FIT.log_likelihood > fitted > nearest > uniform
    assert uniform == pytest.approx(-UNLIKE.n_decisions * np.log(4), rel=0.01)  # it learns that staying is rare


def test_predicted_route_frequencies_are_the_exact_ones():
    data = irl.simulate(PENTAGON, TRUTH, 600, seed=0, starts=PENTAGON.layout.locate("C2"))
    fit = irl.fit(PENTAGON, data, intervals=False)
    top, *rest = irl.route_frequencies(fit)
    like = [list(actions) == [0, 4, 3, 2] for actions in data.actions]
    assert (top.route, top.observed) == ("C2 C1 B5 C4 C3", sum(like))
    assert top.predicted == pytest.approx(
        600 * np.exp(irl.log_likelihood(PENTAGON, data[like.index(True)], fit)), rel=0.03
    )
    assert np.mean([row.low <= row.observed <= row.high for row in rest]) > 0.7


def test_plan_matches_the_reference_limit_and_simulation():
    grid = model_of("GridWorld")
    for discount, limit in ((0.45, 0.026), (0.8, 0.010)):
        (design,) = irl.plan(grid, {"goal": 10, "discount": discount}, max_steps=50).designs
        assert design.error_of_one / np.sqrt(200) == pytest.approx(limit, abs=0.001)
    pair = model_of("ForagingAlone", array=2)
    best, hopeless = irl.plan({"pair": pair, "pentagon": PENTAGON}, TRUTH, replicates=30).designs
    assert best.simulated == pytest.approx(0.05, rel=0.2) and (hopeless.name, hopeless.trials) == ("pair", None)


def test_the_commands(cli):
    params = [f"--param={name}={value}" for name, value in TRUTH.items()]
    assert "richest on C1" in cli("plan", "--array=pentagon", "--each-bait", *params).out
    cli("simulate", "sheet.csv", "--array=pentagon", "--individuals=6", "--trials=120", *params)
    sheet = "sheet.csv", "--array=pentagon", "--route=route", "--individual=individual", "--json=out.json"
    assert "from B5 − from C1" in cli("compare", *sheet, "--between=start", "--share=all").out
    assert len(json.loads(Path("out.json").read_text())["comparisons"][0]["differences"]) == 10
    cli("fit", *sheet, "--bootstrap=5", "--validate")
    assert {"bootstraps", "validations"} < set(json.loads(Path("out.json").read_text()))
    assert "Name the groups" in cli("compare", *sheet).error
