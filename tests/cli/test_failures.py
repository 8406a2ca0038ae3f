"""Exit 1 means findings, so no failure may give it."""

import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

from kube_headroom.__main__ import start
from support.captures import CAPTURES
from support.command import command

CHECK = ("check", CAPTURES / "image-gc")


def run(arguments, stdout, stderr=subprocess.PIPE):
    program = [sys.executable, "-m", "kube_headroom", *arguments]
    child = subprocess.run(program, stdout=stdout, stderr=stderr, text=True)
    return child.returncode, child.stderr


@pytest.mark.parametrize("arguments", [CHECK, (*CHECK, "-o", "json"), ("--help",)], ids=["table", "json", "help"])
def test_a_closed_pipe(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        assert run(arguments, pipe) == (2, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's full device")
def test_a_full_disk():
    with Path("/dev/full").open("w") as full:
        assert run(CHECK, full) == (2, "kube-headroom: cannot write the output: No space left on device\n")
        assert run(("adopt", CAPTURES / "image-gc"), full, stderr=full) == (2, None)


@pytest.mark.parametrize("error", [KeyError("s3cret"), ExceptionGroup("tasks", [KeyError("s3cret")])])
def test_an_unexpected_error_is_named_but_not_quoted(error):
    with patch("kube_headroom.cli.look.look", side_effect=error):
        outcome = command(*CHECK)
    assert outcome.code == 2
    assert "unexpected KeyError" in outcome.stderr
    assert "s3cret" not in outcome.stderr


def test_ctrl_c_while_the_program_loads():
    with pytest.raises(SystemExit) as stop, patch("builtins.__import__", side_effect=KeyboardInterrupt):
        start()
    assert stop.value.code == 130


def test_no_standard_output(capsys):
    with pytest.raises(SystemExit) as stop, patch.object(sys, "stdout", None):
        start()
    assert (stop.value.code, capsys.readouterr().err) == (2, "kube-headroom: standard output is closed\n")
