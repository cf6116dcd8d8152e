"""Named, seeded analyses of simulated trials, whose outcomes `record.json` holds.

A case builds its inputs and returns the call to be made, so that the call alone can be timed. It runs in a scratch
folder, and uses only the public API, so that any version can run it.
"""

import contextlib
import inspect
import io
import json
import sys
from functools import partial
from pathlib import Path
from unittest import mock

import gymnasium as gym
import numpy as np
import pandas as pd

import forage_envs
import irl
from irl import published
from irl.cli import main

from ..simulated import individuals, unlike_foragers

CASES = {}

FORAGER = {"food": 4, "distance": 0.65, "discount": 0.8}
Z_FORAGER = {"food": 8, "distance": 1.2, "discount": 0.6}
RIVALS = {
    "food": 5,
    "dominant.distance": 0.4,
    "dominant.discount": 0.85,
    "subordinate.distance": 0.65,
    "subordinate.discount": 0.65,
}
FOUR_PLATFORMS = {"A": (0, 0, 1), "B": (5, 0, 0.3), "C": (0, 6, 0.6), "D": (8, 7, 1)}
TIMED_MOVES = {"speed": 4, "handling": 0.5}
SHEET = "routes.csv --array pentagon --route route --individual individual"


@contextlib.contextmanager
def plainly():
    """Make every fit within a plain one, as each of the release's was."""
    if "plain" not in inspect.signature(irl.fit).parameters:
        yield
        return
    from irl.results.request import Request

    with mock.patch.object(Request, "plain", property(lambda request: True, lambda request, value: None)):
        yield


def case(build):
    CASES[build.__name__] = build
    return build


def world(name, **settings):
    return gym.make(f"forage/{name}-v0", **settings).unwrapped.model


def foraging(**settings):
    return world("ForagingAlone", **settings)


def recovery(model, truth, n=300, max_steps=30, **agent):
    """Fit the very agent that made the trials."""
    data = irl.simulate(model, truth, n, seed=0, max_steps=max_steps, **agent)
    return partial(irl.fit, model, data, **agent)


def pentagon_trials(n=300):
    model = foraging()
    return model, irl.simulate(model, FORAGER, n, seed=1)


def pentagon_individuals(count, n_trials=30, seed=0):
    model = foraging()
    return model, individuals(model, unlike_foragers(count), n_trials, seed)


def contests(n, truth=RIVALS, levels=(1, 2), discounting="exponential", array=FOUR_PLATFORMS, **settings):
    game = forage_envs.competition_game(array, **settings)
    return game, irl.simulate_play(game, truth, n, levels=levels, seed=0, max_steps=10, discounting=discounting)


def command(line):
    with (
        mock.patch.object(sys, "argv", ["forage-irl", *line.split()]),
        contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding="utf-8")),
    ):
        try:
            main()
        except SystemExit as stop:
            if stop.code:
                raise RuntimeError(stop.code) from None


def json_under(key, line):
    """What a command writes beside its fits."""
    command(f"{line} --json out.json")
    return json.loads(Path("out.json").read_text(encoding="utf-8"))[key]


def write_routes(options=""):
    """Write `routes.csv`, with a route in each cell."""
    params = " ".join(f"--param {name}={value}" for name, value in FORAGER.items())
    command(f"simulate routes.csv --array pentagon --trials 200 --individuals 8 {params} {options}")


def visits():
    """The simulated sheet, with each route as a list of platforms."""
    write_routes()
    sheet = pd.read_csv("routes.csv")
    return sheet.assign(route=sheet["route"].str.findall(r"[BC]\d"))


def fit_sheet(source, **options):
    return irl.fit(irl.read_trials(source, array="pentagon", individual="individual", **options))


# Worlds


@case
def pentagon():
    return recovery(foraging(), FORAGER, n=750)


@case
def z_array():
    return recovery(foraging(array="z"), Z_FORAGER)


@case
def heptagon():
    return recovery(foraging(array=7), FORAGER)


