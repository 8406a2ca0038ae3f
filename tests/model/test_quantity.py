from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kube_headroom.errors import HeadroomError
from kube_headroom.model.notation import count_cpus, parse_duration
from kube_headroom.model.quantity import parse
from kube_headroom.model.resources import amount, format_bytes
from kube_headroom.model.threshold import parse_threshold
from kube_headroom.sources.decode.flagz import to_flags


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


def test_amounts_round_up():
    assert amount("memory", "1288490188800m") == 1288490189
    assert amount("cpu", "100u") == 1


@pytest.mark.parametrize(("text", "size"), [("5%", 5368709200), ("10%", 10737418400), ("15%", 16106128000)])
def test_percentages_of_100_gibibytes_go_through_float32(text, size):
    assert parse_threshold(text).of(100 * 2**30) == size


def test_only_two_spellings_switch_a_threshold_off():
    assert parse_threshold("0%") is None
    assert parse_threshold("100%") is None
    assert parse_threshold("100.0%").of(1000) == 1000


@pytest.mark.parametrize("text", ["0", "-1Mi", "101%", "-5%", "%", "ten%"])
def test_thresholds_that_stop_a_kubelet_are_refused(text):
    with pytest.raises(HeadroomError):
        parse_threshold(text)


def test_durations_and_cpu_sets():
    assert [parse_duration(text) for text in ("0", "0s", "2m0s", "1h30m", "1.5s", "250ms")] == [
        0,
        0,
        120,
        5400,
        1.5,
        0.25,
    ]
    assert [count_cpus(text) for text in ("", "0", "0-1,4", "0-3,2-5")] == [0, 1, 3, 6]


@pytest.mark.parametrize("separator", [":", ": ", "=", " "])
def test_flagz_is_read_with_each_separator(separator):
    flags = {
        "maximum-dead-containers": "-5",
        "maximum-dead-containers-per-container": "2",
        "minimum-container-ttl-duration": "1m0s",
    }
    settings = to_flags("\n".join(name + separator + value for name, value in flags.items())).container_gc
    assert (settings.max_dead_per_node, settings.max_dead_per_container, settings.min_age) == (-1, 2, 60)


near_misses = st.text() | st.text("0123456789.+-eEKMGikmnhsu%, ", max_size=70)


@given(near_misses, st.sampled_from([parse, parse_threshold, parse_duration, count_cpus]))
def test_any_text_gives_a_result_or_our_own_error(text, parser):
    try:
        result = parser(text)
    except HeadroomError as error:
        assert len(str(error)) < 1000
    else:
        assert result == parser(text)


@given(st.lists(near_misses, min_size=3, max_size=3))
def test_any_flagz_gives_a_result_or_our_own_error(values):
    names = ("maximum-dead-containers", "maximum-dead-containers-per-container", "minimum-container-ttl-duration")
    try:
        flags = to_flags("\n".join(f"{name}={value}" for name, value in zip(names, values, strict=True)))
    except HeadroomError as error:
        assert str(error)
    else:
        assert flags.container_gc is None or flags.container_gc.max_dead_per_node >= -1


@given(st.integers(-(2**62), 2**62))
def test_sizes_for_people_read_back_within_half_a_percent(size):
    assert abs(parse(format_bytes(size)) - size) <= abs(size) * Fraction(5, 1000)
