"""Stable-Baselines3 agents that learn a recovered reward from `step` alone. Needs the extra `sb3`."""

from irl.extras import needing

with needing("sb3"):
    import sb3_contrib  # noqa: F401
