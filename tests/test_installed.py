"""The package works away from the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.program import RunningExporter

ROOT = Path(__file__).parents[1]


@pytest.mark.programs
@pytest.mark.parametrize("origin", ["wheel", "git"])
async def test_the_demo_runs_when_installed(tmp_path, monkeypatch, origin):
    monkeypatch.chdir(tmp_path)
    pip = (sys.executable, "-m", "pip", "-q")
    package = f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", ROOT], check=True)
        (package,) = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "venv"], check=True)
    subprocess.run([*pip, "--python", "venv/bin/python", "install", "--no-compile", package], check=True)
    async with RunningExporter("demo", program=[tmp_path / "venv/bin/kube-headroom"]) as demo:
        assert (await demo.polled()).labels("info", "profile") == {"eks", "openshift"}
        assert (await demo.get("/"))[0] == 200
