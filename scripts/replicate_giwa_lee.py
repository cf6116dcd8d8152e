"""Giwa and Lee (2021), on simulated noise-free demonstrations, as in the paper."""

from functools import partial

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import irl
from forage_envs.envs.drawing import draw_cells
from irl import published
from irl.studies.parallel import run_all
from scripts.figures import CLAIMS, PICTURES, holds, markdown, numbers, publish
from scripts.small_examples import TWO_LOOPS, five_states

WORLDS = {
    "GridWorld, sparse": ("GridWorld", {}),
    "GridWorld, dense": ("GridWorld", {"reward": "dense"}),
    "MountainCar": ("MountainCar", {"start": "anywhere"}),
    "ObjectWorld": ("ObjectWorld", {}),
}
CASES = [
    ("GridWorld, sparse", 0.45, 200),
    ("GridWorld, dense", 0.93, 200),
    *(("GridWorld, dense", 0.8, n) for n in (60, 150, 240)),
    *(("MountainCar", discount, 200) for discount in (0.55, 0.95)),
    *(("ObjectWorld", discount, 200) for discount in (0.45, 0.88)),
]
RATES, SEEDS, TUNING_SEEDS = (0.0001, 0.001, 0.01, 0.1), range(50), range(1000, 1004)


def env_of(world, **more):
    name, settings = WORLDS[world]
    return gym.make(f"forage_envs:forage/{name}-v0", **settings, **more).unwrapped


def learn(case, rate, seed, **more):
    """The seed sets both the demonstrations and the starting point."""
    world, discount, n = case
    env = env_of(world, **more)
    truth = env.weights | {"discount": discount}
    data = irl.simulate(env.model, truth, n, seed=[seed, n], max_steps=50, optimal=True)
    ranges = {"step": (-1, 1)}  # as the paper starts MountainCar
    return (
        env.model,
        truth,
        data,
        published.giwa_lee_ascent(env.model, data, rate=rate, ranges=ranges, seed=[seed, n, 1]),
    )


def tuning_error(world, rate):
    cases = [case for case in CASES if case[0] == world and case[2] >= 200]
    return np.mean([abs(learn(case, rate, seed)[3]["discount"] - case[1]) for case in cases for seed in TUNING_SEEDS])


def replicate(case, rate, seed):
    model, truth, data, run = learn(case, rate, seed)
    low, high = irl.fit(model, data, intervals=["discount"]).intervals["discount"]
    measures = published.policy_disagreement(model, truth, run), published.value_difference(model, truth, run).max()
    return abs(run["discount"] - case[1]), run.converged, low <= case[1] <= high, low, high, *measures


def first_move(model, discount):
    return irl.policy(model, {"reward": 1, "discount": discount}, optimal=True)[0].argmax() + 1


def rising_share():
    """Of points with a non-negative reward, those where the trajectory likelihood curves upwards."""
    model = env_of("GridWorld, sparse").model
    data = irl.simulate(model, {"goal": 10, "discount": 0.45}, 200, seed=0, max_steps=15, optimal=True)
    evaluate = irl.differentiate(model, data, likelihood="trajectory")

    def gradient(point):
        return np.array(list(evaluate({"goal": point[0], "discount": point[1]})[1].values()))

    points = np.stack(np.meshgrid(np.linspace(0.5, 10, 20), np.linspace(0.05, 0.95, 19)), axis=-1).reshape(-1, 2)
    return np.mean(
        [
            np.linalg.eigvalsh([gradient(p + step) - gradient(p - step) for step in 1e-5 * np.eye(2)])[-1] > 1e-6
            for p in points
        ]
    )


