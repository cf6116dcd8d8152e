"""Pictures of what the animals did, beside what a fit's model predicts."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import MaxNLocator

from forage_envs.envs.drawing import BLUE, INK, draw_platforms
from forage_envs.errors import InputError
from forage_envs.layout import Array
from forage_envs.worlds.foraging_states import ForagingLayout, foraging_layout
from irl.data.decisions import Decisions
from irl.models.model import Model
from irl.parameters.values import Params, as_vector
from irl.planning.workspace import Workspace
from irl.reporting.plots.figures import new_figure, row_chart
from irl.results.fit import Fit
from irl.studies.own_values import with_own_values
from irl.studies.routes import RouteCount, route_frequencies

_KINDS = ("observed", "predicted")
_BAND_COLOUR = "#c9d3dd"
_RAREST_SHOWN = 0.02  # as a share of the commonest move; a rarer one's arrow would be under 0.1 points wide
_ARROW_INSET = 1.15  # radii from a platform's centre, so that an arrow stops just short of its rim
_ARROW_BEND = "arc3,rad=0.2"  # keeps the arrows there and back apart
# Each of these runs from that of a move that is never made to that of the commonest.
_ARROW_WIDTHS = (0, 4.5)
_ARROW_HEADS = (7, 15)
_ARROW_OPACITIES = (0.35, 0.95)


def routes(fit: Fit, counts: Sequence[RouteCount] | None = None) -> Figure:
    """Draw how often the commonest routes were run, against their counts in studies that the fit's model simulates.

    Args:
        fit: A fit that holds its trials, of one animal or of two.
        counts: What `irl.route_frequencies` gave for it. By default that is called with its usual options.

    Returns:
        A figure with a row for each route.
    """
    if counts is None:
        counts = route_frequencies(fit)
    figure, axes, rows = row_chart([count.route for count in counts])
    lows = [count.low for count in counts]
    highs = [count.high for count in counts]
    predicted = [count.predicted for count in counts]
    observed = [count.observed for count in counts]
    axes.hlines(rows, lows, highs, color=_BAND_COLOUR, linewidth=8, label="95% of simulations")
    axes.plot(predicted, rows, "|", color=BLUE, markersize=10, markeredgewidth=2, clip_on=False, label="predicted")
    axes.plot(observed, rows, "o", color=INK, clip_on=False, label="observed")
    axes.set(xlabel="trials", xlim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if fit.data and fit.data.tasks[0].roles:
        axes.set_ylabel(f"{' and '.join(fit.data.tasks[0].roles)}, step by step", parse_math=False)
    figure.legend(frameon=False, loc="outside upper right", ncols=3)
    return figure


def moves(fit: Fit) -> Figure:
    """Draw the moves that were made between platforms, and those that the fit's model predicts in the same states.

    Args:
        fit: A fit that holds its trials. Of several arrays, the one with most trials is drawn. In a population,
            each individual is predicted from its own estimates; of more than 200, a random 200 are drawn.

    Returns:
        A figure with an observed and a predicted panel for each animal that was fitted. Wider arrows are commoner.
    """
    task, trials = max(fit.require_data(), key=lambda pair: len(pair.trials))
    layout = task.layout
    if not isinstance(layout, ForagingLayout):
        raise InputError("Moves are drawn on arrays of platforms. For a grid, use maps.")
    owners = [f"{role}, " for role in task.roles] or [""]
    no_moves = np.zeros((len(owners), len(_KINDS), len(layout.array), len(layout.array)))
    by_individual = with_own_values(fit, trials[trials.lengths > 0])
    flows = sum((_flows(fit.model, Decisions(task, own), values) for values, own in by_individual), no_moves)
    figure = new_figure(7, 3.7 * len(owners))
    panels = figure.subplots(len(owners), len(_KINDS), squeeze=False)
    for owner, own_panels, own_flows in zip(owners, panels, flows, strict=True):
        for axes, kind, flow in zip(own_panels, _KINDS, own_flows, strict=True):
            _draw_arrows(axes, layout, flow / max(1, own_flows.max()))
            axes.set_title(f"{owner}{kind}".capitalize(), parse_math=False)
    return figure


def _flows(model: Model, decisions: Decisions, values: Params) -> Array:
    """Count moves between platforms, with shape (animals, observed and predicted, origins, targets)."""
    layout = foraging_layout(decisions.task)
    mover = decisions.mover
    # In one role's view of a game the only mover is that role, which need not be the first to have a place.
    origins = layout.places[decisions.state, np.take(layout.own_first, mover)]
    kinds = np.eye(decisions.task.n_actions)[decisions.action], _chances(model, decisions, values)
    flows = [
        [_between_platforms(layout, origins[mover == animal], shares[mover == animal]) for shares in kinds]
        for animal in range(decisions.n_movers)
    ]
    return np.array(flows)


def _chances(model: Model, decisions: Decisions, values: Params) -> Array:
    """Give the (decisions, A) probabilities of the actions. Unlike a policy's, they follow any habit."""
    term = model.choice_term(decisions)
    log_p, _ = term.log_probabilities(as_vector(term.parameters, values), Workspace(), with_slopes=False)
    by_situation: Array = np.exp(log_p).reshape(term.allowed.shape).T
    return by_situation.take(term.tally.cell % len(by_situation), axis=0)


def _between_platforms(layout: ForagingLayout, origins: Array, action_shares: Array) -> Array:
    """Add up (decisions, A) shares by origin and target. Approaching, staying and leaving are left out."""
    totals = np.zeros((len(layout.place_names), action_shares.shape[1]))
    np.add.at(totals, origins, action_shares)
    np.fill_diagonal(totals, 0)
    n_platforms = len(layout.array)
    return totals[:n_platforms, :n_platforms]


def _draw_arrows(axes: Axes, layout: ForagingLayout, shares: Array) -> None:
    radius = draw_platforms(axes, layout, has_food=np.ones(len(layout.array), bool))
    for origin, target in np.argwhere(shares > _RAREST_SHOWN):
        start = layout.points[origin]
        end = layout.points[target]
        distance = np.linalg.norm(end - start)
        if not distance:  # two platforms at one spot
            continue
        inset = _ARROW_INSET * radius * (end - start) / distance
        share = shares[origin, target]
        arrow = FancyArrowPatch(
            start + inset,
            end - inset,
            arrowstyle="-|>",
            connectionstyle=_ARROW_BEND,
            color=BLUE,
            linewidth=_along(_ARROW_WIDTHS, share),
            mutation_scale=_along(_ARROW_HEADS, share),
            alpha=_along(_ARROW_OPACITIES, share),
        )
        axes.add_patch(arrow)


def _along(ends: tuple[float, float], share: float) -> float:
    least, most = ends
    return least + share * (most - least)
