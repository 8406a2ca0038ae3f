"""Inputs after public reports of incidents: a pod, its events or the kernel's log, and seldom a Node."""

import json
import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.captures import CAPTURES
from support.command import HOSTILE, command, refusal, report, words

CASES = CAPTURES.parent / "cases" / "what-happened"
SAVE_NODE = "kubectl get node worker-1 -o json"
SAVE_ALL = "kubectl get nodes,pods,events -A -o json"
UID = "0b0b0b0b-0000-4000-8000-000000000001"
POD, EVENTS, DMESG, NODE = (
    (CASES / name).read_text()
    for name in (
        "describe-pod/evicted.txt",
        "events-text/get-events.txt",
        "kernel-log/dmesg.txt",
        "gc-runtime-timeout/describe.txt",
    )
)
NODE = NODE.partition("Events:")[0]
OOM_KILLED = """\
Name:         api-6d8858f5b-4khf2
Namespace:    apps
Node:         worker-1/192.0.2.10
Labels:       app=api
              pod-template-hash=6d8858f5b
Annotations:  kubectl.kubernetes.io/last-applied-configuration:
                {"apiVersion":"v1","kind":"Pod","metadata":{"name":"...
Status:       Running
Controlled By:  ReplicaSet/api-6d8858f5b
Containers:
  proxy:
    Image:          example.test/proxy:1
    State:          Running
    Limits:
      memory:  64Mi
  app:
    Container ID:   containerd://0123
    State:          Waiting
      Reason:       CrashLoopBackOff
    Last State:     Terminated
      Reason:       OOMKilled
      Exit Code:    137
      Started:      Sun, 01 Mar 2026 10:54:00 +0100
      Finished:     Sun, 01 Mar 2026 10:55:00 +0100
    Limits:
      cpu:     1
      memory:  300Mi
    Requests:
      memory:     100Mi
    Environment:  <none>
Volumes:
  settings:
    Type:      ConfigMap (a volume populated by a ConfigMap)
    Name:      other
QoS Class:     Burstable
"""


@pytest.fixture
def saved(tmp_path):
    def save(content, name="saved.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def incidents(*paths):
    result = report(*paths)
    by_node = {node["name"]: node["incidents"] for node in result["nodes"]} | result.get("missingNodes", {})
    return [each | {"node": name} for name, found in by_node.items() for each in found]


def told(*paths):
    return [(each["node"], each["kind"], each["victim"]) for each in incidents(*paths)]


@pytest.mark.parametrize(
    ("name", "code", "phrases"),
    [
        (
            "describe-pod/evicted.txt",
            1,
            ["on worker-1", "6m ago", "759.6Mi was free", "1Gi", "96Ki, so it is not the cause"],
        ),
        ("pods-alone/events.json", 1, ["apps/train-0 was evicted for memory", "09:55:00 UTC", SAVE_NODE]),
        ("pods-alone/evicted.json", 1, ["apps/api was evicted for disk space", "09:50:00 UTC", SAVE_NODE]),
        ("pods-alone/oomkilled.json", 1, ["killed container app of pod apps/api", "limit of 100Mi", SAVE_NODE]),
        (
            "events-text/get-events.txt",
            1,
            ["GC fell short", "Pod train-0 was evicted", "refused pod train-1", SAVE_ALL],
        ),
        ("dropped-in-silence/pod-and-node.txt", 1, ["worker-1 evicted a pod 6m ago", "not the cause"]),
        ("kernel-log/dmesg.txt", 1, ["java at its pod's memory limit of 1Gi", "did not run out", UID, "undated"]),
        ("victim-or-cause/cause.json", 1, ["5.77Gi", "7068Mi for pods", "no limit", "Cause apps/Pod/train"]),
        ("npd-oomkilling/node-and-event.json", 0, ["killed the process kubectl, since a cgroup met its memory limit"]),
        ("gc-runtime-timeout/describe.txt", 1, ["The container runtime did not answer"]),
        ("not-ready-reason/frozen.txt", 1, ["went silent after OOM kills", "holds back 100Mi"]),
        ("not-ready-reason/reserved-cgroup.txt", 1, ['"system-reserved" cgroup does not exist']),
        ("older-eviction/two-days.json", 0, ["Pod apps/api was evicted"]),
        ("older-eviction/undated.json", 0, ["Pod apps/api was evicted"]),
    ],
)
@pytest.mark.parametrize("verb", ["check", "explain"])
def test_the_answer(verb, name, code, phrases):
    outcome = command(verb, CASES / name)
    text = words(outcome.stdout)
    assert [phrase for phrase in phrases if phrase not in text] == [], outcome
    assert outcome.code == (code if verb == "check" else 0)
    assert [phrase for phrase in (" ok", " 0s ago", "1969", "1970") if phrase in text] == []


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        ("describe-pod/evicted.txt", ["1 eviction, on 1 node", "not the cause", SAVE_NODE]),
        ("pods-alone/events.json", ["apps/train-0", SAVE_NODE]),
        ("events-text/get-events.txt", ["4 incidents", "nodes that are not all named", SAVE_ALL]),
        ("kernel-log/dmesg.txt", [UID, "finds a pod by its UID", SAVE_ALL]),
    ],
)
def test_the_list_of_incidents(name, phrases):
    text = words(command("incidents", CASES / name).stdout)
    assert [phrase for phrase in phrases if phrase not in text] == []


