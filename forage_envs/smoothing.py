"""From counted moves to a Dirichlet distribution for each row of a transition table.

A row's distribution has the parameters `counts + strength·guess`. The *guess* says where an action might lead before it
has been tried, and the *strength* is the number of steps that the guess is worth. Tables are sparse, with row s·A + a.
"""

import numpy as np
from scipy import sparse, special

from forage_envs.layout import Array
from forage_envs.transitions import row_of_entries

# From fewer states, ordinary moves could all end in one place: a grid's cell is reached from itself and four others.
_FEWEST_STATES_FOR_RESET = 6

_LOG_STRENGTH_RANGE = (-8, 8)  # from a guess that one step overturns to one that outweighs thousands
_LOG_STRENGTH_SPREAD = 2.0  # of a weak normal prior, which keeps the strength near 1 until some row is tried twice


def guess_rows(counts: sparse.csr_array, *, onward_only: bool = False) -> sparse.csr_array:
    """Say where each action might lead, from all that was counted.

    An action leads to any *neighbour* of its state alike: the state itself, and each state seen just after it or just
    before it. But a *reset*, which ends in the same few states wherever it is taken, leads to those.

    Args:
        counts: (S·A, S) counted moves, without stored zeros.
        onward_only: Whether to take as neighbours only the states seen just after. One never left still stays put.

    Returns:
        (S·A, S) probabilities.
    """
    n_states = counts.shape[1]
    n_actions = counts.shape[0] // n_states
    states, actions = np.divmod(row_of_entries(counts), n_actions)
    next_states = counts.indices

    n_neighbours = np.diff(_neighbours(states, next_states, n_states, onward_only=False).indptr)
    is_reset = np.zeros(n_actions, bool)
    for action in range(n_actions):
        own = actions == action
        is_reset[action] = _is_reset(states[own], next_states[own], n_neighbours)

    by_reset = is_reset[actions]
    neighbours = _neighbours(states[~by_reset], next_states[~by_reset], n_states, onward_only=onward_only)
    destinations = _tally(actions[by_reset], next_states[by_reset], shape=(n_actions, n_states))
    guesses = sparse.vstack([neighbours, destinations], format="csr")
    state_of_row, action_of_row = np.divmod(np.arange(counts.shape[0]), n_actions)
    return normalised(guesses[np.where(is_reset[action_of_row], n_states + action_of_row, state_of_row)])


def best_strength(counts: sparse.csr_array, guess: sparse.csr_array) -> float:
    """Find the strength under which the counts are likeliest, by the Dirichlet-multinomial likelihood.

    It is near 0 where each action always has the same outcome, and large where actions hardly differ.
    """
    from scipy.optimize import minimize_scalar  # slow to import, and only learning needs it

    if not counts.nnz:
        return 1.0
    guessed = guess[row_of_entries(counts), counts.indices]
    totals = counts.sum(axis=1)
    totals = totals[totals > 0]

    def log_posterior(log_strength: float) -> float:
        strength = np.exp(log_strength)
        by_move = special.gammaln(counts.data + strength * guessed) - special.gammaln(strength * guessed)
        by_row = special.gammaln(totals + strength) - special.gammaln(strength)
        return float(by_move.sum() - by_row.sum() - (log_strength / _LOG_STRENGTH_SPREAD) ** 2 / 2)

    best = minimize_scalar(lambda x: -log_posterior(x), bounds=_LOG_STRENGTH_RANGE, method="bounded")
    return float(np.exp(best.x))


def draw_rows(parameters: sparse.csr_array, rng: np.random.Generator) -> sparse.csr_array:
    """Draw each row, none of which is empty, from the Dirichlet distribution that has its entries as parameters."""
    shape = parameters.data
    # Gamma(a) is distributed as Gamma(a + 1)·U^(1/a). In logarithms, that survives an a at which it would round to 0.
    log_gamma = np.log(rng.gamma(shape + 1)) - rng.exponential(size=len(shape)) / shape
    largest = np.maximum.reduceat(log_gamma, parameters.indptr[:-1])
    shares = np.exp(log_gamma - largest[row_of_entries(parameters)])
    return normalised(sparse.csr_array((shares, parameters.indices, parameters.indptr), shape=parameters.shape))


def normalised(table: sparse.csr_array) -> sparse.csr_array:
    """Scale each row to sum to 1. An empty row stays empty."""
    shares = table.data / table.sum(axis=1)[row_of_entries(table)]
    return sparse.csr_array((shares, table.indices, table.indptr), shape=table.shape)


def _neighbours(states: Array, next_states: Array, n_states: int, *, onward_only: bool) -> sparse.csr_array:
    """Give the (S, S) table with a 1 for each neighbour of each state."""
    links = _tally(states, next_states, shape=(n_states, n_states))
    if onward_only:
        never_left = np.flatnonzero(np.diff(links.indptr) == 0)
        return (links + _tally(never_left, never_left, links.shape)).sign()
    return (links + links.T + sparse.eye_array(n_states, format="csr")).sign()


def _is_reset(states: Array, next_states: Array, n_neighbours: Array) -> bool:
    """Say whether one of an action's distinct moves is better predicted by another than by a random neighbour."""
    if len(np.unique(states)) < _FEWEST_STATES_FOR_RESET:
        return False
    arrivals = np.bincount(next_states)
    n_moves = len(states)
    chance_of_same_end = arrivals @ (arrivals - 1) / (n_moves * (n_moves - 1))
    chance_of_right_neighbour = np.mean(1 / n_neighbours[states])
    return bool(chance_of_same_end > chance_of_right_neighbour)


def _tally(rows: Array, columns: Array, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
