"""What the cluster needs and what each pool could do without, by their peaks."""

from string import ascii_uppercase

from grafana.panels import BYTES, RATIO, SECONDS, Panel, Series, figures, setting
from grafana.promql import ALL_SHARDS, MEMORY, amount, exporter, in_chosen_pools, named_pool, nodes, whole
from grafana.tables import POOL, Label, Value, listing
from kube_headroom.assessment.cluster import WEIGHT
from kube_headroom.assessment.state import State
from kube_headroom.sizing.peaks import peak, summed

LEAST_DAYS = 3  # of history; less would miss the daily peaks
_DEMANDS = {
    "memory requests": "memory requests",
    "cpu requests": "CPU requests",
    "pods requests": "pod count",
    "memory pods_use": "memory use",
    "cpu pods_use": "CPU use",
}


def memory_need() -> Panel:
    series = (
        Series("peak use of pods", whole(peak(amount("pods_use", MEMORY), "$__range"))),
        Series("peak requests", whole(peak(amount("requests", MEMORY), "$__range"))),
        Series("allocatable now", whole(summed(amount("allocatable", MEMORY)))),
        Series("history", f"60 * count_over_time({ALL_SHARDS}[$__range:1m]) or 0 * {ALL_SHARDS}"),
    )
    panel = figures(
        "Memory that the cluster needs",
        "The highest total in the time range of the pods' working set, which it takes to run them, and of their "
        "requests, which it takes to schedule them. Use lacks nodes that are not measured. History is how much of the "
        "range has data: do not size a cluster on less than its daily or weekly cycle.",
        BYTES,
        *series,
        width=24,
        height=4,
    )
    return panel.override_by_query(ascii_uppercase[len(series) - 1], [setting("unit", SECONDS)])


def spare_nodes() -> Panel:
    size = summed(exporter("pool_nodes"), "pool", "instance_type")
    size = f"sum by (pool) ({size})"
    allocatable = f"({summed(_of_pool('allocatable'), 'pool', 'resource')} > 0)"
    measured = f"({summed(_of_pool('measured_allocatable', MEMORY), 'pool')} / on (pool) {_memory('allocatable')})"
    peaks = peak(_of_pool("requests|pods_use"), "7d", "pool", "resource", "measure", step="1h")
    shares = f"{peaks} / on (pool, resource) group_left () {allocatable}"
    # The number of pods stays the same when requests are lowered.
    lowered = exporter("pool_amount", 'measure="requests"', 'unit!="integer"')
    real = f"{shares} unless on (pool, resource, measure) {lowered}"
    largest = f'label_join(topk by (pool) (1, {shares}), "demand", " ", "resource", "measure")'
    known = f"max by (pool, demand) ({largest}) and on (pool) {_of_pool('requests', MEMORY)}"

    hours = f"count_over_time(group by (pool) ({_of_pool('measured_allocatable', MEMORY)})[7d:1h])"
    short = f"{nodes('info')} and on (node) {nodes('urgency')} >= {WEIGHT[State.RECENT_INCIDENT]}"
    trusted = f" and on (pool) {hours} >= {24 * LEAST_DAYS} unless on (pool) ({short})"

    def spare(share: str) -> str:
        room = f"({measured} - on (pool) group_right () ({share}))"
        return whole(named_pool(f"clamp_min(floor({room} * on (pool) group_left () {size}), 0){trusted}"))

    return listing(
        "Nodes that each pool could give back",
        "Nodes of the pool's average size that its peaks of the last week leave unused: with today's requests, and "
        "if requests were lowered to real use. A node that is not measured counts as full. Nothing is left for "
        f"packing, growth or a failed node. No number is given with less than {LEAST_DAYS} days of history, or while a "
        "node of the pool is short, is not ready or has just lost pods.",
        POOL,
        Value("Nodes", whole(named_pool(f"{size} and on (pool) {in_chosen_pools(exporter, 'pool_nodes')}")), width=70),
        Value("History", whole(named_pool(f"3600 * {hours}")), SECONDS, blank="-", width=90),
        Value("Measured", whole(named_pool(f"{measured} or 0 * {size}")), RATIO, width=100),
        Value("Spare now", spare(known), blank="-", width=95),
        Label("Limited by", "demand", words=_DEMANDS, width=150),
        Value("With lower requests", spare(f"max by (pool) ({real})"), blank="-", width=160),
        sort="-Nodes",
    )


def _of_pool(measures: str, *matchers: str) -> str:
    return exporter("pool_amount", f'measure=~"{measures}"', *matchers)


def _memory(measure: str) -> str:
    return summed(_of_pool(measure, MEMORY), "pool")
