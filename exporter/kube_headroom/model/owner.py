"""What we keep of a workload object, to follow a deletion that does not finish."""

from msgspec import Struct

from kube_headroom.model.pod import OwnerReference


class Owner(Struct, frozen=True, kw_only=True, gc=False):
    uid: str
    kind: str
    namespace: str
    name: str
    deletion_requested: float | None = None
    finalizers: tuple[str, ...] = ()
    owners: tuple[OwnerReference, ...] = ()
