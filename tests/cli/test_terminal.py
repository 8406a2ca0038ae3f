"""Help, completion, colour, width, and text that must stay text."""

import json
import re
import subprocess
import sys

import pytest

from kube_headroom import __version__
from kube_headroom.cli.main import COMMANDS
from support.captures import CAPTURES, varied
from support.command import HOSTILE, command, hostile_capture, refusal

COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@pytest.fixture
def terminal(monkeypatch):
    for name, value in {"TTY_COMPATIBLE": "1", "TERM": "xterm-256color", "COLUMNS": "80"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("NO_COLOR", raising=False)


def test_version():
    assert command("--version").stdout == f"kube-headroom {__version__}\n"


@pytest.mark.parametrize("name", [each.__name__ for each in COMMANDS])
def test_help_has_examples_under_the_name_that_was_typed(name):
    text = command(name, "-h", program="/usr/local/bin/kubectl-headroom").stdout
    assert text.startswith(f"Usage: kubectl headroom {name}")
    assert f"kubectl headroom {name}" in text.partition("Example")[2]


def test_completion(monkeypatch):
    words = {"_KUBE_HEADROOM_COMPLETE": "complete_bash", "COMP_WORDS": "kube-headroom check --so", "COMP_CWORD": "2"}
    for name, value in words.items():
        monkeypatch.setenv(name, value)
    assert command().stdout.split() == ["--sort"]


def test_the_plugin_offers_no_completion_script_that_would_replace_kubectls():
    assert "--install-completion" in command("-h").stdout
    assert "--install-completion" not in command("-h", program="kubectl-headroom").stdout


def test_files_need_no_network_library():
    script = "import sys\nfrom kube_headroom.cli.main import main\ntry: main()\nfinally: print(*sys.modules)"
    child = subprocess.run(
        [sys.executable, "-c", script, "check", CAPTURES / "image-gc"], capture_output=True, text=True
    )
    loaded = set(child.stdout.splitlines()[-1].split())
    assert "kube_headroom.audit" in loaded
    assert not loaded & {"aiohttp", "kubernetes", "jinja2", "prometheus_client"}


def test_the_exporter_starts_without_what_only_a_terminal_or_a_page_needs():
    script = "import sys, kube_headroom.cli.main, kube_headroom.server.serving; print(*sys.modules)"
    loaded = set(subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split())
    assert "kube_headroom.server.page" in loaded
    assert not loaded & {"rich", "jinja2", "markupsafe"}


@pytest.mark.parametrize("arguments", [("check",), ("explain", "ip-10")])
def test_a_long_name_fits_80_columns(tmp_path, terminal, arguments):
    name = "ip-10-100-123-234.eu-central-1.compute.internal"
    folder = varied(
        tmp_path,
        node=lambda node: node["metadata"].update(name=name),
        summary=lambda summary: summary["node"].update(nodeName=name),
        pods=lambda pods: [pod["spec"].update(nodeName=name) for pod in pods["items"]],
    )
    text = command(*arguments, folder, "--profile", "bizfly").stdout
    assert COLOUR.search(text)
    assert name in text
    assert max(map(len, COLOUR.sub("", text).splitlines())) <= 80


def test_no_escapes_in_a_pipe_or_with_no_color(monkeypatch, request):
    assert "\x1b" not in command("check", CAPTURES / "image-gc").stdout
    request.getfixturevalue("terminal")
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in command("check", CAPTURES / "image-gc").stdout


@pytest.mark.parametrize("arguments", [("check",), ("explain", HOSTILE)], ids=["check", "explain"])
def test_names_stay_text(tmp_path, terminal, arguments):
    text = COLOUR.sub("", command(*arguments, hostile_capture(tmp_path)).stdout)
    assert "\\n<script>alert(1)</script>[bold" in text
    assert "\\x1b[2J" in text
    assert text.replace("\n", "").isprintable()
    assert not re.search("^<script>", text, re.MULTILINE)


def test_names_stay_text_in_json_and_in_errors(tmp_path):
    folder = hostile_capture(tmp_path)
    text = command("check", folder, "-o", "json").stdout
    assert text.isascii()
    assert json.loads(text)["nodes"][0]["name"] == HOSTILE
    assert refusal("explain", "other", folder).strip().isprintable()
