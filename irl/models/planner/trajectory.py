"""What the trajectory likelihood is fitted to: each action together with its outcome."""

from dataclasses import replace

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import TabularModel, require_model
from irl.data.dataset import Dataset
from irl.data.decisions import Decisions
from irl.data.trials import UNKNOWN
from irl.display import counted
from irl.models.logits import Logits
from irl.models.planner.outcomes import has_unexpected_outcome, merge_outcomes, options_taken
from irl.models.planner.task_planner import OptionLogits, TaskPlanner
from irl.models.term import SituationKeys, Tally, Term
from irl.planning.workspace import Workspace


def outcome_term(planner: TaskPlanner, task: TabularModel, decisions: Decisions) -> Term:
    """Count decisions by action and outcome.

    A decision whose outcome went unrecorded is counted in a situation of its own, where each action's first option
    stands for all of its outcomes.
    """
    keys = SituationKeys(task.n_states, planner.settings.horizon)
    is_unrecorded = decisions.trials.next_state == UNKNOWN
    n_keys = keys.for_each_mover  # situations with an unrecorded outcome are numbered after all of these
    situation_keys = keys.encode(decisions) + np.where(is_unrecorded, n_keys, 0)
    options = options_taken(task, decisions.trials, planner.outcomes_per_action)
    tally = Tally.of(situation_keys, options, planner.option_task.n_actions)
    situations = keys.decode(tally.keys % n_keys)
    unrecorded = np.flatnonzero(tally.keys >= n_keys)

    option_logits = OptionLogits(planner, situations)
    first_options = slice(None, None, planner.outcomes_per_action)
    allowed = np.isfinite(option_logits.cells.prior).reshape(option_logits.shape)
    allowed[:, unrecorded] = False
    allowed[first_options, unrecorded] = task.allowed(situations.state[unrecorded]).T

    def logits(theta: Array, workspace: Workspace, *, with_slopes: bool) -> Logits:
        values, slopes = option_logits(theta, workspace, with_slopes=with_slopes)
        if len(unrecorded):
            by_outcome = Logits(values[:, unrecorded], slopes[:, :, unrecorded])
            merged = merge_outcomes(by_outcome, planner.outcomes_per_action)
            values[first_options, unrecorded] = merged.values
            slopes[:, first_options, unrecorded] = merged.slopes
        return Logits(values, slopes)

    return Term(planner.settings.parameters(task.feature_names), decisions, situations, tally, allowed, logits)


def without_unexpected_outcomes(data: Dataset) -> Dataset:
    """Set aside trials with an outcome that the task never expects, which would make the likelihood 0."""
    flags = []
    for task, trials in data:
        trials.check(task)
        flags.append(has_unexpected_outcome(require_model(task), trials))
    is_unexpected = np.concatenate(flags)
    if not is_unexpected.any():
        return data
    remark = (
        f"Left out: {counted(int(is_unexpected.sum()), 'trial')} with zero probability under the trajectory "
        "likelihood, holding a move that the assumed competitor or model never makes. The causal likelihood uses them."
    )
    kept = data.subset(~is_unexpected, "left out, with zero probability")
    if not kept.n_decisions:
        raise InputError(f"Nothing is left to fit. {remark}")
    return replace(kept, remarks=(*kept.remarks, remark))
