"""Panels of the two collectors: node tuning and stuck deletions."""

from grafana.panels import BYTES, CORES, SECONDS, Panel
from grafana.promql import CPU, MEMORY, Scope, exporter, nodes, whole
from grafana.tables import NODE, Label, Value, listing, rows


def stuck_deletions() -> list[Panel]:
    owner = "kind, object"
    blockers = f'label_join({exporter("owner_blocker_info")}, "blocker", " ", "blocker_kind", "blocker_name")'
    return [
        leftover_pods(nodes, NODE),
        listing(
            "Stuck owners",
            "Workloads that foregroundDeletion or orphan still holds, with a row for each object at the bottom of the "
            "chain that they wait for.",
            Label("Owner", "object"),
            Label("Held by", "finalizer"),
            Value("Deleted for", f"max by ({owner}, finalizer) ({exporter('owner_deletion_age_seconds')})", SECONDS),
            rows(f"group by ({owner}, blocker) ({blockers})"),
            Label("Waits for", "blocker"),
            empty="None is reported. They are looked for only with the owners collector.",
            sort="-Deleted for",
        ),
    ]


def leftover_pods(scope: Scope, *labels: Label, height: int = 6) -> Panel:
    def of(name: str, *matchers: str) -> str:
        return f"max by (node) ({scope(name, *matchers)})"

    return listing(
        "Pods that should be gone",
        "Overdue pods are past their deletion deadline: the scheduler still counts their requests, and their "
        "containers may still run. Finished pods still exist, and keep their dead containers.",
        *labels,
        Value("Overdue pods", f"{of('overdue_pods')} or 0 * {of('finished_pods')}"),
        Value("Oldest", of("overdue_pod_age_seconds"), SECONDS, blank="-"),
        Value("Memory requests", of("overdue_pod_requests", MEMORY), BYTES, blank="-"),
        Value("CPU requests", of("overdue_pod_requests", CPU), CORES, blank="-"),
        Value("Working set", of("overdue_pod_working_set_bytes"), BYTES, blank="-"),
        Value("Finished pods", of("finished_pods"), blank="-"),
        Value("Dead containers", of("finished_pod_containers"), blank="-"),
        empty="None is reported. They are looked for only with the deletions collector.",
        sort="-Overdue pods",
        height=height,
    )


def tuned_profiles(chosen: str) -> Panel:
    """`chosen` has a series for each node to be counted."""
    profiles = f"group by (node, expected, applied) ({nodes('tuned_profile_info')}) and on (node) {chosen}"
    return listing(
        "TuneD profiles",
        "The profile that the Tuned objects select, and the one that is active. What is wrong is among the findings.",
        Label("Expected", "expected"),
        Label("Applied", "applied"),
        Value("Nodes", whole(f"count by (expected, applied) ({profiles})")),
        empty="None is reported. They need OpenShift's Node Tuning Operator and the tuned collector.",
        sort="-Nodes",
    )
