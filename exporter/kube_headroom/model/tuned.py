"""What we keep of the Node Tuning Operator's objects."""

from msgspec import Struct


class TunedObjects(Struct):
    pod_label_keys: frozenset[str] = frozenset()  # the pod labels that some rule tests
