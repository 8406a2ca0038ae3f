"""Kubelet settings as its command line spells them."""

import re

from kube_headroom.policy.forms.paths import Tree
from kube_headroom.policy.kubelet_keys import OTHER_KUBELET_KEYS
from kube_headroom.policy.layers import EVERY_MAP

# Other flags have the words of their key.
_KEYS = {
    "reserved-cpus": "reservedSystemCPUs",
    "image-gc-high-threshold": "imageGCHighThresholdPercent",
    "image-gc-low-threshold": "imageGCLowThresholdPercent",
    "minimum-image-ttl-duration": "imageMinimumGCAge",
    "pod-max-pids": "podPidsLimit",
}
_BY_WORDS = {key.lower(): key for key in (*OTHER_KUBELET_KEYS, *EVERY_MAP, "enforceNodeAllocatable")}
_FLAG = re.compile(r"""--([\w-]+)(?:[= ]+(?!--)["']?([^\s"']*))?""")


def flags_in(written: object) -> Tree:
    """By name, from a mapping or from a list of arguments."""
    if isinstance(written, dict):
        return dict(written)
    flags: Tree = {}
    for name, value in _FLAG.findall(" ".join(map(str, written)) if isinstance(written, list) else ""):
        # The kubelet adds up the entries of a map that is given twice.
        adds = name in flags and ("=" in value or "<" in value)
        flags[name] = f"{flags[name]},{value}" if adds else value
    return flags


def settings_of(flags: Tree) -> Tree:
    """A flag that has no key keeps its name."""
    return from_text(
        {_KEYS.get(name) or _BY_WORDS.get(name.replace("-", ""), f"--{name}"): flags[name] for name in flags}
    )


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
