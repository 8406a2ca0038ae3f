"""How full each resource has stayed. A node that hovers around any threshold then has one ticket, and not many."""

from kube_headroom.assessment.node import Assessment
from kube_headroom.assessment.outlook.outlook import Outlook
from kube_headroom.history.history import NodeHistory
from kube_headroom.history.series import Series
from kube_headroom.history.shortage import Level
from kube_headroom.units.resources import MEMORY

KEPT_FROM = 0.5  # no useful threshold is lower
LASTING_SECONDS = 300  # a level counts once use has stayed at it for so long
HOURS_HELD = 4  # counting the one that has begun
# It is let go early once use has stayed so far below it for a minute. Memory swings by itself, so it must fall
# further, unless a pod has just left, which shows that someone has acted.
CLEAR_FALL, CLEAR_FALL_OF_MEMORY, FALLEN_SECONDS = 0.02, 0.2, 60
ACTED_SECONDS = 180


def observe_levels(history: NodeHistory, assessment: Assessment) -> None:
    short = {each.resource for each in history.shortages}
    for resource, outlook in assessment.outlooks.items():
        level = history.levels.get(resource)
        if outlook.age or (level is None and outlook.ratio < KEPT_FROM):
            continue
        total = history.usage.total(outlook.signal)
        acted = assessment.now - history.usage.last_departure <= ACTED_SECONDS
        if total and not outlook.limits_fit:
            # A shortage has a ticket of its own, so the level does not rise beside it.
            level = _next_level(level, outlook, total, may_rise=resource not in short, acted=acted)
        if level is None or outlook.limits_fit or level.held < KEPT_FROM:
            history.levels.pop(resource, None)
        else:
            history.levels[resource] = level


def _next_level(level: Level | None, outlook: Outlook, total: Series, *, may_rise: bool, acted: bool) -> Level | None:
    now, usable = total.times[-1], max(1, outlook.capacity - outlook.threshold)

    def ratio(use: float) -> float:
        return outlook.ratio + (use - total.latest) / usable

    if level is None and now - total.times[0] < LASTING_SECONDS:
        return None
    hour, lasting = int(now // 3600), round(ratio(min(total.since(now - LASTING_SECONDS))), 3)
    if level is None:
        return Level(hour, (lasting,)) if may_rise else None
    if not may_rise:
        lasting = min(lasting, level.held)
    highs = (*level.highs, *[0.0] * min(hour - level.hour, HOURS_HELD))[-HOURS_HELD:]
    clear = level.held - (CLEAR_FALL_OF_MEMORY if outlook.resource == MEMORY and not acted else CLEAR_FALL)
    if outlook.ratio <= clear and (highest := ratio(max(total.since(now - FALLEN_SECONDS)))) <= clear:
        highs = tuple(min(each, round(highest, 3)) for each in highs)
    return Level(hour, (*highs[:-1], max(highs[-1], lasting)))
