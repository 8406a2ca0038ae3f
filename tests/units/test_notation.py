from kube_headroom.units.notation import count_cpus, parse_duration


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
