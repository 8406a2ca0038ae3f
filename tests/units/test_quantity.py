from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kube_headroom.errors import HeadroomError
from kube_headroom.facts.threshold import parse_threshold
from kube_headroom.units.notation import count_cpus, parse_duration
from kube_headroom.units.quantity import parse


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1", 1),
        ("1.", 1),
        (".5", Fraction(1, 2)),
        ("+100m", Fraction(1, 10)),
        ("-2k", -2000),
        ("1E", 10**18),
        ("1E3", 1000),
        ("12e-2", Fraction(12, 100)),
        ("1Ei", 2**60),
        ("0.25Gi", 2**28),
        ("1288490188800m", Fraction(12884901888, 10)),
        ("0.1n", Fraction(1, 10**9)),
        ("-0.1n", Fraction(-1, 10**9)),
        ("9Ei", 2**63 - 1),
        (2, 2),
        (0.5, Fraction(1, 2)),
    ],
)
def test_quantities_are_exact(text, value):
    assert parse(text) == value


@pytest.mark.parametrize(
    "text", ["", "1K", "1KB", "1 Gi", "Gi", "1e", "1e1.5", "1Gi1", "٣", "1_0", "nan", "1e101", "9" * 65]
)
def test_what_kubernetes_refuses_is_refused(text):
    with pytest.raises(HeadroomError):
        parse(text)


near_misses = st.text() | st.text("0123456789.+-eEKMGikmnhsu%, ", max_size=70)


@given(near_misses, st.sampled_from([parse, parse_threshold, parse_duration, count_cpus]))
def test_any_text_gives_a_result_or_our_own_error(text, parser):
    try:
        result = parser(text)
    except HeadroomError as error:
        assert len(str(error)) < 1000
    else:
        assert result == parser(text)
