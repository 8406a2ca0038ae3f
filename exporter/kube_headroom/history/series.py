"""One figure over time, kept in a bounded number of points that lie further apart the older they are."""

from array import array
from bisect import bisect_left, bisect_right
from itertools import pairwise

MAX_POINTS = 48  # two days then still have a point about every fifth of their age
KEPT_SECONDS = 2 * 86400  # so that a daily peak is remembered when it comes round
RESOLUTION = 0.002  # of a capacity; a resting figure then takes two points
_SAME_READING_SECONDS = 2  # a kubelet gives its times in whole seconds

Point = tuple[float, float, float]  # the time, the value, and the highest value since the point before


class Series:
    __slots__ = ("_highest", "_highs", "_origin", "deepest_fall", "resolution", "times", "values")

    def __init__(self, resolution: float, origin: float | None = None) -> None:
        """Changes below `resolution` take no point of their own. `origin` is an earlier value, of no known time."""
        self.times = array("d")
        self.values = array("f")
        self._highs = array("f")  # the highest value since the point before, so that thinning loses no peak
        self.resolution = resolution
        self._origin = origin
        self._highest = 0.0
        self.deepest_fall = 0.0

    def add(self, time: float, value: float, *, exactly: bool = False) -> None:
        """With `exactly`, the reading takes a point however little it has changed."""
        times, values = self.times, self.values
        if times and time < times[-1] + _SAME_READING_SECONDS:
            return
        if value > self._highest:
            self._highest = value
        elif self._highest - value > self.deepest_fall:
            self.deepest_fall = self._highest - value
        resting = len(times) > 1 and max(abs(value - values[-2]), abs(values[-1] - values[-2])) < self.resolution
        if resting and not exactly:
            times[-1], values[-1] = time, value
        else:
            times.append(time)
            values.append(value)
            self._highs.append(value)
        while len(times) > 2 and time - times[1] > KEPT_SECONDS:
            self._remove(0)
        while len(times) > MAX_POINTS:
            self._thin()

    def merge(self, points: list[Point], deepest_fall: float) -> None:
        """Takes in what another process saw: its points from before this series began, and peaks that were missed."""
        times, highs = self.times, self._highs
        for (before, _, _), (time, _, high) in pairwise(points):
            first, last = bisect_right(times, before), bisect_left(times, time)
            if 0 < first <= last < len(times) and high > max(highs[first - 1 : last + 1]) + self.resolution:
                highs[last] = high
        if earlier := [point for point in points if not times or point[0] < times[0] - _SAME_READING_SECONDS]:
            for ours, theirs in zip((times, self.values, highs), zip(*earlier, strict=True), strict=True):
                ours[:0] = array(ours.typecode, theirs)
            self._origin = None
        self._highest, self.deepest_fall = max(self._highest, *highs), max(self.deepest_fall, deepest_fall)

    @property
    def points(self) -> list[Point]:
        return list(zip(self.times, self.values, self._highs, strict=True))

    @property
    def latest(self) -> float:
        return self.values[-1]

    @property
    def middle_time(self) -> float:
        return (self.times[0] + self.times[-1]) / 2

    @property
    def span(self) -> float:
        return max(self._highs) - min(self.values)

    def at(self, time: float) -> float:
        """Between points it is taken to change evenly, and outside them to stay as it was."""
        times, values = self.times, self.values
        after = bisect_right(times, time)
        if after == 0 or after == len(times):
            return values[min(after, len(times) - 1)]
        share = (time - times[after - 1]) / (times[after] - times[after - 1])
        return values[after - 1] + share * (values[after] - values[after - 1])

    def since(self, time: float) -> list[float]:
        """The value at that time, and all later ones."""
        return [self.at(time), *self.values[bisect_left(self.times, time) :]]

    def growth(self, since: float) -> float:
        return self.latest - (self._origin if self._origin is not None and since < self.times[0] else self.at(since))

    def peak(self, start: float, end: float) -> float:
        """The highest value that is known to lie between the two times, or 0."""
        first = bisect_right(self.times, start)
        if first:  # that point's high may be from before the start
            first += 1
        return max(self._highs[first : bisect_right(self.times, end)], default=0)

    def _thin(self) -> None:
        """Drops the point whose neighbours are closest together for its age."""
        times, now = self.times, self.times[-1]
        gaps = [(after - before) / (now - at) for before, at, after in zip(times, times[1:], times[2:], strict=False)]
        index = 1 + gaps.index(min(gaps))
        self._highs[index + 1] = max(self._highs[index], self._highs[index + 1])
        self._remove(index)

    def _remove(self, index: int) -> None:
        del self.times[index], self.values[index], self._highs[index]
