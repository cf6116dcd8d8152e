"""A fit in plain words, then as a table."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from forage_envs.errors import listed
from irl.display import Display, chance, counted, number
from irl.inference.dependence import FEWEST_CLUSTERS
from irl.likelihoods.objective import HIGHEST
from irl.likelihoods.settings import Settings, kind_of

if TYPE_CHECKING:
    from irl.results.fit import Fit

UNDETERMINED = ("unbounded", "not_identified")
_MOST_ROWS = 30


def describe(fit: "Fit") -> Display:
    names = list(fit)
    if len(names) > _MOST_ROWS:
        names = [name for i, name in enumerate(names) if i < 10 or name in fit.intervals or kind_of(name) in HIGHEST]
    rows = [[name, estimate(fit, name), span(fit, name), fit.status[name].replace("_", " ")] for name in names]
    if hidden := len(fit) - len(names):
        rows.append([f"… {hidden:,} more", "", "", ""])
    changed = [f"{key} {value}" for key, value in vars(fit.settings).items() if value != getattr(Settings, key)]
    sample = f"{counted(fit.n_trials, 'trial')}, {counted(fit.n_decisions, 'decision')}"
    footer = ", ".join([sample, f"log-likelihood {fit.log_likelihood:.3f}", *changed]) + "."
    return Display(
        list(verdict(fit)), ("parameter", "estimate", "95% interval", "status"), rows, footer, fit.group or ""
    )


def estimate(fit: "Fit", name: str) -> str:
    return "—" if fit.status[name] in UNDETERMINED else number(fit[name], kind_of(name) in HIGHEST)


def span(fit: "Fit", name: str) -> str:
    if name not in fit.intervals or fit.status[name] == "fixed":
        return ""
    return " to ".join(number(end, kind_of(name) in HIGHEST) for end in fit.intervals[name])


def verdict(fit: "Fit") -> Iterator[str]:
    if not fit.converged:
        yield "The search did not converge, so none of these numbers can be trusted."
    for name in fit:
        if kind_of(name) in HIGHEST:
            yield " ".join(_about_discount(fit, name))
    yield from _about_weights(fit)
    if fit.ridge:
        yield f"A ridge penalty of {fit.ridge:g} shrinks the weights; statuses and intervals are computed without it."
    if fit.intervals:
        yield independence(fit.n_individuals)
    yield from fit.notes


def independence(n_individuals: int | None) -> str:
    if n_individuals is None:
        return "No individuals were named, so trials were treated as independent."
    if n_individuals == 1:
        return "The intervals describe this one individual, with its trials treated as independent."
    pooled = "This is the fit to their pooled trials, which is not the mean of the individuals' own values."
    if n_individuals < FEWEST_CLUSTERS:
        return (
            f"{n_individuals} individuals are too few to measure how individuals differ, so the intervals describe "
            f"these individuals only, with their trials treated as independent. {pooled}"
        )
    return f"The intervals allow for differences between the {n_individuals:,} individuals. {pooled}"


def _about_discount(fit: "Fit", name: str) -> Iterator[str]:
    owner, kind = name.rpartition(".")[0], kind_of(name)
    subject = f"the {kind.replace('_', ' ')}" + (f" of the {owner}" if owner else "")
    opening, status, within = subject[0].upper() + subject[1:], fit.status[name], span(fit, name)
    if status == "fixed":
        yield f"{opening} was fixed at {fit[name]:g}."
        return
    if status == "not_identified":
        yield f"{opening} is not identified" + (f": the data fit any value from {within}." if within else ".")
    else:
        where = "" if status == "estimated" else f", the {'lowest' if fit[name] < 0.5 else 'highest'} value searched"
        yield f"{opening} is {estimate(fit, name)}{where}" + (f" (95% interval {within})." if within else ".")
    for low, high in fit.gaps.get(name, []):
        yield f"Values between {low:.3f} and {high:.3f} are ruled out."
    if (curve := fit.profiles.get(name)) is None or status == "not_identified":
        return
    if kind == "discount" and curve.p_zero is not None:
        if fit.intervals[name][0] > 0:
            yield f"The choices look beyond the next move ({chance(curve.p_zero)} against a discount of 0)."
        elif curve.p_zero < 0.05:
            yield f"The evidence of looking beyond the next move is borderline (one-sided {chance(curve.p_zero)})."
        else:
            yield f"There is no clear sign of looking beyond the next move ({chance(curve.p_zero)})."
        if status == "estimated" and fit.intervals[name][1] >= HIGHEST[kind]:
            yield "The interval reaches the end of the search, which also limits the intervals of the weights."
    if len(curve.peaks) > 1:
        yield f"The likelihood has a lower peak near {listed(f'{x:.2f}' for x in curve.peaks[1:])}."


def _about_weights(fit: "Fit") -> Iterator[str]:
    free = [name for name in fit if kind_of(name) not in HIGHEST and fit.status[name] != "fixed"]
    unbounded, flat = ([name for name in free if fit.status[name] == status] for status in UNDETERMINED)
    vanishing = any(fit.status[name] == "at_bound" and 0 < fit[name] < 0.5 for name in fit)
    if unbounded and vanishing:
        yield f"The weight of {listed(unbounded, 6)} is unbounded: only its product with the discount is determined."
    elif unbounded and len(unbounded) == len(free):
        yield (
            "The reward's scale is unbounded: the choices never go against it, as with noise-free demonstrations, "
            "so a larger reward always fits better."
        )
    elif unbounded:
        yield (
            f"The weight of {listed(unbounded, 6)} is unbounded: no choice ever went against it, so the data limit "
            "it on one side at most."
        )
    if flat:
        yield (
            f"The weight of {listed(flat, 6)} is not identified: other values fit as well. Fix a parameter, use "
            "fewer features, or add trials where the options differ in it."
        )
