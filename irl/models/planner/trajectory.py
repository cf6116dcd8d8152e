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
from irl.models.planner.agent import Agent, OptionLogits
from irl.models.planner.outcomes import has_unexpected_outcome, merge_outcomes, options_taken
from irl.models.term import SituationKeys, Tally, Term
from irl.planning.workspace import Workspace


def outcome_term(agent: Agent, task: TabularModel, decisions: Decisions) -> Term:
    """Count decisions by action and outcome.

    A decision whose outcome went unrecorded is counted in a situation of its own, where each action's first option
    stands for all of its outcomes.
    """
    keys = SituationKeys(task.n_states, agent.settings.horizon)
    is_open = decisions.trials.next_state == UNKNOWN
    situation_keys = keys.encode(decisions) + np.where(is_open, keys.for_each_mover, 0)
    options = options_taken(task, decisions.trials, agent.width)
    tally = Tally.of(situation_keys, options, agent.options.n_actions)
    situations = keys.decode(tally.keys % keys.for_each_mover)
    open_situations = np.flatnonzero(tally.keys >= keys.for_each_mover)

    option_logits = OptionLogits(agent, situations)
    first_options = slice(None, None, agent.width)
    allowed = np.isfinite(option_logits.cells.prior).reshape(option_logits.shape)
    allowed[:, open_situations] = False
    allowed[first_options, open_situations] = task.allowed(situations.state[open_situations]).T

    def logits(theta: Array, workspace: Workspace, *, with_slopes: bool) -> Logits:
        values, slopes = option_logits(theta, workspace, with_slopes=with_slopes)
        if len(open_situations):
            merged = merge_outcomes(Logits(values[:, open_situations], slopes[:, :, open_situations]), agent.width)
            values[first_options, open_situations] = merged.values
            slopes[:, first_options, open_situations] = merged.slopes
        return Logits(values, slopes)

    return Term(agent.settings.parameters(task.feature_names), decisions, situations, tally, allowed, logits)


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
