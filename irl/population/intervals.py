"""What the data say about each hyperparameter: its value, its interval and its test."""

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from irl.inference.curve import ProfileCurve
from irl.inference.dependence import INDEPENDENT_CUTOFF
from irl.inference.status import Status
from irl.parameters.links import to_bound, to_link
from irl.parameters.parameter import Parameter
from irl.population.adaptation import Optimum
from irl.population.calibration import p_on_bounds
from irl.population.problem import Problem
from irl.population.profile import Profile, axis_of
from irl.population.sample_size import calibration_of
from irl.population.structure import Meaning, decode_spread
from irl.results.estimate import Estimate, Span
from irl.results.variation import Coefficient

NO_LOSS = 0.02  # of log-likelihood; the searches' own tolerance is not far below
_FAR = 3.0  # in units; a weight that can go this much further at no loss is unbounded
_CURVE_REACH = 2.5  # in cutoffs: how far down a discount's profile is drawn, for its picture and for comparisons
_CURVE_POINTS = 41  # enough to look smooth
_NARROWEST_GAP = 0.05  # in a discount; anything narrower is the error of the integrals
_ANOTHER_PEAK = 0.2  # in a discount; maxima that are nearer lie on one flat ridge


class Intervals:
    """The profiles round one maximum.

    Args:
        problem: The search.
        best: The maximum.
        rivals: Any other maxima.
        at_zero: For each discount that is tested, the greatest log-likelihood with everyone's at 0.

    Attributes:
        ends: The ends of each interval that has been found, as values of φ. An open end is infinite.
    """

    def __init__(
        self, problem: Problem, best: Optimum, rivals: list[Optimum], at_zero: Mapping[Parameter, float]
    ) -> None:
        self._problem = problem
        self._structure = problem.structure
        self._best = best
        self._rivals = rivals
        self._at_zero = at_zero
        self._profiles: dict[int, Profile] = {}
        self.ends: dict[int, Span] = {}

    @property
    def converged(self) -> bool:
        """Whether the ends rest on searches that converged."""
        return all(profile.converged for profile in self._profiles.values())

    @property
    def highest(self) -> Optimum:
        """The highest point that any profile has met."""
        return max([self._best, *self._visited], key=lambda optimum: optimum.value)

    @property
    def _visited(self) -> list[Optimum]:
        optima = [point.optimum for profile in self._profiles.values() for point in profile.points]
        return [optimum for optimum in optima if optimum.converged]

    def median(self, index: int, *, with_interval: bool) -> Estimate:
        """Describe the median individual's value of a parameter."""
        parameter = self._structure.parameters[index]
        value, status = self._median_and_status(index)
        if not with_interval:
            return Estimate(parameter, value, status)
        lowest, highest = parameter.search_range
        low, high = self._span(index)
        shortfall_at_zero = self.shortfall_at_zero(index)
        cutoff = calibration_of(self._problem, self._best, index).cutoff(1)
        if shortfall_at_zero is not None and shortfall_at_zero <= cutoff:
            low = lowest
        interval = min(max(low, lowest), value), max(min(high, highest), value)
        if interval == (lowest, highest):
            status = "not_identified"
        if not parameter.searched_globally:
            return Estimate(parameter, value, status, interval)
        curve = self._curve(index, value, interval, shortfall_at_zero)
        return Estimate(parameter, value, status, interval, _gaps(curve, interval), curve)

    def effect(self, index: int, *, with_interval: bool) -> Coefficient:
        """Describe one covariate's effect."""
        entry = self._structure.means[index]
        value = float(self._best.phi[index])
        if self._may_be_idle(entry.parameter):
            return self._coefficient(entry, value, (-math.inf, math.inf) if with_interval else None, None, False)
        is_determined = not self._loses_nothing(index, value + math.copysign(_FAR, value))
        if not with_interval:
            return self._coefficient(entry, value, None, None, is_determined)
        span = self._span(index)
        return self._coefficient(
            entry, value, span, self._p_value(index), is_determined and span != (-math.inf, math.inf)
        )

    def spread(self, number: int, *, with_interval: bool) -> Coefficient:
        """Describe the spread of one of the random coefficients."""
        index = self._structure.spreads.start + number
        entry = self._structure.coefficients[self._structure.random[number]]
        space = self._problem.space
        is_zero = self._loses_nothing(index, space.lower[index])
        value = 0.0 if is_zero else float(decode_spread(self._best.phi[index]))
        if self._may_be_idle(entry.parameter):
            return self._coefficient(entry, value, (0.0, math.inf) if with_interval else None, None, False)
        # If the median is at a bound or unbounded, so is nearly everyone, whatever the spread.
        is_determined = (
            self._best.phi[index] < space.upper[index] and self._median_and_status(entry.parameter)[1] == "estimated"
        )
        if not with_interval:
            return self._coefficient(entry, value, None, None, is_determined)
        low, high = self._span(index)
        span = min(max(low, 0.0), value), high
        p_value = 1.0 if is_zero else self._p_value(index)
        return self._coefficient(entry, value, span, p_value, is_determined and span != (0, math.inf))

    def shortfall_at_zero(self, index: int) -> float | None:
        """Say how much worse it fits for everyone's discount to be 0, if that was tried."""
        value = self._at_zero.get(self._structure.parameters[index])
        return None if value is None else max(self._best.value - value, 0.0)

    def _may_be_idle(self, index: int) -> bool:
        """Say whether everyone may be at a parameter's bound, where any effect and any spread fit alike."""
        parameter = self._structure.parameters[index]
        if parameter.is_weight:
            return False
        is_up = to_link(parameter, axis_of(self._structure, index).from_phi(self._best.phi[index])) > 0
        at_bound = self._best.phi.copy()
        at_bound[[number for number, mean in enumerate(self._structure.means) if mean.parameter == index]] = 0
        at_bound[index] = math.inf if is_up else -math.inf
        shortfall = self._best.evaluation.value - self._best.approximation.marginal.value(
            self._problem.space.clip(at_bound)
        )
        at_zero = self.shortfall_at_zero(index)
        least = shortfall if at_zero is None else min(shortfall, at_zero)
        return least <= self._problem.specification.inflation * INDEPENDENT_CUTOFF

    def _coefficient(
        self, entry: Meaning, value: float, span: Span | None, p_value: float | None, is_determined: bool
    ) -> Coefficient:
        interval = None if span is None else (entry.scale * span[0], entry.scale * span[1])
        parameter = self._structure.parameters[entry.parameter]
        return Coefficient(
            parameter, entry.term, entry.scale * value, interval, p_value, bool(is_determined), entry.is_within
        )

    def _median_and_status(self, index: int) -> tuple[float, Status]:
        parameter = self._structure.parameters[index]
        phi = self._best.phi[index]
        value = axis_of(self._structure, index).from_phi(phi)
        is_up = to_link(parameter, value) > 0
        bound = parameter.search_range[bool(is_up)]
        if math.isinf(bound):
            return value, "unbounded" if self._loses_nothing(index, phi + math.copysign(_FAR, bound)) else "estimated"
        if to_bound(parameter, value) == bound or self._loses_nothing(index, math.inf if is_up else -math.inf):
            return bound, "at_bound"
        return value, "estimated"

    def _loses_nothing(self, index: int, value: float) -> bool:
        """Say whether one entry can move there, or to the end of its range, with all the others held."""
        moved = self._best.phi.copy()
        moved[index] = value
        marginal = self._best.approximation.marginal
        return marginal.value(self._problem.space.clip(moved)) > self._best.evaluation.value - NO_LOSS

    def _span(self, index: int) -> Span:
        """Find the interval on the entry's axis."""
        profile = self._profile(index)
        calibration = calibration_of(self._problem, self._best, index)
        low, high = (profile.end(direction, calibration.cutoff(direction)) for direction in (-1, 1))
        axis = axis_of(self._structure, index)
        low_phi, high_phi = (end if math.isinf(end) else axis.to_phi(end) for end in (low, high))
        self.ends[index] = low_phi, high_phi
        return low, high

    def _p_value(self, index: int) -> float:
        """Test an effect or a spread against 0."""
        profile = self._profile(index)
        calibration = calibration_of(self._problem, self._best, index)
        structure = self._structure
        is_spread = index >= structure.spreads.start
        test: Callable[[float], float] = calibration.p_value
        if is_spread and structure.is_correlated:  # a spread of 0 takes its correlations with it
            test = partial(
                p_on_bounds, n_on_bounds=1, n_others=len(structure.random) - 1, inflation=calibration.inflation
            )
        null = profile.bounds[0] if is_spread else 0.0
        return profile.p_value(null, test, is_convex=is_spread and not structure.is_correlated)

    def _curve(self, index: int, value: float, interval: Span, shortfall_at_zero: float | None) -> ProfileCurve:
        """Join the points of a profile, by straight lines in the root of the shortfall."""
        profile = self._profile(index)
        cutoff = calibration_of(self._problem, self._best, index).cutoff(1)
        known = {point.x: profile.shortfall(point) for point in profile.points} | {value: 0.0}
        known |= profile.continuations(_CURVE_REACH * cutoff)
        lowest, highest = self._structure.parameters[index].search_range
        known |= {end: cutoff for end in interval if lowest < end < highest}
        if shortfall_at_zero is not None and shortfall_at_zero <= _CURVE_REACH * cutoff:
            known[lowest] = min(shortfall_at_zero, known.get(profile.bounds[0], math.inf))
        known_x = sorted(known)
        x = np.union1d(known_x, np.linspace(known_x[0], known_x[-1], _CURVE_POINTS))
        shortfall = np.interp(x, known_x, [math.sqrt(known[one]) for one in known_x]) ** 2
        rivals = [point for point in map(profile.point_of, self._rivals) if abs(point.x - value) > _ANOTHER_PEAK]
        close = tuple(point.x for point in rivals if profile.shortfall(point) <= cutoff)
        peaks = [value, *(point.x for point in rivals)]
        return ProfileCurve(x.tolist(), shortfall.tolist(), cutoff, peaks, close_peaks=close)

    def _profile(self, index: int) -> Profile:
        if index not in self._profiles:
            self._profiles[index] = Profile(
                self._problem, self._best, [*self._rivals, *self._visited], index, axis_of(self._structure, index)
            )
        return self._profiles[index]


def _gaps(curve: ProfileCurve, interval: Span) -> tuple[Span, ...]:
    """Find the stretches inside an interval where its profile is beyond the cutoff."""
    x = np.array(curve.x)
    is_out = (np.array(curve.shortfall) > curve.cutoff) & (x > interval[0]) & (x < interval[1])
    edges = np.flatnonzero(np.diff(is_out, prepend=False, append=False))
    stretches = [(float(x[first]), float(x[last - 1])) for first, last in edges.reshape(-1, 2)]
    return tuple((low, high) for low, high in stretches if high - low > _NARROWEST_GAP)