@case
def pentagon_near_a_discount_of_one():
    return recovery(foraging(), {"food": 10.6, "distance": 0.65, "discount": 0.986}, n=750)


@case
def against_the_empirical_competitor():
    return recovery(world("ForagingCompetition", role="subordinate"), FORAGER)


@case
def sparse_grid():
    return recovery(world("GridWorld"), {"goal": 10, "discount": 0.45}, n=200, max_steps=50)


@case
def dense_grid_with_walls_and_a_terminal():
    model = world("GridWorld", reward="dense", walls=[(2, 2)], terminals=[(4, 4)], mask_walls=True)
    return recovery(model, {"reward": 1, "discount": 0.8})


@case
def large_grid():
    return recovery(world("GridWorld", size=16), {"goal": 5, "discount": 0.9}, n=100)


@case
def objectworld():
    return recovery(world("ObjectWorld"), {"near_both": 1, "near_first_only": -1, "discount": 0.88}, n=200)


@case
def objectworld_with_continuous_features():
    data = irl.simulate(
        world("ObjectWorld"), {"near_both": 1, "near_first_only": -1, "discount": 0.7}, 100, seed=0, max_steps=20
    )
    return partial(irl.fit, world("ObjectWorld", features="continuous"), data)


@case
def mountain_car():
    return recovery(world("MountainCar", size=12), {"step": 5, "discount": 0.95}, n=100, max_steps=100)


@case
def frozen_lake():
    return recovery(forage_envs.from_gymnasium(gym.make("FrozenLake-v1")), {"reward": 30, "discount": 0.9})


# Likelihoods, horizons and shapes of discounting


@case
def trajectory_likelihood():
    return recovery(foraging(), FORAGER, likelihood="trajectory", horizon=6)


@case
def trajectory_likelihood_of_a_causal_agent():
    return partial(irl.fit, *pentagon_trials(), likelihood="trajectory")


@case
def trajectory_likelihood_on_a_slippery_grid():
    return recovery(world("GridWorld"), {"goal": 3, "discount": 0.7}, max_steps=8, likelihood="trajectory", horizon=8)


@case
def horizon_on_the_pentagon():
    return recovery(foraging(), FORAGER, max_steps=5, horizon=5)


@case
def horizon_on_a_grid():
    return recovery(world("GridWorld"), {"goal": 3, "discount": 0.8}, max_steps=10, horizon=10)


@case
def present_biased():
    return recovery(foraging(), FORAGER | {"present_bias": 0.6}, n=1000, discounting="present_biased")


@case
def hyperbolic():
    return recovery(foraging(), FORAGER, discounting="hyperbolic")


@case
def hyperbolic_with_a_horizon():
    return recovery(foraging(), FORAGER, max_steps=6, discounting="hyperbolic", horizon=6)


@case
def hyperbolic_trajectory_likelihood():
    return recovery(foraging(), FORAGER, discounting="hyperbolic", likelihood="trajectory", horizon=6)


@case
def elapsed():
    return recovery(foraging(**TIMED_MOVES), FORAGER, discounting="elapsed")


# Features


@case
def leaving():
    return recovery(foraging(leave=True), FORAGER | {"leave": -3})


@case
def approach_equidistant():
    return recovery(foraging(approach="equidistant"), FORAGER)


@case
def approach_nearest():
    return recovery(foraging(approach="nearest"), FORAGER)


@case
def approach_from_positions():
    return recovery(foraging(approach={"gate": (-8, 1), "tree": (3, 9)}), FORAGER)


@case
def turning():
    return recovery(foraging(features=["food", "distance", "turn"]), FORAGER | {"turn": 0.8})


@case
def kinds_of_food():
    truth = {"food_banana": 4, "food_corn": 2, "distance": 0.65, "discount": 0.8}
    return recovery(foraging(features=["kinds", "distance"]), truth)


