"""What a report holds, in order. The page and the folder of pictures are both made from it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from forage_envs.errors import InputError
from irl.display import Shown
from irl.reporting.blocks import Block, Section
from irl.reporting.sections import about_fit, held_out, side_by_side
from irl.results.fit import Fit
from irl.studies.validation import Validation

Results = Shown | Iterable[Shown] | Mapping[str, Shown]


class Contents(NamedTuple):
    """The sections of a report, and its fits by name."""

    fits: dict[str, Fit]
    sections: list[Section]


def gather(results: Results, workers: int | None, *, cross_validate: bool = True) -> Contents:
    """Put an overview before several fits, but any further results after a single one.

    A fit's validation goes in its own section. With `cross_validate`, one is made for each fit that came without.
    """
    given = _as_list(results)
    fits = _by_name([result for result in given if isinstance(result, Fit)])
    validations = _validations_by_name(fits, [result for result in given if isinstance(result, Validation)])
    sections = []
    for name, fit in fits.items():
        prediction = held_out(fit, validations.get(name), workers) if cross_validate else []
        prefix = name if len(fits) > 1 else ""
        sections.append(Section(name, list(about_fit(fit, prediction, workers)), prefix))

    placed = {id(result) for result in (*fits.values(), *validations.values())}
    others = [Block(result.display().html()) for result in given if id(result) not in placed]
    if len(fits) > 1:
        sections.insert(0, Section("Side by side", [*side_by_side(fits), *others]))
    else:
        sections.append(Section("Further results", others))
    return Contents(fits, [section for section in sections if section.blocks])


def _as_list(results: Results) -> list[Shown]:
    if isinstance(results, Shown):  # first, because a fit is a mapping too
        return [results]
    given = list(results.values() if isinstance(results, Mapping) else results)
    if not given or not all(isinstance(result, Shown) for result in given):
        raise InputError("report takes a fit, or a list of fits and other results.")
    return given


def _by_name(fits: Sequence[Fit]) -> dict[str, Fit]:
    """Give each fit a name of its own: its group's if that will do, and otherwise with its number."""
    if len(fits) == 1:
        return {fits[0].group or "Result": fits[0]}
    named = {}
    for number, fit in enumerate(fits, start=1):
        name = fit.group or f"fit {number}"
        while name in named:
            name += f", fit {number}"
        named[name] = fit
    return named


def _validations_by_name(fits: Mapping[str, Fit], validations: Sequence[Validation]) -> dict[str, Validation]:
    """Give each validation to its fit, wherever its group and its size leave no doubt which that is."""
    by_name: dict[str, Validation] = {}
    for validation in validations:
        sample = validation.group, validation.n_decisions
        names = [name for name, fit in fits.items() if (fit.group, fit.n_decisions) == sample]
        if len(names) == 1:
            by_name.setdefault(names[0], validation)
    return by_name
