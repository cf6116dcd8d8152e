"""Which parameters the data leave undetermined at a maximum, and why.

Along a flat direction no log-odds changes at all. Along a saturated one they change, but only between options that
are already certain or ruled out, so the likelihood creeps towards a limit.
"""

import numpy as np

from forage_envs.layout import Array
from irl.inference.evaluation import Evaluation

_FLAT = 1e-12  # relative eigenvalue of the design
_SATURATED = 1e-4  # information about a direction that moves the log-odds by 1: a standard error of 100


def undetermined(found: Evaluation, among: Array) -> tuple[Array, Array]:
    """Which of the parameters `among` take part in a flat direction, and which in a saturated one."""
    flat, saturated = among.copy(), np.zeros(len(among), bool)
    design = found.design()
    chosen = np.flatnonzero(among & (design.diagonal() > 0))
    if not len(chosen):
        return flat, saturated
    size = np.sqrt(design.diagonal()[chosen])
    scaling = size[:, None] * size
    strengths, directions = np.linalg.eigh(design[np.ix_(chosen, chosen)] / scaling)
    null = strengths < _FLAT * strengths[-1]
    flat[chosen] = np.linalg.norm(directions[:, null], axis=1) > 1e-5
    if flat[chosen].all():
        return flat, saturated
    whitened = directions[:, ~null] / np.sqrt(strengths[~null])
    amounts, mixes = np.linalg.eigh(whitened.T @ (found.information[np.ix_(chosen, chosen)] / scaling) @ whitened)
    if (weak := amounts < _SATURATED).any():
        basis = np.linalg.qr(whitened @ mixes[:, weak])[0]
        saturated[chosen] = np.linalg.norm(basis, axis=1) > 1e-3
    return flat, saturated & ~flat
