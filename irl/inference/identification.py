"""Which parameters the data leave undetermined at a maximum, and why.

Along a *flat* direction no log-odds changes at all: it is in the null space of the design D. Along a *saturated* one
they change, but only between options that are already certain or ruled out, so the likelihood creeps towards a limit:
the information I is tiny beside D.
"""

from typing import NamedTuple

import numpy as np

from forage_envs.layout import Array
from irl.inference.evaluation import Evaluation

_FLAT = 1e-12  # an eigenvalue of the design, relative to the largest, that may be nothing but rounding
_SATURATED = 1e-4  # information about a direction that moves the log-odds by 1: a standard error of 100

# The least component of a unit direction by which a parameter takes part in it. A flat direction is exact up to
# rounding. A saturated one is blurred by the information that is left in it.
_PART_IN_FLAT = 1e-5
_PART_IN_SATURATED = 1e-3


class Undetermined(NamedTuple):
    """The parameters that take part in a flat direction, and the others that take part in a saturated one."""

    flat: Array
    saturated: Array


def undetermined(evaluation: Evaluation, among: Array) -> Undetermined:
    """Examine the directions in which only the parameters flagged by `among` move."""
    design = evaluation.design()
    flat = among.copy()  # this stands for each parameter that has no effect at all
    saturated = np.zeros(len(among), bool)
    effective = np.flatnonzero(among & (design.diagonal() > 0))
    if not len(effective):
        return Undetermined(flat, saturated)

    # Rescale the parameters to equal effects, so that their units do not matter.
    block = np.ix_(effective, effective)
    effect = np.sqrt(design.diagonal()[effective])
    scaling = effect[:, None] * effect
    eigenvalues, directions = np.linalg.eigh(design[block] / scaling)
    is_null = eigenvalues < _FLAT * eigenvalues[-1]
    flat[effective] = np.linalg.norm(directions[:, is_null], axis=1) > _PART_IN_FLAT
    if not flat[effective].all():
        unit_moves = directions[:, ~is_null] / np.sqrt(eigenvalues[~is_null])
        saturated[effective] = _saturated(evaluation.information[block] / scaling, unit_moves)
    return Undetermined(flat, saturated & ~flat)


def _saturated(information: Array, unit_moves: Array) -> Array:
    """Flag the parameters in any mixture of the columns, which each move the log-odds by 1, that is barely felt."""
    eigenvalues, mixtures = np.linalg.eigh(unit_moves.T @ information @ unit_moves)
    is_weak = eigenvalues < _SATURATED
    if not is_weak.any():
        return np.zeros(len(information), bool)
    basis = np.linalg.qr(unit_moves @ mixtures[:, is_weak]).Q
    takes_part: Array = np.linalg.norm(basis, axis=1) > _PART_IN_SATURATED
    return takes_part
