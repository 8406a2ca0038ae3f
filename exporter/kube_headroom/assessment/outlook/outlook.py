"""A node's outlook on one resource: what is left, how soon it is gone, through whom, and who goes first."""

import math

from msgspec import Struct

from kube_headroom.facts.pod import PodName
from kube_headroom.facts.settings import Source
from kube_headroom.facts.threshold import DISK, INODES, PIDS
from kube_headroom.history.shortage import Cause
from kube_headroom.units.resources import MEMORY

# The defaults of the alert rules, which a test holds equal to these.
NEAR_RATIO = {MEMORY: 0.9, DISK: 0.95, INODES: 0.95, PIDS: 0.9}
NEAR_SECONDS = 3600
STALLING_SHARE = 0.1  # of the last minute, in which no task could run for want of memory

# From this level the cause and the victim are named. Below it the names would only churn series.
NAMED_FROM = {MEMORY: 0.7, DISK: 0.85, INODES: 0.85, PIDS: 0.7}


class Outlook(Struct, frozen=True, kw_only=True, gc=False):
    resource: str
    signal: str
    mode: str  # of the nearest threshold: hard, soft, or none where the resource itself ends
    source: Source
    threshold: int  # a minimum reclaim that is under way is part of it
    available: int
    capacity: int
    reclaiming: bool = False
    disproved: bool = False  # use is past an assumed threshold, and yet the Node reports no pressure
    reclaimable: int = 0  # unused images, which go before any pod does; an estimate
    limits_fit: bool = False  # the pods cannot reach the threshold, however much they use
    stalling: bool = False
    growth: float | None = None  # each second, where use is really growing
    time_left: float | None = None  # until pods are killed
    uneven: bool = False  # the growth is, so it may take several times as long
    causes: tuple[Cause, ...] = ()  # those that are sure, the largest first, or else one suspect
    victim: PodName | None = None
    age: float = 0  # seconds, where the kubelet has fallen silent and these are its last figures

    @property
    def cause(self) -> Cause | None:
        return self.causes[0] if self.causes else None

    @property
    def left(self) -> int:
        """Negative once the threshold is met: so much must go."""
        return self.available - self.threshold

    @property
    def room(self) -> int:
        """What is left until the threshold or, where that is disproved, until the end."""
        return self.available if self.disproved else self.left

    @property
    def met(self) -> bool:
        return self.available < self.threshold and not self.disproved

    @property
    def assumed(self) -> bool:
        return self.source in ("profile", "default")

    @property
    def ratio(self) -> float:
        """Use, without what image GC will free, divided by the use at the threshold."""
        limit, used = self.capacity - self.threshold, self.capacity - self.available - self.reclaimable
        return 1.0 if limit <= 0 else used / limit if used > 0 else 0.0

    @property
    def soon(self) -> bool:
        return self.time_left is not None and self.time_left <= NEAR_SECONDS

    @property
    def near(self) -> bool:
        return self.soon or self.stalling or (self.ratio >= NEAR_RATIO[self.resource] and not self.limits_fit)

    @property
    def short(self) -> bool:
        return self.met or self.near or (self.age > 0 and self.growth is not None)

    @property
    def named(self) -> bool:
        return self.met or self.stalling or self.growth is not None or self.ratio >= NAMED_FROM[self.resource]

    def is_sure_of(self, cause: Cause) -> bool:
        return any(each.sure and each.identity == cause.identity for each in self.causes)

    @property
    def urgency(self) -> tuple[bool, bool, float, bool, float]:
        """The lowest is the nearest to costing pods."""
        near = self.near
        seconds = self.time_left if near and self.time_left is not None else math.inf
        return not self.met, not near, seconds, not self.named, NEAR_RATIO[self.resource] - self.ratio
