"""Each statistical promise of the manual, against a calculation made another way. All trials are simulated."""

import itertools
import re
from functools import partial

import numpy as np
import pytest
from numpy.polynomial import Polynomial
from scipy import optimize, stats
from scipy.special import expit

import forage_envs
import irl
from tests.oracles import model_of
from tests.regression.outcomes import saved_record
from tests.simulated import individuals, unlike_foragers, unnamed

PENTAGON = model_of("ForagingAlone")
GAME = forage_envs.competition_game("pentagon")
CUTOFF = stats.chi2.ppf(0.95, 1) / 2
UNIT_REWARD = {"reward": 1}
# The fit takes the likelihood at 0 to be the better of those at 0 and at 0.0001, which raises a p-value slightly.
P_ZERO_TOLERANCE = 0.01
DECIMAL = r"(-?\d+\.\d+)"

fit_pooled = partial(irl.fit, population=False)


def printed(result, pattern):
    """The numbers in the first printed line that matches, where # stands for a number."""
    lines = "\n".join(" ".join(line.split()) for line in str(result).splitlines())
    match = re.search(pattern.replace("#", DECIMAL), lines, re.MULTILINE)
    assert match, lines
    return [float(number) for number in match.groups()]


def half_width(interval):
    low, high = interval
    return (high - low) / 2


def each_left_out(data):
    """The trials of all the others, and its own, for each individual."""
    for name in np.unique(data.individuals):
        yield data[data.individuals != name], data[data.individuals == name]


def jackknife_variance(estimate, data):
    """From refits that leave out one individual at a time."""
    estimates = [estimate(others) for others, _ in each_left_out(data)]
    return (len(estimates) - 1) * np.var(estimates)


def student_margin(differences):
    """Half the width of Student's 95% interval for a sum."""
    return len(differences) * half_width(stats.ttest_1samp(differences, 0).confidence_interval())


def contests_of(plays):
    """The trials of several plays, each under the name of its own pair of animals."""
    states, dominant, subordinate, names = [], [], [], []
    for number, play in enumerate(plays):
        states += play.view(GAME, "dominant").states
        dominant += play.view(GAME, "dominant").actions
        subordinate += play.view(GAME, "subordinate").actions
        names += [f"sim{number}"] * len(play)
    return irl.Play(states, dominant, subordinate, names)


def offers(*log_odds):
    """A task in which the log-odds of accepting offer i are the i-th polynomial of the discount.

    Offer i is state i. Declining ends the trial, and accepting pays one coefficient of the polynomial on each move.
    """
    n_offers = len(log_odds)
    n_moves = max(len(polynomial.coef) for polynomial in log_odds)
    end = n_offers * n_moves
    transitions, rewards = np.zeros((end + 1, 2, end + 1)), np.zeros((end + 1, 2, 1))
    transitions[:, 0, end] = 1
    for state in range(end + 1):
        transitions[state, 1, min(state + n_offers, end)] = 1
    for offer, polynomial in enumerate(log_odds):
        for move, coefficient in enumerate(polynomial.coef):
            rewards[offer + move * n_offers, 1] = coefficient
    allowed = np.ones((end + 1, 2), bool)
    allowed[n_offers:end, 0] = False  # an offer that was accepted is seen through
    terminal = np.arange(end + 1) == end
    return forage_envs.TabularModel(transitions, rewards, ["reward"], terminal=terminal, action_mask=allowed)


def answers(accepted, n):
    """`n` answers to each offer, of which `accepted[i]` accept offer i."""
    states = [[offer] for offer in range(len(accepted)) for _ in range(n)]
    actions = [[int(trial < count)] for count in accepted for trial in range(n)]
    return irl.Trajectories(states, actions)


# Intervals and comparisons allow for individuals