@case
def fitted_stay():
    return recovery(foraging(features=["food", "distance", "stay"]), FORAGER | {"stay": 3})


@case
def own_feature():
    def exposed(move):
        return move.y > 4

    return recovery(foraging(array="z", features=["food", "distance", exposed]), Z_FORAGER | {"exposed": -1})


# Fixed values, penalties and many weights


@case
def fixed_discount():
    return partial(irl.fit, *pentagon_trials(), fixed={"discount": 0.9})


@case
def fixed_weight():
    return partial(irl.fit, *pentagon_trials(), fixed={"distance": 0.65})


@case
def everything_fixed():
    return partial(irl.fit, *pentagon_trials(), fixed=FORAGER)


@case
def undiscounted_with_a_horizon():
    return partial(recovery(foraging(), FORAGER, max_steps=5, horizon=5), fixed={"discount": 1})


@case
def no_intervals():
    return partial(irl.fit, *pentagon_trials(), intervals=False)


@case
def ridge():
    """The record is not the release's here, which left the discount at its unpenalised maximum."""
    return partial(irl.fit, *pentagon_trials(), ridge=2)


def a_weight_for_each_cell():
    data = irl.simulate(world("GridWorld"), {"goal": 1, "discount": 0.7}, 200, seed=0, max_steps=50)
    return world("GridWorld", features="cells"), data


@case
def many_weights_with_one_profiled():
    return partial(irl.fit, *a_weight_for_each_cell(), fixed={"cell_0_0": 0, "discount": 0.7}, intervals=["cell_4_4"])


@case
def many_weights_with_a_ridge():
    return partial(irl.fit, *a_weight_for_each_cell(), fixed={"cell_0_0": 0, "discount": 0.7}, ridge=1)


# What the data do not determine


@case
def many_weights_hide_the_discount():
    return partial(irl.fit, *a_weight_for_each_cell())


@case
def noise_free():
    model = world("GridWorld")
    data = irl.simulate(model, {"goal": 10, "discount": 0.6}, 200, seed=0, max_steps=50, optimal=True)
    return partial(irl.fit, model, data)


@case
def random_choices():
    return recovery(world("GridWorld"), {"goal": 0, "discount": 0.8}, n=50, max_steps=10)


@case
def twin_features():
    rng = np.random.default_rng(0)
    transitions = rng.dirichlet(np.full(6, 0.3), size=(6, 3))
    first, second = rng.normal(size=(2, 6, 3))
    model = forage_envs.TabularModel(transitions, np.dstack([first, 2 * first, second]), ["first", "twin", "second"])
    return recovery(model, {"first": 1, "twin": 0, "second": -1, "discount": 0.7})


@case
def unbounded_food():
    return recovery(foraging(array="z"), Z_FORAGER | {"food": 60}, n=150)


@case
def discount_at_zero():
    model = foraging()
    return partial(irl.fit, model, irl.simulate(model, FORAGER | {"discount": 0}, 300, seed=2))


@case
def discount_at_the_top():
    model = foraging()
    return partial(irl.fit, model, irl.simulate(model, FORAGER | {"discount": 0.999}, 100, seed=0))


@case
def two_peaks_and_a_gap():
    model = foraging(array="z")
    truth = {"food": 13, "distance": 1.6, "discount": 0.45}
    return partial(irl.fit, model, irl.simulate(model, truth, 200, seed=18))


@case
def three_trials():
    return recovery(foraging(), FORAGER, n=3)


# Several tasks, and individuals


@case
def two_arrays_share_parameters():
    other = foraging(array="z")
    return partial(irl.fit, [pentagon_trials(), (other, irl.simulate(other, FORAGER, 200, seed=2))])


@case
def a_grid_and_an_array_share_the_discount():
    grid = world("GridWorld")
    data = irl.simulate(grid, {"goal": 3, "discount": 0.8}, 50, seed=2, max_steps=20)
    return partial(irl.fit, [pentagon_trials(), (grid, data)])


