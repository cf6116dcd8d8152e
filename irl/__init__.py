"""Maximum-entropy inverse reinforcement learning that estimates the discount as well as the reward.

The public names are listed in `__init__.pyi`. They load on first use, so a program pays only for what it runs.
"""

import lazy_loader

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)

# A star import must work without the extras.
_NEED_EXTRAS = {
    "SoftQ",
    "agent_policy",
    "check",
    "check_game",
    "from_minari",
    "make_vec_env",
    "neural",
    "to_minari",
    "train",
}
__all__ = [name for name in _names if name not in _NEED_EXTRAS]
