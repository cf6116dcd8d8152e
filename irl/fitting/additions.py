"""Choosing the extensions that a fit's data clearly call for. Whatever a model leaves out would land in its discount.

This is stepwise selection by likelihood-ratio tests. In each round score tests nominate extensions, each is fitted,
and the one whose gain in log-likelihood is furthest above its critical value is added. Any earlier one whose gain has
fallen below its own is then dropped.

An extension can be too slight to show and still move the discount, where the two have much the same effect. Leaving it
out would then give a narrow interval in the wrong place. So it becomes an *allowance*: it is not added, but the
intervals allow for it.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

from scipy import special

from forage_envs.worlds.foraging_states import foraging_layout
from irl.data.dataset import Dataset
from irl.data.learning import learnt_tasks
from irl.fitting.estimation import Attempt, attempt
from irl.fitting.inflation import inflation_of_fit
from irl.fitting.screens import Score, habit_score, mixture_score, stay_score
from irl.fitting.stopping import Stops
from irl.models.extensions import FROM_EARLIER_TRIALS, Extension, core_and_extensions, extended, possible_extensions
from irl.models.mixtures import Interruption, Lapse
from irl.models.model import Model
from irl.results.fit import Fit
from irl.results.request import Request

Extensions = frozenset[Extension]

# Of each test, so that together with the check of fit they doubt a sound model under 5% of the time.
SIGNIFICANCE_LEVEL = 0.01
_NOMINATING_Z = 1.7  # an extension that passes its test scores about 2.3 or more
# An allowance is needed if, at one standard error above its estimate, an extension would shift a discount by this many
# of its own. For a normal likelihood, intervals then cover over 90% of the time, however large the extension really is.
_HARMFUL_SHIFT = 1.5

_SCORE_TESTS: dict[Extension, Callable[[Attempt], Score]] = {
    "lapse": partial(mixture_score, mixture=Lapse),
    "interruption": partial(mixture_score, mixture=Interruption),
    "stay": stay_score,
    "habit": habit_score,
}


class StepwiseSelection:
    """The search for one dataset's extensions.

    Args:
        request: What the user asked for.
        data: The trials.
        first: The fit of the request with the extensions `in_first`, which by default are none.
    """

    def __init__(self, request: Request, data: Dataset, first: Attempt, in_first: Extensions = frozenset()) -> None:
        self._request = replace(request, intervals=False, ridge=first.fit.ridge)
        self._data = data
        self._attempts: dict[Extensions, Attempt] = {in_first: first}
        self._scores: dict[Extensions, dict[Extension, Score]] = {}
        self._candidates = _candidates(request, data)

    def choose(self) -> Extensions:
        """Give the extensions that are called for."""
        chosen: Extensions = frozenset()
        while True:
            excesses = {name: self._excess_gain(name, chosen) for name in self._nominees(chosen)}
            best = max(excesses, key=lambda name: excesses[name], default=None)
            if best is None or excesses[best] <= 0:
                return chosen
            chosen = self.pruned(chosen | {best}, spared=best)

    def pruned(self, chosen: Extensions, spared: Extension | None = None) -> Extensions:
        """Drop each extension that fails its test beside the others."""
        for name in sorted(chosen - {spared}):
            if name in chosen and self._excess_gain(name, _without(name, chosen)) <= 0:
                chosen = _without(name, chosen)
        return chosen

    def allowances(self, chosen: Extensions, widening: float = 1.0) -> Extensions:
        """Give the further extensions that intervals must allow for, if they are `widening` times these fits' own."""
        scores = self._score_tests(chosen)
        allowances = {name for name, (z, shift) in scores.items() if shift * (z + 1) > widening * _HARMFUL_SHIFT}
        # A user who asks for habit has said how earlier trials matter, so copying is only allowed for.
        has_own_habit = "repeat" in self._candidates and self._request.model.remembers_trials
        if has_own_habit and self._excess_gain("repeat", chosen) > 0:
            allowances.add("repeat")
        return frozenset(allowances)

    def copying_suffices(self, chosen: Extensions) -> bool:
        """Say whether the chosen habit is no longer clear beside the copying that it led to."""
        return "repeat" in chosen and self._excess_gain("habit", chosen - {"habit"}) <= 0

    def p_values(self, chosen: Extensions) -> dict[Extension, float]:
        """Test each chosen extension against its absence, beside the others."""
        p_values = {}
        for name in self._candidates:
            if name in chosen:
                deviance = 2 * max(self._gain(name, _without(name, chosen)), 0)
                p_values[name] = _share_of_tail(name) * float(special.chdtrc(self._degrees_of_freedom(name), deviance))
        return p_values

    def model(self, names: Extensions) -> Model:
        """Give the requested model with some extensions. A route can stop for two reasons, so leaving brings both."""
        if "leave" in names:
            names |= {"interruption"}
        return extended(self._request.model, names)

    def fitted(self, names: Extensions) -> Attempt:
        """Fit the model with some extensions, without intervals."""
        if names not in self._attempts:
            self._attempts[names] = attempt(replace(self._request, model=self.model(names)), self._data)
        return self._attempts[names]

    def _nominees(self, chosen: Extensions) -> list[Extension]:
        scores = self._score_tests(chosen)
        nominees = [name for name, score in scores.items() if score.z > _NOMINATING_Z]
        if "leave" in self._candidates and "leave" not in chosen and self._stops.could_be_leaving:
            nominees.append("leave")
        # Copied routes always show as habit first.
        if "repeat" in self._candidates and "repeat" not in chosen and "habit" in chosen:
            nominees.append("repeat")
        # Lapses can open a peak far from the present one, which a score test cannot see.
        if "lapse" in scores and "lapse" not in nominees and self.fitted(chosen).fit.misfit:
            nominees.append("lapse")
        return nominees

    def _score_tests(self, chosen: Extensions) -> dict[Extension, Score]:
        if chosen not in self._scores:
            further = [name for name in self._candidates if name in _SCORE_TESTS and name not in chosen]
            self._scores[chosen] = {name: _SCORE_TESTS[name](self.fitted(chosen)) for name in further}
        return self._scores[chosen]

    def _excess_gain(self, name: Extension, others: Extensions) -> float:
        tail = SIGNIFICANCE_LEVEL / _share_of_tail(name)
        critical_gain = float(special.chdtri(self._degrees_of_freedom(name), tail)) / 2
        return self._gain(name, others) - critical_gain

    def _gain(self, name: Extension, others: Extensions) -> float:
        larger = self.fitted(others | {name}).fit
        gain = _maximised_value(larger) - _maximised_value(self.fitted(others).fit)
        if name == "leave":  # only with it does the likelihood hold the stops, which are otherwise interruptions
            gain -= max(self._stops.at_constant_rate(), self._stops.by_the_clock())
        if learnt_tasks(self._data):  # errors in the transitions look like any extension
            gain /= max(inflation_of_fit(larger).values())
        return gain

    def _degrees_of_freedom(self, name: Extension) -> int:
        n_animals = len(self._data.tasks[0].roles) or 1
        for_each_weight = 2 if self._request.population else 1  # in a population, it brings a spread
        if name == "habit":
            # Without habit its memory means nothing, so the usual theory fails. Counting it in full errs towards
            # leaving habit out, as traces at different memories are much alike.
            return for_each_weight * n_animals + 1
        return for_each_weight * n_animals if name in ("stay", "leave") else 1

    @cached_property
    def _stops(self) -> Stops:
        return Stops.of(self._data, self._request.model.settings.horizon)


