"""What people own and change: the object whose template a pod is made from."""

from msgspec import Struct


class Workload(Struct, frozen=True, order=True, gc=False, array_like=True, cache_hash=True):
    """A pod that nothing controls is a workload of the kind Pod."""

    namespace: str
    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.kind}/{self.name}"

    @property
    def ends_by_itself(self) -> bool:
        return self.kind in ("Job", "CronJob")
