"""Does a parameter differ between groups? A profile interval and a likelihood-ratio test, both scaled for
differences between individuals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any, ClassVar, NamedTuple

import numpy as np

from forage_envs.errors import InputError, listed
from forage_envs.game import ROLES
from irl.competition.joint import joint_likelihood
from irl.display import Display, Shown, chance, number
from irl.fitting import as_pairs, without_impossible
from irl.inference.dependence import FEWEST_CLUSTERS
from irl.inference.difference import contrast
from irl.likelihoods.choices import Choices
from irl.likelihoods.objective import HIGHEST, Likelihood
from irl.likelihoods.settings import Params, Settings, kind_of
from irl.results.fit import Fit, Pair
from irl.studies.parallel import run_all
from irl.studies.refitting import pairs_of


class Difference(NamedTuple):
    """The first group's value less the second's."""

    first: str
    second: str
    estimate: float | None  # None if either value is undetermined
    low: float
    high: float
    p_value: float
    converged: bool
    p_adjusted: float = 1.0  # by Holm's method, for the number of pairs


@dataclass(frozen=True, repr=False)
class Comparison(Shown):
    parameter: str
    differences: list[Difference]
    notes: list[str]
    json_key: ClassVar[str] = "comparisons"

    def record(self) -> dict[str, Any]:
        return {
            "parameter": self.parameter,
            "differences": [one._asdict() for one in self.differences],
            "notes": self.notes,
        }

    def display(self) -> Display:
        clear = [d for d in self.differences if d.p_adjusted < 0.05 and d.converged]
        sentences = [
            f"The search did not converge for {d.first} and {d.second}." for d in self.differences if not d.converged
        ]
        for d in clear[:10]:
            way = "higher" if d.low > 0 else "lower" if d.high < 0 else "different"
            sentences.append(
                f"The {self.parameter} is {way} for {d.first} than for {d.second} ({chance(d.p_adjusted)})."
            )
        if len(clear) < len(self.differences):
            sentences.append(
                f"No {'other ' * bool(clear)}difference is clear; the intervals show how large one could be."
            )
        show = partial(number, fraction=self.parameter in HIGHEST)
        rows = [
            [
                f"{d.first} − {d.second}",
                "—" if d.estimate is None else show(d.estimate),
                f"{show(d.low)} to {show(d.high)}",
                chance(d.p_value),
                chance(d.p_adjusted),
            ]
            for d in self.differences
        ]
        header = "groups", "difference", "95% interval", "test", "adjusted (Holm)"
        return Display([*sentences, *self.notes], header, rows, title=f"Differences in the {self.parameter}")


def compare(
    groups: Any,
    parameter: str = "discount",
    *,
    shared: bool | Sequence[str] = False,
    fixed: Params | None = None,
    workers: int | None = None,
    **settings: Any,
) -> Comparison:
    """Every pair of groups.

    groups: {name: (model, data), a list of such pairs, or trials from a sheet}; or trials read with `by`.
    shared: the other parameters that a pair of groups has in common: none, all (True), or these.
    settings: the likelihood, horizon and discounting.
    """
    given = groups if isinstance(groups, Mapping) else groups.groups()
    parts = {str(name): as_pairs(*its) if isinstance(its, tuple) else as_pairs(its) for name, its in given.items()}
    if len(parts) < 2:
        raise InputError(f"A comparison needs two or more groups; got {listed(parts)}.")
    agent = Settings(**settings).spanning(max(data.lengths.max() for pairs in parts.values() for _, data in pairs))
    notes: list[str] = []
    if agent.likelihood == "trajectory":
        for name, pairs in parts.items():
            parts[name], dropped = without_impossible(pairs)
            notes += dropped
    job = partial(_between_groups, parameter, shared, fixed or {}, agent)
    found = run_all(job, combinations(parts.items(), 2), "Comparing groups", workers)
    order = np.argsort([one.p_value for one in found])
    adjusted = np.maximum.accumulate([min(1, (len(found) - rank) * found[i].p_value) for rank, i in enumerate(order)])
    found = [one._replace(p_adjusted=float(p)) for one, p in zip(found, adjusted[np.argsort(order)], strict=True)]
    common = "all other parameters" if shared is True else listed(shared) if shared else "no parameters"
    return Comparison(parameter, found, [f"Each pair of groups shares {common}.", _about_individuals(parts), *notes])


def compare_roles(fit: Fit, parameter: str = "discount") -> Comparison:
    """The dominant against the subordinate, at a joint fit's levels."""
    if not fit.levels:
        raise InputError("compare_roles needs a fit from irl.fit_joint.")
    terms = joint_likelihood(pairs_of(fit), fit.levels, fit.settings.discounting).terms
    names = [f"{role}.{parameter}" for role in ROLES]
    found = _difference(
        lambda tie: Likelihood(terms, [{names[1]: names[0]} if tie else {}] * len(terms)), names, ROLES, fit.fixed
    )
    notes = ["This assumes the likeliest pair of levels.", _about_individuals({"the sample": fit.pairs})]
    return Comparison(parameter, [found._replace(p_adjusted=found.p_value)], notes)


def _between_groups(
    parameter: str,
    shared: bool | Sequence[str],
    fixed: Params,
    settings: Settings,
    groups: Sequence[tuple[str, list[Pair]]],
) -> Difference:
    owned = [
        (side, Choices(model, data, settings))
        for side, (_, pairs) in zip("ab", groups, strict=True)
        for model, data in pairs
        if data.n_decisions
    ]
    known = list(dict.fromkeys(name for _, term in owned for name in term.names))
    common = known if shared is True else [shared] if isinstance(shared, str) else list(shared or ())
    settings.check(known, dict.fromkeys([parameter, *common], 0.0) | dict(fixed))
    apart = {name for name in known if name not in (*common, *fixed)} | ({parameter} - set(fixed))

    def likelihood(tie: bool) -> Likelihood:
        renames = [
            {name: f"{'a' if tie and name == parameter else side}.{name}" for name in apart} for side, _ in owned
        ]
        return Likelihood([term for _, term in owned], renames)

    return _difference(likelihood, [f"a.{parameter}", f"b.{parameter}"], [name for name, _ in groups], fixed)


def _difference(
    likelihood: Callable[[bool], Likelihood], names: Sequence[str], labels: Sequence[str], fixed: Params
) -> Difference:
    """`likelihood(True)` ties the two named parameters together."""
    apart, tied = likelihood(False), likelihood(True)
    if not set(names) <= set(apart.names) - set(fixed):
        raise InputError(
            f"{kind_of(names[0])} is fixed or absent in a group, so it cannot be compared. Choose another."
        )
    first, second = map(apart.names.index, names)
    result = contrast(
        apart, apart.space(fixed), tied, tied.space(fixed), first=first, second=second, clusters=apart.clusters()
    )
    return Difference(labels[0], labels[1], *result)


def _about_individuals(parts: Mapping[str, Sequence[Any]]) -> str:
    if any(data.individuals is None for pairs in parts.values() for _, data in pairs):
        return "No individuals were named, so trials were treated as independent."
    sizes = {name: len({str(one) for _, data in pairs for one in data.individuals}) for name, pairs in parts.items()}
    if few := [name for name, size in sizes.items() if size < FEWEST_CLUSTERS]:
        return (
            f"With fewer than {FEWEST_CLUSTERS} individuals, results for {listed(few)} describe those individuals only."
        )
    return "The intervals and tests allow for differences between individuals, and compare pooled fits."
