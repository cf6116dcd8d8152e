"""A built-in model's equations, as sentences of plain text that can be pasted into a paper."""

from collections.abc import Iterator

from irl.models.enclosing import Enclosing
from irl.models.extensions import core_and_extensions, is_noise_free
from irl.models.level_k import LevelK
from irl.models.model import Model
from irl.models.planner.planner import Planner
from irl.reporting.references import GIWA_LEE, ZHENG, ZIEBART_2008, ZIEBART_2010, cite
from irl.results.fit import Fit

_REWARD = (
    "The reward of action a in state s is R(s, a) = w·φ(s, a) + b(s, a), with weights w on the features φ, and any "
    "known part b."
)
_BELLMAN = "Q(s, a) = R(s, a) + γ Σ P(s′ | s, a) V(s′)"
_SHAPES = {
    "present_biased": "In place of γᵏ, a reward k ≥ 1 moves ahead has the weight βγᵏ, where β is the present bias.",
    "hyperbolic": "In place of γᵏ, a reward k moves ahead has the weight 1 / (1 + κk), where κ = 1/γ − 1.",
    "elapsed": "In place of γ, a move that takes a time t discounts what follows it by γᵗ.",
}
_EXTENSIONS = {
    "habit": (
        "Habit adds η h to a move's log-odds, where η is its weight. The trace h starts at 0, and after each trial "
        "becomes m h + (1 − m) if the trial held that move and m h if not, where m is the memory."
    ),
    "lapse": "With a lapse rate ε, a choice among n allowed actions has the probability (1 − ε) π(a | s) + ε/n.",
}


def equations(fit: Fit) -> Iterator[str]:
    """Yield the equations of the planner within a model, and of its extensions. Of a user's own, nothing is known."""
    model = planner = fit.model
    while isinstance(planner, Enclosing):
        planner = planner.base
    if not (isinstance(planner, Planner | LevelK) or is_noise_free(planner)):
        return
    yield _REWARD
    yield _choices(planner)
    if model.settings.discounting in _SHAPES:
        yield _SHAPES[model.settings.discounting]
    if any(discount.is_free for discount in fit.discounts):
        yield f"The discount was estimated together with the reward {cite(GIWA_LEE, ZHENG)}."
    if isinstance(planner, LevelK):
        yield f"A level-k animal's P includes the moves of a competitor at level k − 1 {cite(ZHENG)}."
    _, extensions = core_and_extensions(model)
    yield from (_EXTENSIONS[name] for name in extensions if name in _EXTENSIONS)


def _choices(planner: Model) -> str:
    if planner.settings.scores_outcomes:
        return (
            "A trajectory τ from s₀ has the probability q(τ) exp(Σ γᵗ Rₜ) / Z(s₀), where γ is the discount, q is the "
            f"product of its transition probabilities and Z sums over all trajectories {cite(ZIEBART_2008)}."
        )
    terms = "for a discount γ and transition probabilities P"
    if is_noise_free(planner):
        return f"The policy π takes the actions with the highest {_BELLMAN}, where V(s) = max Q(s, ·), {terms}."
    return (
        f"Choices follow the policy of maximum causal entropy {cite(ZIEBART_2008, ZIEBART_2010)}: "
        f"π(a | s) = exp(Q(s, a) − V(s)), where {_BELLMAN} and V(s) = log Σ exp Q(s, ·), {terms}."
    )
