"""What we keep of the Node Tuning Operator's objects."""

from msgspec import Struct


class TunedObjects(Struct):
    pass
