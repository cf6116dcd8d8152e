"""Choosing the terms that a fit's data clearly call for. Whatever a model leaves out would land in its discount.

The choice is stepwise. In each round the screens nominate terms, each is fitted, and the one that gains most beyond
its price in log-likelihood is added. Any earlier term that no longer earns its own price is then dropped.

A term can be too slight to show and still move the discount, where the two have much the same effect. Leaving it out
would then give a narrow interval in the wrong place. Such a term is *doubtful*: it is not added, but the intervals
allow for it.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

from scipy import special

from forage_envs.worlds.amendments import stays
from forage_envs.worlds.foraging_states import foraging_layout
from irl.data.dataset import Dataset
from irl.data.decisions import Decisions
from irl.data.learning import learnt_tasks
from irl.display import chance, counted
from irl.fitting.estimation import Attempt, attempt
from irl.fitting.inflation import inflation_of_fit
from irl.fitting.screens import Score, mixture_score, stay_score
from irl.fitting.stopping import Stops
from irl.models.extensions import Extension, core_and_extensions, extended, possible_extensions
from irl.models.mixtures import Interruption, Lapse
from irl.models.model import Model
from irl.results.request import Request

Terms = frozenset[Extension]

CLEAR = 0.01  # each term's level, so that with the check of fit a sound model is doubted under 5% of the time
_NOMINATING_SCORE = 1.7  # in standard errors; a term that passes its test scores about 2.3 or more
# A term is doubtful if, at one standard error above its estimate, it would move a discount by this many of its own.
# For a normal likelihood, intervals then cover over 90% of the time, whatever the term's size and its leverage.
_HARMFUL_MOVE = 1.5

_SCREENS: dict[Extension, Callable[[Attempt], Score]] = {
    "lapse": partial(mixture_score, mixture=Lapse),
    "interruption": partial(mixture_score, mixture=Interruption),
    "stay": stay_score,
}


class Additions:
    """The search for one dataset's terms.

    Args:
        request: What the user asked for.
        data: The trials.
        first: The fit of the request as it stands.
    """

    def __init__(self, request: Request, data: Dataset, first: Attempt) -> None:
        self._request = replace(request, intervals=False, ridge=first.fit.ridge)
        self._data = data
        self._attempts: dict[Terms, Attempt] = {frozenset(): first}
        self._scores: dict[Terms, dict[Extension, Score]] = {}
        self._candidates = _open_questions(request, data)

    def choose(self) -> Terms:
        """Give the terms that are called for."""
        chosen: Terms = frozenset()
        while True:
            surpluses = {term: self._surplus(term, chosen) for term in self._nominees(chosen)}
            best = max(surpluses, key=lambda term: surpluses[term], default=None)
            if best is None or surpluses[best] <= 0:
                return chosen
            chosen |= {best}
            for term in sorted(chosen - {best}):
                if self._surplus(term, chosen - {term}) <= 0:
                    chosen -= {term}

    def doubtful(self, chosen: Terms) -> Terms:
        """Give the further terms that the intervals must allow for."""
        scores = self._screen(chosen)
        return frozenset(term for term, score in scores.items() if score.leverage * (score.size + 1) > _HARMFUL_MOVE)

    def model(self, terms: Terms) -> Model:
        """Give the requested model with some terms. A route can stop for two reasons, so leaving brings both."""
        with_leaving: Terms = frozenset(["interruption"] if "leave" in terms else [])
        return extended(self._request.model, terms | with_leaving)

    def fitted(self, terms: Terms) -> Attempt:
        """Fit the model with some terms, without intervals."""
        if terms not in self._attempts:
            self._attempts[terms] = attempt(replace(self._request, model=self.model(terms)), self._data)
        return self._attempts[terms]

    def p_value(self, term: Extension, others: Terms) -> float:
        """Test a term against its absence, beside some others."""
        deviance = 2 * max(self._gain(term, others), 0)
        return float(special.chdtrc(self._degrees_of_freedom(term), deviance)) / _sides_of_tail(term)

    def reasons(self, chosen: Terms) -> dict[str, str]:
        """Give a sentence for each term that was added."""
        return {
            term: f"{self._reason(term)} ({chance(self.p_value(term, chosen - {term}))})."
            for term in self._candidates
            if term in chosen
        }

    def _nominees(self, chosen: Terms) -> list[Extension]:
        nominees = [term for term, score in self._screen(chosen).items() if score.size > _NOMINATING_SCORE]
        if "leave" in self._candidates and "leave" not in chosen and self._stops.could_be_leaving:
            nominees.append("leave")
        # Lapses can open a peak far from the present one, which a score test cannot see.
        if "lapse" in self._screen(chosen) and "lapse" not in nominees and self.fitted(chosen).fit.misfit:
            nominees.append("lapse")
        return nominees

    def _screen(self, chosen: Terms) -> dict[Extension, Score]:
        if chosen not in self._scores:
            further = [term for term in self._candidates if term in _SCREENS and term not in chosen]
            self._scores[chosen] = {term: _SCREENS[term](self.fitted(chosen)) for term in further}
        return self._scores[chosen]

    def _surplus(self, term: Extension, others: Terms) -> float:
        price = float(special.chdtri(self._degrees_of_freedom(term), CLEAR * _sides_of_tail(term))) / 2
        return self._gain(term, others) - price

    def _gain(self, term: Extension, others: Terms) -> float:
        larger = self.fitted(others | {term}).fit
        gain = larger.log_likelihood - self.fitted(others).fit.log_likelihood
        if learnt_tasks(self._data):  # errors in the transitions look like any term
            gain /= max(inflation_of_fit(larger).values())
        if term != "leave":
            return gain
        # Only with leaving does the likelihood hold the stops. Without it, they are interruptions.
        return gain - max(self._stops.at_constant_rate(), self._stops.by_the_clock())

    def _degrees_of_freedom(self, term: Extension) -> int:
        n_animals = len(self._data.tasks[0].roles) or 1
        return n_animals if term == "stay" else 1

    @cached_property
    def _stops(self) -> Stops:
        return Stops.of(self._data, self._request.model.settings.horizon)

    def _reason(self, term: Extension) -> str:
        if term == "stay":
            assumed = foraging_layout(self._data.tasks[0]).assumptions.stay_cost
            return (
                f"A cost of staying was fitted, because {counted(self._count_stays(), 'stay')} in "
                f"{counted(self._data.n_decisions, 'choice')} do not suit the assumed cost of {assumed:g}"
            )
        if term == "leave":
            return (
                f"Leaving and interruption were added, because {self._stops.stopped.sum():,} of "
                f"{counted(len(self._data), 'trial')} stop with food left, most often where least was to be gained"
            )
        if term == "interruption":
            return "Interruption was added, because too many trials stop where there was much to gain by going on"
        return "Lapses were added, because very poor choices are too common for the planner's own noise"

    def _count_stays(self) -> int:
        total = 0
        for task, trials in self._data:
            decisions = Decisions(task, trials)
            is_stay = stays(task, decisions.state, decisions.mover)
            total += int(is_stay[range(len(is_stay)), decisions.action].sum())
        return total


def _sides_of_tail(term: Extension) -> int:
    """Give what a χ² tail is divided by. Every term but a cost is absent at a bound, which halves it."""
    return 1 if term == "stay" else 2


def _open_questions(request: Request, data: Dataset) -> list[Extension]:
    """List the terms that mean something on every task, and that the user has neither asked for nor ruled out."""
    _, present = core_and_extensions(request.model)
    terms = [term for term in possible_extensions(data.tasks[0]) if term not in (*present, *request.withheld)]
    for task in data.tasks:
        terms = [term for term in terms if term in possible_extensions(task)]
        if "stay" in terms and not foraging_layout(task).assumptions.stay_cost_is_default:
            terms.remove("stay")
        if "leave" in terms and not foraging_layout(task).assumptions.not_leaving_is_default:
            terms.remove("leave")
        if "interruption" in terms and task.layout.leave_action is None and "leave" not in present:
            terms.remove("interruption")
    return terms
