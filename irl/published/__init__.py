"""The procedures and measures of Giwa and Lee (2021) and Zheng (2023), as baselines. For new work, use `irl.fit`.

A fit may stand for any set of parameters here. Each function either follows the fit's model, discounting and horizon,
or refuses the fit; its docstring says which.
"""

from irl.published.measures import (
    discount_curve,
    discounted_log_likelihood,
    feature_differences,
    likeliest_route,
    policy_disagreement,
    value_difference,
)
from irl.published.procedures import giwa_lee_ascent, iterative_ascent, random_search, vanilla_ascent
from irl.published.protocol import fold_mirror_starts, learning_schemes, split_within_starts
from irl.published.run import Run

__all__ = [
    "Run",
    "discount_curve",
    "discounted_log_likelihood",
    "feature_differences",
    "fold_mirror_starts",
    "giwa_lee_ascent",
    "iterative_ascent",
    "learning_schemes",
    "likeliest_route",
    "policy_disagreement",
    "random_search",
    "split_within_starts",
    "value_difference",
    "vanilla_ascent",
]
