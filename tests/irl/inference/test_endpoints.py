import math

import numpy as np
import pytest

from irl.inference.endpoints import Threshold, walk_to_end
from irl.inference.evaluation import Evaluation
from irl.inference.profile import Profile
from tests.irl.inference.known import CUTOFF, WEIGHT, Z, quadratic, space_of


def walk(objective, start, side, unit):
    """The end of a likelihood whose maximum is 0, and the points that were taken on the way."""
    profile = Profile(objective, space_of(WEIGHT), 0, np.array([start], float))
    end = walk_to_end(profile, side, Threshold(0.0, CUTOFF), unit)
    return end, [point.x for point in profile.points]


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("start", [0, 0.5, -1.2])
def test_the_end_of_a_quadratic_is_reached_in_one_stride(side, start):
    end, taken = walk(quadratic(0, 1), start, side, unit=10)
    assert end.x == pytest.approx(side * Z)
    assert len(taken) == 2


@pytest.mark.parametrize("side", [-1, 1])
def test_a_profile_that_levels_off_inside_the_cutoff_is_soon_left_open(side):
    def objective(theta):
        bell = math.exp(-(theta[0] ** 2))
        return Evaluation(bell - 1, -2 * theta * bell, np.array([[bell]]))

    end, taken = walk(objective, 0, side, unit=1)
    assert end is None
    assert len(taken) <= 5


@pytest.mark.parametrize("side", [-1, 1])
def test_a_plateau_on_the_way_to_zero_is_not_taken_for_an_asymptote(side):
    def objective(theta):
        excess = max(side * theta[0], 0)
        return Evaluation(-(excess**2) / 2, np.array([-side * excess]), np.array([[1.0 if excess else 0.0]]))

    assert walk(objective, -side * 1000, side, unit=1)[0].x == pytest.approx(side * Z, abs=1e-3)


def test_a_walk_that_starts_just_outside_the_set_ends_there():
    assert walk(quadratic(0, 1), Z + 0.01, 1, unit=1)[0].x == Z + 0.01
