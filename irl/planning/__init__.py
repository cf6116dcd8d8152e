"""Bellman solvers and their derivatives, on plain arrays.

Notation:
    S, A: the numbers of states and actions.
    P(s′|s, a): the transition probabilities, held by `dynamics.Dynamics`.
    R(a, s): the reward, which is −∞ for a masked action.
    γ: the discount. It is a number or, where actions differ in length, a table γ(a, s).
    V(s), Q(a, s): the values of states and of actions. V is 0 at a terminal state.
    π(a|s): a policy, and P_π the (S, S) Markov chain that it induces.

Tables over actions and states are action-major, (A, S), so that NumPy works along long rows.

`soft` and `optimal` find a policy, and `evaluation` says what a given policy does. All three solve linear systems
in I − γ·P_π, which is the job of `linear`. None of them changes a `Dynamics`, so threads may share one.
"""
