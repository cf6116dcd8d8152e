"""Reading a column of numbers, clock times or dates that puts rows in order."""

from irl.data.sheets.trials.times.interpretation import Scope
from irl.data.sheets.trials.times.ordering import Order, read_order, times_of_visits

__all__ = ["Order", "Scope", "read_order", "times_of_visits"]
