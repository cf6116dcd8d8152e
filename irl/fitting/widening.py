"""Carrying the uncertainty of learnt transitions into a fit's intervals, tests and statuses."""

from dataclasses import replace

from irl.data.dataset import Dataset
from irl.data.learning import learnt_tasks
from irl.fitting.inflation import inflation
from irl.inference.curve import ProfileCurve
from irl.inference.estimation import Estimation, estimate
from irl.inference.space import Space
from irl.models.model import Model
from irl.models.tempered import Tempered


def widened(result: Estimation, model: Model, data: Dataset, space: Space, ridge: float) -> Estimation:
    """Profile each parameter that has a confidence set again, with the log-likelihood divided by its inflation.

    The estimates and the log-likelihood stay as they are. So does everything, if the transitions are known.
    """
    profiled = list(result.pieces)
    if not profiled or not learnt_tasks(data):
        return result
    likelihood = model.bind(data)
    factors = inflation(model, data, result.theta, space.free, profiled)
    status = list(result.status)
    pieces = {}
    curves = dict(result.curves)
    converged = result.converged
    for index, factor in zip(profiled, factors.tolist(), strict=True):
        tempered = Tempered(likelihood, factor)
        wide = estimate(
            tempered.objective(), space, profiled=[index], clusters=tempered.clusters(), ridge=ridge / factor
        )
        pieces[index] = wide.pieces[index]
        if wide.status[index] == "not_identified":
            status[index] = "not_identified"
        if index in wide.curves:
            curves[index] = _in_plain_units(wide.curves[index], factor)
        converged = converged and wide.converged
    return replace(result, status=status, pieces=pieces, curves=curves, converged=converged)


def _in_plain_units(curve: ProfileCurve, factor: float) -> ProfileCurve:
    """Show the real profile with a raised cutoff, in place of a flattened profile with the usual one."""
    return replace(curve, shortfall=[factor * value for value in curve.shortfall], cutoff=factor * curve.cutoff)
