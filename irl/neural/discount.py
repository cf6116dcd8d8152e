"""What the data say about the discount, when the reward is as flexible as a network's."""

from dataclasses import replace
from typing import NamedTuple

from irl.data.dataset import Dataset
from irl.display import counted
from irl.fitting.fit import fit
from irl.neural.model import WEIGHT, NetworkReward
from irl.neural.stand_in import TooFlexibleError
from irl.parameters.parameter import Discount
from irl.parameters.values import Params
from irl.progress import Progress
from irl.results.estimate import Estimate


class Finding(NamedTuple):
    """What is known of the discount, and the sentence that says how."""

    estimate: Estimate
    sentence: str


def judge_discount(model: NetworkReward, data: Dataset, learnt: float, fixed: Params, progress: Progress) -> Finding:
    """Estimate the discount by a fit of the network's stand-in.

    Where that leaves it undetermined, the one that the network `learnt` is the working value, unless it is ruled out.
    """
    unknown = Estimate(Discount(may_be_one=model.settings.has_last_reward), learnt, "not_identified")
    try:
        planner, free_data = model.stand_in(data, {WEIGHT.name: 1.0, "discount": learnt})
    except TooFlexibleError as reason:
        return _undetermined(unknown, str(reason))

    rules_out_lapses = fixed.get("lapse") == 0
    free_fit = fit(
        planner,
        free_data,
        fixed=None if rules_out_lapses else fixed,
        lapse=False if rules_out_lapses else None,
        intervals=["discount"],
        population=False,
        progress=progress,
    )
    n_values = len(free_data.tasks[0].feature_names)
    method = f"an ordinary fit with {counted(n_values, 'free value')}, which can do all that the network can"
    if not free_fit.converged:
        return _undetermined(unknown, f"{method}, did not converge")
    estimate = free_fit.parameters["discount"]
    if estimate.is_determined:
        return Finding(estimate, f"The discount and its interval are those of {method}.")
    low, high = estimate.interval or estimate.parameter.search_range
    if low <= learnt <= high:
        estimate = replace(estimate, value=learnt)
    return _undetermined(estimate, f"other discounts do as well in {method}")


def _undetermined(estimate: Estimate, reason: str) -> Finding:
    return Finding(
        estimate,
        f"So flexible a reward leaves the discount undetermined: {reason}. The reward goes with a working value, and "
        'may transfer worse than with the true one. If you know that, give it as fixed={"discount": ...}.',
    )
