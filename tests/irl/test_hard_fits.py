"""Whole fits to data that determine little, and penalised fits."""

import numpy as np
import pandas as pd
import pytest

import irl
from forage_envs import TabularModel
from forage_envs.transitions import from_successors
from forage_envs.worlds.foraging import foraging_alone
from forage_envs.worlds.gridworld import gridworld
from forage_envs.worlds.objectworld import objectworld
from irl.fitting.ridge import choose_ridge
from irl.fitting.units import Units
from irl.inference.status import UNDETERMINED
from irl.models.rollouts import rollout
from irl.planning.workspace import Workspace
from scripts.benchmark.ridge import lbfgs, penalised_loss
from scripts.studies import odd_samples

pytestmark = pytest.mark.filterwarnings("error")

FORAGER = {"food": 4, "distance": 0.65, "discount": 0.8}


def random_walks(task, n, seed, steps=10):
    allowed = task.allowed(np.arange(task.n_states))
    return rollout(task, allowed / allowed.sum(axis=1, keepdims=True), n, seed=seed, max_steps=steps)


def best_possible(task, trials):
    """The log-likelihood of the observed shares of each action in each state."""
    counts = np.zeros((task.n_states, task.n_actions))
    np.add.at(counts, (trials.state, trials.action), 1)
    return np.log(counts[trials.state, trials.action] / counts.sum(axis=1)[trials.state]).sum()


def assert_sane(task, trials, held_out, **options):
    fit = irl.fit(task, trials, **options)
    assert fit.converged
    assert irl.log_likelihood(task, trials, fit) == pytest.approx(fit.log_likelihood, abs=1e-8)
    assert np.abs(task.weight_vector(fit)).max() < 100
    assert irl.log_likelihood(task, held_out, fit) / held_out.n_decisions > -10
    return fit


@pytest.mark.parametrize("n_states", [7, 15, 31])
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("options", [{}, {"fixed": {"discount": 0.9}}, {"ridge": 0.01}])
def test_a_few_walks_on_a_tree_give_modest_values_that_reproduce_the_fit(n_states, seed, options):
    tree = odd_samples.binary_tree(n_states)
    fit = assert_sane(tree, random_walks(tree, 5, seed), random_walks(tree, 50, seed=99), **options)
    assert "estimated" not in fit.status.values()


def read_maze(folder, a_reward_for_each):
    """Give the maze, and its training and test routes."""
    edges = pd.read_csv(folder / "edges.csv")
    exits = edges.groupby("from")["to"].agg(list).tolist()
    width = max(map(len, exits))
    successors = np.array([ends + [node] * (width - len(ends)) for node, ends in enumerate(exits)])
    allowed = np.arange(width) < np.array([len(ends) for ends in exits])[:, None]
    features = np.eye(len(exits))
    if a_reward_for_each == "edge":
        features = np.eye(allowed.size)[:, allowed.ravel()].reshape(*allowed.shape, -1)
    names = [f"reward_{number}" for number in range(features.shape[-1])]
    maze = TabularModel(from_successors(successors[..., None]), features, names, action_mask=allowed)

    sheet = pd.read_csv(folder / "routes.csv")
    routes = [list(map(int, route.split())) for route in sheet["route"]]
    actions = [[exits[node].index(route[step + 1]) for step, node in enumerate(route[:-1])] for route in routes]
    trials = irl.Trajectories(routes, actions)
    is_training = (sheet["split"] == "train").to_numpy()
    return maze, trials[is_training], trials[~is_training]


@pytest.mark.parametrize("a_reward_for_each", ["node", "edge"])
@pytest.mark.parametrize("n_routes", [1, 5, 190])
def test_real_routes_through_a_maze_give_sane_predictions(a_reward_for_each, n_routes, real_data):
    maze, training, test = read_maze(real_data / "mouse_maze", a_reward_for_each)
    fit = assert_sane(maze, training[:n_routes], test)
    if a_reward_for_each == "edge":
        assert fit.log_likelihood == pytest.approx(best_possible(maze, training[:n_routes]), abs=1e-5)


def test_huge_values_do_not_depend_on_what_was_evaluated_before():
    grid = gridworld(5).model
    likelihood = irl.Planner().bind(irl.Dataset([(grid, random_walks(grid, 5, seed=0))]))
    theta = np.array([-1e13, 0.9])
    used = Workspace()
    likelihood.evaluate(np.array([3.0, 0.5]), used)
    assert likelihood.evaluate(theta, used).value == likelihood.evaluate(theta, Workspace()).value


