"""A failed check of fit, in words."""

from irl.display import chance, counted
from irl.results.fit_check import Departure, FitCheck

_NOTABLE_DISPERSION = 1.5  # below this the departure is in a few places, and the overall figure would mislead


def describe_misfit(check: FitCheck) -> str:
    """Say that the choices depart from the model, by how much, and where."""
    sentences = [
        f"The choices clearly depart from this model ({chance(check.p_value)}), so its numbers may be far off, "
        "whatever their intervals say."
    ]
    if check.dispersion is not None and check.dispersion > _NOTABLE_DISPERSION:
        sentences.append(f"Counts stray from it with {check.dispersion:,.1f} times the variance of chance.")
    sentences += [_describe_departure(departure) for departure in check.departures]
    return " ".join(sentences)


def _describe_departure(departure: Departure) -> str:
    expected = f"{departure.expected:,.1f}" if departure.expected >= 1 else f"{departure.expected:.2g}"
    context = departure.context[0].upper() + departure.context[1:]
    return (
        f'{context}, the choice was "{departure.action}" in {departure.observed:,} of '
        f"{counted(departure.n_choices, 'case')}, where the model expects {expected}."
    )
