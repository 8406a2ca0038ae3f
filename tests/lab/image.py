"""Packs what the Dockerfile would, with no Docker: this machine's Python, and the wheel with its dependencies."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from lab.driver import SCRIPT
from support.rule_files import REPOSITORY, run

NAME, TAG = "lab.invalid/kube-headroom", "test"
PREFIX = "opt/kube-headroom"
UNUSED_STDLIB = ("__pycache__", "*-packages", "test", "config-*", "ensurepip", "idlelib", "lib2to3", "*tkinter*")


def build(folder):
    """Returns the image archive."""
    root = folder / "root"
    python = Path(sys.executable).resolve()
    stdlib = Path(sysconfig.get_path("stdlib"))
    shutil.copytree(stdlib, _under(root, stdlib), ignore=shutil.ignore_patterns(*UNUSED_STDLIB))
    shutil.copy(python, _under(root, python))

    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, REPOSITORY)
    (wheel,) = folder.glob("*.whl")
    options = ("--no-compile", "--constraint", REPOSITORY / "requirements.lock", "--target", root / PREFIX)
    run(sys.executable, "-m", "pip", "--python", python, "install", *options, wheel)
    run(python, "-m", "compileall", "-q", root)

    linked = subprocess.run(["ldd", python, *root.rglob("*.so")], capture_output=True, text=True, check=False).stdout
    for library in set(re.findall(r"(/\S+) \(0x", linked)):
        if not Path(library).is_relative_to(root):
            shutil.copy(library, _under(root, Path(library)))

    archive = folder / "kube-headroom.tar"
    with archive.open("wb") as output:
        subprocess.run([SCRIPT, "image", f"{NAME}:{TAG}", root, json.dumps(_config())], stdout=output, check=True)
    return archive


def _under(root, path):
    copy = root / path.relative_to("/")
    copy.parent.mkdir(parents=True, exist_ok=True)
    return copy


def _config():
    said = dict(re.findall(r"(?m)^(USER|ENTRYPOINT|CMD) (.*)$", (REPOSITORY / "Dockerfile").read_text()))
    return {
        "User": said["USER"],
        "Entrypoint": json.loads(said["ENTRYPOINT"]),
        "Cmd": json.loads(said["CMD"]),
        "Env": [f"PATH=/{PREFIX}/bin", f"PYTHONPATH=/{PREFIX}", "PYTHONUNBUFFERED=1"],
    }
