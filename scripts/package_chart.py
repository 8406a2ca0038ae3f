"""Packages the chart so that it points at a published image, and its alerts at published runbooks."""

import argparse
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from kube_headroom import __version__

CHART = Path(__file__).parent.parent / "helm/kube-headroom"


def with_default(values: str, key: str, value: str) -> str:
    """Edits the text, so that `helm show values` keeps its comments."""
    changed, count = re.subn(rf"(?m)^  {key}: .*", lambda _: f"  {key}: {json.dumps(value)}", values)
    assert count == 1, key
    return changed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", help="REGISTRY/REPOSITORY, with no tag")
    parser.add_argument("source", help="the repository's address on GitHub")
    parser.add_argument("destination")
    given = parser.parse_args()
    registry, _, repository = given.image.partition("/")
    if not registry or not re.fullmatch(r"[a-z0-9._/-]+", repository):
        parser.error("IMAGE must be REGISTRY/REPOSITORY, in lower case and with no tag")
    if not given.source.startswith("https://"):
        parser.error("SOURCE must start with https://")
    runbooks = f"{given.source.rstrip('/')}/blob/v{__version__}/docs/runbooks"

    with tempfile.TemporaryDirectory() as folder:
        chart = shutil.copytree(CHART, Path(folder, CHART.name))
        values = (chart / "values.yaml").read_text()
        for key, value in {"registry": registry, "repository": repository, "runbookBase": runbooks}.items():
            values = with_default(values, key, value)
        (chart / "values.yaml").write_text(values)
        with (chart / "Chart.yaml").open("a") as description:
            description.write(f"sources: [{json.dumps(given.source)}]\n")
        subprocess.run(["helm", "package", chart, "--destination", given.destination], check=True)


if __name__ == "__main__":
    main()
