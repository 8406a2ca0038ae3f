"""How to reach a cluster, its kubelets and its exporter."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any


class KubeletAccess(StrEnum):
    DIRECT = "direct"
    PROXY = "proxy"
    OFF = "off"


@dataclass(frozen=True, kw_only=True)
class Access:
    kubeconfig: Path | None = None
    context: str | None = None
    kubelet_access: KubeletAccess | None = None  # direct in a cluster, proxy from a kubeconfig
    kubelet_ca: Path | None = None
    kubelet_skip_verify: bool = False
    kubelet_service_account: str | None = None
    kubelet_timeout: float = 10
    exporter: list[str] | None = None  # a URL for each shard, or "off"; with none, the chart's is looked for
    exporter_ca: Path | None = None
    exporter_cert: Path | None = None
    exporter_key: Path | None = None
    logged_in: list[Any] = field(default_factory=list, repr=False)  # Credentials, so that a login plugin runs once

    @property
    def has_exporter_url(self) -> bool:
        return self.exporter not in (None, ["off"])
