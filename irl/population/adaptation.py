"""Maximising the marginal likelihood, while making new polynomials and points for wherever φ has moved."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from forage_envs.layout import Array
from irl.inference.ascent import Budget, ascend
from irl.inference.line_search import Trial
from irl.inference.space import Space
from irl.population.choices import Choices
from irl.population.effort import Effort
from irl.population.emulator import Emulator
from irl.population.marginal import Marginal, MarginalEvaluation
from irl.population.matching import Match, match_sites
from irl.population.panel import Panel
from irl.population.sampling import Draws, Proposal, Sample
from irl.population.sites import Prior
from irl.population.structure import Structure, encode_spread

_MATCHING_POINTS = 256  # for each individual
_TESTED_POINTS = 32  # with the margin, and as many without it
_MOST_REFITS = 2  # of the polynomials, in one adaptation
_SCOUTING_SPREAD = 1.5  # in units
_WORKING_POINTS = 80  # that a climb uses; they put a maximum within about 0.1 standard errors
_SCOUTING_ERROR = 1.0  # of the polynomials, while the sites are still being found
_WORST_ERROR = 0.5  # of the polynomials, in a search that counts as converged
_MOST_MATCHES = 10  # in a row
_ADAPTATIONS_AN_ENTRY = 8  # of φ, in all of a fit; a hard one needs about four
_FEW_INDIVIDUALS = 50  # an interval for the median is then about half a spread wide
_MOST_CLIMBS = 12  # for one maximum; an ordinary one needs up to three
_TRIALS_A_CLIMB = 12  # a longer climb has left the place that its approximation was made for
_MOST_DRIFT = 2.5  # by either measure, each of which is about 1 if nothing has moved
_MARGIN = 1.5  # in standard errors: how far beyond the population the sites and the polynomials must hold
_WIDEST_MARGIN = 0.5  # in units, for a coefficient that the data hardly determine


class Approximation(NamedTuple):
    """An objective, and what it was made from.

    Attributes:
        marginal: The objective.
        prior: The population that it was made for.
        sample: The many points from which its own were picked.
        log_likelihood: (N, K) at each of those.
        tested_points: (N, C, K) points from all over where its polynomials were tested.
        error: That of its polynomials.
    """

    marginal: Marginal
    prior: Prior
    sample: Sample
    log_likelihood: Array
    tested_points: Array
    error: float

    def holds_for(self, draws: Draws) -> bool:
        """Say whether the individuals are still where the polynomials were tested, and their weights still even."""
        centre = self.tested_points.mean(axis=2, keepdims=True)
        variance = self.tested_points.var(axis=2, keepdims=True)
        distance = ((draws.eta - centre) ** 2 / variance) @ draws.weights[..., None]
        unevenness = (draws.weights**2).sum(axis=1) * draws.weights.shape[1]
        return bool(max(distance.mean(axis=0).max(), unevenness.mean()) < _MOST_DRIFT)

    def with_all_points(self) -> Marginal:
        """Give the same objective, with the whole sample."""
        return replace(self.marginal, rule=self.sample.reparameterised(self.marginal.match.sharp.guess(self.prior)))

    def with_other_points(self, n_points: int, offset: float) -> Marginal:
        """Give the same objective, with other points from the sample."""
        guess = self.marginal.match.sharp.guess(self.prior)
        return replace(self.marginal, rule=self.sample.thinned(self.log_likelihood, guess, n_points, offset))


class Optimum(NamedTuple):
    """A local maximum over the free entries of φ.

    Attributes:
        phi: Where it is.
        evaluation: The objective there.
        approximation: The one under which it was found.
        converged: Whether the climb ended, under polynomials that can be trusted.
        next_phi: Where the step would lead that was too small to be worth evaluating.
        checked_value: The marginal log-likelihood from the whole sample, if that has been found.
    """

    phi: Array
    evaluation: MarginalEvaluation
    approximation: Approximation
    converged: bool
    next_phi: Array
    checked_value: float | None = None

    @property
    def value(self) -> float:
        """The marginal log-likelihood."""
        return self.evaluation.value if self.checked_value is None else self.checked_value

    def checked(self) -> Optimum:
        """Integrate again with the whole sample, which has peaks that the few points lack and that φ may now favour.

        With many individuals φ moves too little for that.
        """
        if len(self.evaluation.values) > _FEW_INDIVIDUALS:
            return self._replace(checked_value=self.value)
        return self._replace(checked_value=self.approximation.with_all_points().value(self.phi))


class Search:
    """One fit's searches, which share a table of exact logits.

    Args:
        structure: What φ means.
        between: (N, C, F) each individual's X.
        panel: The decisions.
        standard_errors: (C,) those of a pooled fit, which say how far the searches will stray.
    """

    def __init__(self, structure: Structure, between: Array, panel: Panel, standard_errors: Array) -> None:
        self._structure = structure
        self._between = between
        self._adaptations_left = _MOST_CLIMBS + _ADAPTATIONS_AN_ENTRY * structure.size
        self._emulator = Emulator(structure, panel)
        # A spread is known to about the standard error of the mean, times the fourth root of the number of individuals.
        self.margin = np.minimum(_MARGIN * standard_errors * panel.n_individuals**0.25, _WIDEST_MARGIN)

    def maximise(self, space: Space, start: Array, effort: Effort, near: Approximation | None = None) -> Optimum:
        """Climb from `start`, beginning with an approximation that was made nearby, if there is one."""
        approximation = near or self.adapt(start, None, effort)
        is_fresh = near is None
        for _ in range(_MOST_CLIMBS):
            marginal = approximation.marginal
            origin = Trial(start, marginal(start))
            climb = ascend(marginal, space, origin, Budget(_TRIALS_A_CLIMB), tolerance=effort.gain)
            assert isinstance(climb.evaluation, MarginalEvaluation)
            was_made_here = is_fresh and np.array_equal(climb.theta, start)
            start = climb.theta
            if climb.converged and (was_made_here or approximation.holds_for(climb.evaluation.draws)):
                is_sound = approximation.error < max(_WORST_ERROR, effort.error)
                return Optimum(start, climb.evaluation, approximation, is_sound, space.clip(start + climb.next_step))
            approximation = self.adapt(start, approximation, effort)
            is_fresh = True
        return Optimum(start, approximation.marginal(start), approximation, converged=False, next_phi=start)

    def adapt(self, phi: Array, previous: Approximation | None, effort: Effort) -> Approximation:
        """Make an approximation for φ. Every coefficient gets a margin, so that it serves for points nearby too."""
        self._adaptations_left -= 1
        if self._adaptations_left < 0:
            raise ArithmeticError("The marginal likelihood is too rough to be searched.")
        prior = self._structure.prior(self._between, phi)
        widened = prior.widened(self.margin)
        if previous is None:
            proposal, choices = self._scouted
        else:
            proposal, choices = previous.marginal.match.proposal, previous.marginal.choices
        for n_refits in range(_MOST_REFITS + 1):
            match = _settled_match(choices, proposal, widened)
            proposal = match.proposal
            sample = proposal.sample(prior, effort.n_points)
            log_likelihood = choices.log_likelihood(prior.at(sample.z))
            draws = Draws(prior.at(sample.z), special.softmax(sample.log_weights + log_likelihood, axis=1))
            tested_points = np.concatenate([one.resampled(_TESTED_POINTS) for one in (draws, match.draws)], axis=2)
            tested, error = self._emulator.cover(tested_points, effort.error, known=choices)
            if tested is choices:
                break
            choices = tested
            if n_refits == _MOST_REFITS:
                log_likelihood = choices.log_likelihood(prior.at(sample.z))

        rule = sample.thinned(log_likelihood, match.sharp.guess(prior), _WORKING_POINTS)
        marginal = Marginal(self._structure, self._between, choices, match, rule)
        return Approximation(marginal, prior, sample, log_likelihood, tested_points, error)

    @cached_property
    def _scouted(self) -> tuple[Proposal, Choices]:
        """Find where each individual's own trials would put it, in a population so wide that it says little."""
        structure = self._structure
        phi = np.zeros(structure.size)
        phi[structure.spreads] = encode_spread(
            [_SCOUTING_SPREAD if entry.term is None else 0 for entry in structure.random_entries]
        )
        for number, parameter in enumerate(structure.parameters):
            if parameter.searched_globally:  # halfway to the middle of its range
                phi[number] = -structure.origin[number] / 2
        wide = structure.prior(self._between, phi).widened(self.margin)
        proposal = Proposal.flat(*self._between.shape[:2])
        z, log_weights = proposal.sample(wide, _MATCHING_POINTS)
        everywhere = Draws(wide.at(z), np.exp(log_weights)).resampled(_TESTED_POINTS)
        if len(self._between) > _FEW_INDIVIDUALS:
            choices = self._emulator.sketch(everywhere)
        else:  # the profiles will roam over much of this region, so they need the degree that it takes
            choices, _ = self._emulator.cover(everywhere, _SCOUTING_ERROR)
        proposal = _settled_match(choices, _settled_match(choices, proposal, wide).proposal, wide).proposal
        return proposal._replace(scouted=proposal.broad), choices


def _settled_match(choices: Choices, proposal: Proposal, prior: Prior) -> Match:
    """Match the sites to the integrands, again and again until no individual's points were far off."""
    for _ in range(_MOST_MATCHES):
        sample = proposal.sample(prior, _MATCHING_POINTS)
        match = match_sites(proposal, sample, prior, *choices.evaluate(prior.at(sample.z)))
        proposal = match.proposal
        if not match.was_far_off:
            break
    return match
