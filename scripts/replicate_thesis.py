"""Chapters 3 to 5 of Zheng (2023). Its field data are not public, so chapters 4 and 5 run on simulated trials."""

import numpy as np
from matplotlib.figure import Figure

import irl
from forage_envs import competition_game
from forage_envs.game import ROLES, other_role
from forage_envs.worlds.competitors import level0
from forage_envs.worlds.foraging import foraging_alone
from forage_envs.worlds.gridworld import gridworld
from irl import published
from irl.models.rollouts import play_out
from irl.published.protocol import by_start
from scripts.figures import CLAIMS, PICTURES, holds, markdown, numbers, publish
from scripts.small_examples import FOUR_STATES, THREE_PATHS, THREE_STATES

NAMES = ("food", "distance", "discount")
ALONE = {"C1": (183, (10.623, 0.888, 0.99)), "C2": (458, (10.666, 0.689, 0.98)), "B5": (112, (10.657, 0.785, 0.99))}
DOMINANT, SUBORDINATE = (10.24, 0.335, 0.855), (10.101, 0.65, 0.654)
METHODS = {"VGA": published.vanilla_ascent, "IGA": published.iterative_ascent, "RS": published.random_search}
PENTAGON, GAME = foraging_alone().model, competition_game()


def named(values):
    return dict(zip(NAMES, values, strict=True))


def agrees(claim, theirs, ours, tolerance=0.0011):
    return claim, numbers(theirs), numbers(ours), holds(np.allclose(theirs, ours, atol=tolerance, rtol=0))


def exact_claims():
    def values(discount):
        params = {"reward": 1, "discount": discount}
        return irl.evaluate(FOUR_STATES, params, irl.policy(FOUR_STATES, params, optimal=True))

    yield agrees("Table 3.1: V(1) at γ = 0.1 and 0.9", (1, 1.7), [values(x)[0] for x in (0.1, 0.9)])
    yield agrees("Table 3.1: Q(1, 2) at γ = 0.1 (a)", [0.1], [-1 + 0.1 * values(0.1)[1]])
    params, paths = {"reward": 1, "discount": 0.1}, [irl.Trajectories([path], [path[1:]]) for path in THREE_PATHS]

    def chances(score, **settings):
        return np.exp([score(THREE_STATES, path, params, **settings) for path in paths])

    whole, discounted = (
        chances(irl.log_likelihood, likelihood="trajectory", horizon=2),
        chances(published.discounted_log_likelihood, horizon=2),
    )
    yield agrees("Table 3.2: π(3 given 1) (b)", [0.705], [irl.policy(THREE_STATES, params)[0, 2]])
    yield agrees("Table 3.3: exp(U)/Z", (0.564, 0.229, 0.207), whole)
    yield agrees("Table 3.3: Π π, for τ₂ and τ₃", (0.208, 0.087), chances(irl.log_likelihood)[1:])
    yield agrees(
        "Table 3.4: π₀ and π₁ of moving to 3",
        (0.564, 0.525),
        irl.policy(THREE_STATES, params, likelihood="trajectory", horizon=2)[:, 0, 2],
    )
    yield agrees(
        "Table 3.5: π(3) at the last step (b)", [0.733], [irl.policy(THREE_STATES, params, horizon=2)[1, 0, 2]]
    )
    yield agrees(
        "Proposition 3.5.1: the normalised discounted likelihood", (0.564, 0.229, 0.207), discounted / discounted.sum()
    )
    yield (
        "§4.3.1, §5.2.1: states",
        "80, 240",
        f"{PENTAGON.n_states}, {GAME.n_states}",
        holds((PENTAGON.n_states, GAME.n_states) == (80, 240)),
    )
    for start, actions, theirs in (
        ("C1", [4, 1], (0.562, 0.425)),
        ("C2", [0, 2], (0.512, 0.433)),
        ("B5", [0, 3], (0.487, 0.487)),
    ):
        yield agrees(
            f"§4.5: first moves from {start}",
            theirs,
            irl.policy(PENTAGON, named(ALONE[start][1]))[PENTAGON.layout.locate(start), actions],
        )
    route = " ".join(published.likeliest_route(PENTAGON, named((10.112, 0.252, 0.956)), "C2"))
    yield "§4.4.3: random search's route from C2", "B5 C1 C2 C3 C4", route, holds(route == "B5 C1 C2 C3 C4")
    yield agrees(
        "§4.5: reward of an adjacent banana (b)",
        [6.813],
        [PENTAGON.reward(ALONE["C1"][1][:2])[PENTAGON.layout.locate("C1"), 4]],
    )
    (dominant, subordinate), start = rival_policies(), GAME.layout.locate(("C1", "C2"))
    yield agrees(
        "§5.4: dominant to B5; subordinate stays, or to B5",
        (0.95, 0.89, 0.01),
        (dominant[start, 4], *subordinate[start, [1, 4]]),
        0.006,
    )
    later = np.flatnonzero(~GAME.layout.has_food(slice(None))[:, 4] & ~GAME.joint.terminal)
    stays = [np.median(own[later, GAME.layout.places[later, i]]) for i, own in enumerate((dominant, subordinate))]
    yield agrees("§5.4: median chance of staying once the banana is gone", (0.65, 0.9), stays, 0.01)


def rival_policies():
    dominant = irl.policy(GAME.model("dominant", level0(GAME, "subordinate")), named(DOMINANT))
    return dominant, irl.policy(GAME.model("subordinate", dominant), named(SUBORDINATE))


def test_scores(model, data, run):
    """Mean log-likelihood, then the differences in food and in metres."""
    food, distance = published.feature_differences(model, data, run).values()
    return irl.log_likelihood(model, data, run, likelihood="trajectory") / len(data), food, -distance


