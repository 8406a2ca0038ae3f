"""Which of a node's images are unused, and about how much disk they take."""

from msgspec import Struct

from kube_headroom.model.disks import IMAGEFS
from kube_headroom.model.facts import NodeFacts
from kube_headroom.model.images import MAX_LISTED, Image, reference
from kube_headroom.model.stats import Stats

_SANDBOXES = ("pause", "pause-amd64", "pause-arm64")  # the runtime pins these


class ImageUse(Struct, frozen=True, gc=False):
    """The sizes are estimates, since the Node gives neither bytes on disk nor the layers that images share."""

    total: int
    unused: int  # errs on the low side, because the outlook counts it as room
    at_most: int  # what GC can free
    idle: tuple[Image, ...]  # the unused ones that the Node lists


def assess_images(facts: NodeFacts, stats: Stats) -> ImageUse | None:
    images, disk = facts.node.images, stats.signals.get(f"{IMAGEFS}.available")
    if not images or facts.pods is None or disk is None:
        return None
    held = {name for pod in facts.pods.values() if pod.keeps_containers for name in pod.containers.images}
    used: list[Image] = []
    idle: list[Image] = []
    for image in images:
        (idle if held.isdisjoint(map(reference, image.names or ())) else used).append(image)
    if not used and any(not pod.finished and not pod.pending for pod in facts.pods.values()):
        return None  # the pods name their images otherwise than the Node does, or not at all
    idle = [image for image in idle if image.repository.rpartition("/")[2] not in _SANDBOXES]
    listed, listed_idle = (sum(max(0, each.size_bytes) for each in some) for some in (images, idle))
    if not listed:
        return None

    # CRI-O can report only its images' metadata as the store. Its listed sizes are unpacked, so they stand in.
    measured = stats.image_bytes if (stats.image_bytes or 0) >= max(each.size_bytes for each in images) / 2 else None
    total = min(measured or listed, max(0, disk.capacity - disk.available))
    # An old version of an image that is in use shares layers with it, so only half of it is counted on.
    in_use = {image.repository for image in used} if idle else ()
    shared = sum(max(0, image.size_bytes) for image in idle if image.repository in in_use) // 2
    # The store leaves out the downloads that containerd keeps beside the unpacked layers. Those go too.
    downloads = listed_idle if measured else 0
    at_most = total if len(images) == MAX_LISTED else total * listed_idle // listed
    return ImageUse(total, total * (listed_idle - shared) // listed, at_most + downloads, tuple(idle))
