"""The works that a methods paragraph may cite."""

from collections.abc import Sequence
from typing import NamedTuple


class Reference(NamedTuple):
    """A work, as it is cited in a sentence and as it is listed."""

    cited: str
    entry: str


GIWA_LEE = Reference(
    "Giwa and Lee 2021",
    "Giwa, B. H. and Lee, C.-G. (2021). Estimation of discount factor in a model-based inverse reinforcement learning "
    "framework. Bridging the Gap Between AI Planning and Reinforcement Learning, a workshop at ICAPS.",
)
TRAIN = Reference(
    "Train 2009",
    "Train, K. E. (2009). Discrete Choice Methods with Simulation, 2nd edition. Cambridge University Press.",
)
ZHENG = Reference(
    "Zheng 2023",
    "Zheng, L. (2023). Learning the Discount Factor in Inverse Reinforcement Learning with Application to Animal "
    "Behaviour. Master of Applied Science thesis, University of Toronto.",
)
ZIEBART_2008 = Reference(
    "Ziebart et al. 2008",
    "Ziebart, B. D., Maas, A., Bagnell, J. A. and Dey, A. K. (2008). Maximum entropy inverse reinforcement learning. "
    "Proceedings of AAAI, 1433–1438.",
)
ZIEBART_2010 = Reference(
    "Ziebart et al. 2010",
    "Ziebart, B. D., Bagnell, J. A. and Dey, A. K. (2010). Modeling interaction via the principle of maximum causal "
    "entropy. Proceedings of ICML, 1255–1262.",
)

_ALL = (GIWA_LEE, TRAIN, ZHENG, ZIEBART_2008, ZIEBART_2010)


def cite(*works: Reference) -> str:
    """Cite works in brackets."""
    return f"({'; '.join(work.cited for work in works)})"


def cited_in(texts: Sequence[str]) -> list[str]:
    """List the works that some texts cite."""
    return [work.entry for work in _ALL if any(work.cited in text for text in texts)]
