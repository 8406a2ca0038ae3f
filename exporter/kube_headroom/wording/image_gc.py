"""The verdict on image GC in words."""

from kube_headroom.assessment.gc.image_gc import GCVerdict, ImageGCStatus
from kube_headroom.units.resources import format_bytes
from kube_headroom.wording.causes import cause_name

_HOW = {
    "images in use": "delete finished pods, whose containers hold images",
    "images": "delete finished pods, whose containers hold images",
    "writable layers": "give the pods that write most an ephemeral-storage limit",
    "logs": "lower containerLogMaxSize or containerLogMaxFiles",
    "volumes": "give the largest emptyDir volumes a sizeLimit",
    "the rest": "clear files outside pods and in hostPath volumes",
}


def verdict(collection: ImageGCStatus) -> str:
    """One sentence."""
    gc, images, left = collection.gc, collection.images, collection.left
    if gc is None:
        return "Image GC is off, so images go only once pods are about to be evicted."
    can_free = _can_free(collection)
    if collection.verdict == GCVerdict.NOT_NEEDED:
        then = f", and {can_free}" if images else ""
        return f"Image GC is not needed yet: it starts after {format_bytes(gc.headroom)} more{then}."
    wanted = format_bytes(gc.to_free)
    near = "" if left is None else ", and pods are being evicted"
    if left is not None and left >= 0:
        near = f", with {format_bytes(left)} left until eviction"
    return {
        GCVerdict.WILL_DO: f"Image GC will save this disk: it wants {wanted}, and {can_free}.",
        GCVerdict.MAY_DO: f"Image GC may not free enough: it wants {wanted}, and {can_free}{near}.",
        GCVerdict.FALLS_SHORT: f"Image GC will not save this disk: it wants {wanted}, and {can_free}{near}.",
    }.get(collection.verdict, f"Image GC is due and wants {wanted}, but its unused images are not known{near}.")


def how_to_make_room(collection: ImageGCStatus | None, wanted: int | None = None) -> str:
    if collection and collection.verdict == GCVerdict.NOT_NEEDED:
        return "Nothing for now, since the disk is below the level at which GC starts."
    wanted = collection.gc.to_free if collection and collection.gc else wanted
    free = f"Free {format_bytes(wanted)}" if wanted else "Free space"
    if collection is None:
        return f"{free} that is not images, or grow the disk."
    if grower := collection.grower:
        grown = f"{cause_name(grower)} has grown by {format_bytes(grower.amount)}"
        return f"{free}, or grow the disk. {grown}: give it an ephemeral-storage limit."
    parts = collection.parts
    largest = max((part for part in parts if part in _HOW), key=parts.__getitem__)
    size = format_bytes(parts[largest])
    return f"{free}, or grow the disk. The largest part is {largest}, with {size}: {_HOW[largest]}."


def _can_free(collection: ImageGCStatus) -> str:
    images = collection.images
    if collection.failure:
        return "its last pass fell short"
    could = images and collection.gc and images.at_most >= collection.gc.to_free
    if images is None or (could and collection.verdict == GCVerdict.FALLS_SHORT):
        return "has had its turn"
    if not images.at_most:
        return "no image is unused"
    if images.cut_at and not images.unused:
        return f"may free up to {format_bytes(images.at_most)}, since the Node lists only {images.cut_at} of its images"
    if images.unused in (0, images.at_most):
        return f"can free at most about {format_bytes(images.at_most)}"
    return f"can free about {format_bytes(images.unused)} to {format_bytes(images.at_most)}"
