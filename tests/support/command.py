"""Runs the command line inside the test's process, which is much quicker than a child."""

import asyncio
import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

from kube_headroom.cli.main import main
from support.captures import varied
from support.program import Outcome

# Quotes, a line break, markup for HTML and for rich, and terminal escapes in their 7-bit and 8-bit forms.
HOSTILE = "a\"'\n<script>alert(1)</script>[bold red]{{7*7}}\x1b]0;title\x07\x1b[2J\x9b31m\u202e&#?/.."


def command(*arguments, program="kube-headroom"):
    stdout, stderr = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
    code = 0
    with patch.object(sys, "argv", [program, *map(str, arguments)]), redirect_stdout(stdout), redirect_stderr(stderr):
        try:
            main()
        except SystemExit as stop:
            code = stop.code or 0
    stdout.flush()
    return Outcome(code, stdout.buffer.getvalue().decode(), stderr.getvalue())


async def live_command(*arguments):
    """In a thread, since the event loop serves the simulated cluster."""
    return await asyncio.to_thread(command, *arguments)


def report(*arguments):
    """What `check -o json` prints."""
    outcome = command("check", "-o", "json", *arguments)
    assert outcome.stdout, outcome.stderr
    return json.loads(outcome.stdout)


def refusal(*arguments):
    """The one line of a command that must exit 2."""
    outcome = command(*arguments)
    assert outcome.code == 2, outcome
    assert outcome.stderr.count("\n") == 1, outcome.stderr
    return outcome.stderr


def words(text):
    """With single spaces, so that a test does not depend on wrapping or the widths of columns."""
    return " ".join(text.split())


def hostile_capture(folder):
    """A capture with HOSTILE in every name and label that is shown."""

    def node(node):
        node["metadata"]["name"] = HOSTILE
        node["metadata"]["labels"] |= {"karpenter.sh/nodepool": HOSTILE, "node.kubernetes.io/instance-type": HOSTILE}
        node["status"]["nodeInfo"] |= {"osImage": HOSTILE, "kubeletVersion": HOSTILE}

    def pods(pods):
        for pod in pods["items"]:
            pod["spec"]["nodeName"] = HOSTILE
            pod["metadata"] |= {"name": HOSTILE, "namespace": HOSTILE, "finalizers": [HOSTILE]}
            pod["metadata"]["deletionTimestamp"] = "2020-01-01T00:00:00Z"

    return varied(folder, node=node, pods=pods, summary=lambda summary: summary["node"].update(nodeName=HOSTILE))
