"""Kubelet settings as its command line spells them."""

import shlex
from collections.abc import Iterator

from kube_headroom.facts.other_settings import KEYS
from kube_headroom.policy.layers import EVERY_MAP
from kube_headroom.yaml_text import Tree

# Other flags have the words of their key.
_KEYS = {
    "reserved-cpus": "reservedSystemCPUs",
    "image-gc-high-threshold": "imageGCHighThresholdPercent",
    "image-gc-low-threshold": "imageGCLowThresholdPercent",
    "minimum-image-ttl-duration": "imageMinimumGCAge",
    "pod-max-pids": "podPidsLimit",
}
_BY_WORDS = {key.lower(): key for key in (*KEYS, *EVERY_MAP) if key not in _KEYS.values()}
_HARMLESS = """
address allowed-unsafe-sysctls anonymous-auth authentication-token-webhook authorization-mode bootstrap-kubeconfig
cert-dir client-ca-file cloud-provider cluster-dns cluster-domain event-burst event-qps healthz-bind-address
healthz-port hostname-override image-credential-provider-bin-dir image-credential-provider-config kube-api-burst
kube-api-qps kubeconfig logging-format make-iptables-util-chains node-ip node-labels node-status-update-frequency
provider-id read-only-port register-with-taints registry-burst registry-qps resolv-conf rotate-certificates
rotate-server-certificates runtime-request-timeout seccomp-default serialize-image-pulls
streaming-connection-idle-timeout tls-cert-file tls-cipher-suites tls-min-version tls-private-key-file v vmodule
volume-plugin-dir
"""
HARMLESS_FLAGS = frozenset(_HARMLESS.split())

Flag = tuple[tuple[str | int, ...], str, str]  # where it is written, its name and its value


def flags_in(written: object, *, as_shell: bool) -> Iterator[Flag]:
    """From a mapping, or a list of arguments or of names and values. What is no flag gets no name."""
    if isinstance(written, dict):
        for name, value in written.items():
            for each in value if isinstance(value, list) else [value]:
                yield (name,), name if isinstance(each, str) else "", str(each)
        return
    items = written if isinstance(written, list) else [written]
    for index, item in _arguments(items) if as_shell else enumerate(items):
        if isinstance(item, str):
            name, equals, value = item.lstrip("-").partition("=")
            yield (index,), name, value if equals else "true"
        elif isinstance(item, dict) and item.keys() == {"name", "value"} and isinstance(item["value"], str):
            yield (index,), str(item["name"]), item["value"]
        else:
            yield (index,), "", ""


def _arguments(items: list[object]) -> list[tuple[int, str]]:
    """Each as NAME=VALUE, with the index of its item. A word that belongs to no flag is left empty."""
    arguments: list[tuple[int, str]] = []
    for index, item in enumerate(items):
        try:
            words = shlex.split(item) if isinstance(item, str) else [""]
        except ValueError:  # a quote is left open
            words = ["-"]
        for word in words:
            if arguments and not word.startswith("-") and "=" not in arguments[-1][1]:
                start, name = arguments.pop()
                arguments.append((start, f"{name}={word}"))
            else:
                arguments.append((index, word if word.startswith("-") else ""))
    return arguments


def key_of(flag: str) -> str | None:
    """None for a flag that is not previewed."""
    return _KEYS.get(flag) or (_BY_WORDS.get(flag.replace("-", "")) if flag.islower() else None)


def from_text(settings: Tree) -> Tree:
    """Spells out maps and lists that are written as text, such as memory.available<1Gi,nodefs.available<10%."""
    spelt = dict(settings)
    for key, value in settings.items():
        if isinstance(value, str) and key in EVERY_MAP:
            spelt[key] = pairs_in(value)
        elif isinstance(value, str) and key == "enforceNodeAllocatable":
            spelt[key] = [each.strip() for each in value.split(",") if each]
    return spelt


def pairs_in(text: str) -> dict[str, str]:
    pairs = (each.replace("<", "=").partition("=") for each in text.split(",") if each.strip())
    return {key.strip(): value.strip() for key, _, value in pairs}
