"""Running a whole route again, without choosing afresh."""

import math
from collections.abc import Sequence
from typing import override

import numpy as np

from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.task import Task
from irl.models.likelihood import Likelihood
from irl.models.logits import Logits, Situations
from irl.models.mixtures import LEAST_SHARE
from irl.models.recall import REPEAT, Recalling
from irl.models.wrapper import Wrapper
from irl.parameters.parameter import Parameter


class Repetition(Wrapper):
    """A share `repeat` of the trials that start as the last one did are copies of it.

    Habit's bonus on single moves cannot stand for that: fitted to a myopic animal that copies, it finds a discount
    well above 0. Nobody sees which trials are copies. By Bayes' rule, while a trial has kept to the last route,

        P(action) ∝ π(action) + [it is that route's next] · repeat / (1 − repeat) / π(the trial so far),

    where π is the base model. Once the trial has departed from that route, P is π.
    """

    @property
    @override
    def remembers_trials(self) -> bool:
        return True

    @override
    def own_parameters(self, task: Task) -> Sequence[Parameter]:
        if task.roles:
            raise InputError("repeat is for one animal. Of two, neither can keep to a route whatever the other does.")
        return [REPEAT]

    @override
    def adjust(self, logits: Logits, values: Array, task: Task, situations: Situations) -> Logits:
        log_p, slopes = logits.normalised()
        share_slopes = np.zeros(log_p.shape)
        if isinstance(situations, Recalling):
            share = min(max(values[0], LEAST_SHARE), 1 - LEAST_SHARE)
            route = situations.memory.last_route(task)
            cells = route.action, route.situation
            log_copied = math.log(share / (1 - share)) - route.total_before(log_p)
            log_either = np.logaddexp(log_p[cells], log_copied)
            copied = np.exp(log_copied - log_either)
            slopes[:, *cells] = (1 - copied) * slopes[:, *cells] - copied * route.total_before(slopes)
            share_slopes[cells] = copied / (share * (1 - share))
            log_p[cells] = log_either
        return Logits(log_p, np.concatenate([slopes, [share_slopes]]))

    @override
    def check(self, likelihood: Likelihood) -> None:
        self.base.check(likelihood)  # the tests check the slopes of a built-in model

    @override
    def describe(self) -> str:
        return f"{self.base.describe()} A share of the trials that began as the last one had were copies of it."
