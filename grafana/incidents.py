"""What was killed in the time range, from the series that each incident has for some minutes."""

from collections.abc import Iterable

from grafana.panels import DATASOURCE, Panel
from grafana.promql import Scope, rename, with_certainty
from grafana.tables import CAUSE, MOMENT, Label, Value, listing
from kube_headroom.history.incidents import HARM, WORKLOADS_OWN, Kind
from kube_headroom.wording.incidents import KIND_NOUNS

MOST_LISTED = 200
_WHAT = Label("What", "kind", words={kind: nouns[0] for kind, nouns in KIND_NOUNS.items()}, width=170)
_NONE = "None was reported in the time range."


def incident_times(scope: Scope, kinds: Iterable[Kind], span: str = "$__range") -> str:
    """Each incident once. Where replicas tell it differently, a cause is taken before a suspect or none."""
    of_kinds = f'kind=~"{"|".join(kinds)}"'
    series = Scope(scope.matchers, prefix="headroom_incident_")
    told = " or on (incident) ".join(
        f"max_over_time({series('timestamp_seconds', of_kinds, certainty)}[{span}])"
        for certainty in ('certainty="cause"', 'certainty!="cause"')
    )
    labels = "incident, node, kind, victim, cause, workload_team"
    return f"topk by (incident) (1, max by ({labels}) ({with_certainty(told)}))"


def in_range(scope: Scope, kinds: Iterable[Kind], only: str) -> str:
    """An exporter that comes back tells of what it missed, which can lie before the range."""
    return f"({incident_times(scope, kinds)} >= ${{__from}} / 1000{only})"


def by_cause(scope: Scope, only: str = "") -> Panel:
    """`only` is PromQL that picks the nodes."""
    every = rename(in_range(scope, Kind, only), "cause", "", "not known")
    story = "cause, workload_team, kind"
    return listing(
        "Whom to tell",
        "The incidents of the time range by their cause. A suspect was only the largest user. "
        "`kube-headroom incidents` gives the fix. Teams need `--team-label`.",
        CAUSE,
        Label("Team", "workload_team", width=150),
        _WHAT,
        Value("Times", f"count by ({story}) ({every})", width=70),
        Value("Nodes", f"count by ({story}) (group by ({story}, node) ({every}))", width=70),
        Value("Last", f"1000 * max by ({story}) ({every})", MOMENT, width=135),
        empty=_NONE,
        sort="-Last",
    )


def each_incident(scope: Scope, *columns: Label, only: str = "", height: int) -> Panel:
    # Each group has its own limit, so that a crash loop cannot push the evictions out.
    newest = " or ".join(f"topk({MOST_LISTED}, {in_range(scope, kinds, only)})" for kinds in (HARM, WORKLOADS_OWN))
    return listing(
        "Each incident",
        f"The newest {MOST_LISTED} that a node caused, and as many at a pod's own limit, also of nodes that are gone. "
        "Of a storm, Prometheus gets only a part: `kube-headroom incidents` has them all.",
        Value("When", f"1000 * max by (incident, node, kind, victim, cause) ({newest})", MOMENT, width=135),
        *columns,
        _WHAT,
        Label("Pod", "victim", long=True),
        CAUSE,
        empty=_NONE,
        sort="-When",
        height=height,
    )


def annotation(scope: Scope, only: str = "") -> dict[str, object]:
    """Marks on every graph. It is a plain dict, since the SDK lacks the fields of the Prometheus data source."""
    return {
        "name": "Incidents",
        "datasource": DATASOURCE,
        "enable": True,
        "iconColor": "red",
        "expr": f"1000 * topk(10, {incident_times(scope, HARM, '$__interval')}{only})",
        "step": "2m",
        "useValueForTime": True,
        "titleFormat": "{{kind}} {{victim}}",
        "textFormat": "{{cause}}",
        "tagKeys": "node",
    }
