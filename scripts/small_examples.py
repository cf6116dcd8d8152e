"""The papers' toy problems. Their figures are lost, so the arcs are rebuilt from the text and tables."""

import numpy as np

from forage_envs import TabularModel


def graph(arcs, terminal=()):
    """A deterministic model from {(state, next state): reward}. An action names the next state."""
    size = np.max(list(arcs)) + 1
    reward, allowed = np.zeros((size, size, 1)), np.zeros((size, size), bool)
    for arc, paid in arcs.items():
        reward[arc], allowed[arc] = paid, True
    transitions, ends = np.tile(np.eye(size), (size, 1, 1)), np.isin(np.arange(size), terminal)
    return TabularModel(transitions, reward, ["reward"], initial=np.eye(size)[0], terminal=ends, action_mask=allowed)


def five_states(rewards):
    """Giwa and Lee's Figure 1: a short way to S4, or a long one to S5. A state pays on entry."""
    return graph({arc: rewards[arc[1]] for arc in ((0, 1), (1, 2), (2, 4), (0, 3))}, terminal=(3, 4))


TWO_LOOPS = graph({(0, 1): 1, (1, 0): 0, (0, 2): 0, (2, 0): 2})  # Giwa and Lee's Figure 9
FOUR_STATES = graph({(0, 1): -1, (1, 2): 3, (0, 3): 1}, terminal=(2, 3))  # Zheng's Figure 3.1
THREE_STATES = graph({(0, 1): 0, (1, 0): 0, (0, 2): 1, (1, 2): 1}, terminal=(2,))  # Zheng's Figure 3.2
THREE_PATHS = [[0, 2], [0, 1, 2], [0, 1, 0]]
