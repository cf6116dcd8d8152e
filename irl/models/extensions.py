"""The built-in extensions of a model, each under the name of the parameter that it brings."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from forage_envs.learnt import LearntModel
from forage_envs.task import Task
from forage_envs.worlds.foraging_states import ForagingLayout
from irl.models.amended import FittedStay, Leaving
from irl.models.enclosing import Enclosing
from irl.models.habit import Habit
from irl.models.mixtures import Interruption, Lapse
from irl.models.model import Model
from irl.models.planner.optimal_planner import OptimalPlanner
from irl.models.recall import MEMORY
from irl.models.repetition import Repetition
from irl.parameters.parameter import Parameter

Extension = Literal["habit", "repeat", "lapse", "interruption", "stay", "leave"]

# The innermost comes first. Those that amend the task go outside, so that the others see the amended one.
EXTENSIONS: dict[Extension, type[Enclosing]] = {
    "habit": Habit,
    "repeat": Repetition,
    "lapse": Lapse,
    "interruption": Interruption,
    "stay": FittedStay,
    "leave": Leaving,
}
FROM_EARLIER_TRIALS: tuple[Extension, ...] = ("habit", "repeat")  # these need the order of the trials


def core_and_extensions(model: Model) -> tuple[Model, list[Extension]]:
    """Take a model apart, into the model within and the names of the built-in extensions round it."""
    names: list[Extension] = []
    for name, kind in reversed(EXTENSIONS.items()):
        if type(model) is kind:
            names.insert(0, name)
            model = model.base
    return model, names


def is_noise_free(model: Model) -> bool:
    """Say whether a model's animal makes only the best moves, apart from any lapses."""
    core, _ = core_and_extensions(model)
    return isinstance(core, OptimalPlanner)


def soft_core(model: Model) -> Model:
    """Give the model within, with the soft planner in place of an optimal one."""
    core, _ = core_and_extensions(model)
    return core.planner if isinstance(core, OptimalPlanner) else core


def extended(model: Model, names: Collection[Extension]) -> Model:
    """Give a model these extensions, beside any that it has."""
    if not names:
        return model
    model, present = core_and_extensions(model)
    for name, kind in EXTENSIONS.items():
        if name in names or name in present:
            model = kind(model)
    return model


def possible_extensions(task: Task) -> list[Extension]:
    """List the extensions that mean something on a task, and whose names it has not taken for features."""
    names: list[Extension] = ["lapse"]
    if isinstance(task.layout, ForagingLayout) and not isinstance(task, LearntModel):
        names.append("stay")
        # An ethogram that ends does not say whether that animal stayed or left, so there the user must.
        if task.layout.n_animals == 1:
            names += ["interruption", "leave"]
    if MEMORY.name not in task.feature_names:
        names.append("habit")
    if not task.roles:
        names.append("repeat")
    return [name for name in names if name not in task.feature_names]


def parameter_names(name: Extension) -> list[str]:
    """List the names of the parameters that an extension brings."""
    return [name, MEMORY.name] if name == "habit" else [name]


def without_absent_extensions(names: Iterable[str], parameters: Sequence[Parameter]) -> list[str]:
    """Pass over the name of an extension that a model lacks, since the user cannot know what the data will call for."""
    brought = {name for extension in EXTENSIONS for name in parameter_names(extension)}
    absent = brought - {parameter.name for parameter in parameters}
    return [name for name in names if name not in absent]
