"""A scanned parameter's profile, as plain numbers to keep, draw and describe."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ProfileCurve:
    """The profile log-likelihood of a globally searched parameter, relative to its maximum.

    Attributes:
        x: The values at which the profile was taken, in increasing order.
        shortfall: How far the log-likelihood is below the maximum at each.
        cutoff: The shortfall at the ends of the 95% interval.
        peaks: The values at which the profile has a local maximum, highest peak first.
        p_zero: The p-value of the one-sided test against 0. It is None if no interval was asked for, or if pooling
            unlike individuals may have made it misleading.
        p_below_zero: If the peak is at 0, the p-value of the test that the likelihood would go on rising below it.
        close_peaks: Those of the lower peaks that trail the highest by less than the noise between trials.
    """

    x: list[float]
    shortfall: list[float]
    cutoff: float
    peaks: list[float]
    p_zero: float | None = None
    p_below_zero: float | None = None
    close_peaks: tuple[float, ...] = ()
