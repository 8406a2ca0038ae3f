"""All that the exporter remembers, of each node and of the cluster."""

from dataclasses import dataclass, field

from kube_headroom.facts.workload import Workload
from kube_headroom.history.incidents import IncidentLog
from kube_headroom.history.leaks import Leak, Rises
from kube_headroom.history.needs import Needs
from kube_headroom.history.shortage import Level, Shortage
from kube_headroom.history.sweeps import Sweeps
from kube_headroom.history.usage import UsageHistory
from kube_headroom.history.users import User

# Conditions whose start is kept, beside each signal that is past a threshold and each pressure condition of the Node.
GC_DUE, STALLING, SILENT = "image GC due", "stalling", "silent"


@dataclass(slots=True)
class NodeHistory:
    """Of one boot of one Node."""

    uid: str = ""
    boot_id: str = ""
    usage: UsageHistory = field(default_factory=UsageHistory)
    sweeps: Sweeps = field(default_factory=Sweeps)
    began: dict[str, float] = field(default_factory=dict)  # when each condition that holds now began
    soon_since: dict[str, float] = field(default_factory=dict)  # by resource, while the forecast is within the hour
    levels: dict[str, Level] = field(default_factory=dict)  # by resource
    shortages: tuple[Shortage, ...] = ()  # those that are open
    rises: Rises = field(default_factory=Rises)
    leaks: dict[User, Leak] = field(default_factory=dict)  # those that go on

    @property
    def in_trouble(self) -> bool:
        return bool(self.shortages or self.usage.leaking or self.leaks)

    def lasted(self, condition: str, now: float) -> float | None:
        """None unless it holds."""
        return max(0, now - self.began[condition]) if condition in self.began else None


@dataclass(slots=True)
class History:
    nodes: dict[str, NodeHistory] = field(default_factory=dict)
    # The open shortages whose cause was killed, since its next pod can come up on any node.
    loops: dict[Workload, Shortage] = field(default_factory=dict)
    needs: Needs = field(default_factory=dict)
    incidents: IncidentLog = field(default_factory=IncidentLog)
    # The last sight of a leak in each workload's container, which outlasts the pod.
    last_leaks: dict[tuple[Workload, str], Leak] = field(default_factory=dict)
    shards: int = 1  # that share the cluster
    changes: int = 0  # counts what must not wait for the next regular save
