"""A default fit adds what its data call for, and nothing else. All trials are simulated."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import irl
from forage_envs import competition_game
from forage_envs.worlds.platforms import PENTAGON, Z_ARRAY
from irl import published
from irl.display import chance
from irl.fitting.ridge import choose_ridge
from irl.fitting.stopping import Stops
from irl.simulation.sheets import simulate_sheet
from scripts.studies.departures import DISCOUNT, FORAGER, SAMPLES, Z, cut_short, foragers, soft_agents
from tests.oracles import model_of

SHEET = "routes.csv", "--array", "z", "--route", "route"


def holds_the_truth(fit):
    low, high = fit.intervals["discount"]
    return low <= DISCOUNT <= high


@pytest.mark.parametrize(
    ("name", "added", "widest"),
    [
        ("Z, a stay cost of 2", {"stay"}, 0.13),
        ("Z, leaving worth 3", {"leave"}, 0.2),
        ("Z, lapses at 0.2", {"lapse"}, 0.2),
        ("Z, all four", {"stay", "leave", "lapse"}, 0.25),
        ("Grid, lapses at 0.1", {"lapse"}, 0.2),
        ("Grid, optimal, random moves at 0.2", {"lapse"}, 0.55),
    ],
)
def test_the_default_covers_where_the_plain_model_is_confidently_wrong(name, added, widest):
    samples = [SAMPLES[name](seed) for seed in range(10)]
    fits = [irl.fit(*sample, intervals=["discount"]) for sample in samples]
    assert (
        sum(map(holds_the_truth, fits)) >= 8 and np.median([np.ptp(fit.intervals["discount"]) for fit in fits]) < widest
    )
    assert sum(set(fit.additions) == added and fit.converged and not fit.misfit for fit in fits) >= 8
    assert sum(holds_the_truth(irl.fit(*sample, intervals=["discount"], plain=True)) for sample in samples) <= 4


@pytest.mark.parametrize("simulate", [foragers, soft_agents])
def test_a_sound_model_is_seldom_doubted(simulate):
    fits = [irl.fit(*simulate(seed), intervals=False) for seed in range(100)]
    assert sum(bool(fit.additions) or fit.misfit for fit in fits) <= 5


@pytest.mark.slow
def test_intervals_allow_for_lapses_that_are_too_few_to_show():
    samples = (soft_agents(seed, lapse=0.04) for seed in range(80))
    undetected = [sample for sample in samples if not irl.fit(*sample, intervals=False).additions]
    fits = [irl.fit(*sample, intervals=["discount"]) for sample in undetected]
    plain_fits = [irl.fit(*sample, intervals=["discount"], plain=True) for sample in undetected]
    assert sum(map(holds_the_truth, plain_fits)) < 0.6 * len(fits) and sum(map(holds_the_truth, fits)) > 0.75 * len(
        fits
    )
    widened = next(number for number, fit in enumerate(fits) if fit.allowances)
    fit, plain = fits[widened], plain_fits[widened]
    assert fit.estimates == plain.estimates and "intervals allow for lapses" in fit.verdict
    assert fit.profiles["discount"].p_zero > plain.profiles["discount"].p_zero


def test_a_term_that_could_not_move_the_discount_widens_nothing():
    sample = foragers(seed=0)
    assert irl.fit(*sample).intervals == irl.fit(*sample, plain=True).intervals


@pytest.mark.parametrize("share", [0.3, 1])
def test_interruptions_that_follow_the_clock_are_not_taken_for_leaving(share):
    assert sum("leave" in irl.fit(*cut_short(seed, share), intervals=False) for seed in range(20)) <= 1


def test_a_time_limit_is_not_taken_for_leaving():
    trials = irl.simulate(Z, FORAGER, 600, seed=0, max_steps=3)
    assert not irl.fit(Z, trials).additions


def test_stops_are_counted_by_the_moves_before_them():
    start = Z.layout.locate("1")
    complete = irl.simulate(Z, FORAGER, 1, seed=0, starts=start, optimal=True)
    trials = irl.Trajectories.join([complete, complete.only(complete.step < 2), irl.Trajectories([[start]], [[]])])
    stops = Stops.of(irl.Dataset([(Z, trials)]), horizon=None)
    assert stops.stopped.tolist() == [1, 0, 1, 0, 0, 0] and stops.went_on.tolist() == [2, 2, 1, 1, 1, 0]
    assert stops.at_constant_rate() == pytest.approx(2 * np.log(2 / 9) + 7 * np.log(7 / 9))
    assert stops.by_the_clock() == pytest.approx(np.log(1 / 3 * (2 / 3) ** 2 / 4) - 1)


def test_a_term_is_added_exactly_when_its_likelihood_ratio_test_is_clear():
    with_stay = model_of("ForagingAlone", array="z", features=["food", "distance", "stay"])
    p_values = []
    for seed in range(30):
        _, trials = foragers(seed, stay=7)
        smaller, larger = (irl.fit(task, trials, intervals=False, plain=True) for task in (Z, with_stay))
        p_values.append(stats.chi2.sf(2 * (larger.log_likelihood - smaller.log_likelihood), 1))
        fit = irl.fit(Z, trials, intervals=False, lapse=False)
        assert ("stay" in fit) == (p_values[-1] < 0.01) == (f"choices ({chance(p_values[-1])})" in fit.verdict)
    assert min(p_values) < 0.01 and any(0.01 < p_value < 0.05 for p_value in p_values)


@pytest.mark.parametrize(
    ("terms", "world", "options"),
    [
        ({"stay": 2}, {"stay_cost": 10}, {"lapse": False}),
        ({"leave": 3}, {"leave": False}, {"lapse": False}),
        ({"lapse": 0.2}, {"stay_cost": 10}, {"lapse": False}),
        ({"stay": 2, "leave": 3, "lapse": 0.1}, {}, {"plain": True}),
        ({"stay": 2, "leave": 3, "lapse": 0.1}, {}, {"likelihood": "trajectory"}),
    ],
)
def test_what_the_user_chose_is_never_overruled(terms, world, options):
    _, trials = foragers(seed=0, **terms)
    fit = irl.fit(model_of("ForagingAlone", array="z", **world), trials, intervals=False, **options)
    assert not set(terms) & set(fit)


def test_lapses_can_be_forced_fixed_or_written_as_a_model():
    sample = foragers(seed=0)
    forced = irl.fit(*sample, lapse=True)
    assert not forced.additions and forced.intervals["lapse"][0] == 0
    assert irl.fit(irl.Lapse(), sample).estimates == forced.estimates
    assert irl.fit(*sample, fixed={"lapse": 0.01}).status["lapse"] == "fixed"
    with pytest.raises(irl.InputError, match="Lapses are ruled out"):
        irl.fit(*sample, fixed={"lapse": 0.01}, lapse=False)


def test_a_weight_that_only_lapses_go_against_is_unbounded():
    fits = [irl.fit(*foragers(seed, food=40, lapse=0.05), fixed={"discount": DISCOUNT}) for seed in range(6)]
    unbounded = [fit for fit in fits if fit.status["food"] == "unbounded"]  # the rest have a peak by chance
    assert unbounded and all("no choice but a lapse" in fit.verdict for fit in unbounded)
    assert all(5 < fit.intervals["food"][0] < fit.intervals["food"][1] == np.inf for fit in fits)


def test_a_world_with_leaving_gets_interruption_when_it_needs_it():
    world = model_of("ForagingAlone", array="z", leave=True)
    fit = irl.fit(world, irl.simulate(world, FORAGER | {"leave": 2, "interruption": 0.05}, 600, seed=0))
    low, high = fit.intervals["interruption"]
    assert list(fit.additions) == ["interruption"] and 0.03 < low < 0.05 < high and holds_the_truth(fit)


def test_two_animals_get_their_own_costs_of_staying():
    game = competition_game(4)
    truth = {"food": 4, "distance": 0.5, "discount": 0.6, "dominant.stay": 2, "subordinate.stay": 0}
    fit = irl.fit(game, irl.simulate_play(game, truth, 400, seed=0, max_steps=8), levels=(1, 1))
    for key in ("dominant.stay", "subordinate.stay"):
        assert fit.intervals[key][0] < truth[key] < fit.intervals[key][1] < truth[key] + 1


@pytest.fixture(scope="module")
def fit_of_everything():
    return irl.fit(*SAMPLES["Z, all four"](0))


def test_a_fit_with_additions_stands_for_params_on_the_users_own_task(fit_of_everything, tmp_path):
    fit = fit_of_everything
    ((_, trials),) = fit.data
    fit.save(tmp_path / "fit.json")
    loaded = irl.Fit.load(tmp_path / "fit.json")
    assert loaded.verdict == fit.verdict and loaded.additions == fit.additions and loaded.check == fit.check
    for params in (fit, loaded, dict(fit)):
        assert irl.log_likelihood(Z, trials, params) == pytest.approx(fit.log_likelihood)
        assert irl.policy(Z, params).shape == irl.policy(Z, params, optimal=True).shape == (Z.n_states, 6)
    assert irl.simulate(Z, fit, 3000, seed=0).lengths.mean() == pytest.approx(trials.lengths.mean(), rel=0.05)
    assert published.discount_curve(Z, trials, fit, [0.5])[1].shape == (1,)


def test_every_study_takes_a_fit_with_additions(fit_of_everything, tmp_path):
    counts = irl.route_frequencies(fit_of_everything)
    assert any(count.route.endswith("leave") for count in counts)
    assert sum(count.low <= count.observed <= count.high for count in counts) >= 10
    (design,) = irl.plan(Z, fit_of_everything).designs
    assert design.precision(600) == pytest.approx(np.ptp(fit_of_everything.intervals["discount"]) / 2, rel=0.25)
    irl.report(fit_of_everything, tmp_path / "report.html", workers=1)
    assert "chose the further terms: lapse, stay, leave" in (tmp_path / "report.html").read_text()


def test_refits_choose_again():
    _, stayers = foragers(seed=0, stay=2)
    _, others = foragers(seed=1)
    fit = irl.fit(Z, irl.Trajectories.join([stayers.named(["stayer"] * 600), others.named(["other"] * 600)]))
    individuals = irl.fit_individuals(fit)
    assert {name: list(own.additions) for name, own in individuals.items()} == {"other": [], "stayer": ["stay"]}
    plain = irl.fit_individuals(irl.fit(fit.data, plain=True))["stayer"]
    assert not plain.additions and plain.misfit


def test_a_resample_that_does_not_call_for_a_term_counts_its_neutral_value():
    sample = next(sample for sample in (foragers(seed, stay=7) for seed in range(50)) if "stay" in irl.fit(*sample))
    samples = irl.bootstrap(irl.fit(*sample), 20, workers=1).samples["stay"]
    assert samples.max() == 10 and samples.min() < 8


def test_groups_that_differ_only_in_staying_do_not_differ_in_the_discount():
    groups = {"stayers": foragers(seed=0, stay=2), "others": foragers(seed=1)}
    comparison, plain = irl.compare(groups), irl.compare(groups, plain=True)
    assert comparison.differences[0].p_value > 0.05 and "stay for stayers" in str(comparison)
    assert plain.differences[0].p_value < 0.001 and plain.misfits == ["stayers"]
    assert plain.display().sentences[0].startswith("The choices of stayers clearly depart")


def test_candidates_get_additions_unless_that_term_is_on_trial():
    data = [foragers(seed=0, lapse=0.1)]
    assert all("lapse" in one.fit for one in irl.compare_models(data, ["thesis", "myopic"], folds=2).candidates)
    best, other = irl.compare_models(data, ["thesis", "lapse"], folds=2).candidates
    assert best.name == "lapse" and "lapse" not in other.fit
    assert "The choices clearly depart from" in str(irl.compare_models(data, ["thesis", "myopic"], folds=2, plain=True))


@pytest.mark.parametrize(
    ("simulated", "forced", "added"),
    [
        (["--stay-cost", "2"], ["--stay-cost", "10", "--no-lapse"], "stay"),
        (["--leave", "--param", "leave=3"], ["--no-leave", "--no-lapse"], "leave"),
        (["--param", "lapse=0.2"], ["--no-lapse", "--stay-cost", "10"], "lapse"),
    ],
)
def test_the_command_adds_by_default_and_obeys_its_options(cli, simulated, forced, added):
    def fitted(*options):
        assert cli("fit", *SHEET, *options, "--json", "fit.json").error is None
        return json.loads(Path("fit.json").read_text())["fits"][0]

    params = [f"--param={name}={value}" for name, value in FORAGER.items()]
    cli("simulate", "routes.csv", "--array", "z", "--trials", "600", *params, *simulated)
    default, plain = fitted(), fitted("--plain")
    assert list(default["additions"]) == [added] and default["additions"][added] in default["verdict"]
    assert default["parameters"]["discount"]["low"] < DISCOUNT < default["parameters"]["discount"]["high"]
    assert list(plain["parameters"]) == ["food", "distance", "discount"]
    assert fitted(*forced)["working_values"] == plain["working_values"]


def test_a_saved_fit_with_additions_gets_its_trials_back(cli):
    from irl.fitting.saved_trials import with_saved_trials

    params = [f"--param={name}={value}" for name, value in (FORAGER | {"stay": 2, "leave": 3}).items()]
    cli("simulate", "routes.csv", "--array", "z", "--trials", "300", *params)
    cli("fit", *SHEET, "--json", "fit.json")
    fit = with_saved_trials(irl.Fit.load("fit.json"))
    assert set(fit.additions) == {"stay", "leave"} and len(fit.data) == 300


@pytest.mark.parametrize("leave", [None, True])
def test_animals_that_leave_before_any_visit_do_not_bias_a_sheet_that_cannot_show_them(leave, tmp_path):
    truth = {"food": 4, "distance": 0.65, "discount": 0.8, "leave": 0}
    simulate_sheet(tmp_path / "s.csv", PENTAGON, truth, 3000, seed=0, approach="nearest", leave=True)
    trials = irl.read_trials(tmp_path / "s.csv", array="pentagon", route="route", approach="nearest", leave=leave)
    fit = irl.fit(trials)
    assert len(trials) < 2600 and not fit.misfit and "lapse" not in fit
    assert all(fit.intervals[name][0] < value < fit.intervals[name][1] for name, value in truth.items())


def test_no_candidate_goes_without_leaving_because_another_asks_for_it(tmp_path):
    simulate_sheet(tmp_path / "s.csv", Z_ARRAY, FORAGER | {"leave": 3}, 600, seed=0)
    trials = irl.read_trials(tmp_path / "s.csv", array="z", route="route")
    assert all(holds_the_truth(one.fit) for one in irl.compare_models(trials, ["thesis", "leave"], folds=2).candidates)


def test_a_term_may_be_named_before_the_data_have_called_for_it():
    sample = foragers(seed=0, leave=3)
    assert set(irl.fit(*sample, intervals=["leave", "lapse"]).intervals) == {"leave", "discount"}
    assert irl.fit(*sample, fixed={"interruption": 0}).status["leave"] == "estimated"


@pytest.mark.parametrize(("world", "fixed"), [({"leave": False}, {"leave": 3}), ({"stay_cost": 3}, {"stay": 5})])
def test_a_fixed_value_that_contradicts_the_world_is_refused(world, fixed):
    with pytest.raises(irl.InputError, match="Drop one of those"):
        irl.fit(model_of("ForagingAlone", array="z", **world), foragers(seed=0)[1], fixed=fixed)


def test_nearest_neighbours_with_lapses_are_found_from_any_sample():
    policy = 0.9 * irl.policy(Z, FORAGER | {"discount": 0}, optimal=True) + 0.1 / Z.n_actions
    for seed in range(8):
        trials = irl.rollout(Z, policy, 300, seed=seed)
        fit = irl.fit(Z, trials, intervals=False)
        assert fit.log_likelihood > np.log(policy[trials.state, trials.action]).sum() - 1e-3


def test_an_automatic_ridge_is_chosen_for_the_model_with_its_additions():
    data = irl.Dataset([foragers(seed=0, leave=3)])
    fit = irl.fit(data, ridge="auto", intervals=False)
    assert fit.ridge == choose_ridge(fit.model, data) and "Cross-validation chose" in fit.verdict


def test_the_papers_measures_follow_a_fitted_cost_of_staying():
    _, trials = foragers(seed=0, stay=2)
    fit = irl.fit(Z, trials, intervals=False)
    world = model_of("ForagingAlone", array="z", stay_cost=fit["stay"])
    expected = published.discounted_log_likelihood(world, trials, {name: fit[name] for name in FORAGER})
    assert published.discounted_log_likelihood(Z, trials, fit) == pytest.approx(expected)