@case
def one_individual():
    return partial(irl.fit, *pentagon_individuals(1, n_trials=200))


@case
def three_individuals():
    return partial(irl.fit, *pentagon_individuals(3, n_trials=80))


@case
def five_individuals():
    return partial(irl.fit, *pentagon_individuals(5, n_trials=80))


@case
def many_individuals():
    return partial(irl.fit, *pentagon_individuals(30))


@case
def unequal_individuals():
    return partial(irl.fit, *pentagon_individuals(8, n_trials=[1, 250, 5, 40, 2, 90, 12, 30]))


@case
def individuals_seen_on_two_arrays():
    models = foraging(), foraging(array="z")
    return partial(irl.fit, [(model, individuals(model, unlike_foragers(6), 25)) for model in models])


# Two animals


@case
def joint_at_given_levels():
    return partial(irl.fit_joint, *contests(3000), levels=(1, 2))


@case
def joint_at_chosen_levels():
    return partial(irl.fit_joint, *contests(3000, levels=(2, 1)))


@case
def joint_with_tied_levels():
    return partial(irl.fit_joint, *contests(60))


@case
def joint_with_fixed_values():
    return partial(irl.fit_joint, *contests(3000), levels=(1, 2), fixed={"food": 5, "dominant.discount": 0.85})


@case
def joint_with_leaving():
    return partial(irl.fit_joint, *contests(3000, RIVALS | {"leave": -1}, leave=True), levels=(1, 2))


@case
def joint_with_separation():
    inputs = contests(3000, RIVALS | {"separation": 0.3}, features=["food", "distance", "separation"])
    return partial(irl.fit_joint, *inputs, levels=(1, 2))


@case
def joint_hyperbolic():
    inputs = contests(3000, levels=(1, 1), discounting="hyperbolic")
    return partial(irl.fit_joint, *inputs, levels=(1, 1), discounting="hyperbolic")


@case
def joint_elapsed():
    inputs = contests(3000, discounting="elapsed", **TIMED_MOVES)
    return partial(irl.fit_joint, *inputs, levels=(1, 2), discounting="elapsed")


@case
def joint_with_named_pairs():
    game, play = contests(3000)
    dominant, subordinate = play.view(game, "dominant"), play.view(game, "subordinate")
    pairs = [f"sim{trial % 6}" for trial in range(len(play))]
    named = irl.Play(dominant.states, dominant.actions, subordinate.actions, pairs)
    return partial(irl.fit_joint, game, named, levels=(1, 2))


# Sheets


@case
def sheet_with_a_route_in_a_cell():
    write_routes()
    return partial(fit_sheet, "routes.csv", route="route")


@case
def sheet_with_a_visit_in_a_column():
    sheet = visits()
    columns = sheet["route"].apply(pd.Series).add_prefix("visit")
    columns.assign(individual=sheet["individual"]).to_csv("wide.csv", index=False)
    return partial(fit_sheet, "wide.csv", route="visit*")


@case
def sheet_with_a_visit_in_a_row():
    rows = visits().explode("route", ignore_index=True).rename_axis("time")
    rows.sample(frac=1, random_state=0).to_csv("long.csv")
    return partial(fit_sheet, "long.csv", route="route", trial="trial", order="time")


@case
def sheet_with_a_moving_bait():
    command(
        "simulate baited.csv --array pentagon --move-bait --param food=4 --param distance=0.65 --param discount=0.8"
    )
    return partial(fit_sheet, "baited.csv", route="route", bait="bait")


@case
def sheet_of_decisions():
    model = world("GridWorld")
    data = irl.simulate(model, {"goal": 3, "discount": 0.7}, 50, seed=0, max_steps=20)
    trials = pd.DataFrame({"state": [states[:-1] for states in data.states], "action": data.actions})
    trials.explode(["state", "action"]).rename_axis("trial").to_csv("decisions.csv")
    return lambda: irl.fit(irl.read_decisions("decisions.csv", model, state="state", action="action", trial="trial"))


