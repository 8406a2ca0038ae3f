"""The estimate of unused images, and the verdict that rests on it."""

import pytest
from msgspec import structs

from kube_headroom.assessment.gc.image_gc import GCVerdict
from kube_headroom.facts.images import Containers, Image, pack_references
from kube_headroom.units.resources import GI
from kube_headroom.wording.image_gc import verdict
from support.checks import PLAIN, disks
from support.nodes import assess, kubelet, policy_of
from support.pods import running_pod
from support.watched import Watched

SETTINGS = kubelet(evictionHard={"nodefs.available": "10%"})


def image(name, gib):
    return Image.named((f"example/{name.partition(':')[0]}@sha256:{name}", f"example/{name}"), int(gib * GI))


APP = image("app:2", 2)


def assessed(*unused, free=15, store=20, holds="sha256:app:2", settings=SETTINGS):
    """With 15Gi free of 100Gi, GC is due and wants 5Gi."""
    pod = structs.replace(running_pod("app"), containers=Containers(1, 0, pack_references([holds])))
    stats = disks(available=free * GI, images={"usedBytes": int(store * GI)})
    return assess(structs.replace(PLAIN, images=(APP, *unused)), pods={"app": pod}, stats=stats, settings=settings)


@pytest.mark.parametrize(
    ("unused", "outcome", "sentence"),
    [
        ([image("old:1", 2)], GCVerdict.WILL_DO, "will save this disk: it wants 5Gi, and can free about 10Gi to 12Gi."),
        ([image("app:1", 1)], GCVerdict.MAY_DO, "may not free enough"),
        ([image("old:1", 0.1)], GCVerdict.FALLS_SHORT, "will not save this disk"),
        ([image("pause:3", 2)], GCVerdict.FALLS_SHORT, "no image is unused, with 5Gi left until eviction."),
    ],
)
def test_the_verdict_on_a_disk_where_gc_is_due(unused, outcome, sentence):
    collection = assessed(*unused).collection
    assert collection.verdict == outcome
    assert sentence in verdict(collection)
    assert sum(collection.parts.values()) == 85 * GI


def test_only_unused_images_count_as_room():
    assert assessed(image("old:1", 2), free=17).outlooks["disk"].reclaimable == 10 * GI
    assert assessed(free=17).outlooks["disk"].reclaimable == 0


def test_a_disk_is_near_unless_gc_is_sure_to_free_enough_in_time():
    def is_near(*unused, **settings):
        return assessed(*unused, free=17, settings=kubelet(**settings)).outlooks["disk"].near

    assert not is_near(image("old:1", 2))
    assert is_near()
    assert is_near(image("old:1", 2), imageMinimumGCAge="720h")


def test_images_that_take_less_than_they_list_share_layers_and_are_not_counted_on():
    one_base = [image(f"model{number}:1", 2) for number in range(9)]
    assert assessed(*one_base, store=5, free=17).outlooks["disk"].reclaimable == 1 * GI


def test_where_the_store_is_too_small_to_be_true_the_listed_sizes_stand_in():
    """As on CRI-O."""
    assessment = assessed(image("old:1", 8), store=0.001)
    assert assessment.outlooks["disk"].reclaimable == assessment.collection.images.at_most == 8 * GI


def test_where_pods_name_no_listed_image_nothing_is_called_unused():
    assessment = assessed(image("old:1", 2), holds="mirror/app:2", free=17)
    assert assessment.collection.images is None
    assert assessment.outlooks["disk"].reclaimable == 0


def follow(node, images, free, seconds=30):
    node.facts.node = structs.replace(node.facts.node, images=tuple(images))
    stats = disks(available=free * GI, images={"usedBytes": 20 * GI})
    node.facts.stats = structs.replace(stats, time=node.cluster.now + seconds)
    node.after(seconds)
    return node.assessment.collection


@pytest.mark.parametrize("disk_first", [True, False])
def test_images_that_went_and_the_room_that_came_back(disk_first):
    node, both = Watched(), [APP, image("old:1", 2)]
    assert follow(node, both, 15).last_sweep is None
    follow(node, *((both, 22) if disk_first else ([APP], 15)))
    sweep = follow(node, [APP], 22).last_sweep
    assert (sweep.images, sweep.freed) == (1, 7 * GI)


def test_an_image_that_only_drops_off_a_full_list_has_not_gone():
    node, images = Watched(), [image(f"app{size}:1", size / 100) for size in range(1, 52)]
    follow(node, images[:-1], 50)
    assert follow(node, images[1:], 49).last_sweep is None


def test_a_gc_that_stays_due_is_no_longer_believed():
    node, both = Watched(), [APP, image("old:1", 2)]
    assert follow(node, both, 15).verdict == GCVerdict.WILL_DO
    assert follow(node, both, 15, seconds=450).verdict == GCVerdict.FALLS_SHORT
    assert node.assessment.outlooks["disk"].reclaimable == 0


def test_gc_is_not_called_off_where_a_profile_names_its_marks_and_no_thresholds(tmp_path):
    text = "profile: [{name: mine, unlistedSettings: unknown, imageGCHighThresholdPercent: 90}]"
    policy = policy_of(tmp_path, text, profile="mine")
    assessment = assess(PLAIN, policy, stats=disks(available=15 * GI))
    assert assessment.reserve.settings.image_gc.enabled
    assert assessment.collection is None
