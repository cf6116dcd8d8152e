"""The agent check for both roles: each against the competitor that it was fitted to expect, then the two together."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, override

from forage_envs.envs.parallel import TabularParallelEnv
from forage_envs.game import ROLES, TabularGame, other_role, qualified
from forage_envs.layout import Array
from irl.agents.checking import Reward, Training, algorithm_and_evidence, train_and_judge
from irl.agents.fits import caveats, learnable_values, noisy_policies, trials_on
from irl.agents.resemblance import Demonstrations
from irl.agents.verdict import Check
from irl.data.dataset import Dataset
from irl.data.play import Play
from irl.display import Display, Result, number
from irl.models.level_k import LevelK
from irl.models.model import Model
from irl.models.settings import Levels
from irl.parameters.values import Params
from irl.progress import Progress, no_progress, portion
from irl.results.fit import Fit
from irl.results.model_choice import model_for, reward_alone
from irl.simulation.behaviour import LONGEST_GAME, level_policy
from irl.simulation.episodes import collect

_EPISODES = 300  # of the two agents together; their totals only describe, so need not be exact


class RoleTotal(NamedTuple):
    """The mean total of one role's feature in a trial."""

    name: str
    together: float
    demonstrated: float | None


@dataclass(frozen=True, repr=False)
class GameCheck(Result):
    """What two agents made of their roles' rewards. Print it for the verdict.

    Attributes:
        checks: Each role's own check.
        together: Trials of the two agents against each other, in the PettingZoo environment.
        totals: For each role's features, a name such as `dominant.food`, the mean total in `together`, and that in
            the demonstrations or None. Neither agent was trained against the other, so these test nothing.
    """

    checks: dict[str, Check]
    together: Play
    totals: list[RoleTotal]
    json_key: ClassVar[str] = "together"

    @property
    def passed(self) -> bool:
        """Whether both roles' checks passed."""
        return all(check.passed for check in self.checks.values())

    @override
    def record(self) -> dict[str, object]:
        return {"passed": self.passed, "totals": self.totals}

    @override
    def display(self) -> Display:
        rows = []
        for total in self.totals:
            demonstrated = "" if total.demonstrated is None else number(total.demonstrated)
            rows.append([total.name, number(total.together), demonstrated])
        return Display(
            sentences=[f"{check.title}: the check {check.outcome}." for check in self.checks.values()],
            header=("mean total", "agents together", "demonstrations"),
            rows=rows,
            footer="Neither agent was trained against the other, so these totals describe; they do not test.",
            title="Both agents",
        )


def check_game(
    game: TabularGame,
    params: Params,
    *,
    levels: Levels | None = None,
    play: Play | None = None,
    truth: Params | None = None,
    seed: int | None = 0,
    algorithm: str | None = None,
    steps: int | None = None,
    progress: Progress | None = None,
) -> GameCheck:
    """Run `irl.check` for each of two animals, and then let the two agents play each other.

    An agent trains against the competitor that its role imagines, which is a plain planner one level below it. It is
    compared with the demonstrations against the other role as fitted. Under a model without levels, it also trains
    against the other role as fitted.

    Args:
        game: The game.
        params: Values such as `dominant.food`; a name without a role serves both. Or a joint fit of any model that
            has each role's weights and discount, and discounts exponentially.
        levels: The dominant's level of reasoning and the subordinate's, from 1. By default a fit's own, or else 1.
        play: The demonstrations. By default, those that a fit holds for this game.
        truth: The true weights and discounts, named like `params`, under which the agents should also do well.
        seed: Seeds the training, the rollouts and the agents' trials together.
        algorithm: "soft", "ppo" or "dqn". By default, as for `irl.check`.
        steps: How long to train each agent. By default, as for `irl.train`.
        progress: Called with the fraction of the training that is done.

    Returns:
        Each role's check, and the trials of the two agents together.
    """
    model = model_for(game, params, levels=levels).variants()[0]
    true_game, true_values = (game, None) if truth is None else _reward_on(game, truth)
    dataset = Dataset([(game, play)]) if play and play.n_decisions else None
    if not play:
        play = _fitted_play(game, params)
        dataset = params.data if play and isinstance(params, Fit) else None
    max_steps = int(play.lengths.max()) if play else LONGEST_GAME
    fitted_policies = dict(zip(ROLES, noisy_policies(model, game, params, max_steps), strict=True))
    game, values = _reward_on(game, params)
    demonstrations = {role: _demonstrations(game, play, role, fitted_policies, model) for role in ROLES}
    algorithm, evidence = algorithm_and_evidence(algorithm, steps, model, params, dataset)

    checks = {}
    for index, role in enumerate(ROLES):
        rival = other_role(role)
        imagined_rival = fitted_policies[rival]
        if model.settings.levels is not None:
            imagined_rival = level_policy(game, values, rival, model.settings.levels_by_role[role] - 1)
        reward = _own_reward(game, values, role, imagined_rival)
        true_reward = None if true_values is None else _own_reward(true_game, true_values, role, imagined_rival)
        shown, discount = demonstrations[role], None
        if evidence is not None:
            discount = evidence.discount_test(qualified(role, "discount"), values, true_values)
            own_values = {qualified(role, name): value for name, value in reward.values.items()}
            if shown is not None:
                shown = replace(shown, shortfall=evidence.shortfall(own_values))
        training = Training(algorithm, steps, seed, portion(progress or no_progress, index, len(ROLES)))
        result = train_and_judge(reward, true_reward, shown, discount, training)
        checks[role] = replace(result, title=f"The {role}", notes=_role_caveats(params, role, reward.values, result))

    together = _play_together(game, values, checks, max_steps, seed)
    return GameCheck(checks, together, _compare_totals(game, together, play))


