"""Fitting a reward network to demonstrations, in one call."""

import math
from copy import deepcopy
from functools import partial
from numbers import Real

import numpy as np
import torch
from torch import nn

from forage_envs.errors import InputError, checked_seed, require_count
from forage_envs.model import require_model
from irl.data.dataset import Dataset
from irl.display import counted
from irl.fitting.arguments import Observations, Subject, model_and_data
from irl.fitting.scoring import log_likelihood
from irl.models.extensions import extended
from irl.models.mixtures import Lapse
from irl.models.planner.planner import Planner
from irl.neural.discount import judge_discount
from irl.neural.folds import Folds
from irl.neural.inputs import Inputs, network_inputs
from irl.neural.model import WEIGHT, NetworkReward
from irl.neural.networks import Ensemble, RewardNetwork
from irl.neural.result import NeuralFit
from irl.neural.training import Trained, train
from irl.parameters.parameter import Discount
from irl.parameters.values import Params, fixed_values
from irl.progress import Progress, no_progress, portion
from irl.results.estimate import Estimate

_N_EXAMPLES = 8  # rows that are saved with their rewards: a network of another design would hardly match them all


def fit(
    model: Subject,
    data: Observations = None,
    *,
    network: nn.Module | None = None,
    fixed: Params | None = None,
    horizon: int | None = None,
    seed: int | None = 0,
    learning_rate: float = 0.03,
    max_steps: int = 5000,
    progress: Progress | None = None,
) -> NeuralFit:
    """Learn a reward network over a task's features, by maximum causal entropy.

    Five copies of the network are trained, each without a fifth of the trials, until those stop improving. The reward
    is their mean. A share of random choices is learnt too, and kept if the held-out trials call for it. The discount
    is an estimate only if the data would determine it under any reward that the network could give, and the copies are
    then trained again at that estimate. Otherwise it is a working value: one that goes with the reward, and no more.

    Args:
        model: The task; or a dataset, or a list of (task, trials) pairs, whose tasks have the same features.
        data: The trials, after a task.
        network: A module that maps each row of (n, K) features to one reward, by default a `RewardNetwork`. It is
            copied, and left as it was. If it has a method `penalty()`, that is subtracted from the log-likelihood.
        fixed: Holds the `discount`, or the `lapse`, at a given value. A lapse of 0 rules lapses out.
        horizon: The number of decisions that the agent plans for. By default there is no last one.
        seed: Seeds the folds and the networks. Torch's own random numbers are left as they were.
        learning_rate: Adam's, at first. It is cut twice as the held-out trials stop improving.
        max_steps: Ends a training that is still improving. The fit then says that it did not converge.
        progress: Called with the fraction of the work that is done.

    Returns:
        The fit. Print it for its verdict, and call `reward(model)` for the reward on any layout.
    """
    dataset = _checked_data(model, data)
    discount = Discount(may_be_one=horizon is not None)
    held = {parameter.name: value for parameter, value in fixed_values([discount, Lapse.share], fixed).items()}
    _check_settings(network, held, learning_rate, max_steps)
    feature_names = dataset.tasks[0].feature_names
    inputs = network_inputs([require_model(task) for task in dataset.tasks], feature_names)
    rng = np.random.default_rng(checked_seed(seed))
    folds = Folds(dataset, inputs, horizon, rng)
    examples = inputs.rows[:: math.ceil(len(inputs.rows) / _N_EXAMPLES)]
    as_model = partial(NetworkReward, Planner(horizon=horizon), feature_names=feature_names, examples=examples)
    progress = progress or no_progress

    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        untrained = Ensemble(_new_member(network, inputs) for _ in range(folds.n_folds))
        run = partial(train, untrained, folds, learning_rate=float(learning_rate), max_steps=max_steps)
        if "discount" in held:
            trained = run(held, progress=progress)
            estimate = Estimate(discount, held["discount"], "fixed")
            notes = []
        else:
            training, judging, retraining = (portion(progress, part, 3) for part in range(3))
            trained = run(held, progress=training)
            first_model = as_model(network=trained.ensemble)
            estimate, sentence = judge_discount(first_model, dataset, trained.discount, held, judging)
            was_trained_at_another = estimate.value != trained.discount
            if was_trained_at_another:
                trained = run(held | {"discount": estimate.value}, progress=retraining)
            notes = [sentence]
    progress(1)

    notes.append(_about_training(trained, folds))
    return _result(as_model(network=trained.ensemble), dataset, trained, estimate, "lapse" in held, notes)


def _checked_data(model: Subject, data: Observations) -> Dataset:
    own_model, dataset = model_and_data(model, data)
    if own_model is not None:
        raise InputError(f"A network is fitted to a task and its trials, and not within {type(own_model).__name__}.")
    dataset.require_decisions()
    return dataset


def _check_settings(network: nn.Module | None, held: Params, learning_rate: float, max_steps: int) -> None:
    require_count("max_steps", max_steps)
    if not (isinstance(learning_rate, float | Real) and 0 < learning_rate < math.inf):
        raise InputError(f"learning_rate must be a number above 0, not {learning_rate!r}.")
    if held.get("lapse") == 1:
        raise InputError("With a lapse of 1 every choice is random, and says nothing of the reward.")
    if network is None:
        return
    if not isinstance(network, nn.Module):
        raise InputError(f"network must be a torch.nn.Module, such as torch.nn.Linear(4, 1); got {network!r}.")
    if not any(weight.requires_grad for weight in network.parameters()):
        raise InputError("This network has no weights to train.")


def _new_member(network: nn.Module | None, inputs: Inputs) -> nn.Module:
    if network is not None:
        return deepcopy(network)
    default = RewardNetwork(inputs.rows.shape[1])
    default.standardise(inputs.rows, inputs.frequencies)
    return default


def _about_training(trained: Trained, folds: Folds) -> str:
    return (
        f"The reward is the mean of {folds.n_folds} networks, after {counted(trained.n_steps, 'step')}. It has a "
        f"weight of 1, as {WEIGHT.name}. A held-out choice has a mean log-probability of {trained.held_out:.3f}, "
        f"against {folds.score_by_chance:.3f} by chance."
    )


def _result(
    core: NetworkReward, data: Dataset, trained: Trained, discount: Estimate, is_lapse_held: bool, notes: list[str]
) -> NeuralFit:
    estimates = [Estimate(WEIGHT, 1.0, "fixed"), discount]
    additions = {}
    if trained.lapse:
        estimates.append(Estimate(Lapse.share, trained.lapse, "fixed" if is_lapse_held else "not_identified"))
    if trained.lapse and not is_lapse_held:
        additions["lapse"] = (
            "The held-out trials are predicted better with some lapses. Their share is a working value, since it "
            "also stands for whatever the network has missed."
        )
    model = extended(core, ["lapse"] if trained.lapse else [])
    values = {estimate.parameter.key: estimate.value for estimate in estimates}
    return NeuralFit(
        model=model,
        parameters={estimate.parameter.key: estimate for estimate in estimates},
        log_likelihood=log_likelihood(model, data, values),
        converged=trained.converged,
        n_trials=len(data),
        n_decisions=data.n_decisions,
        n_individuals=None if data.individuals is None else len(data.individuals.names),
        notes=(*notes, *data.notes),
        group=data.group,
        additions=additions,
        data=data,
        held_out=trained.held_out,
    )
