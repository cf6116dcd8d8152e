"""The procedures and measures of Giwa and Lee (2021) and Zheng (2023), as baselines. For new work, use `irl.fit`."""

from irl.published.measures import discounted_log_likelihood, feature_differences, policy_disagreement, value_difference
from irl.published.procedures import Run, giwa_lee_ascent, iterative_ascent, random_search, vanilla_ascent
from irl.published.protocol import (
    discount_curve,
    fold_mirror_starts,
    learning_schemes,
    likeliest_route,
    split_within_starts,
)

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