def claims():
    true, learnt = five_states((0, -8, 0, 1, 10)), five_states((0.1, 0.5, 5, -0.1, 9.9))
    moves = first_move(true, 0.35), first_move(learnt, 0.9)
    yield (
        "Table 1: the true and the learnt agent leave S1 for",
        "S4, S2",
        "S{}, S{}".format(*moves),
        holds(moves == (4, 2)),
    )
    refit = irl.fit(five_states(np.eye(5)[4]), irl.Trajectories([[0, 3]], [[3]]), fixed={"discount": 0.9})
    move = irl.policy(five_states(np.eye(5)[4]), refit, optimal=True)[0].argmax() + 1
    yield "Table 1: assuming γ = 0.9 causes that (a)", "S2", f"S{move}", holds(move == 2)
    moves = first_move(TWO_LOOPS, 0.25), first_move(TWO_LOOPS, 0.92)
    yield "Appendix: the move at γ = 0.25 and at 0.92", "S2, S3", "S{}, S{}".format(*moves), holds(moves == (2, 3))
    share = rising_share()
    yield (
        "The likelihood is concave for non-negative rewards (b)",
        "everywhere",
        f"at {1 - share:.0%} of 380 points",
        holds(not share),
    )


def wrong_discounts():
    for world, discount in dict.fromkeys(case[:2] for case in CASES):
        env = env_of(world)
        truth, assumed = (env.weights | {"discount": x} for x in (discount, 0.9))
        gap = published.value_difference(env.model, truth, assumed).max()
        yield (
            world,
            discount,
            f"{published.policy_disagreement(env.model, truth, assumed)} of {env.model.n_states}",
            f"{gap:.1f}",
        )


def picture():
    figure = Figure(figsize=(13, 5.4), layout="constrained")
    extras = {"features": "cells"}, {"features": "cells"}, {}, {"features": "discrete"}
    for column, case, more in zip(figure.subplots(2, 4).T, (CASES[i] for i in (0, 1, 6, 8)), extras, strict=True):
        _, truth, data, _ = learn(case, 0.1, 0)
        model = env_of(case[0], **more).model
        run = published.giwa_lee_ascent(model, data, rate=0.1, seed=0)
        for axes, its, params, title in zip(
            column, (env_of(case[0]).model, model), (truth, run), (case[0], "Learnt"), strict=True
        ):
            side, car = int(its.n_states**0.5), case[0] == "MountainCar"
            shown = irl.policy(its, params, optimal=True) @ (-1, 0, 1) if car else its.reward(params)[:, 0]
            draw_cells(
                axes,
                shown.reshape(side, side).T[::-1] if car else shown.reshape(side, side),
                "push" if car else "reward",
            )
            axes.set(title=f"{title}\nγ = {params['discount']:.2f}", xlabel="position" * car, ylabel="velocity" * car)
    figure.savefig(PICTURES / "giwa-lee.png", dpi=80)


if __name__ == "__main__":
    publish("replication", "giwa-lee claims", markdown(CLAIMS, claims()))
    publish(
        "replication",
        "wrong discount",
        markdown(("World", "True γ", "States that disagree", "Largest value gap"), wrong_discounts()),
    )
    rates = {
        world: RATES[np.argmin(run_all(partial(tuning_error, world), RATES, f"Tuning {world}", -1))] for world in WORLDS
    }
    rows = []
    for case in CASES:
        error, converged, covered, *rest = np.transpose(
            run_all(partial(replicate, case, rates[case[0]]), SEEDS, case[0], -1)
        )
        low, high, disagreement, gap = np.median(rest, axis=1)
        theirs = [f"{share.mean():.0%}" for share in (error <= 0.02, error <= 0.03, converged)]
        rows.append(
            [
                *case,
                rates[case[0]],
                *theirs,
                f"{disagreement:g}",
                f"{gap:.1f}",
                numbers((low, high)).replace(",", " to"),
                f"{covered.mean():.0%}",
            ]
        )
    header = (
        "World",
        "γ",
        "Trials",
        "Rate",
        "Within 0.02",
        "Within 0.03",
        "Converged",
        "States that disagree",
        "Largest value gap",
        "Our range",
        "It holds γ",
    )
    publish("replication", "noise-free", markdown(header, rows))
    picture()
