"""How to reach a cluster and its kubelets."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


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