@pytest.mark.parametrize("name", ["food", "distance", "discount"])
def test_an_interval_is_as_wide_as_a_jackknife_over_individuals_says(name):
    data = individuals(PENTAGON, unlike_foragers(12, 0.5, 0.8), n_trials=300)
    variance = jackknife_variance(lambda others: fit_pooled(PENTAGON, others, intervals=False)[name], data)
    expected = stats.t.ppf(0.975, 11) * np.sqrt(variance)
    assert half_width(fit_pooled(PENTAGON, data).intervals[name]) == pytest.approx(expected, rel=0.15)
    assert half_width(irl.fit(PENTAGON, unnamed(data)).intervals[name]) < expected / 2


def test_a_difference_between_groups_is_as_uncertain_as_a_jackknife_says():
    fixed = {"food": 4, "distance": 0.65}
    near, far = (
        individuals(PENTAGON, [fixed | {"discount": discount} for discount in np.linspace(*ends, 10)], 100, seed)
        for seed, ends in enumerate([(0.4, 0.7), (0.47, 0.77)])
    )

    def discount(data):
        return irl.fit(PENTAGON, data, fixed=fixed, intervals=False, population=False)["discount"]

    error = np.sqrt(jackknife_variance(discount, near) + jackknife_variance(discount, far))
    difference = discount(far) - discount(near)
    comparison = irl.compare({"far": (PENTAGON, far), "near": (PENTAGON, near)}, fixed=fixed, population=False)
    estimate, low, high, p_value = printed(comparison, "^far − near # # to # p [=<] #")
    assert estimate == pytest.approx(difference, abs=1e-3)
    assert half_width((low, high)) == pytest.approx(stats.t.ppf(0.975, 18) * error, rel=0.15)
    assert p_value == pytest.approx(2 * stats.t.sf(difference / error, 18), rel=0.3)


def test_a_difference_between_roles_is_as_uncertain_as_a_jackknife_says():
    fixed = {"food": 10, "discount": 0.7}
    truths = [fixed | {"dominant.distance": cost, "subordinate.distance": 0.5} for cost in np.linspace(0.3, 0.6, 8)]
    play = contests_of(
        irl.simulate_play(GAME, truth, 150, levels=(1, 1), seed=seed, max_steps=6) for seed, truth in enumerate(truths)
    )

    def fit_to(trials):
        return irl.fit_joint(GAME, trials, levels=(1, 1), fixed=fixed, intervals=False, population=False)

    def difference(trials):
        fit = fit_to(trials)
        return fit["dominant.distance"] - fit["subordinate.distance"]

    expected = stats.t.ppf(0.975, 7) * np.sqrt(jackknife_variance(difference, play))
    _, low, high = printed(irl.compare_roles(fit_to(play), "distance"), "^dominant − subordinate # # to #")
    assert half_width((low, high)) == pytest.approx(expected, rel=0.15)


# Held-out margins are 95% margins


@pytest.fixture(scope="module")
def six_foragers():
    return individuals(PENTAGON, unlike_foragers(6), n_trials=30)


def held_out_scores(data, **options):
    """Each individual's log-likelihood under the fit to all the others."""
    return np.array(
        [
            irl.log_likelihood(PENTAGON, own, fit_pooled(PENTAGON, others, intervals=False, **options))
            for others, own in each_left_out(data)
        ]
    )


def test_the_margin_of_a_validation_is_students(six_foragers):
    validation = irl.validate(fit_pooled(PENTAGON, six_foragers, intervals=False), folds=6)
    leads = held_out_scores(six_foragers) - validation.scores["uniform choice"]
    _, _, lead, margin = printed(validation, "^uniform choice # # # ± #")
    assert (lead, margin) == pytest.approx((leads.sum(), student_margin(leads)), abs=0.06)


