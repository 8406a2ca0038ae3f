"""What each platform lets its users set. Every fix and all advice goes through this table."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from kube_headroom.facts.node import Node
from kube_headroom.kubelet.change import TOTAL, Change
from kube_headroom.policy.forms.options import Option
from kube_headroom.policy.forms.table import AKS, GKE
from kube_headroom.text import listed

SET_BY_K3S = ("evictionHard", "evictionMinimumReclaim")  # as flags, until it came to write a file in 1.32


class Settable(Struct, frozen=True, kw_only=True):
    form: str = "kubelet"  # its name for --format
    title: str = ""
    options: dict[str, Option] | None = None  # None where any setting can be made
    reserve: str = ""  # the one that is to hold both the kubelet and the system
    instead: dict[str, str] = {}  # what can be set where a setting cannot, by the start of its name
    notes: dict[str, str] = {}  # by the start of a setting's name

    def option(self, setting: str) -> tuple[str, Option] | None:
        setting = setting.replace(TOTAL, "kubeReserved")
        return next((each for each in (self.options or {}).items() if each[1].setting == setting), None)

    def how(self, changes: Sequence[Change]) -> list[str]:
        """Sentences on where these are set."""
        if names := [f"`{found[0]}`" for each in changes if (found := self.option(each.setting))]:
            return [f"On {self.title}, that is {listed(names)} of the node pool."]
        return [note for start, note in self.notes.items() if any(each.setting.startswith(start) for each in changes)]


_K3S = Settable(form="k3s", notes={"": "On k3s and RKE2, give that as a flag under `kubelet-arg` in config.yaml."})
PLATFORMS = {
    "gke": Settable(
        form="gke",
        title="GKE",
        options=GKE.options,
        reserve="kubeReserved",
        instead={
            "evictionHard": "It takes soft ones: `kubeletConfig.evictionSoft`, with `evictionSoftGracePeriod`.",
            "maxPods": "It takes `--max-pods-per-node` for a new node pool.",
            "": "It takes one reserve of CPU and memory, soft thresholds, image GC and a limit of processes.",
        },
    ),
    "aks": Settable(
        form="aks",
        title="AKS",
        options=AKS.options,
        reserve="kubeReserved",
        instead={
            "evictionHard.imagefs": "It takes one on the root disk, which as a rule holds the images too.",
            "maxPods": "It takes `--max-pods` for a new node pool.",
            "": "It takes one reserve of CPU and memory, thresholds on memory and the root disk, image GC and a "
            "limit of processes.",
        },
    ),
    "openshift": Settable(
        form="openshift",
        reserve="systemReserved",
        notes={
            "systemReserved": "In the pool's KubeletConfig, list the other entries of `systemReserved` too, and take "
            "`autoSizingReserved` out."
        },
    ),
    "talos": Settable(
        form="talos", notes={"systemReserved": "It replaces Talos's own, so keep the other entries, `pid` among them."}
    ),
    "k3s": _K3S,
    "rke2": _K3S,
}


def settable_on(platform: str) -> Settable:
    return PLATFORMS.get(platform) or Settable()


def own_flags_win(platform: str, node: Node) -> bool:
    return PLATFORMS.get(platform) is _K3S and (node.version or (0, 0)) < (1, 32)


def accepted(platform: Settable, changes: Sequence[Change], *, exact: bool) -> tuple[list[Change], list[str]]:
    """The nearest changes that can be made, and sentences on the rest. If `exact`, nothing near will do."""
    if platform.options is None:
        return list(changes), []
    kept, sentences = [], []
    for change in changes:
        key, _, entry = change.setting.partition(".")
        if (found := platform.option(change.setting)) is None:
            what = f"a hard threshold on {entry}" if key == "evictionHard" else f"`{change.setting}`"
            what = f"a reserve of {entry}" if key == TOTAL else what
            instead = next(text for start, text in platform.instead.items() if change.setting.startswith(start))
            sentences.append((what, instead))
            continue
        name, option = found
        nearest = change.value if key == TOTAL or change.value in ("", "0%") else option.nearest(change.value)
        if nearest == change.value or not (exact or nearest == change.now):
            kept.append(replace(change, value=nearest))
        else:
            back = "Leave that option out to get its default." if exact else ""
            sentences.append((f"`{name}` at {change.value}, since it must be {option.range}", back))
    if not sentences:
        return kept, []
    lacking, offers = (dict.fromkeys(each) for each in zip(*sentences, strict=True))
    return kept, [f"{platform.title} does not take {' or '.join(lacking)}.", *filter(None, offers)]
