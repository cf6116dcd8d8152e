"""The planner on one task: its whole policy, and its logits in the situations that were observed."""

import numpy as np
from scipy import sparse

from forage_envs.errors import InputError, require_size
from forage_envs.layout import Array
from forage_envs.model import TabularModel
from irl.models.logits import Logits, Situations
from irl.models.planner.equations import CausalEquation, Cells, PlannerEquation, TrajectoryEquation
from irl.models.planner.outcomes import outcomes_of
from irl.models.settings import Settings
from irl.models.tables import action_tables
from irl.planning.bellman import Solver, WarmStart
from irl.planning.workspace import Workspace

_MOST_ENTRIES = 200_000_000  # in any one array of values or slopes; docs/limits.md states it
_BYTES_AN_ENTRY = 40  # a fit holds about five such arrays of doubles at once


class TaskPlanner:
    """A planner's tables, equation and solver for one task.

    Attributes:
        option_task: The task whose actions the equation chooses between: outcomes, for the trajectory likelihood.
        outcomes_per_action: The number of options that each real action has.
    """

    def __init__(self, task: TabularModel, settings: Settings, *, noise_free: bool = False) -> None:
        if settings.scores_outcomes and settings.horizon is None:
            raise InputError('likelihood="trajectory" needs a horizon here.')
        if settings.shape.needs_durations and task.durations is None:
            raise InputError("Discounting by elapsed time needs durations: give the world a speed and a handling time.")
        self.settings = settings
        self._equation: type[PlannerEquation]
        if settings.scores_outcomes:
            self.option_task, self.tables, self.outcomes_per_action = outcomes_of(task)
            self._equation = TrajectoryEquation
        else:
            self.option_task, self.tables, self.outcomes_per_action = task, action_tables(task), 1
            self._equation = CausalEquation
        replans = not settings.shape.is_steady and not settings.scores_outcomes
        self.solver = Solver(settings.horizon, replans=replans, noise_free=noise_free)
        self.n_steps = settings.horizon or 1
        _require_room(self.tables.prior.size * self.n_steps)

    def equation(self, theta: Array) -> PlannerEquation:
        """Give the Bellman equation at one parameter vector."""
        return self._equation(self.tables, self.settings, theta)

    def policy(self, theta: Array) -> Array:
        """Give the (S, A) action probabilities, or (T, S, A) with a horizon."""
        equation = self.equation(theta)
        values = self.solver.solve(equation, WarmStart(), with_slopes=False).value
        # Each choice is made now (k = 0), but the trajectory equation scales its reward by the step of the trial.
        by_option = [self.solver.backup(equation, 0, later, time=step).policy for step, later in enumerate(values)]
        by_action = np.reshape(by_option, (self.n_steps, -1, self.outcomes_per_action, self.option_task.n_states)).sum(
            axis=2
        )
        policy = np.ascontiguousarray(by_action.swapaxes(1, 2))
        return policy if self.settings.horizon else policy.squeeze(axis=0)


class OptionLogits:
    """A planner's Q for each option in some situations: one step from there, and then the solver's values."""

    def __init__(self, planner: TaskPlanner, situations: Situations) -> None:
        task = planner.option_task
        self._planner = planner
        self.shape = task.n_actions, len(situations.state)
        option, situation = np.indices(self.shape).reshape(2, -1)
        state = situations.state[situation]
        step = situations.step[situation]

        n_values = planner.n_steps * task.n_states
        n_parameters = len(task.feature_names) + planner.settings.shape.n_parameters
        # The slopes of the values, those of the cells, and the information matrix with its factors.
        _require_room(n_parameters * max(n_values, len(state), 2 * n_parameters))

        moves = task.moves(state, option)
        self._successors = moves.successors
        if planner.settings.horizon is not None:
            self._successors = _into_own_step(moves.successors, step, n_values)
        self.cells = Cells(
            features=np.ascontiguousarray(moves.features.T),
            base_reward=moves.base_reward,
            prior=planner.tables.prior[option, state],
            durations=moves.durations,
            step=step,
        )

    def __call__(self, theta: Array, workspace: Workspace, *, with_slopes: bool) -> Logits:
        """Give the logits at `theta`, as (options, N)."""
        equation = self._planner.equation(theta)
        later = self._planner.solver.solve(equation, workspace.slot(self, WarmStart), with_slopes=with_slopes)
        next_value = self._successors @ later.value.ravel()
        next_slopes = np.empty((0, len(next_value)))
        if with_slopes:
            by_state = later.slopes.reshape(len(theta), -1).T
            next_slopes = np.ascontiguousarray((self._successors @ by_state).T)
        values, slopes = equation.logits(self.cells, next_value, next_slopes)
        return Logits(values.reshape(self.shape), slopes.reshape(len(slopes), *self.shape))


def _into_own_step(successors: sparse.csr_array, step: Array, n_values: int) -> sparse.csr_array:
    """Point each row at its own step's stretch of the (T·S,) values."""
    n_rows, n_states = successors.shape
    columns = successors.indices + np.repeat(step * n_states, np.diff(successors.indptr))
    return sparse.csr_array((successors.data, columns, successors.indptr), (n_rows, n_values))


def _require_room(entries: int) -> None:
    remedy = "Use fewer states or features, or a shorter horizon."
    require_size("This problem", entries, _MOST_ENTRIES, _BYTES_AN_ENTRY, remedy)