def test_the_margins_of_a_ranking_are_students(six_foragers):
    myopic = {"fixed": {"discount": 0}}
    ranking = irl.compare_models(
        [(PENTAGON, six_foragers)], {"planner": {}, "myopic": myopic}, folds=6, population=False
    )
    _, behind, margin, _, _, aic_margin = printed(ranking, "^myopic 2 # # ± # # # ± #")
    leads = held_out_scores(six_foragers) - held_out_scores(six_foragers, **myopic)
    assert (behind, margin) == pytest.approx((leads.sum(), student_margin(leads)), abs=0.06)

    planner_fit, myopic_fit = fit_pooled(PENTAGON, six_foragers), fit_pooled(PENTAGON, six_foragers, **myopic)
    in_sample_leads = [
        irl.log_likelihood(PENTAGON, own, planner_fit) - irl.log_likelihood(PENTAGON, own, myopic_fit)
        for _, own in each_left_out(six_foragers)
    ]
    assert aic_margin == pytest.approx(2 * student_margin(in_sample_leads), abs=0.06)


def test_the_margin_of_a_ladder_is_students():
    # Of five pairs of one kind and five of another, two are held out. This seed of the split takes one of each.
    fixed = {"food": 10, "discount": 0.8}
    kinds = [
        irl.simulate_play(GAME, fixed | {"distance": cost}, 60, levels=(1, 2), seed=0, max_steps=6)
        for cost in (0.3, 0.7)
    ]
    ladder = irl.fit_ladder(GAME, contests_of(kinds * 5), depth=1, fixed=fixed, seed=1)
    training = contests_of(kinds * 4)

    def scores(model):
        fit = irl.fit(model, training.view(GAME, "dominant"), fixed=fixed, intervals=False, plain=True)
        return np.array([irl.log_likelihood(model, play.view(GAME, "dominant"), fit) for play in kinds])

    empirical = GAME.model("dominant", irl.empirical_competitor(GAME, training, "subordinate"))
    leads = scores(model_of("ForagingCompetition", role="dominant", competitor="level0")) - scores(empirical)
    behind, margin = printed(ladder, "^dominant .* # ± #")
    assert (behind, margin) == pytest.approx((abs(leads.sum()), student_margin(leads)), abs=0.06)
    assert margin > 1


# The test against a discount of 0


@pytest.mark.parametrize("accepted", [54, 58, 65])
def test_the_p_value_against_zero_is_the_one_sided_likelihood_ratio_test(accepted):
    # At a discount of 0 this offer is accepted half of the time, and above 0 more often.
    fit = irl.fit(offers(Polynomial([0, 2])), answers([accepted], 100), fixed=UNIT_REWARD)
    deviance = stats.power_divergence([accepted, 100 - accepted], lambda_="log-likelihood").statistic
    p_zero = saved_record(fit)["profiles"]["discount"]["p_zero"]
    assert p_zero == pytest.approx(stats.norm.sf(np.sqrt(deviance)), rel=P_ZERO_TOLERANCE)
    assert printed(fit.verdict, "p = #") == pytest.approx([p_zero], abs=5e-4)


def test_the_p_value_against_zero_refits_the_weights():
    data = irl.simulate(PENTAGON, {"food": 4, "distance": 0.65, "discount": 0.15}, 100, seed=0)

    def highest(start, **fixed):
        def loss(values):
            return -irl.log_likelihood(PENTAGON, data, dict(zip(start, values, strict=True)) | fixed)

        return -optimize.minimize(loss, list(start.values()), method="Nelder-Mead", options={"fatol": 1e-8}).fun

    weights = {"food": 4, "distance": 0.65}
    deviance = 2 * (highest(weights | {"discount": 0.15}) - highest(weights, discount=0))
    p_zero = saved_record(irl.fit(PENTAGON, data))["profiles"]["discount"]["p_zero"]
    assert p_zero == pytest.approx(stats.norm.sf(np.sqrt(deviance)), rel=P_ZERO_TOLERANCE)


# The search for the discount is global


