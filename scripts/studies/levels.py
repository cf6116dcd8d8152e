"""How often the joint fit finds the true levels, and how often its intervals hold the true parameters."""

from functools import partial

import numpy as np

import irl
from forage_envs import competition_game
from forage_envs.game import ROLES, values_of
from irl.studies.parallel import run_all
from scripts.benchmark.problems import RIVALS
from scripts.figures import markdown, publish

TRUTH = {
    f"{role}.{name}": value
    for role in ROLES
    for name, value in values_of(role, RIVALS, ["food", "distance", "discount"]).items()
}


def replicate(levels, n, seed):
    game = competition_game()
    fit = irl.fit_joint(game, irl.simulate_play(game, TRUTH, n, levels=levels, seed=[seed, n, *levels]))
    right = np.equal(list(fit.levels.values()), levels)
    return (
        right.all(),
        *right,
        fit.converged,
        *(fit.intervals[name][0] <= value <= fit.intervals[name][1] for name, value in TRUTH.items()),
    )


if __name__ == "__main__":
    rows = []
    for levels in ((1, 2), (2, 1)):
        for n in (126, 2000):
            rates = np.mean(
                run_all(partial(replicate, levels, n), range(100), f"Levels {levels}, {n} trials", -1), axis=0
            )
            rows.append(
                [
                    levels,
                    f"{n:,}",
                    *(f"{rate:.0%}" for rate in rates[:4]),
                    f"{rates[4:].mean():.1%}",
                    f"{rates[4:].min():.0%}",
                ]
            )
    header = (
        "True levels",
        "Trials",
        "Both right",
        "Dominant's",
        "Subordinate's",
        "Converged",
        "Coverage",
        "Worst parameter's",
    )
    publish("competition", "levels", markdown(header, rows))
