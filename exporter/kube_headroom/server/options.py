"""How the exporter is set up."""

from dataclasses import dataclass, field
from pathlib import Path

from kube_headroom.errors import HeadroomError
from kube_headroom.sources.options import Access
from kube_headroom.sources.shard import Shard


@dataclass(frozen=True, kw_only=True)
class Listener:
    host: str | None  # None for every address of both families
    port: int
    certificate: Path | None = None
    key: Path | None = None
    client_ca: Path | None = None

    def __post_init__(self) -> None:
        if bool(self.certificate) != bool(self.key) or (self.client_ca and not self.certificate):
            raise HeadroomError("TLS needs both --tls-cert and --tls-key")


@dataclass(frozen=True, kw_only=True)
class Options:
    listener: Listener
    access: Access
    interval: float
    policy_paths: tuple[Path, ...] = ()
    profile: str | None = None
    pool_label: str | None = None
    team_label: str = ""
    state_file: Path | None = None
    state_configmap: str | None = None
    shard: Shard = field(default_factory=Shard)
    tuned: bool = True
    deletions: bool = True
    owners: bool = False
    events: bool = True


def parse_listen(text: str) -> tuple[str | None, int]:
    host, colon, port = text.rpartition(":")
    if not (colon and port.isdecimal() and len(port) <= 5 and int(port) < 65536):
        raise HeadroomError(f"--listen takes HOST:PORT, such as 127.0.0.1:9877, [::1]:9877 or :9877, not {text!r}")
    return host.strip("[]") or None, int(port)
