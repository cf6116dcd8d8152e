"""The range of discounts at which an optimal planner would make the observed moves.

Its likelihood is a staircase, with no slope to climb. So a smoothed planner proposes the weights at each discount, and
the optimal one only judges them. The range is then extended by bisection, and each end is reported from outside.
"""

import math
from collections.abc import Collection, Mapping
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from forage_envs.model import require_model
from irl.data.dataset import Dataset
from irl.inference.ascent import ROUGH, Budget, ascend
from irl.inference.dependence import LEVEL
from irl.inference.failure import guarded
from irl.inference.line_search import Trial
from irl.inference.profile import Point, Profile
from irl.inference.scan import ALMOST_ZERO, scan
from irl.models.extensions import Extension, extended
from irl.models.likelihood import Likelihood
from irl.models.planner.optimal_planner import NOT_BEST, OptimalPlanner, SmoothedOptimalPlanner
from irl.models.planner.planner import Planner
from irl.parameters.parameter import Discount, Parameter
from irl.parameters.values import Params, fixed_values
from irl.planning.workspace import Workspace
from irl.progress import no_progress

# The 95% cutoff for a likelihood that jumps, as one with a threshold does: −log(1 − √0.95) (Hansen 2000).
STAIRCASE_CUTOFF = -math.log(1 - math.sqrt(LEVEL))

_PRECISION = 5e-4  # of the ends, which are shown to three decimals
_NEAR = 0.1  # the spacing of a scan's grid
_LARGEST_WEIGHT = 1e6  # where the scale is free: a soft planner is as good as optimal there, and far from overflow


class Judgement(NamedTuple):
    """What the optimal planner makes of one proposal.

    Attributes:
        discount: The proposal's discount.
        theta: Its values, with any shares such as the lapse rate at their best.
        log_likelihood: The log-likelihood there.
        is_perfect: Whether some moves are worse than others, and none of those was ever made.
        smoothed: With lapses, the smoothed planner's log-likelihood. Its weights may sit on the very edge of a stair,
            and then the optimal planner falls off.
    """

    discount: float
    theta: Array
    log_likelihood: float
    is_perfect: bool
    smoothed: float = -math.inf