def chapter_4(training_axes, curve_axes):
    parts = [
        irl.simulate(PENTAGON, named(values), n, seed=n, starts=PENTAGON.layout.locate(start))
        for start, (n, values) in ALONE.items()
    ]
    training, test = published.split_within_starts(
        published.fold_mirror_starts(PENTAGON, irl.Trajectories.join(parts)), seed=0
    )
    rows, tests = [], by_start(PENTAGON, test)
    for method, procedure in METHODS.items():
        for scheme, run in published.learning_schemes(PENTAGON, training, procedure, seed=0).items():
            for start in tests if scheme == "LS1" else [scheme[-2:]]:
                route = " ".join(published.likeliest_route(PENTAGON, run, start))
                rows.append(
                    [
                        method,
                        scheme,
                        start,
                        numbers(run.values()),
                        holds(run.converged),
                        numbers(test_scores(PENTAGON, tests[start], run)),
                        route,
                    ]
                )
            if scheme == "LS2-C1":
                training_axes.plot(np.maximum.accumulate(run.trace["log_likelihood"]), label=method)
            if method == "VGA" and scheme != "LS1":
                curve_axes.plot(
                    *published.discount_curve(PENTAGON, by_start(PENTAGON, training)[scheme[-2:]], run), label=scheme
                )
    header = "Method", "Scheme", "Start", "Food, distance, γ", "Converged", "Test LL, Δfood, Δmetres", "Likeliest route"
    fit = irl.fit(PENTAGON, training)
    ours = ", ".join(f"{name} {fit[name]:.3g} ({low:.3g} to {high:.3g})" for name, (low, high) in fit.intervals.items())
    publish("replication", "chapter 4", f"{markdown(header, rows)}\n\n`irl.fit` on the same training trials: {ours}.")


def chapter_5(training_axes, curve_axes):
    play = play_out(GAME, rival_policies(), 126, seed=0, max_steps=5)
    training, test, rows = play[:93], play[93:], []

    def learn(role, name, competitor):
        model, shown, held = GAME.model(role, competitor), training.view(GAME, role), test.view(GAME, role)
        run = published.vanilla_ascent(model, shown, gradient="exact", seed=len(rows))
        possible = np.isfinite(
            [irl.log_likelihood(model, held[i], run, likelihood="trajectory") for i in range(len(held))]
        )
        fit = irl.fit(model, shown)
        scores = numbers(test_scores(model, held[possible], run))
        rows.append(
            [
                f"{name} {role}",
                numbers(run.values()),
                holds(run.converged),
                scores,
                (~possible).sum(),
                "{:.2f} to {:.2f}".format(*fit.intervals["discount"]),
            ]
        )
        training_axes.plot(np.maximum.accumulate(run.trace["log_likelihood"]), label=rows[-1][0])
        curve_axes.plot(*published.discount_curve(model, shown, run), label=rows[-1][0])
        return irl.policy(model, run)

    for role in ROLES:
        learn(role, "Empirical", irl.empirical_competitor(GAME, training, other_role(role)))
    below = {role: level0(GAME, role) for role in ROLES}
    for level in (1, 2):
        below = {role: learn(role, f"Level-{level}", below[other_role(role)]) for role in ROLES}
    header = (
        "Model",
        "Food, distance, γ",
        "Converged",
        "Test LL, Δfood, Δmetres",
        "Impossible test trials",
        "Our interval for γ",
    )
    publish("replication", "chapter 5", markdown(header, rows))


def what_the_search_returns():
    truth = named((4, 0.65, 0.8))
    samples = [irl.simulate(PENTAGON, truth, 753, seed=seed) for seed in range(20)]
    theirs = [list(published.vanilla_ascent(PENTAGON, data, seed=seed).values()) for seed, data in enumerate(samples)]
    ours = [list(irl.fit(PENTAGON, data, intervals=False, plain=True).values()) for data in samples]
    rows = [
        (name, numbers(np.mean(found, axis=0)))
        for name, found in (("Truth", [list(truth.values())]), ("Algorithm 5", theirs), ("`irl.fit`", ours))
    ]
    publish("replication", "search", markdown(("", "Food, distance, γ"), rows))


def two_likelihoods():
    grid, rows = gridworld().model, []
    for discount in (0.45, 0.8):
        data = irl.simulate(grid, {"goal": 10, "discount": discount}, 50_000, seed=0, max_steps=15)
        rows.append(
            [
                discount,
                *(
                    f"{irl.fit(grid, data, likelihood=name, intervals=False, plain=True)['discount']:.3f}"
                    for name in ("causal", "trajectory")
                ),
            ]
        )
    publish("replication", "likelihoods", markdown(("True γ", "Causal", "Trajectory"), rows))


if __name__ == "__main__":
    publish("replication", "thesis claims", markdown(CLAIMS, exact_claims()))
    figure = Figure(figsize=(10, 7), layout="constrained")
    panels = figure.subplots(2, 2)
    for axes in panels.flat:
        axes.set_prop_cycle(
            color=["#1f5fa8", "#d9662b", "#22303c"] * 2, linestyle=["-", "--", ":", "-.", (0, (6, 1)), (0, (1, 3))]
        )
    chapter_4(*panels[0])
    chapter_5(*panels[1])
    for axes, number in zip(panels.flat, ("4.3d", "4.5", "5.4", "5.5"), strict=True):
        training = number in ("4.3d", "5.4")
        axes.set(
            title=f"Figure {number}, simulated",
            xlabel="iteration" if training else "discount",
            ylabel=("best " * training) + "mean log-likelihood",
        )
        if number != "5.5":  # its lines are those of 5.4
            axes.legend(fontsize=8)
    figure.savefig(PICTURES / "thesis.png", dpi=90)
    what_the_search_returns()
    two_likelihoods()
