"""Has the official client run a credential plugin, in a short-lived child process.

The client then does not keep its 40 MB in the exporter, and a plugin that hangs can be stopped.
"""

import asyncio
import os
import signal
import sys
from contextlib import suppress

import msgspec

from kube_headroom.errors import HeadroomError
from kube_headroom.sources.api.login import Proof

PLUGIN_TIMEOUT_SECONDS = 120


async def ask_plugin(paths: list[str], context: str) -> Proof:
    # -P keeps the current folder off the child's import path.
    command = (sys.executable, "-P", "-m", "kube_headroom.sources.api.plugin_child", context, *paths)
    child = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE, start_new_session=True)
    try:
        output, _ = await asyncio.wait_for(child.communicate(), PLUGIN_TIMEOUT_SECONDS)
    except TimeoutError:
        raise HeadroomError(
            "its credential plugin did not finish; if it asks you to log in, run kubectl once first"
        ) from None
    finally:
        if child.returncode is None:
            _kill_with_plugin(child)
            await child.wait()
    answer: Proof | str = msgspec.json.decode(output, type=Proof | str)
    if isinstance(answer, str):
        raise HeadroomError(answer)
    return answer


def _kill_with_plugin(child: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)