def _without(name: Extension, chosen: Extensions) -> Extensions:
    """Take an extension out. Copying is tried only beside habit, which stays to cover copies that are not exact."""
    return chosen - {name, "repeat"} if name == "habit" else chosen - {name}


def _share_of_tail(name: Extension) -> float:
    """Give the share of a χ² tail that is the p-value. All but two are absent at a bound, which halves it."""
    return 1.0 if name in ("stay", "habit") else 0.5


def _maximised_value(fit: Fit) -> float:
    """Give the log-likelihood less any ridge penalty, which is what a larger model is sure to raise."""
    weights = [row.value for row in fit.parameters.values() if row.is_free and row.parameter.is_weight]
    return fit.log_likelihood - fit.ridge * sum(weight**2 for weight in weights) / 2


def _candidates(request: Request, data: Dataset) -> list[Extension]:
    """List the extensions that mean something on every task, and that the user has neither asked for nor ruled out."""
    _, present = core_and_extensions(request.model)
    names = [name for name in possible_extensions(data.tasks[0]) if name not in (*present, *request.withheld)]
    if not data.has_sequence:
        names = [name for name in names if name not in FROM_EARLIER_TRIALS]
    for task in data.tasks:
        names = [name for name in names if name in possible_extensions(task)]
        if "stay" in names and not foraging_layout(task).assumptions.stay_cost_is_default:
            names.remove("stay")
        if "leave" in names and not foraging_layout(task).assumptions.not_leaving_is_default:
            names.remove("leave")
        if "interruption" in names and task.layout.leave_action is None and "leave" not in present:
            names.remove("interruption")
    return names
