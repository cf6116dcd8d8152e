import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irl.parameters.links import from_link, link_slope, to_link
from irl.parameters.parameter import Discount, Parameter

KINDS = [Parameter("w"), Discount(), Parameter("a", lower=1), Parameter("b", upper=2), Parameter("c", lower=1, upper=3)]


@given(st.sampled_from(KINDS), st.floats(-8, 8))
def test_a_link_goes_there_and_back_with_the_right_slope(parameter, linked):
    value = from_link(parameter, linked)
    assert to_link(parameter, value) == pytest.approx(linked, abs=1e-8)
    below, above = from_link(parameter, linked + np.array([-1e-5, 1e-5]))
    assert link_slope(parameter, value) == pytest.approx((above - below) / 2e-5, rel=1e-5)
