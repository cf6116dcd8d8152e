"""Simulating an individual that remembers its earlier trials, and so must run them one after another."""

from collections.abc import Callable

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.sampling import ScalarSampler
from forage_envs.task import Task
from irl.data.moves import NO_MOVE
from irl.data.origin import Pair
from irl.data.sequence import with_history
from irl.data.trajectories import Trajectories
from irl.data.trials import Trials
from irl.models.joint import from_joint, joint_model
from irl.models.logits import LogitFunction, Situations
from irl.models.recall import Recalling, TraceFunction, Traces, moves_on_offer
from irl.models.rollouts import LONGEST_TRIAL
from irl.models.term import SituationKeys
from irl.planning.workspace import Workspace


class Individual:
    """One simulated animal, or one pair, with the traces of the trials that it has run.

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
        self._logits = logits(task, Recalling.of(self._everywhere, self._traces_on))
        self._workspace = Workspace()
        self._joint = joint_model(task)
        self._sampler = ScalarSampler(self._joint.sampler)

    def run(self, first_states: Array, max_steps: int | None, rng: np.random.Generator) -> Trials:
        """Run a trial from each state in turn. They carry that order."""
        all_states, all_actions = [], []
        for start in first_states.tolist():
            states, actions, moves = self._run_one(start, max_steps, rng)
            all_states.append(states)
            all_actions.append(actions)
            self._trace_of_move *= self._memory
            self._trace_of_move[[move for move in set(moves) if move != NO_MOVE]] += 1 - self._memory
        trials = from_joint(self._task, Trajectories(all_states, all_actions))
        [pair] = with_history([Pair(self._task, trials)], np.zeros(len(trials), int), np.arange(len(trials)))
        return pair.trials

    def _run_one(
        self, state: int, max_steps: int | None, rng: np.random.Generator
    ) -> tuple[list[int], list[int], list[int]]:
        """Give a trial's states, its joint actions and its moves."""
        log_odds, _ = self._logits(self._theta, self._workspace, with_slopes=False)
        log_odds = np.where(self._allowed, log_odds, -np.inf)
        states, actions, moves = [state], [], []
        for step in range(max_steps or LONGEST_TRIAL):
            if self._joint.terminal[state]:
                break
            joint_action = 0
            for mover in range(self._n_movers):
                situation = self._keys.key(state, step, mover)
                # The largest of the log-odds plus Gumbel noise is a draw from their softmax.
                action = int((log_odds[:, situation] + rng.gumbel(size=len(log_odds))).argmax())
                moves.append(self._moves[action, situation])
                joint_action = joint_action * self._task.n_actions + action
            entry = self._sampler.entry(state * self._joint.n_actions + joint_action, rng.random())
            state = self._sampler.column[entry]
            states.append(state)
            actions.append(joint_action)
        if max_steps is None and not self._joint.terminal[state]:
            raise InputError(f"A trial was still going after {LONGEST_TRIAL:,} decisions. Give max_steps.")
        return states, actions, moves

    def _traces_on(self, task: Task) -> TraceFunction:
        moves = moves_on_offer(task, self._everywhere)
        no_slopes = np.zeros(moves.shape)  # a simulation asks for none
        return lambda memory: Traces(self._trace_of_move[moves], no_slopes)