@pytest.mark.parametrize("name", ["describe-pod/evicted.txt", "dropped-in-silence/pod-and-node.txt"])
def test_an_age_is_no_timestamp(name):
    outcome = command("check", "-o", "prometheus", CASES / name)
    assert (outcome.code, "incident_timestamp_seconds{" in outcome.stdout) == (1, False)


def test_a_runtime_that_hangs_needs_no_larger_disk():
    assert "grow the disk" not in words(command("explain", CASES / "gc-runtime-timeout/describe.txt").stdout)


def test_a_list_of_images_that_is_cut_short():
    text = words(command("explain", "g1", CASES / "gke-25-images", "--all").stdout)
    assert "may free up to 70Gi, since the Node lists only 25 of its images" in text
    assert "images in use" not in text


@pytest.mark.parametrize("name", ["dropped-in-silence/pod-and-node.txt", "older-eviction/two-days.json"])
def test_one_dead_pod_does_not_give_a_nodes_requests(name):
    assert report(CASES / name)["nodes"][0]["requests"] is None


HANDLINGS = {
    "CRLF and a BOM": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: f"PS C:\\Users\\me> kubectl get\n{text}\n".replace("\n", "\r\n").encode("utf-16"),
    "CR": lambda text: text.replace("\n", "\r"),
    "coloured": lambda text: re.sub("(Evicted|Warning|oom)", "\x1b[01;31m\x1b[K\\1\x1b[m\x1b[K", text),
    "indented": lambda text: textwrap.indent(text, "    "),
    "flattened": lambda text: "\n".join(" ".join(line.split()) for line in text.splitlines()),
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "between prompts": lambda text: f"[root@host ~]# kubectl get\n{text}\nme@host:~/work$ ",
    "in a ticket": lambda text: f"Hi, I see this:\n\n```console\n$ kubectl get\n{text}\n```\nAny idea why?\n",
    "quoted": lambda text: textwrap.indent(text, "> "),
}


@pytest.mark.parametrize("handling", HANDLINGS)
@pytest.mark.parametrize("text", [POD, OOM_KILLED, EVENTS, DMESG], ids=["evicted", "killed", "events", "dmesg"])
def test_however_it_was_saved(saved, text, handling):
    assert incidents(saved(HANDLINGS[handling](text))) == incidents(saved(text)) != []


def test_a_described_kill_has_its_own_containers_limit_and_its_time(saved):
    (kill,) = incidents(saved(OOM_KILLED))
    assert (kill["kind"], kill["time"]) == ("unknown_oom", 1772358900)  # 09:55 UTC
    assert "container app of pod apps/api-6d8858f5b-4khf2" in kill["message"]
    assert "limit of 300Mi" in kill["message"]
    assert "apps/Deployment/api" in kill["fix"]


def test_a_text_cut_before_the_limits_does_not_blame_the_node(saved):
    assert "without its container's limits" in refusal("check", saved(OOM_KILLED.rpartition("    Limits:")[0]))


def test_several_pods_and_a_fragment(saved):
    both = POD + "\n\n" + OOM_KILLED.replace("4khf2", "zzzzz").replace("worker-1", "worker-2")
    assert sorted(told(saved(both))) == [
        ("worker-1", "eviction", "apps/api-6d8858f5b-4khf2"),
        ("worker-2", "unknown_oom", "apps/api-6d8858f5b-zzzzz"),
    ]
    fragment = POD[POD.index("Status:") : POD.index("IP:")]
    assert told(saved(fragment)) == [("an unnamed node", "eviction", "(unnamed)")]


LOW = "The node was low on resource: memory."


@pytest.mark.parametrize(
    ("row", "node", "victim"),
    [
        (f"apps   4m11s   Warning   Evicted   pod/a   {LOW}", "an unnamed node", "apps/a"),
        (f"4m (x2 over 5m)   Warning   Evicted   Pod/a   {LOW}", "an unnamed node", "a"),
        (f"apps  4m  Warning  Evicted  pod/a     kubelet, n1  {LOW}  4m  1  a.17b8f0c2d3e4f5a6", "n1", "apps/a"),
        (f"  Warning  Evicted  <unknown>  kubelet, n1  {LOW}", "n1", "(unnamed)"),
    ],
)
def test_every_layout_of_events(saved, row, node, victim):
    assert told(saved(row)) == [(node, "eviction", victim)]


def test_an_eviction_in_several_files_is_told_once(saved):
    table = saved(f"10m  Warning  Evicted  pod/api  {LOW}", "events.txt")
    assert told(CASES / "pods-alone/evicted.json", table) == [("worker-1", "eviction", "apps/api")]


