from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

from kube_headroom.units.quantity import parse
from kube_headroom.units.resources import amount, format_bytes


def test_amounts_round_up():
    assert amount("memory", "1288490188800m") == 1288490189
    assert amount("cpu", "100u") == 1


@given(st.integers(-(2**62), 2**62))
def test_sizes_for_people_read_back_within_half_a_percent(size):
    assert abs(parse(format_bytes(size)) - size) <= abs(size) * Fraction(5, 1000)
