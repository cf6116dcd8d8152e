"""Bellman solvers and their derivatives, on plain arrays.

Tables over actions and states are action-major, (A, S), so that NumPy works along long rows.
"""
