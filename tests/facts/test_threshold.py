import pytest

from kube_headroom.errors import HeadroomError
from kube_headroom.facts.threshold import parse_threshold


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
