"""Rewards that a torch network gives, and the soft planner as a torch function. Needs the extra `neural`.

`log_policy` is for a training loop of your own, and `fit` is the whole of one. docs/neural.md explains both.

    planner    log_policy
    inputs     the distinct rows of features that a network sees, and the way from its outputs to a reward
    networks   the default network, and the ensemble that a fit keeps
    folds      the choices, dealt into folds, and their probabilities
    training   gradient ascent, stopped on the held-out folds
    model      a trained network as an `irl.Model`, so that whatever takes a fit takes this one
    stand_in   features for an ordinary fit that can do all that the network can
    discount   what that fit says about the discount
    result     NeuralFit, which `storage` saves
    fitting    fit
"""

from irl.extras import needing

with needing("neural"):
    import torch  # noqa: F401

from irl.neural.fitting import fit
from irl.neural.networks import RewardNetwork
from irl.neural.planner import log_policy
from irl.neural.result import NeuralFit, load

__all__ = ["NeuralFit", "RewardNetwork", "fit", "load", "log_policy"]
