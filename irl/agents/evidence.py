"""The fits from which a check reads discounts: of the demonstrations, and of the agent's own rollouts."""

from dataclasses import replace
from typing import NamedTuple

from scipy.special import chdtri

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.model import TabularModel
from forage_envs.task import Task
from irl.agents.discount import DiscountTest, Reading
from irl.data.dataset import Dataset
from irl.fitting.fit import fit as fit_trials
from irl.fitting.selection import refit
from irl.models.extensions import is_noise_free, soft_core
from irl.models.model import Model, parameters_on
from irl.models.rollouts import rollout
from irl.parameters.values import Params
from irl.results.fit import Fit

# Enough for the sampling error of the agent's discount to be far below that of any study's.
_AGENT_TRIALS = 20_000
_AGENT_TRIAL_LENGTH = 50
_MOST_WEIGHTS = 200  # a refit of a thousand takes minutes, and so free a reward seldom fixes the discount
_BY_CHANCE = 0.001  # how often the true values may fall clearly short of refitted ones
_DISCOUNT_ALONE = ()  # as `intervals`, since a discount is profiled whether it is named or not


class Evidence(NamedTuple):
    """The fits that say how well a discount is known.

    Attributes:
        own: The fit under test, with intervals if it can have them. It is None for plain values.
        demonstrated: A default fit to the demonstrations, with the discount free, if one can be made. Failing that, it
            is the fit under test, if that is of the same trials and chose its discount.
    """

    own: Fit | None
    demonstrated: Fit | None

    @property
    def is_noise_free(self) -> bool:
        """Whether the animals make only the best moves, according to either fit."""
        return any(is_noise_free(fit.model) for fit in self if fit is not None)

    def discount_test(self, key: str, values: Params, true_values: Params | None) -> DiscountTest:
        """Set out what is known of the discount that has this key, before any agent is trained."""
        claimed = Reading.point(values[key])
        if self.own is not None:
            own_key = key if key in self.own else "discount"  # one animal's fit may serve for two
            claimed = Reading.of(self.own.parameters[own_key])._replace(value=values[key])
        return DiscountTest(
            claimed,
            demonstrated=None if self.demonstrated is None else Reading.of(self.demonstrated.parameters[key]),
            true=None if true_values is None else Reading.point(true_values[key]),
            is_misfit=self.demonstrated is not None and self.demonstrated.misfit,
        )

    def shortfall(self, values: Params) -> float:
        """Give the log-likelihood that a choice loses when these values replace the refitted ones, if that is clear."""
        best = self.demonstrated
        # A population's choices are not independent, and those of a planner without noise have no graded likelihood.
        if best is None or best is self.own or best.variation is not None or is_noise_free(best.model):
            return 0.0
        replaced = {key: replace(row, value=values[key]) for key, row in best.parameters.items() if key in values}
        if not any(row.parameter.is_weight for row in replaced.values()):
            return 0.0  # a network's stand-in has weights of its own, which go with its own discount
        loss = _total_score(best) - _total_score(replace(best, parameters={**best.parameters, **replaced}))
        is_clear = 2 * loss > chdtri(len(replaced), _BY_CHANCE)
        return loss / best.n_decisions if is_clear else 0.0


def gather_evidence(model: Model, params: Params, data: Dataset | None) -> Evidence:
    """Fit whatever is needed to judge the discount of `params`, whose model this is, by some demonstrations."""
    if not isinstance(params, Fit):
        return Evidence(None, _default_fit(model, data))
    own = _with_intervals(params)
    is_own_evidence = data is not None and data is params.data and all(row.is_free for row in own.discounts)
    if not is_own_evidence:
        return Evidence(own, _default_fit(model, data, own))
    if _is_default(own) or _cannot_be_refitted(own):
        return Evidence(own, own)  # no refit could do better
    return Evidence(own, _default_fit(model, data, own) or own)


def learnt_discount(task: TabularModel, policy: Array, seed: int | None) -> Reading | None:
    """Fit a plain planner to rollouts of an agent's policy, with every weight free."""
    if _has_too_many_weights(task):
        return None
    trials = rollout(task, policy, _AGENT_TRIALS, seed=seed, max_steps=_AGENT_TRIAL_LENGTH)
    return Reading.of(fit_trials(task, trials, plain=True, intervals=_DISCOUNT_ALONE).parameters["discount"])


def _with_intervals(fit: Fit) -> Fit:
    """Repeat a fit that was made without intervals, if it can be."""
    is_lacking = any(row.is_free and row.is_determined and row.interval is None for row in fit.discounts)
    if not is_lacking or fit.data is None or _cannot_be_refitted(fit) or _has_too_many_weights(fit.data.tasks[0]):
        return fit
    return refit(fit, fit.data, intervals=_DISCOUNT_ALONE)


def _default_fit(model: Model, data: Dataset | None, like: Fit | None = None) -> Fit | None:
    """Fit with whatever the data call for, since what a model leaves out lands in its discount.

    The weights that `like` holds fixed stay so, as they may be what identifies the rest.
    """
    if data is None or _has_too_many_weights(data.tasks[0]):
        return None
    core = soft_core(model)
    try:
        if like is None:
            fit = fit_trials(core, data, intervals=_DISCOUNT_ALONE)
        else:
            core, data = core.stand_in(data, like)
            weights = {parameter.key for parameter in parameters_on(core, data.tasks) if parameter.is_weight}
            fixed = {key: value for key, value in like.fixed.items() if key in weights}
            fit = fit_trials(core, data, fixed=fixed, ridge=like.ridge, intervals=_DISCOUNT_ALONE)
    except InputError:  # as from a reward that is too flexible, or from trials that only another arena allows
        return None
    return fit if fit.converged else None


def _has_too_many_weights(task: Task) -> bool:
    return len(task.feature_names) > _MOST_WEIGHTS


def _total_score(fit: Fit) -> float:
    return sum(float(fit.model.scores(task, trials, fit).sum()) for task, trials in fit.require_data())


def _is_default(fit: Fit) -> bool:
    """Say whether a fit was free to add whatever its data call for."""
    request = fit.request
    return request is not None and not (request.plain or request.withheld or request.population is False)


def _cannot_be_refitted(fit: Fit) -> bool:
    """Say whether a fit rests on the order of its trials or on their individuals, which saved trials do not keep."""
    was_loaded = fit.request is None
    return was_loaded and (fit.model.remembers_trials or fit.variation is not None)