def write_ethograms():
    """Write `contests.csv`, with the dominant as the focal animal."""
    game, play = contests(200, array="pentagon")
    platforms = np.array(["C1", "C2", "C3", "C4", "B5"])
    starts = {game.layout.locate((a, b)): (a, b) for a in platforms.tolist() for b in platforms.tolist() if a != b}
    dominant, subordinate = play.view(game, "dominant"), play.view(game, "subordinate")
    rows = []
    for states, focal_moves, other_moves in zip(dominant.states, dominant.actions, subordinate.actions, strict=True):
        focal_start, other_start = starts[states[0]]
        focal = " ".join([focal_start, *platforms[focal_moves]])
        competitor = " ".join([other_start, *platforms[other_moves]])
        rows.append({"focal": focal, "competitor": competitor, "role": "dominant"})
    pd.DataFrame(rows).to_csv("contests.csv", index=False)


@case
def sheet_of_ethograms():
    write_ethograms()
    columns = {"focal": "focal", "competitor": "competitor", "role": "role"}
    return lambda: irl.fit_joint(irl.read_ethograms("contests.csv", array="pentagon", **columns), levels=(1, 2))


# Studies


@case
def compare_three_groups():
    model = foraging()
    discounts = {"near": (0.1, 0.4), "middle": (0.4, 0.7), "far": (0.7, 0.95)}
    groups = {
        name: (model, individuals(model, unlike_foragers(6, *ends), 30, seed))
        for seed, (name, ends) in enumerate(discounts.items())
    }
    return partial(irl.compare, groups, workers=1)


@case
def compare_a_weight_with_the_rest_shared():
    model = foraging()
    groups = {"lazy": (model, irl.simulate(model, FORAGER | {"distance": 0.8}, 200, seed=0)), "keen": pentagon_trials()}
    return partial(irl.compare, groups, "distance", shared=True, workers=1)


@case
def compare_roles():
    return partial(irl.compare_roles, irl.fit_joint(*contests(3000), levels=(1, 2), intervals=False))


@case
def compare_models_of_a_sheet():
    write_routes("--leave --param leave=-3")
    trials = irl.read_trials("routes.csv", array="pentagon", route="route", individual="individual")
    return partial(irl.compare_models, trials, ["thesis", "myopic", "leave", "first"], workers=1)


@case
def compare_models_of_tables():
    candidates = {"free": {}, "far-sighted": {"fixed": {"discount": 0.95}}, "hyperbolic": {"discounting": "hyperbolic"}}
    return partial(irl.compare_models, [pentagon_trials(150)], candidates, folds=3, workers=1)


def held_out_scores(fit, **options):
    """The fit's own scores. The baselines are not those of the release."""
    return irl.validate(fit, **options).scores["the fit"].sum().item()


@case
def validate_by_trial():
    return partial(held_out_scores, irl.fit(*pentagon_trials(), intervals=False), workers=1)


@case
def validate_by_individual():
    return partial(held_out_scores, irl.fit(*pentagon_individuals(10), intervals=False), workers=1)


@case
def validate_a_joint_fit():
    return partial(held_out_scores, irl.fit_joint(*contests(100), levels=(1, 1), intervals=False), folds=3, workers=1)


@case
def bootstrap_over_trials():
    return partial(irl.bootstrap, irl.fit(*pentagon_trials(), intervals=False), n=10, seed=0, workers=1)


@case
def bootstrap_over_individuals():
    return partial(irl.bootstrap, irl.fit(*pentagon_individuals(10), intervals=False), n=10, seed=0, workers=1)


@case
def fit_individuals():
    return partial(irl.fit_individuals, irl.fit(*pentagon_individuals(4, n_trials=60), intervals=False), workers=1)


@case
def ladder():
    return partial(irl.fit_ladder, *contests(200))


@case
def ladder_with_the_trajectory_likelihood():
    return partial(irl.fit_ladder, *contests(100), depth=1, likelihood="trajectory")


