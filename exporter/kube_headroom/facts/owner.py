"""What we keep of a workload object, to follow a deletion that does not finish."""

from collections.abc import Collection

from msgspec import Struct

from kube_headroom.facts.pod import OwnerReference

FOREGROUND = "foregroundDeletion"
ORPHAN = "orphan"


class Owner(Struct, frozen=True, kw_only=True, gc=False):
    uid: str
    kind: str
    namespace: str
    name: str
    deletion_requested: float | None = None
    finalizers: tuple[str, ...] = ()
    owners: tuple[OwnerReference, ...] = ()
    dependents_known: bool = True  # False where the input lacks pods or workloads that it may be waiting for

    @property
    def held_by(self) -> str | None:
        """The garbage collector's finalizer that keeps it, once it is deleted."""
        if self.deletion_requested is None:
            return None
        return next((each for each in self.finalizers if each in (FOREGROUND, ORPHAN)), None)


def in_deletions(tables: Collection[dict[str, Owner]]) -> dict[str, Owner]:
    """Those that are being deleted, and their direct dependents. No other can be part of a stuck deletion."""
    deleted = {each.uid: each for table in tables for each in table.values() if each.deletion_requested is not None}
    if not deleted:
        return {}
    return deleted | {
        each.uid: each for table in tables for each in table.values() for owner in each.owners if owner.uid in deleted
    }
