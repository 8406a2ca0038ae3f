import pytest
from hypothesis import given
from hypothesis import strategies as st

from kube_headroom.errors import HeadroomError
from kube_headroom.sources.decode.flagz import to_flags


@pytest.mark.parametrize("separator", [":", ": ", "=", " "])
def test_flagz_is_read_with_each_separator(separator):
    flags = {
        "maximum-dead-containers": "-5",
        "maximum-dead-containers-per-container": "2",
        "minimum-container-ttl-duration": "1m0s",
    }
    settings = to_flags("\n".join(name + separator + value for name, value in flags.items())).container_gc
    assert (settings.max_dead_per_node, settings.max_dead_per_container, settings.min_age) == (-1, 2, 60)


@given(st.lists(st.text() | st.text("0123456789.+-mhs ", max_size=70), min_size=3, max_size=3))
def test_any_flagz_gives_a_result_or_our_own_error(values):
    names = ("maximum-dead-containers", "maximum-dead-containers-per-container", "minimum-container-ttl-duration")
    try:
        flags = to_flags("\n".join(f"{name}={value}" for name, value in zip(names, values, strict=True)))
    except HeadroomError as error:
        assert str(error)
    else:
        assert flags.container_gc is None or flags.container_gc.max_dead_per_node >= -1


@pytest.mark.parametrize("value", ['"true"', '"false"', "yes"])
def test_a_switch_that_no_kubelet_prints_is_not_taken_for_off(value):
    with pytest.raises(HeadroomError, match="neither true nor false"):
        to_flags(f"experimental-allocatable-ignore-eviction={value}")
