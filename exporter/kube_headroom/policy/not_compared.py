"""Names the keys of a policy that are taken but not compared, so that none passes in silence."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from kube_headroom.facts.other_settings import other_settings
from kube_headroom.policy.document import Settings
from kube_headroom.policy.forms.coverage import Doubt
from kube_headroom.policy.kubelet_keys import OTHER_KUBELET_KEYS
from kube_headroom.policy.library import PolicyDocuments
from kube_headroom.policy.overlay import Overlay
from kube_headroom.text import printable, shorten


def not_compared(documents: PolicyDocuments, overlays: Iterable[Overlay], doubts: Iterable[Doubt]) -> list[str]:
    """One sentence for each file that has such keys."""
    keys: dict[str, set[str]] = {}
    for document, location in documents:
        keys.setdefault(Path(location.file).name, set()).update(*map(_keys, document.profile))
    for overlay in overlays:
        keys.setdefault(overlay.file, set()).update(_keys(overlay.settings))
    for where in (each.location for each in doubts):
        named = keys.setdefault(Path(where.file).name, set())
        if named.isdisjoint(where.path):
            named.add(where.keys or f"line {where.line}")
    return [
        printable(f"Not compared, in {file}: {shorten(', '.join(sorted(each)), 2000)}.")
        for file, each in keys.items()
        if each
    ]


def _keys(settings: Settings) -> Iterator[str]:
    for key, value in settings.as_written.items():
        if (
            key in OTHER_KUBELET_KEYS
            and key not in ("apiVersion", "kind")
            and value != {}
            and not other_settings({key: value})
        ):
            yield key
    for key in ("evictionHard", "evictionSoft"):  # the kubelet copies these from another disk's
        yield from (f"{key}.{each}" for each in settings.as_written.get(key, ()) if each.startswith("containerfs"))
    for variant in settings.variants:
        yield from _keys(variant)
