"""The one way in which loops are compiled."""

from collections.abc import Callable

from numba import njit


def kernel[**Arguments, Result](function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile a function with Numba at its first call, and keep the machine code on disk.

    The hottest loops index with unsigned integers. That spares Numba's check for a negative index, which would keep
    them from being vectorised.
    """
    compile_lazily = njit(
        cache=True,
        nogil=True,
        error_model="numpy",  # dividing by zero gives ∞, with no check
        fastmath={"reassoc", "contract"},  # sums may be reordered, but −∞ keeps its meaning for masked actions
    )
    return compile_lazily(function)
