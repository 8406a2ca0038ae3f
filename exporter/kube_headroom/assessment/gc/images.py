"""Which of a node's images are unused, and about how much disk they take."""

from functools import lru_cache

from msgspec import Struct

from kube_headroom.facts.cluster import NodeFacts
from kube_headroom.facts.images import USUAL_MAX_LISTED, Image, unpack_references
from kube_headroom.facts.stats import Stats
from kube_headroom.facts.threshold import IMAGEFS_AVAILABLE

_UNPACKS_TO = 2  # times its download, roughly
_SANDBOXES = ("/pause", "-pause", "/pause-amd64", "/pause-arm64")  # the runtime pins these


class ImageUse(Struct, frozen=True, gc=False):
    """The sizes are estimates, since the Node gives neither bytes on disk nor the layers that images share."""

    total: int
    unused: int  # errs on the low side, because the outlook counts it as room
    at_most: int  # what GC can free
    idle: tuple[Image, ...]  # the unused ones that the Node lists
    cut_at: int = 0  # the length of that list, if it leaves smaller images out


class ListedImages(Struct, frozen=True, gc=False):
    """The Node's list, held against its pods. Sizes are as listed."""

    idle: tuple[Image, ...]
    size: int
    idle_size: int
    shared_size: int  # of the idle images, what those in use are taken to hold too
    largest: int
    cut_at: int


def list_images(facts: NodeFacts) -> ListedImages | None:
    images = facts.node.images
    if not images or facts.pods is None:
        return None
    packed = b"".join({pod.containers.images for pod in facts.pods.values() if pod.keeps_containers})
    held = set(unpack_references(packed))
    in_use: set[str] = set()
    unheld: list[tuple[Image, str]] = []
    for image in images:
        repository = _repository(image.title)
        if not held.isdisjoint(unpack_references(image.references)):
            in_use.add(repository)
        elif not repository.endswith(_SANDBOXES):
            unheld.append((image, repository))
    if not in_use and any(not pod.finished and not pod.pending for pod in facts.pods.values()):
        return None  # the pods name their images otherwise than the Node does, or not at all
    idle, sizes = tuple([image for image, _ in unheld]), [image.size_bytes for image in images]
    if not any(sizes) or min(sizes) < 0:
        return None
    most = facts.settings and facts.settings.max_listed_images
    return ListedImages(
        idle=idle,
        size=sum(sizes),
        idle_size=sum([image.size_bytes for image in idle]),
        # An old version of an image that is in use shares layers with it, so only half of it is counted on.
        shared_size=sum([image.size_bytes for image, repository in unheld if repository in in_use]) // 2,
        largest=max(sizes),
        cut_at=len(images) if len(images) in ((most,) if most else USUAL_MAX_LISTED) else 0,
    )


def assess_images(listed: ListedImages, stats: Stats) -> ImageUse | None:
    disk = stats.signals.get(IMAGEFS_AVAILABLE)
    if disk is None:
        return None
    # CRI-O can report only its images' metadata as the store. Its listed sizes are unpacked, so they stand in.
    store = stats.image_bytes or 0
    measured = store if store >= listed.largest / 2 else None
    total = min(measured or listed.size, max(0, disk.capacity - disk.available))
    # The store leaves out the downloads that containerd keeps beside the unpacked layers. Those go too.
    downloads = listed.idle_size if measured else 0
    at_most = total if listed.cut_at else total * listed.idle_size // listed.size
    unused = total * (listed.idle_size - listed.shared_size) // listed.size
    if measured:  # a store that is small for its images shows that they share layers, which those in use keep
        unused = max(0, min(unused, total - _UNPACKS_TO * (listed.size - listed.idle_size)))
    return ImageUse(total, unused, at_most + downloads, listed.idle, listed.cut_at)


@lru_cache(maxsize=1024)
def _repository(title: str) -> str:
    folder, slash, last = title.partition("@")[0].rpartition("/")
    return folder + slash + last.partition(":")[0]
