"""Rewards that a torch network gives, and the soft planner as a torch function. Needs the extra `neural`.

`log_policy` is for a training loop of your own, and `fit` is the whole of one. docs/neural.md explains both.

    planner    log_policy
    inputs     the distinct rows of features that a network sees, and the way from its outputs to a reward
    networks   the default network, and the ensemble that a fit keeps
    training   gradient ascent, stopped on held-out trials
    discount   what the data say about the discount, when the reward is that flexible
    model      a trained network as an `irl.Model`, so that whatever takes a fit takes this one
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
