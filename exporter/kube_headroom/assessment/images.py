"""Which of a node's images are unused, and about how much disk they take."""

from functools import lru_cache

from msgspec import Struct

from kube_headroom.model.disks import IMAGEFS
from kube_headroom.model.facts import NodeFacts
from kube_headroom.model.images import MAX_LISTED, Image, reference
from kube_headroom.model.stats import Stats

_UNPACKS_TO = 2  # times its download, roughly
_SANDBOXES = ("/pause", "-pause", "/pause-amd64", "/pause-arm64")  # the runtime pins these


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
    in_use: set[str] = set()
    unheld: list[tuple[Image, str]] = []
    for image in images:
        references, repository = _names_of(image)
        if not held.isdisjoint(references):
            in_use.add(repository)
        elif not repository.endswith(_SANDBOXES):
            unheld.append((image, repository))
    if not in_use and any(not pod.finished and not pod.pending for pod in facts.pods.values()):
        return None  # the pods name their images otherwise than the Node does, or not at all
    idle = [image for image, _ in unheld]
    sizes = [image.size_bytes for image in images]
    listed, listed_idle = sum(sizes), sum([image.size_bytes for image in idle])
    if not listed or min(sizes) < 0:
        return None

    # CRI-O can report only its images' metadata as the store. Its listed sizes are unpacked, so they stand in.
    store = stats.image_bytes or 0
    measured = store if store >= max(sizes) / 2 else None
    total = min(measured or listed, max(0, disk.capacity - disk.available))
    # An old version of an image that is in use shares layers with it, so only half of it is counted on.
    shared = sum(image.size_bytes for image, repository in unheld if repository in in_use) // 2
    # The store leaves out the downloads that containerd keeps beside the unpacked layers. Those go too.
    downloads = listed_idle if measured else 0
    at_most = total if len(images) == MAX_LISTED else total * listed_idle // listed
    unused = total * (listed_idle - shared) // listed
    if measured:  # a store that is small for its images shows that they share layers, which those in use keep
        unused = max(0, min(unused, total - _UNPACKS_TO * (listed - listed_idle)))
    return ImageUse(total, unused, at_most + downloads, tuple(idle))


@lru_cache(maxsize=8192)
def _names_of(image: Image) -> tuple[tuple[str, ...], str]:
    """Its references, and its repository."""
    folder, slash, last = image.title.partition("@")[0].rpartition("/")
    return tuple(map(reference, image.names or ())), folder + slash + last.partition(":")[0]
