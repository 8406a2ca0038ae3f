"""How the state and the outlook of nodes are shown. The exporter has judged both; nothing here decides again."""

from collections.abc import Callable

from grafana_foundation_sdk.builders import common, timeseries
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models import dashboard as models

from grafana.panels import BYTES, COUNT, GREY, PLAIN, RATIO, SECONDS, Series, graph, setting, thresholds
from grafana.promql import Scope
from grafana.tables import Label, Value, cells
from kube_headroom.assessment.cluster import WEIGHT
from kube_headroom.assessment.outlook.outlook import NEAR_RATIO
from kube_headroom.assessment.state import State
from kube_headroom.wording.figures import RESOURCE_LABELS

STATE_COLOURS = {
    State.EVICTING: "dark-red",
    State.NOT_READY: "dark-purple",
    State.NEAR_EVICTION: "dark-orange",
    State.RECENT_INCIDENT: "light-orange",
    State.WARNINGS: "light-yellow",
    State.NOT_MEASURED: GREY,
    State.OK: "dark-green",
}
# An urgency's whole part is the state.
STATE_WORDS: list[models.ValueMapping] = [
    models.RangeMap(
        models.DashboardRangeMapOptions(
            weight, weight + 0.999999, models.ValueMappingResult(state.words, STATE_COLOURS[state])
        )
    )
    for state, weight in WEIGHT.items()
]
RESOURCE = Label("Resource", "resource", words=RESOURCE_LABELS, width=90)
USED = (
    "Used is the share of what the nearest eviction threshold allows: at 100% the kubelet evicts. "
    "Images that GC will free do not count."
)
FORECAST = "Time left is given only while use is really growing. Who is involved is named once use grows or is high."
_LINE_COLOURS = {"memory": "blue", "disk": "purple", "inodes": "green", "pids": GREY}


def nearness(scope: Scope, only: str = "") -> list[Value]:
    """How near a node is on a resource. `only` is PromQL that picks the rows."""

    def column(reduce: str, name: str, *matchers: str) -> str:
        return f"{reduce} by (node, resource) ({scope(f'outlook_{name}', *matchers)}){only}"

    levels = (*PLAIN, ("blue", 0), ("orange", min(NEAR_RATIO.values())), ("red", 1))
    tenths = setting("decimals", 1)
    bar = [cells("gauge", mode="basic", valueDisplayMode="text"), setting("min", 0), setting("max", 1), tenths]
    time_left = column("min", "time_left_seconds")
    return [
        Value("Used", column("max", "used_ratio"), RATIO, blank="-", levels=levels, width=125, style=bar),
        Value("Time left", time_left, SECONDS, blank="-", words={"0": "none"}, width=85, style=[tenths]),
        Value("Room left", column("min", "left", 'unit="byte"'), BYTES, blank="-", width=95),
    ]


def nearness_graph(title: str, used_ratio: Callable[[str], str]) -> timeseries.Panel:
    lines = [
        Series(words, used_ratio(f'resource="{resource}"'), _LINE_COLOURS[resource])
        for resource, words in RESOURCE_LABELS.items()
    ]
    panel = graph(title, f"{USED} Each point is the highest since the point before.", RATIO, *lines).axis_soft_max(1)
    line = common.GraphThresholdsStyleConfig().mode(options.GraphThresholdsStyleMode.DASHED)
    return panel.thresholds(thresholds((("transparent", None), ("red", 1)))).thresholds_style(line)


def losses_graph(evicted: str, killed_by_node: str, killed_by_limit: str) -> timeseries.Panel:
    panel = graph(
        "Evictions and OOM kills",
        "How many pods the kubelet evicted, and how many containers the kernel killed because the node ran out of "
        "memory or because they met their own limit. What happens while no exporter runs is not counted.",
        COUNT,
        Series("evicted", evicted, "red", filled=True),
        Series("OOM: node full", killed_by_node, "purple", filled=True),
        Series("OOM: own limit", killed_by_limit, GREY, filled=True),
        legend="sum",
    )
    # Over a day, a bar would be too thin to see.
    panel.line_interpolation(options.LineInterpolation.STEP_BEFORE).show_points(options.VisibilityMode.NEVER)
    return panel.decimals(0).axis_soft_max(2)