class BestMoves:
    """The search, for one dataset.

    Attributes:
        model: The optimal planner, with its extensions.
        parameters: What the entries of a judgement's `theta` stand for.
        best: The likeliest proposal, or a perfect one beside it.
    """

    def __init__(self, planner: Planner, extensions: Collection[Extension], data: Dataset, fixed: Params | None):
        self.model = extended(OptimalPlanner(planner), extensions)
        self._likelihood = self.model.bind(data)
        self.parameters = self._likelihood.parameters
        held = fixed_values(self.parameters, fixed)
        self._space = self._likelihood.space(held)
        self._is_weight = np.array([parameter.is_weight for parameter in self.parameters])
        self._discount_index = next(i for i, parameter in enumerate(self.parameters) if isinstance(parameter, Discount))

        has_base_reward = any(require_model(term.decisions.task).base_reward.any() for term in self._likelihood.terms)
        self._scale_is_known = has_base_reward or bool(self._space.start[self._is_weight].any())

        smoothed = extended(SmoothedOptimalPlanner(planner, self._scale_is_known), extensions).bind(data)
        self._positions_in_smoothed = [smoothed.parameters.index(parameter) for parameter in self.parameters]
        self._proposals = _scanned_profile(smoothed, held, self._positions_in_smoothed[self._discount_index])
        self._judgements = [self._judge_point(point) for point in self._proposals.points]
        self.best = self._perfect_if_near(self._central_best())

    def discount_range(self) -> tuple[float, float]:
        """Give the least and the greatest discount that the moves do not rule out."""
        low, high = (self._end(side) for side in (-1, 1))
        return (0.0 if low <= ALMOST_ZERO else low), high

    def _central_best(self) -> Judgement:
        """Of the proposals that are as likely as any, take the middle one, which is the best guide to unseen states."""
        highest = max(judgement.log_likelihood for judgement in self._judgements)
        level = [judgement for judgement in self._judgements if judgement.log_likelihood > highest - ROUGH]
        middle = (level[0].discount + level[-1].discount) / 2
        return min(level, key=lambda judgement: abs(judgement.discount - middle))

    def _perfect_if_near(self, likeliest: Judgement) -> Judgement:
        """Step back to a perfect neighbour. Just past the range, fewer ties can outweigh a few moves that are wrong."""
        if likeliest.is_perfect or self._space.shares.any():
            return likeliest
        near = [other for other in self._judgements if abs(other.discount - likeliest.discount) < _NEAR]
        perfect = [other for other in near if other.is_perfect]
        return max(perfect, key=attrgetter("log_likelihood"), default=likeliest)

    def _is_likely(self, judgement: Judgement) -> bool:
        return max(judgement.log_likelihood, judgement.smoothed) > self.best.log_likelihood - STAIRCASE_CUTOFF

    def _is_inside(self, judgement: Judgement) -> bool:
        # A perfect proposal can be less likely only through having more ties, and they are no evidence.
        return judgement.is_perfect or self._is_likely(judgement)

    def _end(self, side: int) -> float:
        """Go on from the outermost likely proposal, for as long as the discounts are inside."""
        outwards = sorted(self._judgements, key=attrgetter("discount"), reverse=side < 0)
        outermost = max(place for place, judgement in enumerate(outwards) if self._is_likely(judgement))
        inside = outwards[outermost]
        for proposal in outwards[outermost + 1 :]:
            further = proposal if self._is_inside(proposal) else self._with_weights_of(inside, proposal.discount)
            if not self._is_inside(further):
                return self._bisect(inside, proposal.discount)
            inside = further
        return inside.discount

    def _bisect(self, inside: Judgement, outside: float) -> float:
        self._proposals.budget = Budget()
        while abs(outside - inside.discount) > _PRECISION:
            middle = (inside.discount + outside) / 2
            judgement = self._with_weights_of(inside, middle)
            if not self._is_inside(judgement):
                judgement = self._judge_point(self._proposals.at(middle))
            if self._is_inside(judgement):
                inside = judgement
            else:
                outside = middle
        return outside

    def _with_weights_of(self, other: Judgement, discount: float) -> Judgement:
        theta = other.theta.copy()
        theta[self._discount_index] = discount
        return self._judge(theta)

    def _judge_point(self, point: Point) -> Judgement:
        judgement = self._judge(point.theta[self._positions_in_smoothed])
        return judgement._replace(smoothed=point.value) if self._space.shares.any() else judgement

    def _judge(self, proposal: Array) -> Judgement:
        theta = proposal.copy()
        largest = np.abs(theta[self._is_weight]).max()
        if not self._scale_is_known and largest > 0:
            theta[self._is_weight] *= _LARGEST_WEIGHT / largest
        only_shares = self._space.holding(self._is_weight | self._space.scanned)
        if only_shares.free.any():
            objective = self._likelihood.objective()
            theta[only_shares.free] = self._space.start[only_shares.free]
            theta = ascend(objective, only_shares, Trial(theta, objective(theta)), Budget(), tolerance=ROUGH).theta

        evaluation = self._likelihood.evaluate(theta, Workspace())
        is_worse = (evaluation.totals > 0) & (evaluation.log_p < NOT_BEST / 2)
        is_perfect = is_worse.any() and not evaluation.counts[is_worse].any()
        return Judgement(float(theta[self._discount_index]), theta, evaluation.value, bool(is_perfect))


def _scanned_profile(likelihood: Likelihood, held: Mapping[Parameter, float], index: int) -> Profile:
    """Find the best weights at each value of one parameter. They climb alone first, as in any search with shares."""
    space = likelihood.space(held)
    objective = guarded(likelihood.objective())
    start = Trial(space.start, objective(space.start))
    rough = ascend(objective, space.holding(space.shares | space.scanned), start, Budget(), tolerance=ROUGH)
    profile = Profile(objective, space, index, rough.theta, start.evaluation.value)
    scan(profile, no_progress)
    return profile
