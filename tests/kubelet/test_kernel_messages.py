"""The lines follow the format strings of mm/oom_kill.c and mm/memcontrol.c, in old and new kernels."""

import pytest

from kube_headroom.kubelet.kernel_messages import kernel_kill

UID = "0b0b0b0b-0000-4000-8000-000000000001"
POD = f"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{UID.replace('-', '_')}.slice"
CONTAINER = f"{POD}/cri-containerd-0123.scope"
KILLED = "Killed process 4242 (java) total-vm:4025563kB, anon-rss:1046160kB, file-rss:0kB"


def summary(full):
    where = f"MEMCG,nodemask=(null),oom_memcg={full}" if full else "NONE,nodemask=(null),global_oom"
    return f"oom-kill:constraint=CONSTRAINT_{where},task_memcg={CONTAINER},task=java,pid=4242,uid=1000"


@pytest.mark.parametrize(
    ("words", "scope", "uid"),
    [
        (summary(CONTAINER), "container", UID),
        (summary(POD), "pod", UID),
        (summary("/kubepods.slice"), "pods", UID),
        (summary("/kubepods/burstable"), "pods", UID),
        (summary("/system.slice"), "cgroup", UID),
        (summary(""), "node", UID),
        (f"Task in /kubepods/pod{UID}/0123 killed as a result of limit of /kubepods/pod{UID} {KILLED}", "pod", UID),
        (f"Memory cgroup out of memory: {KILLED}", "cgroup", ""),
        (f"Out of memory: Kill process 7 (sh) score 900 or sacrifice child\n{KILLED}", "node", ""),
        ("Out of memory: Kill process 4242 (java) score 900 or sacrifice child", "node", ""),
        (KILLED, "unknown", ""),
    ],
)
def test_what_ran_out(words, scope, uid):
    kill = kernel_kill(words)
    assert (kill.process, kill.pid, kill.scope, kill.pod_uid) == ("java", 4242, scope, uid)


def test_the_limit_is_that_of_memory_alone():
    counters = "kmem: usage 2016kB, limit 9007199254740988kB, failcnt 0 memory: usage 524288kB, limit 524288kB,"
    assert kernel_kill(f"{counters} {KILLED}").limit == 512 * 2**20


def test_other_lines_tell_of_no_kill():
    assert kernel_kill("oom_reaper: reaped process 4242 (java), now anon-rss:0kB") is None
