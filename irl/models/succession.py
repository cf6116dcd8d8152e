"""Simulating an individual that remembers its earlier trials, and so must run them one after another."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.sampling import ScalarSampler
from forage_envs.task import Task
from irl.data.history import NO_MOVE
from irl.data.origin import Pair
from irl.data.sequence import with_history
from irl.data.trajectories import Trajectories
from irl.data.trials import Trials
from irl.models.joint import from_joint, joint_model
from irl.models.logits import LogitFunction, Situations
from irl.models.recall import LastRoute, Recalling, TraceFunction, Traces, moves_on_offer
from irl.models.rollouts import LONGEST_TRIAL
from irl.models.term import SituationKeys
from irl.planning.workspace import Workspace


class _Choice(NamedTuple):
    action: int
    situation: int


class Individual:
    """One simulated animal, or one pair. It is the `Memory` of every situation of its task, as that grows.

    Args:
        task: The task.
        logits: The `logits` method of its model.
        horizon: The model's horizon.
        theta: The model's values.
        memory: The `habit_memory` among them.
    """

    def __init__(
        self,
        task: Task,
        logits: Callable[[Task, Situations], LogitFunction],
        horizon: int | None,
        theta: Array,
        memory: float,
    ) -> None:
        self._task = task
        self._theta = theta
        self._memory = memory
        self._keys = SituationKeys(task.n_states, horizon)
        self._n_movers = len(task.roles) or 1
        self._everywhere = self._keys.decode(np.arange(self._n_movers * self._keys.for_each_mover))
        self._allowed = task.allowed(self._everywhere.state).T
        self._moves = moves_on_offer(task, self._everywhere)
        self._trace_of_move = np.zeros(self._moves.max() + 2)  # the last, at −1, stays 0 for what is no move
        self._choices: list[_Choice] = []  # of the present trial
        self._last_choices: list[_Choice] = []
        self._to_repeat: _Choice | None = None  # the last route's next choice, while the trial keeps to that route
        self._recalls_routes = False  # until the model asks for one; logits are then needed at each choice
        self._logits = logits(task, Recalling.of(self._everywhere, self))
        self._workspace = Workspace()
        self._joint = joint_model(task)
        self._sampler = ScalarSampler(self._joint.sampler)

    def run(self, first_states: Array, max_steps: int | None, rng: np.random.Generator) -> Trials:
        """Run a trial from each state in turn. They carry that order."""
        all_states, all_actions = [], []
        for start in first_states.tolist():
            states, actions = self._run_one(start, max_steps, rng)
            all_states.append(states)
            all_actions.append(actions)
            moves = {self._moves[choice] for choice in self._choices} - {NO_MOVE}
            self._trace_of_move *= self._memory
            self._trace_of_move[list(moves)] += 1 - self._memory
            self._last_choices, self._choices = self._choices, []
        trials = from_joint(self._task, Trajectories(all_states, all_actions))
        [pair] = with_history([Pair(self._task, trials)], np.zeros(len(trials), int), np.arange(len(trials)))
        return pair.trials

    def traces(self, task: Task) -> TraceFunction:
        """Prepare to give the traces as they stand at each call."""
        moves = moves_on_offer(task, self._everywhere)
        no_slopes = np.zeros(moves.shape)  # a simulation asks for none
        return lambda memory: Traces(self._trace_of_move[moves], no_slopes)

    def last_route(self, task: Task) -> LastRoute:
        """Say whether the last route could be repeated at the present choice."""
        self._recalls_routes = True
        action, situation = np.array([self._to_repeat] if self._to_repeat else [], int).reshape(-1, 2).T
        so_far = np.array(self._choices, int).reshape(-1, 2).T
        return LastRoute(situation, action, lambda values: values[..., *so_far].sum(axis=-1, keepdims=True))

    def _run_one(self, state: int, max_steps: int | None, rng: np.random.Generator) -> tuple[list[int], list[int]]:
        """Give a trial's states and its joint actions."""
        states, actions = [state], []
        afresh = self._log_odds(to_repeat=None)
        for step in range(max_steps or LONGEST_TRIAL):
            if self._joint.terminal[state]:
                break
            joint_action = 0
            for mover in range(self._n_movers):
                action = self._choose(self._keys.key(state, step, mover), afresh, rng)
                joint_action = joint_action * self._task.n_actions + action
            entry = self._sampler.entry(state * self._joint.n_actions + joint_action, rng.random())
            state = self._sampler.column[entry]
            states.append(state)
            actions.append(joint_action)
        if max_steps is None and not self._joint.terminal[state]:
            raise InputError(f"A trial was still going after {LONGEST_TRIAL:,} decisions. Give max_steps.")
        return states, actions

    def _choose(self, situation: int, afresh: Array, rng: np.random.Generator) -> int:
        log_odds = afresh
        n_made = len(self._choices)
        if self._recalls_routes and n_made < len(self._last_choices):
            to_repeat = self._last_choices[n_made]
            if to_repeat.situation == situation and self._choices == self._last_choices[:n_made]:
                log_odds = self._log_odds(to_repeat)
        # The largest of the log-odds plus Gumbel noise is a draw from their softmax.
        action = int((log_odds[:, situation] + rng.gumbel(size=len(log_odds))).argmax())
        self._choices.append(_Choice(action, situation))
        return action

    def _log_odds(self, to_repeat: _Choice | None) -> Array:
        self._to_repeat = to_repeat
        values, _ = self._logits(self._theta, self._workspace, with_slopes=False)
        return np.where(self._allowed, values, -np.inf)