def _fitted_play(game: TabularGame, params: Params) -> Play | None:
    return next((trials for trials in trials_on(game, params) if isinstance(trials, Play)), None)


def _reward_on(game: TabularGame, params: Params) -> tuple[TabularGame, dict[str, float]]:
    rewarded_game, reward = reward_alone(game, params)
    return rewarded_game, learnable_values(LevelK().parameters(rewarded_game), reward)


def _own_reward(game: TabularGame, values: Params, role: str, rival_policy: Array) -> Reward:
    """Give one role's view of the game, with its weights and discount under their bare names."""
    own = [parameter for parameter in LevelK().parameters(game) if parameter.owner == role]
    return Reward(game.model(role, rival_policy), {parameter.name: values[parameter.key] for parameter in own})


def _demonstrations(
    game: TabularGame, play: Play | None, role: str, fitted_policies: Mapping[str, Array], model: Model
) -> Demonstrations | None:
    """Give one role's trials, which were against the real competitor and not the one that it imagines."""
    if play is None:
        return None
    trials = play.view(game, role)
    if not trials.n_decisions:
        return None
    arena = game.model(role, fitted_policies[other_role(role)])
    return Demonstrations(arena, trials, fitted_policies[role], model.remembers_trials)


def _role_caveats(params: Params, role: str, role_values: Params, result: Check) -> list[str]:
    if not isinstance(params, Fit):
        return []
    own = {row.parameter.name: row for row in params.parameters.values() if row.parameter.owner in (role, None)}
    return caveats(replace(params, parameters=own), role_values, has_demonstrations=result.resemblance is not None)


def _play_together(
    game: TabularGame, values: Params, checks: Mapping[str, Check], max_steps: int, seed: int | None
) -> Play:
    """Run episodes in which each agent follows the policy that was checked."""
    weight_keys = [qualified(role, name) for role in ROLES for name in game.feature_names]
    env = TabularParallelEnv(game, {key: values[key] for key in weight_keys}, max_cycles=max_steps)
    return collect(env, {role: check.policy for role, check in checks.items()}, _EPISODES, seed=seed)


def _compare_totals(game: TabularGame, together: Play, play: Play | None) -> list[RoleTotal]:
    totals = []
    for role in ROLES:
        by_agents = _mean_totals(game, together, role)
        demonstrated = _mean_totals(game, play, role) if play else {}
        totals += [RoleTotal(qualified(role, name), total, demonstrated.get(name)) for name, total in by_agents.items()]
    return totals


def _mean_totals(game: TabularGame, play: Play, role: str) -> dict[str, float]:
    """Give one role's mean total of each feature in a trial."""
    features = game.moves(play.state, play.action, mover=ROLES.index(role)).features
    is_playing = ~game.sides[role].terminal[play.state]
    means = is_playing @ features / len(play)
    return dict(zip(game.feature_names, means.tolist(), strict=True))
