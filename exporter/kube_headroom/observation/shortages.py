"""Opens a node's shortages, keeps their causes steady and ends them, so that no alert rule has to remember."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.forecast import lag_of
from kube_headroom.assessment.outlook.outlook import NEAR_RATIO, NEAR_SECONDS, Outlook
from kube_headroom.assessment.outlook.room import PodRoom
from kube_headroom.assessment.trend import PAUSED_BELOW, Trend, has_stopped
from kube_headroom.facts.threshold import CONDITION_OF, DISK, INODES
from kube_headroom.facts.workload import Workload
from kube_headroom.history.history import SILENT, STALLING, History, NodeHistory
from kube_headroom.history.shortage import Cause, Shortage, Stage
from kube_headroom.history.users import User
from kube_headroom.units.resources import MEMORY

HELD_SECONDS = 60  # after its last sign: two polls, so that one odd reading does not end it
# After its cause was killed: time for the next pod to start and show growth. With a scrape, an evaluation and
# Alertmanager's wait, a cause that was removed is still resolved within five minutes.
AWAITED_SECONDS = 170
STALE_FIGURES_SECONDS = 25  # a kubelet's figures can show a container for so long after its kill
UNSEEN_SECONDS = 300  # while there are no figures for a reason that is not the node's, such as a restart of ours
SILENT_SECONDS = 45  # from the first failed poll; a kubelet that merely restarts is back by then
STALLING_SECONDS = 180  # a node stalls briefly whenever a large pod starts
PRESSURE_SECONDS = 420  # the condition outlasts an eviction by five minutes
# Below this used ratio a rise may still end by itself, as a pod that loads its data does. It then counts towards a
# page only in its last minutes.
TRUSTED_FROM, LAST_SECONDS = 0.8, 180
# A forecast that lies further ahead than this must first last for this share of the rest. Many end within minutes.
AT_ONCE_SECONDS, WAITED_SHARE = 600, 1 / 6
LARGE_SHARE = 0.2  # of the node; a cause that has taken so much is not itself a swing
SWING_SECONDS = 3600
LEAST_ROOM = 0.1  # of the node, so that on a full one noise does not pass for growth
_PAST_THE_WORST = (Stage.RETURNING, Stage.PRESSURE, Stage.ENDING)

Kill = tuple[Workload, str]  # the victim's workload, and the resource that was short


def observe_shortages(
    history: History, assessment: Assessment, killed: Collection[Kill], unscheduled: Collection[Workload]
) -> None:
    """`killed` has what the node has just killed. The workloads in `unscheduled` have a pod that waits for a node."""
    node = history.nodes[assessment.node.name]
    if not (node.shortages or node.began or history.loops or (assessment.nearest and assessment.nearest.soon)):
        return
    now, before = assessment.now, node.shortages
    node.shortages = tuple(
        shortage
        for resource in NEAR_RATIO
        for shortage in _OneResource(resource, assessment, node, history.loops, killed, unscheduled).shortages()
    )
    history.loops = {each: loop for each, loop in history.loops.items() if now - loop.seen <= AWAITED_SECONDS}
    for each in node.shortages:
        if each.stage == Stage.RETURNING and each.cause and each.cause.workload:
            history.loops[each.cause.workload] = each
    if _outline(before) != _outline(node.shortages):
        history.changes += 1


def _outline(shortages: tuple[Shortage, ...]) -> list[object]:
    """What a restart must not lose."""
    return [
        (each.resource, _identity(each.cause), each.kills, (each.least_time_left or 0) // 300) for each in shortages
    ]


def _identity(cause: Cause | None) -> object:
    """A workload has one shortage, whichever of its containers grow."""
    return (cause.workload or cause.part) if cause else None


@dataclass(slots=True)
class _OneResource:
    resource: str
    assessment: Assessment
    history: NodeHistory
    loops: dict[Workload, Shortage]
    killed: Collection[Kill]
    unscheduled: Collection[Workload]

    def shortages(self) -> list[Shortage]:
        now, outlook = self.assessment.now, self.assessment.outlooks.get(self.resource)
        found = [self._with_kill(each) for each in self.history.shortages if each.resource == self.resource]
        if (self.history.lasted(SILENT, now) or 0) >= SILENT_SECONDS:
            return self._silent(found)
        if outlook is None or outlook.age:
            if self._is_pressed(None):
                return [replace(each, stage=Stage.PRESSURE, seen=now) for each in found or [self._opened()]]
            return [each for each in map(self._unseen, found) if now - each.seen <= UNSEEN_SECONDS]
        known = {_identity(each.cause): each for each in (*self._come_from_other_nodes(outlook), *found)}
        unexplained = known.pop(None, None)
        caused = {identity: self._followed(each, outlook) for identity, each in known.items()}
        for cause in reversed(outlook.causes) if outlook.soon else ():  # of one workload's, the largest stays
            earlier = known.get(_identity(cause)) or unexplained or self._opened()  # one with no cause has one now
            may_open = _identity(cause) in known or unexplained or self._has_lasted(outlook)
            if cause.sure and may_open and self._still_runs(cause) and not self._just_killed(earlier):
                caused[_identity(cause)], unexplained = self._due(replace(earlier, cause=cause), outlook), None
        going_on = [each for each in caused.values() if each]
        # The figures still show a cause for a moment after it has gone, which is no new shortage.
        read = (self.assessment.facts.stats and self.assessment.facts.stats.time) or now
        if any(each.stage != Stage.RETURNING or read - (each.killed_at or 0) <= HELD_SECONDS for each in going_on):
            return going_on
        if unexplained is None and now - read > HELD_SECONDS:
            return going_on
        unexplained = self._unexplained(unexplained, outlook)
        return [*going_on, unexplained] if unexplained else going_on

    def _opened(self) -> Shortage:
        now = self.assessment.now
        return Shortage(resource=self.resource, stage=Stage.GROWING, opened=now, seen=now)

    def _has_lasted(self, outlook: Outlook) -> bool:
        lasted = self.assessment.now - self.history.soon_since[self.resource]
        return lasted >= ((outlook.time_left or 0) - AT_ONCE_SECONDS) * WAITED_SHARE

    def _still_runs(self, cause: Cause) -> bool:
        pods = self.assessment.pods or ()
        return cause.workload is None or any(pod.name == cause.pod and not pod.finished for pod in pods)

    def _just_killed(self, shortage: Shortage) -> bool:
        return self.assessment.now - (shortage.killed_at or 0) <= STALE_FIGURES_SECONDS

    def _due(self, shortage: Shortage, outlook: Outlook) -> Shortage:
        least, time_left = (
            shortage.least_time_left,
            round(max(0, (outlook.time_left or 0) - self._swing(shortage, outlook))),
        )
        if outlook.ratio >= TRUSTED_FROM or time_left <= LAST_SECONDS:
            least = time_left if least is None else min(least, time_left)
        stage = Stage.MET if outlook.met else Stage.GROWING
        return replace(shortage, stage=stage, seen=self.assessment.now, least_time_left=least)

    def _swing(self, shortage: Shortage, outlook: Outlook) -> float:
        """The seconds that a slow leak gains if its neighbours go back to their recent high, which can be at once."""
        cause, total = shortage.cause, self.history.usage.total(outlook.signal)
        if not (cause and total and outlook.growth) or cause.amount < LARGE_SHARE * outlook.capacity:
            return 0
        now, seconds = total.times[-1], min(SWING_SECONDS, cause.seconds or 0)
        highs = [value + cause.per_second * (now - time) for time, value, _ in total.points if now - time <= seconds]
        return (max(highs) - total.latest) / outlook.growth

    def _unseen(self, shortage: Shortage) -> Shortage:
        if shortage.stage in (Stage.UNSEEN, *_PAST_THE_WORST):
            return shortage
        return replace(shortage, stage=Stage.UNSEEN, seen=self.assessment.now)

    def _ending(self, shortage: Shortage) -> Shortage | None:
        quiet = self.assessment.now - shortage.seen
        if shortage.stage == Stage.UNSEEN and quiet <= AWAITED_SECONDS:  # growth takes some readings to show again
            return shortage
        return replace(shortage, stage=Stage.ENDING) if quiet <= HELD_SECONDS else None

    def _with_kill(self, shortage: Shortage) -> Shortage:
        now = self.assessment.now
        if shortage.cause is None or (shortage.cause.workload, self.resource) not in self.killed:
            return shortage
        return replace(shortage, stage=Stage.RETURNING, kills=shortage.kills + 1, killed_at=now, seen=now)

    def _unexplained(self, shortage: Shortage | None, outlook: Outlook) -> Shortage | None:
        now = self.assessment.now
        if outlook.soon and (shortage or self._has_lasted(outlook)):
            return self._due(shortage or self._opened(), outlook)
        if outlook.stalling and (self.history.lasted(STALLING, now) or 0) >= STALLING_SECONDS:
            return replace(shortage or self._opened(), stage=Stage.STALLING, seen=now)
        if self._is_pressed(outlook):
            return replace(shortage or self._opened(), stage=Stage.PRESSURE, seen=now)
        return self._ending(shortage) if shortage and shortage.is_confirmed else None

    def _followed(self, shortage: Shortage, outlook: Outlook) -> Shortage | None:
        """A cause that is known needs less evidence than a new one: it has only to go on growing."""
        now, cause = self.assessment.now, shortage.cause
        assert cause is not None
        if self._just_killed(shortage):
            return shortage
        users = self._unbounded_users(cause, outlook)
        growing = any(self._grows(user, cause, outlook, replicas=len(users)) for user in users)
        if not users and cause.part:
            growing = outlook.growth is not None  # files and processes outside pods have no series of their own
        only_explanation = outlook.met and (users or cause.part) and not any(each.sure for each in outlook.causes)
        if outlook.soon and (growing or only_explanation):
            return self._due(shortage, outlook)
        if growing:
            return replace(shortage, stage=Stage.SLOWED, seen=now)
        if shortage.stage == Stage.RETURNING or now - (shortage.killed_at or 0) <= HELD_SECONDS:
            shortage = replace(shortage, stage=Stage.RETURNING)
            # The pressure condition keeps its next pod off this node, so the wait for that pod starts afterwards.
            if cause.workload in self.unscheduled and self.assessment.node.pressures:
                return replace(shortage, seen=now)
            return shortage if self._is_awaited(shortage) else None
        return self._ending(shortage)

    def _is_awaited(self, shortage: Shortage) -> bool:
        workload = shortage.cause.workload if shortage.cause else None
        has_next = any(pod.workload == workload and not pod.finished for pod in self.assessment.pods or ())
        return self.assessment.now - shortage.seen <= AWAITED_SECONDS + (lag_of(self.resource) if has_next else 0)

    def _unbounded_users(self, cause: Cause, outlook: Outlook) -> list[User]:
        """The cause's containers on this node, unless their limits keep them all from the threshold."""
        usage, stats = self.history.usage, self.history.usage.latest
        if cause.workload is None or stats is None:
            return [user for user in usage.users(outlook.signal).series if user == (cause.part, "")]
        room = PodRoom(self.assessment.facts, stats)
        users = [(uid, cause.container) for uid, pod in room.pods.items() if pod.workload == cause.workload]
        return users if sum(room.until_its_limit(usage, outlook.signal, each) for each in users) >= outlook.room else []

    def _grows(self, user: User, cause: Cause, outlook: Outlook, *, replicas: int) -> bool:
        series = self.history.usage.users(outlook.signal).series.get(user)
        if series is None or not cause.seconds:
            return False
        # A heap grows fast at first. It has not stopped while it would still fill the node within the hour.
        filling = max(outlook.room, LEAST_ROOM * outlook.capacity) / NEAR_SECONDS / PAUSED_BELOW
        trend = Trend(self.assessment.now - cause.seconds, cause.amount, min(cause.per_second, filling) / replicas)
        total = self.history.usage.total(outlook.signal)
        if self.resource != MEMORY and total and has_stopped(total, trend):
            return False
        return not has_stopped(series, trend, lag_of(self.resource))

    def _come_from_other_nodes(self, outlook: Outlook) -> Iterator[Shortage]:
        """A workload that was killed elsewhere, and whose next pod grows here, goes on with the same story."""
        here = {pod.workload for pod in self.assessment.pods or ()} if self.loops else ()
        loops = [each for workload, each in self.loops.items() if workload in here and each.resource == self.resource]
        arrivals = self.history.usage.arrivals if loops else {}
        for loop in loops:
            if loop.cause and loop.killed_at:
                for user in self._unbounded_users(loop.cause, outlook):
                    is_next = arrivals.get(user[0], 0) >= loop.killed_at - HELD_SECONDS
                    pod = (self.assessment.facts.pods or {}).get(user[0])
                    if pod and is_next and self._grows(user, loop.cause, outlook, replicas=1):
                        yield replace(loop, cause=replace(loop.cause, pod=pod.name), opened=self.assessment.now)

    def _silent(self, found: list[Shortage]) -> list[Shortage]:
        """A fast leak often freezes the kubelet before it can evict.

        A node that was only full must also have turned NotReady, since the fault may lie on our way to it.
        """
        level = self.history.levels.get(MEMORY) if self.resource == MEMORY else None
        last = self.assessment.outlooks.get(MEMORY) if self.resource == MEMORY else None
        was_full = (last and not last.limits_fit and last.near) or (level and level.held >= NEAR_RATIO[MEMORY])
        at_risk = [each for each in found if each.stage not in _PAST_THE_WORST]
        if not at_risk and was_full and self.assessment.node.ready is False:
            at_risk = [self._opened()]
        awaited = [each for each in found if each.stage == Stage.RETURNING and self._is_awaited(each)]
        return [*awaited, *map(self._in_silence, at_risk)]

    def _in_silence(self, shortage: Shortage) -> Shortage:
        """A Ready node that was far from full has not run out yet, so its last forecast goes on counting down."""
        now, last, least = self.assessment.now, self.assessment.outlooks.get(self.resource), 0.0
        if last and last.growth and last.ratio < TRUSTED_FROM and self.assessment.node.ready:
            unseen = (self.history.lasted(SILENT, now) or 0) + HELD_SECONDS  # the last figures are older than that
            least = max(0, round(last.room / last.growth - unseen))
        if shortage.least_time_left is not None:
            least = min(least, shortage.least_time_left)
        return replace(shortage, stage=Stage.SILENT, seen=now, least_time_left=least)

    def _is_pressed(self, outlook: Outlook | None) -> bool:
        """The Node's condition counts where the figures or the thresholds are not known."""
        inodes = self.assessment.outlooks.get(INODES)
        other = DISK if inodes and inodes.near else INODES  # the Node has one condition for both
        lasted = self.history.lasted(CONDITION_OF[self.resource], self.assessment.now) or 0
        return lasted >= PRESSURE_SECONDS and self.resource != other and (outlook is None or outlook.assumed)
