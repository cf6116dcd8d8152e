"""The ways in which a call may name its model and its data."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from forage_envs.errors import InputError
from forage_envs.task import Task
from irl.data.dataset import Dataset
from irl.data.trials import Trials
from irl.models.model import Model

Data = Dataset | tuple[Task, Trials] | Iterable[tuple[Task, Trials]]
# A task or data in the model's place stands for the usual model on it.
Subject = Model | Task | Sequence[Task] | Data
Observations = Data | Trials | Sequence[Trials] | None


def as_dataset(given: object) -> Dataset:
    """Take a dataset, a (task, trials) pair or several pairs, and refuse anything else."""
    if isinstance(given, Dataset):
        return given
    is_one_pair = isinstance(given, tuple) and bool(given) and isinstance(given[0], Task)
    if is_one_pair or not isinstance(given, Iterable):
        return Dataset([given])  # type: ignore[list-item]  # Dataset checks its pairs
    return Dataset(list(given))


def games_and_play(games: Task | Sequence[Task] | Data, play: Observations) -> Dataset:
    """Sort out the first two arguments of a function that has its own model of two animals."""
    model, data = model_and_data(games, play)
    if model is not None:
        raise InputError(f"This takes a game and its play. To fit {type(model).__name__}, use irl.fit(model, data).")
    return data


def model_and_data(subject: Subject, observations: Observations) -> tuple[Model | None, Dataset]:
    """Sort out the first two arguments of `fit` and its like. The model is None where the usual one is meant."""
    if isinstance(subject, Model):
        return subject, as_dataset(observations)
    if isinstance(subject, type) and issubclass(subject, Model):
        raise InputError(f"Give a model such as {subject.__name__}(), and not the class itself.")
    if observations is None:
        return None, as_dataset(subject)
    if isinstance(subject, list | tuple) and isinstance(observations, list | tuple):
        return None, as_dataset(list(zip_longest(subject, observations)))
    return None, as_dataset([(subject, observations)])
