"""The facts in the kernel's words on an OOM kill: a whole report, or the line that node-problem-detector passes on."""

import re
from typing import Literal

from msgspec import Struct

# In old kernels, "Kill process" names the chosen one, and "Killed process" the one that died, which may be its child.
_VICTIMS = (
    re.compile(r"Killed process (?P<pid>\d{1,9})(?:, UID \d+,)? \((?P<name>.{1,64}?)\)(?:[ ,]|$)"),
    re.compile(r",task=(?P<name>.{1,64}?),pid=(?P<pid>\d{1,9})"),
    re.compile(r"Kill process (?P<pid>\d{1,9}) \((?P<name>.{1,64}?)\) score"),
)
_FULL_CGROUP = re.compile(r"oom_memcg=([^,\s]+),|as a result of limit of (\S+)")
_VICTIMS_CGROUP = re.compile(r"(?:task_memcg=|Task in )([^,\s]+)")
_POD = re.compile(r"pod([0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|[0-9a-f]{32})(?:\.slice)?(/.)?")
_ALL_PODS = re.compile(r"kubepods(?:[-/](?:burstable|besteffort))?(?:\.slice)?$")
_LIMIT = re.compile(r"\bmemory: usage \d+kB, limit (\d{1,16})kB")

# What ran out. "cgroup" is one that is not a pod's, or is not named.
Scope = Literal["node", "pods", "pod", "container", "cgroup", "unknown"]


class KernelKill(Struct, frozen=True, gc=False):
    process: str
    pid: int
    scope: Scope
    cgroup: str = ""  # the one that ran out
    limit: int | None = None  # of that cgroup
    pod_uid: str = ""  # the victim's


def kernel_kill(words: str) -> KernelKill | None:
    victim = next(filter(None, (each.search(words) for each in _VICTIMS)), None)
    if victim is None:
        return None
    full, own, limit = _FULL_CGROUP.search(words), _VICTIMS_CGROUP.search(words), _LIMIT.search(words)
    cgroup = full[1] or full[2] if full else ""
    pod = _POD.search(own[1] if own else cgroup)
    uid = pod[1].replace("_", "-") if pod else ""  # systemd's names cannot hold a dash
    size = int(limit[1]) * 1024 if limit else None
    return KernelKill(victim["name"], int(victim["pid"]), _scope(words, cgroup), cgroup, size, uid)


def _scope(words: str, cgroup: str) -> Scope:
    if pod := _POD.search(cgroup):
        return "container" if pod[2] else "pod"
    if _ALL_PODS.search(cgroup):
        return "pods"
    if cgroup or "Memory cgroup out of memory" in words or "CONSTRAINT_MEMCG" in words:
        return "cgroup"
    return "node" if "Out of memory" in words or "global_oom" in words else "unknown"
