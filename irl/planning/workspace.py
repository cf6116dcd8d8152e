"""Memory that makes the next evaluation quicker, kept apart from the things that are evaluated."""

from collections.abc import Callable, Hashable
from typing import cast


class Workspace:
    """Warm starts and scratch arrays.

    Models, tasks and likelihoods never change, so threads may share them. A workspace does change, so it belongs to
    one caller at a time. It alters how quickly an answer is reached, and the answer only by rounding.
    """

    def __init__(self) -> None:
        self._slots: dict[Hashable, object] = {}

    def slot[T](self, user: Hashable, make: Callable[[], T]) -> T:
        """Fetch what one piece of code keeps here.

        Args:
            user: Identifies that code, usually by the object itself.
            make: Makes the thing, the first time that it is asked for.

        Returns:
            The same object at every call with this `user`.
        """
        if user not in self._slots:
            self._slots[user] = make()
        return cast(T, self._slots[user])
