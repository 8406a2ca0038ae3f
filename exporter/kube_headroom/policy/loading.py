"""From files to policy documents, and to the settings in platforms' own files."""

import json
import stat
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from kube_headroom.errors import HeadroomError
from kube_headroom.facts.other_settings import other_settings
from kube_headroom.policy.conversion import convert
from kube_headroom.policy.document import OTHER_KUBELET_KEYS, VERSION, PolicyDocument, Settings
from kube_headroom.policy.forms.coverage import Doubt
from kube_headroom.policy.forms.recognition import find_overlays, is_platform_document, rivals
from kube_headroom.policy.forms.texts import documents_in
from kube_headroom.policy.library import PolicyDocuments
from kube_headroom.policy.overlay import Overlay
from kube_headroom.policy.source_location import Allowance, SourceLocation
from kube_headroom.text import printable, shorten

MAX_BYTES = 1024**2  # for all files together; a ConfigMap holds no more
MAX_FILES = 256
SUFFIXES = (".yaml", ".yml", ".json")


def policy_files(paths: Sequence[Path]) -> list[Path]:
    """The files that these files and folders stand for, each once.

    In a folder, hidden entries are skipped: a mounted ConfigMap keeps its real files under `..data` and links to
    them by name. The links are returned unresolved, so that they still hold after Kubernetes swaps `..data`.
    """
    files: dict[object, Path] = {}
    try:
        for path in paths:
            for file in _folder(path) if stat.S_ISDIR(path.stat().st_mode) else [path]:
                files.setdefault(file.absolute(), file)
    except OSError as error:
        raise _unreadable(error) from None
    if len(files) > MAX_FILES:
        raise HeadroomError(f"the policy has {len(files)} files, past the limit of {MAX_FILES}")
    return list(files.values())


def read_files(files: Sequence[Path]) -> tuple[PolicyDocuments, list[Overlay], list[Doubt]]:
    policies: PolicyDocuments = []
    overlays: list[Overlay] = []
    doubts: list[Doubt] = []
    bytes_left, allowance = MAX_BYTES, Allowance()
    for file in files:
        name = printable(str(file))
        try:
            with file.open("rb") as stream:
                data = stream.read(bytes_left + 1)
        except OSError as error:
            raise _unreadable(error) from None
        bytes_left -= len(data)
        if bytes_left < 0:
            raise HeadroomError(f"{name}: the policy is past the size limit of 1 MiB for all its files")
        try:
            text = data.decode(json.detect_encoding(data))
            documents, in_text = documents_in(text, name)
        except UnicodeDecodeError as error:
            raise HeadroomError(f"{name}: byte {error.start} is not valid text; save the file as UTF-8") from None
        except HeadroomError as error:
            raise HeadroomError(f"{name}: {error}") from None
        if not text.strip():  # as a failed `adopt > policy.yaml` leaves it
            raise HeadroomError(f"{name}: the file is empty; for a policy that changes nothing, write {{}}")
        of_platforms = []
        for written, location in documents:
            if is_platform_document(written):
                of_platforms.append((written, location))
            else:
                policies.append((_policy_document(written, location, allowance), location))
        found, in_documents = find_overlays(of_platforms, allowance) if of_platforms else ([], [])
        overlays += found
        doubts += [*in_text, *in_documents]
    return policies, overlays, [*doubts, *rivals(overlays)]


def _folder(path: Path) -> list[Path]:
    shown = sorted(entry for entry in path.iterdir() if not entry.name.startswith(".") and entry.is_file())
    files = [entry for entry in shown if entry.suffix.lower() in SUFFIXES]
    if shown and not files:
        raise HeadroomError(f"{printable(str(path))}: no file in this folder ends in {', '.join(SUFFIXES)}")
    return files


def _unreadable(error: OSError) -> HeadroomError:
    return HeadroomError(printable(f"cannot read the policy {error.filename or ''}: {error.strerror}"))


def _policy_document(written: object, location: SourceLocation, allowance: Allowance) -> PolicyDocument:
    if isinstance(written, dict) and written.get("version") not in (None, str(VERSION)):
        raise location.at("version").error(f"this release reads only policies of version {VERSION}")
    document: PolicyDocument = convert(written, PolicyDocument, location, allowance)
    return document


def not_compared(documents: PolicyDocuments, overlays: Iterable[Overlay], doubts: Iterable[Doubt]) -> list[str]:
    """One sentence for each file with keys that are taken but not compared, so that none passes in silence."""
    keys: dict[str, set[str]] = {}
    for document, location in documents:
        keys.setdefault(Path(location.file).name, set()).update(*map(_uncompared_keys, document.profile))
    for overlay in overlays:
        keys.setdefault(overlay.file, set()).update(_uncompared_keys(overlay.settings))
    for where in (each.location for each in doubts):
        named = keys.setdefault(Path(where.file).name, set())
        if named.isdisjoint(where.path):
            named.add(where.keys or f"line {where.line}")
    return [
        printable(f"Not compared, in {file}: {shorten(', '.join(sorted(each)), 2000)}.")
        for file, each in keys.items()
        if each
    ]


def _uncompared_keys(settings: Settings) -> Iterator[str]:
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
        yield from _uncompared_keys(variant)