def test_a_pods_event_is_not_laid_at_the_only_node(saved):
    assert ("an unnamed node", "eviction", "train-0") in told(saved(NODE + EVENTS))
    assert ("worker-1", "image_gc", None) in told(saved(NODE + EVENTS))


def test_a_kill_on_another_node_than_the_saved_one(saved):
    path = saved(POD + NODE.replace("worker-1", "worker-2"))
    assert command("check", path).code == 1
    for verb in ("check", "explain"):
        assert "What happened on worker-1" in command(verb, path).stdout


def test_the_journal_gives_the_node_and_the_time_and_a_group_is_one_kill(saved):
    lines = [
        "oom-kill:constraint=CONSTRAINT_NONE,nodemask=(null),global_oom,task_memcg=/kubepods/x,task=sh,pid=7,uid=0",
        "Out of memory: Killed process 7 (sh) total-vm:1656kB, anon-rss:120kB",
        "Tasks in /kubepods/x are going to be killed due to memory.oom.group set",
        "Out of memory: Killed process 8 (sleep) total-vm:1656kB, anon-rss:120kB",
    ]
    journal = "".join(f"2026-03-01T10:55:00+0100 worker-1 kernel: {line}\n" for line in lines)
    found = incidents(saved(journal + DMESG), saved(NODE.replace("worker-1", "worker-1.example.test"), "node.txt"))
    assert [(each["node"], each["kind"], each["time"]) for each in found] == [
        ("worker-1.example.test", "node_oom", 1772358900),
        ("worker-1.example.test", "container_oom", None),
    ]


@pytest.mark.parametrize(
    ("text", "what", "instead"),
    [
        ('I0301 09:55:00.123456    812 eviction_manager.go:366] "Eviction manager"', "a kubelet's log", SAVE_ALL),
        ("Mar 01 09:55:00 worker-1 kubelet[812]: starting", "a kubelet's log", SAVE_ALL),
        ("NAME       CPU(cores)   CPU%   MEMORY(bytes)\nworker-1   90m   2%   700Mi", "`kubectl top`", "stats/summary"),
        ("[   12.345678] eth0: renamed from veth1", "the kernel's lines", SAVE_ALL),
        (f"1m  1  a  Pod  Warning  Evicted  kubelet, n1  {LOW}", "events in another layout", SAVE_ALL),
        ("       total        used        free\nMem:   7950   7800   150", "`free`", "stats/summary"),
        ("NAME   READY   STATUS    RESTARTS\napi    0/1     Evicted   0", "a table of pods", SAVE_ALL),
    ],
)
def test_what_is_not_read_is_named(saved, text, what, instead):
    answers = [refusal("check", saved(text)), command("check", saved(text), saved(NODE, "node.txt")).stdout]
    answers += [
        command(verb, saved(f"{other}\n{text}")).stdout for other in (NODE, POD) for verb in ("check", "explain")
    ]
    for answer in map(words, answers):
        assert what in answer
        assert instead in answer


def test_other_text_and_other_objects_are_counted(saved):
    objects = json.loads((CASES / "victim-or-cause/cause.json").read_text())
    objects["items"].append({"kind": "Service", "metadata": {"name": "a"}})
    path = saved(f"$ kubectl get\n{json.dumps(objects)}\nAny idea?\nThanks\n")
    notes = report(path)["notes"]
    assert f"Skipped 2 lines of other text, from line 3 of {path}." in notes
    assert "Objects of kind 'Service' are not read." in notes


def test_a_pod_that_shows_no_kill_is_not_a_pass(saved):
    assert SAVE_ALL in refusal("check", saved(OOM_KILLED.replace("OOMKilled", "Error")))


def test_a_command_that_needs_a_node_says_so():
    assert "kubectl get nodes" in refusal("adopt", CASES / "describe-pod/evicted.txt")


def test_names_stay_text(saved):
    events = (CASES / "pods-alone/events.json").read_text().replace('"worker-1"', json.dumps(HOSTILE))
    assert "\x1b" not in command("explain", saved(events)).stdout
    assert "node 'a;b' -o" in command("explain", saved(POD.replace("worker-1", "a;b"))).stdout


LINES = "".join((POD, OOM_KILLED, EVENTS, DMESG, NODE)).splitlines()
_cut = st.builds(lambda line, cut, noise: line[:cut] + noise, st.sampled_from(LINES), st.integers(0, 200), st.text())


@given(st.lists(st.sampled_from(LINES) | _cut, max_size=40), st.sampled_from(["check", "explain", "incidents"]))
def test_any_mixture_gives_an_answer_or_one_message(tmp_path_factory, lines, verb):
    (path := tmp_path_factory.mktemp("mixed") / "saved").write_text("\n".join(lines))
    outcome = command(verb, path)
    assert outcome.stderr.count("\n") == 1 if outcome.code == 2 else outcome.stdout.strip(), outcome
