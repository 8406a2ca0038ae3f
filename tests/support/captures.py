"""Replies of real kubelets, and ways to vary them."""

import json
import shutil
from pathlib import Path

from kube_headroom.audit import audit_once
from kube_headroom.metrics.exposition import render_audit
from kube_headroom.policy.policy import load_policy
from support.saved_objects import read_paths
from support.series import Series

CAPTURES = Path(__file__).parent.parent / "captures"
NAMES = ("before-eviction", "after-eviction", "image-gc", "odd-config")


def read(capture, part):
    return json.loads((CAPTURES / capture / f"{part}.json").read_text())


def varied(folder, capture="before-eviction", **edits):
    """A copy of a capture. Each keyword names a file, and gives a function that edits it or None to leave it out."""
    copy = Path(shutil.copytree(CAPTURES / capture, folder / capture))
    (copy / "describe.txt").unlink(missing_ok=True)
    for part, edit in edits.items():
        path = next(copy.glob(f"{part}.*"))
        if edit is None:
            path.unlink()
        else:
            content = json.loads(path.read_text())
            edit(content)
            path.write_text(json.dumps(content))
    return copy


def series_of(*paths, profile=None):
    return Series(render_audit(audit_once(read_paths(list(paths)), load_policy(profile=profile))))
