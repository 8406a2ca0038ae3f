"""Turns every failure into exit 2. Python, Typer and rich would exit 1, which means that there are findings."""

import errno
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

import typer

from kube_headroom.cli.messages import print_error
from kube_headroom.errors import HeadroomError, first_error

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def exit_2_on_failure() -> Iterator[None]:
    if sys.stdout is None:
        _fail("standard output is closed")
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except SystemExit as stop:
        if stop.code == 1 and stop.__context__ and not isinstance(stop.__context__, typer.Exit):
            _fail(None)  # a library has dealt with an error, such as a closed pipe
        raise
    except BrokenPipeError:
        _fail(None)  # as after `| head`, where a message would only be noise
    except HeadroomError as error:
        _fail(str(error))
    except MemoryError:
        _fail("there is not enough memory for this input")
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            _fail(f"cannot write {error.filename or 'the output'}: {error.strerror}")
        _fail_unexpectedly(first_error(error))


def _fail_unexpectedly(error: BaseException) -> NoReturn:
    """The error's own text is left out, since it may quote a token or a saved file."""
    with suppress(OSError):
        traceback.print_tb(error.__traceback__)
    _fail(f"an unexpected {type(error).__name__} stopped the command; please report it with the lines above")


def _fail(message: str | None) -> NoReturn:
    if message:
        with suppress(OSError):
            print_error(message)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            with suppress(OSError):
                stream.close()  # or Python would try again as it ends, and exit 120
    sys.exit(2)