@case
def plan():
    return partial(irl.plan, {"pentagon": foraging(), "z": foraging(array="z")}, FORAGER, replicates=3, workers=1)


@case
def route_frequencies():
    return partial(irl.route_frequencies, irl.fit(*pentagon_trials(), intervals=False))


# Studies on the command line, whose JSON holds more digits than are printed


@case
def command_compare():
    write_routes()
    return lambda: json_under("comparisons", f"compare {SHEET} --between start --share all")[0]["differences"]


@case
def command_compare_models():
    write_routes()
    return partial(json_under, "rankings", f"compare-models {SHEET} --model thesis --model myopic --model stay")


@case
def command_validate():
    write_routes()
    return lambda: json_under("validations", f"fit {SHEET} --validate")[0]["held_out"]["the fit"]


@case
def command_bootstrap():
    write_routes()
    return partial(json_under, "bootstraps", f"fit {SHEET} --bootstrap 8")


@case
def command_plan():
    return partial(json_under, "plans", "plan --array z --param food=13 --param distance=1.6 --param discount=0.45")


# The published procedures


@case
def vanilla_ascent():
    return partial(published.vanilla_ascent, *pentagon_trials(100), seed=0)


@case
def vanilla_ascent_on_exact_gradients():
    return partial(published.vanilla_ascent, *pentagon_trials(100), gradient="exact", seed=0)


@case
def iterative_ascent():
    return partial(published.iterative_ascent, *pentagon_trials(100), seed=0)


@case
def random_search():
    return partial(published.random_search, *pentagon_trials(100), seed=0)


@case
def giwa_lee_ascent():
    model = world("GridWorld")
    data = irl.simulate(model, {"goal": 10, "discount": 0.45}, 50, seed=0, max_steps=10)
    return partial(published.giwa_lee_ascent, model, data, iterations=40, seed=0)


@case
def learning_schemes():
    model, data = pentagon_trials(100)
    return partial(published.learning_schemes, model, published.fold_mirror_starts(model, data), seed=0)


@case
def published_measures():
    model, data = pentagon_trials(100)
    other = {"food": 10, "distance": 0.3, "discount": 0.4}
    return lambda: {
        "discounted": published.discounted_log_likelihood(model, data, other),
        "features": published.feature_differences(model, data, other),
        "values": published.value_difference(model, FORAGER, other).mean(),
        "disagreement": published.policy_disagreement(model, FORAGER, other),
        "route": published.likeliest_route(model, other, "C2"),
        "curve": published.discount_curve(model, data, other, [0.2, 0.5, 0.9]),
    }


# Scores at given parameters


@case
def gradients():
    model, data = pentagon_trials()
    return lambda: {
        likelihood: irl.differentiate(model, data, likelihood=likelihood)(FORAGER)
        for likelihood in ("causal", "trajectory")
    }


# Real routes (Kumpan et al. 2022). These cases take the folder of real data.


def primates(array_file, where, individual, folder):
    routes = folder / "primate_routes"
    options = {"array": routes / array_file, "route": "Trial", "where": where, "individual": individual, "ignore": "F"}
    return lambda: irl.fit(irl.read_trials(routes / "Visits Raw.csv", **options))


PRIMATES = {
    "vervets_on_z": ("z_array.csv", {"Array": "Zarray", "Species": "Vervet"}),
    "macaques_on_z": ("z_array.csv", {"Array": "Zarray", "Species": "Japanese macaque"}),
    "dwarf_lemurs": ("small_lemur_array.csv", {"Array": "DT", "Species": "Dwarf Lemur"}),
    "vervets_on_the_pentagon": ("pentagon_array.csv", {"Array": "Pentagon"}),
}
REAL_CASES = {
    f"{name}_{unit}": partial(primates, array_file, where, individual)
    for name, (array_file, where) in PRIMATES.items()
    for unit, individual in (("by_trial", None), ("by_individual", "ID"))
}
