"""Finds every part of a document that is neither read nor known to be harmless."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase

from msgspec import Struct

from kube_headroom.facts.other_settings import COUNTS, KEYS, MAPS, other_settings
from kube_headroom.policy.document import HARMLESS_KEYS, Settings
from kube_headroom.policy.layers import EVERY_MAP
from kube_headroom.policy.source_location import SourceLocation
from kube_headroom.text import printable
from kube_headroom.yaml_text import KeyPath, find, split

_OF_POLICIES = {"parameters", "variants", "unlistedSettings", "asWritten"}
PREVIEWED = frozenset(Settings.__struct_encode_fields__) - _OF_POLICIES | KEYS
HARMLESS = f"{HARMLESS_KEYS} featureGates.RotateKubeletServerCertificate"
_SWITCHES = """cgroupsPerQOS cpuCFSQuota failSwapOn kernelMemcgNotification localStorageCapacityIsolation
mergeDefaultEvictionSettings protectKernelDefaults singleProcessOOMKill"""
_BARE = (*COUNTS, "imageGCHighThresholdPercent", "imageGCLowThresholdPercent", *_SWITCHES.split())
_TEXTS = ("reservedSystemCPUs", "containerLogMaxSize", "imageMinimumGCAge", "imageMaximumGCAge")

# One indent too many puts a setting under a harmless key. It is known by its name, as any platform spells it.
_SETTING = (
    r"(kube|system)-?reserved|reserved-?(system-?)?cpus|reservedResourcesConfig|(hard|soft)Eviction\w+|"
    r"eviction-?(hard|soft|minimum)[\w-]{0,20}|max-?pods\w{0,10}|pods-?per-?core|image-?(max\w{4})?gc[\w-]{1,30}|"
    r"pod-?(pids-?limit|max-?pids)|hugepages|enforce-?node-?allocatable|kubelet-?(arg|extra\w+|config)"
)
_AS_KEY = re.compile("|".join((_SETTING, *sorted(PREVIEWED))), re.IGNORECASE)
_IN_TEXT = re.compile(rf"""({_SETTING})["']?( ?[=:\]]| +["']?[\w.]{{1,30}}[=<])""", re.IGNORECASE)
_COPY_OF_ITSELF = "kubectl.kubernetes.io/last-applied-configuration"


class Doubt(Struct, frozen=True):
    """A part of a file that may bear on a kubelet, and that cannot be previewed."""

    location: SourceLocation
    why: str = "this is neither previewed nor known to be harmless"
    setting: tuple[str, str] | None = None  # a name and value; a kubelet that has them already is not in doubt

    def holds_for(self, running: Mapping[str, str]) -> bool:
        name, value = self.setting or ("", "")
        return not any(
            each == value and name.replace("-", "").lower() == key.removeprefix("gate.").lower()
            for key, each in running.items()
        )

    def __str__(self) -> str:
        return printable(f"in {self.location}: {self.why}")


def paths_in(names: Mapping[str, str]) -> set[KeyPath]:
    """From names that spaces part, by the dotted path above them. Any step may be a shell pattern."""
    return {split(above) + split(name) for above in names for name in names[above].split()}


def uncovered(
    value: object, location: SourceLocation, read: Collection[KeyPath], harmless: Collection[KeyPath]
) -> Iterator[Doubt]:
    name = str(location.path[-1]) if location.path else ""
    if () in read or value in (None, [], {}) or (value == "" and name != "staticPodPath"):
        return
    if () in harmless:
        yield from _misplaced(value, location)
    elif not (read or harmless) or not isinstance(value, dict | list):
        yield Doubt(location, setting=(name, value) if isinstance(value, str) else None)
    else:
        for step, each in _items(value):
            below = ({path[1:] for path in paths if fnmatchcase(str(step), path[0])} for paths in (read, harmless))
            yield from uncovered(each, location.at(step), *below)


def malformed(settings: Settings, location: SourceLocation) -> Iterator[Doubt]:
    for key, value in settings.as_written.items():
        entries = len(value) if key in MAPS and isinstance(value, dict) else 1
        if key in KEYS and len(other_settings({key: value})) != entries:
            yield Doubt(location.at(key), f"this value of {key} cannot be previewed")


def mistyped(location: SourceLocation) -> Iterator[Doubt]:
    """We read any value as text, but a kubelet does not start with a number for text, or with text for a number."""
    _, settings = find(location.text, location.document, location.path)
    for key, value in _items(settings):
        if key in _BARE and isinstance(value, str):
            yield Doubt(location.at(key), "a kubelet takes only a number or a boolean here, without quotes")
        elif key in _TEXTS and isinstance(value, int | float):
            yield Doubt(location.at(key), "a kubelet takes this number only in quotes")
        for entry in (entry for entry, each in _items(value) if key in EVERY_MAP and isinstance(each, int | float)):
            yield Doubt(location.at(key, entry), "a kubelet takes this number only in quotes")


def in_profile(settings: Settings, location: SourceLocation) -> Iterator[Doubt]:
    read = {(key,) for key in (*type(settings).__struct_encode_fields__, *KEYS)}
    yield from uncovered(settings.as_written, location, read, paths_in({"": HARMLESS}))
    yield from malformed(settings, location)
    for index, variant in enumerate(settings.variants):
        yield from in_profile(variant, location.at("variants", index))


def _misplaced(value: object, location: SourceLocation) -> Iterator[Doubt]:
    why = "this looks like a kubelet setting, but is not where settings are read"
    if isinstance(value, str) and _IN_TEXT.search(value):
        yield Doubt(location, why)
    for step, each in _items(value):
        if _AS_KEY.fullmatch(str(step).rpartition("/")[2]):
            yield Doubt(location.at(step), why)
        elif step != _COPY_OF_ITSELF:
            yield from _misplaced(each, location.at(step))


def _items(value: object) -> Iterable[tuple[str | int, object]]:
    return value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
