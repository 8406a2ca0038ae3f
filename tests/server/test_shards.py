from collections import Counter

from kube_headroom.demo.extras import add_extras
from kube_headroom.demo.machines import EKS, EKS_DRIFTED
from kube_headroom.sources.shard import parse_shard, shard_of
from support.program import eventually

NAMES = [f"ip-10-0-{number // 250}-{number % 250}.ec2.internal" for number in range(5000)]
# These do not move with the simulated kubelets' jitter or with the clock.
STEADY = ("info", "capacity", "allocatable_expected", "reserve_drift", "requests", "finding", "tuned_profile_info")
CLUSTER_WIDE = ("cluster_finding", "stuck_owners", "owner_blocker_info")


def test_shards_are_even_and_one_more_moves_only_what_it_takes():
    assert all(1100 < size < 1400 for size in Counter(shard_of(name, 4) for name in NAMES).values())
    assert {shard_of(name, 5) for name in NAMES if shard_of(name, 4) != shard_of(name, 5)} == {4}


def test_a_pods_name_gives_its_shard():
    assert parse_shard("kube-headroom-2", 3) == parse_shard("2", 3)


def figures(*scrapes):
    found = (each for series in scrapes for name in STEADY + CLUSTER_WIDE for each in series.select(name))
    return sorted((each.name, sorted(each.labels.items()), each.value) for each in found)


async def test_shards_together_say_what_one_process_says(site, serve):
    add_extras(site.cluster)
    for number in range(12):
        site.cluster.add_node(f"node-{number}", EKS_DRIFTED if number == 5 else EKS, pods=2)
    flags = ("--owners", "--kubelet-access", "proxy")
    whole = await serve(*flags)
    shards = [await serve(*flags, "--shards", 3, "--shard", index) for index in range(3)]

    def complete(series):
        up = [each.value for each in series.select("kubelet_up")]
        return len(up) == 2 * 15 and all(up) and series.select("tuned_profile_info")

    async def agree():
        """Each process comes to its figures in its own time."""
        scrapes[:] = expected, *parts = [await each.scrape() for each in (whole, *shards)]
        return complete(expected) and expected.select("owner_blocker_info") and figures(*parts) == figures(expected)

    scrapes = []
    await eventually(agree, lambda: [each for each in figures(scrapes[0]) if each not in figures(*scrapes[1:])])
    expected, *parts = scrapes
    assert expected.labels("finding", "node", check="pool_drift") == {"node-5"}
    assert all(series.select("info") for series in parts)
