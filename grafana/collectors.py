"""Panels of the two collectors: node tuning and stuck deletions."""

from grafana.panels import BYTES, CORES, SECONDS, Panel
from grafana.promql import CPU, MEMORY, Scope, exporter, nodes, rename, whole
from grafana.shared import FINDING, TUNED_PROFILES
from grafana.tables import NODE, NONE, Label, Value, listing, rows

_STATES = {"not_found": "off: the API is not installed", "forbidden": "off: the exporter lacks the right"}


def stuck_deletions() -> list[Panel]:
    owner = "kind, object"
    blockers = f'label_join({exporter("owner_blocker_info")}, "blocker", " ", "blocker_kind", "blocker_name")'
    finished = [
        Value(heading, whole(f"sum(max by (node) ({nodes(name)})) or {_none_while_on('deletions')}"))
        for heading, name in (("Finished pods", "finished_pods"), ("Dead containers", "finished_pod_containers"))
    ]
    return [
        _state("Deletion collectors", "deletions|owners", width=12, height=5),
        listing(
            "Left behind",
            "Pods that have finished or been evicted and still exist, the dead containers that they keep, and "
            "workloads whose deletion is stuck.",
            *finished,
            Value("Stuck owners", f"max({exporter('stuck_owners')})"),
            width=12,
            height=5,
        ),
        overdue_pods(nodes, NODE),
        listing(
            "Stuck owners",
            "Workloads that foregroundDeletion or orphan still holds, with a row for each object at the bottom of the "
            "chain that they wait for. This needs the owners collector.",
            Label("Kind", "kind"),
            Label("Owner", "object"),
            Label("Held by", "finalizer"),
            Value("Deleted for", f"max by ({owner}, finalizer) ({exporter('owner_deletion_age_seconds')})", SECONDS),
            rows(f"group by ({owner}, blocker) ({blockers})"),
            Label("Waits for", "blocker", blank="-"),
            empty=NONE,
            sort="-Deleted for",
            height=6,
        ),
    ]


def overdue_pods(scope: Scope, *labels: Label, width: int = 24, height: int = 6) -> Panel:
    def column(heading: str, unit: str, name: str, *matchers: str) -> Value:
        return Value(heading, f"max by (node) ({scope(name, *matchers)})", unit, blank="-")

    return listing(
        "Pods past their deletion deadline",
        "The scheduler still counts their requests, and their containers may still run.",
        *labels,
        Value("Pods", f"max by (node) ({scope('overdue_pods')})"),
        column("Oldest", SECONDS, "overdue_pod_age_seconds"),
        column("Memory requests", BYTES, "overdue_pod_requests", MEMORY),
        column("CPU requests", CORES, "overdue_pod_requests", CPU),
        column("Working set", BYTES, "overdue_pod_working_set_bytes"),
        empty=NONE,
        sort="-Oldest",
        width=width,
        height=height,
    )


def node_tuning(chosen: str) -> list[Panel]:
    """`chosen` has a series for each node to be shown."""
    profiles = f"group by (node, expected, applied) ({nodes('tuned_profile_info')}) and on (node) {chosen}"
    troubled = nodes("finding", 'check=~"tuned_.+"')
    return [
        _state("Tuning collector", "tuned", width=8, height=6),
        listing(
            "TuneD profiles",
            "The profile that the Tuned objects select, and the one that is active.",
            *TUNED_PROFILES,
            Value("Nodes", whole(f"count by (expected, applied) ({profiles})")),
            empty=NONE,
            sort="-Nodes",
            width=16,
            height=6,
        ),
        listing(
            "Nodes with a tuning finding",
            "The wrong profile is applied, it is degraded, a change waits for a reboot, or two entries tie.",
            rows(f"group by (node, severity, check) ({troubled}) and on (node) {chosen}"),
            rows(f"{profiles} and on (node) {troubled}"),
            NODE,
            *FINDING,
            *TUNED_PROFILES,
            empty=NONE,
            sort="-Severity",
            height=6,
        ),
    ]


def _none_while_on(collector: str) -> str:
    """These series are absent at 0, which can be told from unknown only by the collector's state."""
    return "0 * group({} == 1)".format(exporter("collector_up", f'collector="{collector}"'))


def _state(title: str, collectors: str, *, width: int, height: int) -> Panel:
    chosen = f'collector=~"{collectors}"'
    working = rename(f"group by (collector) ({exporter('collector_up', chosen)} == 1)", "reason", "", "on")
    return listing(
        title,
        "A collector that is not listed is switched off. The panels of one that is not on are empty.",
        rows(f"{working} or on (collector) group by (collector, reason) ({exporter('collector_error_info', chosen)})"),
        Label("Collector", "collector", width=120),
        Label("State", "reason", words=_STATES),
        empty="Switched off.",
        width=width,
        height=height,
    )
