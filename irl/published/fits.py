"""What the papers' functions can follow of the model that a fit brings. `user` names the function, for a refusal."""

from dataclasses import replace

from forage_envs.errors import InputError
from irl.models.extensions import soft_core
from irl.models.planner.planner import Planner
from irl.parameters.values import Params
from irl.results.fit import Fit


def planner_of(params: Params, user: str) -> Planner:
    """Give the planner that some values belong to, and refuse a fit of any other model.

    The papers know only weights and a discount, so any lapses or leaving that a fit added are set aside.
    """
    if not isinstance(params, Fit):
        return Planner()
    core = soft_core(params.model)
    if not isinstance(core, Planner):
        raise _refusal(user, needs="a plain irl.Planner", has=f"the model {type(core).__name__}")
    return core


def as_causal(params: Params, user: str) -> Params:
    """Read a fit of the trajectory likelihood as the papers read their own results: as a planner with no horizon.

    That likelihood cannot be computed without a horizon, so having one says nothing about the animal.
    """
    planner = planner_of(params, user)
    if isinstance(params, Fit) and planner.settings.scores_outcomes:
        return replace(params, model=Planner(discounting=planner.discounting))
    return params


def exponential_planner(params: Params, user: str) -> Planner:
    """Give the causal planner that some values belong to, and refuse one that does not weigh rewards by γᵗ."""
    planner = planner_of(as_causal(params, user), user)
    if planner.discounting != "exponential":
        raise _refusal(user, needs="exponential discounting", has=f'discounting="{planner.discounting}"')
    return planner


def require_papers_planner(params: Params, user: str) -> None:
    """Refuse a fit of anything but the papers' own agent, which discounts exponentially and has no horizon."""
    horizon = exponential_planner(params, user).horizon
    if horizon is not None:
        raise _refusal(user, needs="a planner without a horizon", has=f"a horizon of {horizon}")


def _refusal(user: str, *, needs: str, has: str) -> InputError:
    return InputError(
        f"{user} needs {needs}, but this fit has {has}. To set that aside, pass a dict of its weights and discount."
    )