def test_the_weight_of_leaving_has_no_estimate_when_it_runs_off_with_the_discount():
    platforms = {str(number): (number % 5, number // 5, float(number < 3)) for number in range(20)}
    task = foraging_alone(platforms, leave=True).model
    policy = np.where(task.allowed(np.arange(task.n_states)), 1.0, 0.0)
    policy[:, -1] = 60
    policy[np.arange(task.n_states), task.layout.places[:, 0]] = 0
    fits = [
        irl.fit(task, rollout(task, policy / policy.sum(axis=1, keepdims=True), 300, seed=seed)) for seed in range(6)
    ]
    run_off = [fit for fit in fits if abs(fit["leave"]) > 100]
    assert run_off
    assert all(fit.status["leave"] in UNDETERMINED and fit.status["distance"] == "estimated" for fit in run_off)


def test_two_tiny_groups_can_be_compared():
    routes = ["654321", "543216", "134562", "643215", "134562", "234561", "234561"]
    sheet = {"id": list("AAABBBB"), "route": routes}
    (difference,) = irl.compare(irl.read_trials(pd.DataFrame(sheet), array="z", route="route").groups("id")).differences
    assert difference.estimate is None and difference.low < 0 < difference.high


class Fragile(irl.Wrapper):
    """A planner that breaks down at high discounts."""

    def own_parameters(self, task):
        return []

    def logits(self, task, situations):
        sound = super().logits(task, situations)

        def logits(theta, workspace, *, with_slopes):
            if theta[-1] > 0.99:
                raise ArithmeticError("Soft planning did not converge.")
            return sound(theta, workspace, with_slopes=with_slopes)

        return logits

    def adjust(self, logits, values, task, situations):
        return logits


def test_a_planner_that_breaks_down_aborts_no_study():
    task = foraging_alone().model
    trials = irl.simulate(task, FORAGER, 40, seed=0)
    data = irl.Dataset([(task, irl.Trajectories(trials.states, trials.actions, individuals=["a", "b"] * 20))])
    fit = irl.fit(Fragile(), data)
    assert not fit.converged and set(fit.status.values()) == {"not_identified"}
    assert not irl.validate(fit, workers=1).converged
    assert not any(own.converged for own in irl.fit_individuals(fit, workers=1).values())
    assert not irl.compare(data.by_individual(), model=Fragile()).differences[0].converged
    assert "-inf to inf" in str(irl.bootstrap(fit, n=20, workers=1))


@pytest.mark.parametrize("seed", range(24))
def test_an_odd_sample_passes_every_check(seed):
    _, findings = odd_samples.examine(seed)
    assert not set(findings) & set(odd_samples.FAULTS)


def objectworld_trials(n, size=11):
    trials = irl.simulate(
        objectworld(size).model, {"near_both": 3, "near_first_only": -3, "discount": 0.9}, n, seed=0, max_steps=8
    )
    return objectworld(size, features="discrete").model, trials


def cell_trials(n):
    trials = irl.simulate(gridworld(4).model, {"goal": 2, "discount": 0.7}, n, seed=0, max_steps=10)
    return gridworld(4, features="cells").model, trials


def two_peaked_trials(n):
    task = foraging_alone("z").model
    return task, irl.simulate(task, {"food": 13, "distance": 1.6, "discount": 0.45}, n, seed=18)


@pytest.mark.parametrize("strength", [0.1, 10])
@pytest.mark.parametrize(
    ("problem", "n"), [(objectworld_trials, 5), (objectworld_trials, 100), (cell_trials, 30), (two_peaked_trials, 200)]
)
def test_a_ridge_fit_reaches_the_best_penalised_loss_of_several_starts(problem, n, strength):
    task, trials = problem(n)
    fit = irl.fit(task, trials, ridge=strength)
    best = min(lbfgs(task, trials, strength, discount).fun for discount in (0.05, 0.5, 0.95))
    assert fit.converged
    assert best - 0.05 < penalised_loss(task, fit) < best + 1e-4
    assert irl.log_likelihood(task, trials, fit) == pytest.approx(fit.log_likelihood, abs=1e-8)


def cross_validated(task, trials, strength, fixed):
    """Score a strength by whole fits."""
    folds = Units.of(irl.Dataset([(task, trials)])).folds(5, seed=0)
    fits = [irl.fit(task, trials[~held_out], ridge=strength, fixed=fixed, intervals=False) for held_out in folds]
    return sum(irl.log_likelihood(task, trials[held_out], fit) for held_out, fit in zip(folds, fits, strict=True))


@pytest.mark.parametrize("fixed", [None, {"discount": 0.7}])
@pytest.mark.parametrize("problem", [objectworld_trials, cell_trials])
@pytest.mark.slow
def test_the_chosen_strength_predicts_best(problem, fixed):
    task, trials = problem(30)
    reports = []
    chosen = choose_ridge(irl.Planner(), irl.Dataset([(task, trials)]), fixed, reports.append)
    scores = {
        strength: cross_validated(task, trials, strength, fixed) for strength in (0.03, 0.1, 0.3, 1, 3, 10, 30, 100)
    }
    assert scores[chosen] == pytest.approx(max(scores.values()), abs=0.1)
    assert reports == sorted(reports) and reports[-1] == 1


def test_individuals_are_held_out_whole():
    # Each individual repeats its own walk, so a weak penalty seems to predict well if its repeats are split up.
    tree = odd_samples.binary_tree(15)
    walks = random_walks(tree, 5, seed=0)[np.repeat(np.arange(5), 10)]
    named = irl.Trajectories(walks.states, walks.actions, individuals=np.repeat(list("abcde"), 10))
    by_trial, by_individual = (choose_ridge(irl.Planner(), irl.Dataset([(tree, data)])) for data in (walks, named))
    assert by_individual >= 30 * by_trial


def test_a_strength_is_chosen_when_a_task_is_in_only_one_fold():
    task, trials = cell_trials(200)
    array = foraging_alone().model
    both = irl.Dataset([(array, irl.simulate(array, FORAGER, 1, seed=0)), (task, trials)])
    alone = choose_ridge(irl.Planner(), irl.Dataset([(task, trials)]))
    assert alone / 4 < choose_ridge(irl.Planner(), both) < 4 * alone


def test_no_strength_is_needed_without_free_weights_and_none_can_be_chosen_from_one_trial():
    task = foraging_alone().model
    data = irl.Dataset([(task, irl.simulate(task, FORAGER, 1, seed=0))])
    assert choose_ridge(irl.Planner(), data, {"food": 4, "distance": 0.65}) == 0
    with pytest.raises(irl.InputError, match="at least two trials"):
        choose_ridge(irl.Planner(), data)
