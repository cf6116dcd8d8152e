"""What the data say about the discount, when the reward may be any function of the features.

A network's own discount proves nothing: with enough freedom, another reward gives the same policy at another discount
(Magnac and Thesmar 2002). What rules that out is that moves with the same features have the same reward. So the
discount is judged by an ordinary fit with a free reward for each distinct row of features, which no network can beat.
"""

from typing import NamedTuple

from forage_envs.model import require_model
from irl.data.dataset import Dataset
from irl.data.learning import learnt_tasks
from irl.display import counted
from irl.fitting.fit import fit
from irl.neural.inputs import Inputs, with_features
from irl.parameters.values import Params
from irl.progress import Progress
from irl.results.estimate import Estimate

_FEWEST_DECISIONS_A_ROW = 20  # with fewer, so many free rewards bias the discount and its interval
_MOST_ROWS = 500  # such a fit takes seconds, and its cost grows with the cube of this

# Where choices are all but noise-free, rewards run off to infinity, and the search over many of them takes minutes.
_NEARLY_CERTAIN = 0.9  # the mean probability of the likeliest move
_MOST_ROWS_WITHOUT_NOISE = 50


class Finding(NamedTuple):
    """What is known of the discount, if anything, and the sentence that says how."""

    estimate: Estimate | None
    sentence: str


def judge_discount(
    data: Dataset, inputs: Inputs, certainty: float, *, fixed: Params, horizon: int | None, progress: Progress
) -> Finding:
    """Estimate the discount under a free reward for each row of the inputs, or say why that cannot be done."""
    n_rows = len(inputs.rows)
    obstacle = _obstacle(data, n_rows, certainty)
    if obstacle:
        return _undetermined(obstacle)

    names = [f"row {number}" for number in range(n_rows)]
    # Without the layout and the order of trials, the fit can add only lapses, as the network can.
    pairs = [
        (with_features(require_model(task), mixture, names, layout=None), trials.with_past(None))
        for (task, trials), mixture in zip(data, inputs.mixtures, strict=True)
    ]
    rules_out_lapses = fixed.get("lapse") == 0
    free = fit(
        pairs,
        fixed=None if rules_out_lapses else fixed,
        lapse=False if rules_out_lapses else None,
        horizon=horizon,
        intervals=["discount"],
        population=False,
        progress=progress,
    )
    method = f"a fit with a free reward for each of the features' {counted(n_rows, 'distinct row')}"
    if not free.converged:
        return _undetermined(f"{method} did not converge")
    estimate = free.parameters["discount"]
    if not estimate.is_determined:
        return _undetermined(f"in {method}, other discounts do as well")._replace(estimate=estimate)
    return Finding(estimate, f"The discount is that of {method}, so it does not depend on the network.")


def _obstacle(data: Dataset, n_rows: int, certainty: float) -> str | None:
    rows = f"the features have {counted(n_rows, 'distinct row')}"
    if data.n_decisions < _FEWEST_DECISIONS_A_ROW * n_rows:
        return f"{rows}, and {counted(data.n_decisions, 'decision')} are too few to learn a reward for each beside it"
    if n_rows > _MOST_ROWS:
        return f"{rows}, and it can be told apart from a reward for each only up to {_MOST_ROWS}"
    if certainty > _NEARLY_CERTAIN and n_rows > _MOST_ROWS_WITHOUT_NOISE:
        return "the choices show little more than which moves are best"
    if learnt_tasks(data):
        return "the transitions were learnt too"
    return None


def _undetermined(reason: str) -> Finding:
    return Finding(
        None,
        f"So flexible a reward leaves the discount undetermined: {reason}. The reward goes with a working value, and "
        'may transfer worse than with the true one. If you know that, give it as fixed={"discount": ...}.',
    )