@pytest.mark.parametrize(
    ("truth", "decoy", "steepness"),
    [
        pytest.param(0.42, 0.54, 100, id="a peak and a dip between two tenths"),
        pytest.param(0.25, 0.7, 20, id="the best tenth is on the lower peak"),
    ],
)
def test_the_higher_of_two_narrow_peaks_is_found(truth, decoy, steepness):
    # The first offer fits the truth and the decoy alike. The second slightly favours the truth.
    log_odds = steepness * Polynomial.fromroots([truth, decoy]), Polynomial.fromroots([truth]) * 0.1 / (decoy - truth)
    fit = irl.fit(offers(*log_odds), answers([500, 500], 1000), fixed=UNIT_REWARD)

    discounts = np.linspace(0, 0.999, 20_000)
    profile = sum(500 * np.log(expit(odds(discounts)) * expit(-odds(discounts))) for odds in log_odds)
    inside = profile > profile.max() - CUTOFF
    low, gap_low, gap_high, high = discounts[np.flatnonzero(np.diff(inside))]
    assert fit["discount"] == pytest.approx(truth, abs=1e-4)
    assert fit.log_likelihood == pytest.approx(2000 * np.log(0.5), abs=1e-6)
    assert fit.intervals["discount"] == pytest.approx((low, high), abs=2e-4)
    assert np.ravel(fit.gaps["discount"]) == pytest.approx([gap_low, gap_high], abs=2e-4)


def test_the_higher_peak_is_found_in_routes_on_the_z_array():
    # These routes have peaks near 0.17 and 0.45, and the best tenth is beside the lower of them.
    model = model_of("ForagingAlone", array="z")
    data = irl.simulate(model, {"food": 13, "distance": 1.6, "discount": 0.42}, 300, seed=462)
    discounts = np.arange(0, 1, 0.02)
    profile = [irl.fit(model, data, fixed={"discount": x}, intervals=False).log_likelihood for x in discounts]
    fit = irl.fit(model, data, intervals=False)
    assert fit.log_likelihood >= max(profile) - 1e-6
    assert fit["discount"] == pytest.approx(discounts[np.argmax(profile)], abs=0.02)


# Levels that the data cannot tell apart


def test_joint_intervals_span_the_levels_that_are_not_ruled_out_and_no_others():
    game, fixed = forage_envs.competition_game(4), {"discount": 0.8}
    play = irl.simulate_play(game, fixed | {"food": 5, "distance": 0.5}, 60, levels=(1, 2), seed=6, max_steps=10)
    fits = [irl.fit_joint(game, play, levels=levels, fixed=fixed) for levels in itertools.product([1, 2], repeat=2)]
    best = max(fits, key=lambda fit: fit.log_likelihood)
    tied = [fit for fit in fits if fit.log_likelihood > best.log_likelihood - CUTOFF]

    def span(chosen):
        ends = np.array([[fit.intervals[name] for name in best] for fit in chosen])
        return np.column_stack([ends[..., 0].min(axis=0), ends[..., 1].max(axis=0)])

    fit = irl.fit_joint(game, play, fixed=fixed)
    assert fit.levels == best.levels
    assert span([fit]) == pytest.approx(span(tied), rel=1e-3)
    assert span(tied) != pytest.approx(span([best]), rel=0.02)
    assert span(tied) != pytest.approx(span(fits), rel=0.02)


# Several comparisons


@pytest.mark.parametrize("accepted", [(80, 100, 112), (80, 98, 117), (80, 104, 105)])
def test_several_comparisons_are_adjusted_by_holms_method(accepted):
    # One offer, whose chance rises with the discount: comparing two discounts is the G-test of a 2×2 table.
    model = offers(Polynomial([-2, 4]))
    counts = dict(zip("abc", accepted, strict=True))
    comparison = irl.compare(
        {name: (model, answers([count], 200)) for name, count in counts.items()}, fixed=UNIT_REWARD
    )

    p_values = {}
    for pair in itertools.combinations(counts, 2):
        table = [[counts[name], 200 - counts[name]] for name in pair]
        p_values[pair] = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood").pvalue
    adjusted = 0
    for remaining, (first, second) in zip([3, 2, 1], sorted(p_values, key=p_values.get), strict=True):
        adjusted = max(adjusted, remaining * p_values[first, second])
        tests = printed(comparison, f"^{first} − {second} .* p [=<] # p [=<] #")
        assert tests == pytest.approx([p_values[first, second], adjusted], abs=1e-3)
