"""The images on a node, and those that its pods hold."""

from msgspec import Struct

USUAL_MAX_LISTED = (25, 50)  # nodeStatusMaxImages on GKE, and by default


class Image(Struct, frozen=True, gc=False, omit_defaults=True, rename="camel"):
    """As the Node lists it. containerd gives the size of the download, and a shared layer counts in each image."""

    names: tuple[str, ...] | None = None
    size_bytes: int = 0

    @property
    def title(self) -> str:
        return min(self.names or ("an image with no name",), key=lambda name: "@" in name)


class Containers(Struct, frozen=True, gc=False):
    """Of a pod's containers that have a status, init containers included. Replicas share one of these."""

    count: int = 0
    dead: int = 0  # that have ended and are still kept
    images: tuple[str, ...] = ()  # their references


def reference(name: str) -> str:
    """A digest without its repository, which runtimes spell in several ways, or else the name."""
    return name.rpartition("@")[2]
