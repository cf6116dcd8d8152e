import numpy as np
import pytest
from scipy import special

from irl.inference.evaluation import IMPOSSIBLE, ChoiceEvaluation, Evaluation, is_possible
from irl.inference.ridge import Ridge
from tests.irl.inference.known import SCANNED, WEIGHT, Parameter, logistic, simulated_regression, space_of

PREDICTORS, OUTCOMES = simulated_regression(0)
REGRESSION = logistic(PREDICTORS, OUTCOMES)
THETA = np.array([0.3, -0.7, 0.5])


def test_counted_choices_give_the_textbook_logistic_regression():
    chances = special.expit(PREDICTORS @ THETA)
    evaluation = REGRESSION(THETA)
    assert evaluation.value == pytest.approx(np.log(np.where(OUTCOMES, chances, 1 - chances)).sum())
    assert evaluation.gradient == pytest.approx(PREDICTORS.T @ (OUTCOMES - chances))
    assert evaluation.information == pytest.approx(PREDICTORS.T * (chances * (1 - chances)) @ PREDICTORS)


def test_options_that_are_impossible_or_not_allowed_do_not_limit_a_step():
    log_p = np.array([np.log(0.8), np.log(0.2), IMPOSSIBLE, -50])
    slopes = np.array([[1.0, -4.0, 0.0, 99.0]])
    evaluation = ChoiceEvaluation(log_p, slopes, counts=np.array([7, 3, 0, 0]), totals=np.array([10, 10, 10, 0]))
    assert evaluation.value == pytest.approx(7 * np.log(0.8) + 3 * np.log(0.2))
    assert evaluation.shift(np.array([0.125])) == 0.5
    assert evaluation.trust_radius() == pytest.approx(2 * np.log(5))
    assert evaluation.design().item() == pytest.approx((1 + 16 + 0) / 3)


def test_an_impossible_cell_stays_so_after_arithmetic():
    assert is_possible(np.array([0, -1e200, IMPOSSIBLE / 2, IMPOSSIBLE])).tolist() == [True, True, False, False]


def test_a_general_evaluation_measures_a_step_by_its_design_or_else_its_information():
    step = np.array([0.5])
    assert Evaluation(0, np.zeros(1), np.array([[36.0]])).shift(step) == 3
    assert Evaluation(0, np.zeros(1), np.array([[36.0]]), design=np.array([[1.0]])).shift(step) == 0.5


@pytest.mark.parametrize("general", [False, True])
def test_new_coordinates_are_those_of_transformed_predictors(general):
    jacobian = np.array([[1.0, 2.0, 0.0], [0.0, 1.0, 0.0], [-1.0, 0.5, 3.0]])
    evaluation = REGRESSION(jacobian @ THETA)
    if general:
        evaluation = Evaluation(evaluation.value, evaluation.gradient, evaluation.information, evaluation.design())
    changed = evaluation.reparametrised(jacobian)
    expected = logistic(PREDICTORS @ jacobian, OUTCOMES)(THETA)
    assert changed.value == pytest.approx(expected.value)
    assert changed.gradient == pytest.approx(expected.gradient)
    assert changed.information == pytest.approx(expected.information)
    assert changed.design() == pytest.approx(expected.design())


def test_a_ridge_penalises_only_free_weights_and_leaves_a_cached_evaluation_alone():
    cached = REGRESSION(THETA)
    penalised = Ridge(lambda theta: cached, space_of(WEIGHT, Parameter(-0.7, free=False), SCANNED), 4.0)(THETA)
    assert penalised.value == pytest.approx(cached.value - 2 * 0.3**2)
    assert penalised.gradient == pytest.approx(cached.gradient - [4 * 0.3, 0, 0])
    assert penalised.information == pytest.approx(cached.information + np.diag([4, 0, 0]))
    assert penalised.shift(THETA) == cached.shift(THETA)
    assert penalised.trust_radius() == cached.trust_radius()
