"""The one fix for a container. tests/lab/test_advice.py follows it on a real node."""

import dataclasses
import json
import random
import shlex

import pytest
from msgspec.structs import replace

from kube_headroom.assessment.knowledge import knowledge_of
from kube_headroom.assessment.workloads.fix import AtLimit, Step, Unknown
from kube_headroom.facts.workload import Workload
from kube_headroom.history.history import History
from kube_headroom.history.incidents import Incident, Kind, Victim
from kube_headroom.history.saved import merge, pack
from kube_headroom.history.shortage import Cause, MemoryKind
from kube_headroom.report.answer import node_answers
from kube_headroom.report.data import node_data
from kube_headroom.units.resources import MI
from kube_headroom.wording.remedies import fix_command, fix_words
from support.replicas import POLL, START, Replica, Replicas, growing

LEAK = growing(200, 150)
MAIN = Cause(workload=Workload("default", "Deployment", "shop"), container="main", sure=True)


def neighbour(size, node="a", **traits):
    return Replica(f"db-{node}", node, ("StatefulSet", "db"), rss=size, **traits)


def test_a_leak_is_limited_by_what_it_used_before_and_not_by_what_is_free():
    fixes = [Replicas(Replica("one", rss=LEAK), neighbour(size)).fix() for size in (100, 900, 2000)]
    (command,) = set(map(fix_command, fixes))
    assert command == "kubectl set resources deployment/shop -n default -c main --limits=memory=384Mi"


@pytest.mark.parametrize("seed", range(8))
def test_the_pauses_of_a_leak_in_bursts_are_not_taken_for_rest(seed):
    chance, bursts = random.Random(seed), [(600, 0)]
    for _ in range(200):
        bursts.append((bursts[-1][0] + chance.uniform(10, 45), chance.uniform(15, 70)))
    fix = Replicas(Replica("one", rss=lambda time: 25 + sum(size for at, size in bursts if at < time))).fix()
    assert 25 < fix.size / MI <= 256


def test_every_node_and_screen_has_one_command_from_the_first_warning_until_after_the_eviction():
    cluster = Replicas(Replica("one", rss=LEAK), Replica("two", "b", rss=growing(210, 170)), neighbour(1000, "b"))
    cluster.until_a_cause("b")
    commands = []
    while not cluster.audit.assessments["b"].outlooks["memory"].met:
        cluster.poll()
        for assessment in cluster.audit.assessments.values():
            commands += [command for each in node_answers(assessment) for command in each.commands]
            commands += [command for each in node_data(assessment)["findings"] for command in each.get("commands", ())]
    cause = cluster.cause("b")
    del cluster.replicas[:2]
    cluster.poll()
    assert len(commands) > 20
    assert {each for each in commands if " delete " not in each} == {fix_command(cluster.audit.fix_for(cause))}


@pytest.mark.parametrize(("owner", "comes_back"), [(("Deployment", "shop"), True), (("Job", "once"), False)])
def test_with_minutes_left_the_pod_is_replaced_before_any_rollout(owner, comes_back):
    cluster = Replicas(Replica("one", owner=owner, rss=LEAK))
    cluster.until_a_cause()
    assert " delete " not in str(node_answers(cluster.audit.assessments["a"])[0].commands)
    while cluster.audit.assessments["a"].outlooks["memory"].time_left > 300:
        cluster.poll()
    (answer,) = node_answers(cluster.audit.assessments["a"])
    assert answer.facts["What to do"].startswith("First delete the cause's pod") == comes_back
    assert list(answer.commands[:1]) == (["kubectl delete pod one -n default"] if comes_back else [])


def test_the_limit_is_above_what_a_well_replica_uses_on_another_node():
    assert Replicas(Replica("one", rss=LEAK), Replica("leader", "b", rss=900)).fix().size > 900 * MI


def test_the_limit_is_above_an_earlier_peak():
    assert Replicas(Replica("one", rss=lambda time: 700 if 200 < time < 260 else LEAK(time))).fix().size > 700 * MI


def test_a_limit_that_does_not_fit_on_another_node_of_the_workload_is_not_proposed():
    others = [Replica(f"other-{number}", "b", rss=200) for number in range(3)]
    fix = Replicas(Replica("one", rss=LEAK), *others, neighbour(2500, "b")).fix()
    assert (fix.step, fix.node, fix_command(fix)) == (Step.MAKE_ROOM, "b", "")
    assert fix.lacking == (3 * 384 + 2500 - 3496) * MI
    assert "a larger node or fewer neighbours" in fix_words(fix)


def test_without_a_request_one_is_set_with_the_limit_and_must_be_schedulable():
    def fix(requested):
        return Replicas(Replica("one", rss=LEAK, request=None), neighbour(100, request=requested)).fix()

    assert fix_command(fix(3000)).endswith("--requests=memory=256Mi --limits=memory=384Mi")
    assert (fix(3400).step, fix(3400).lacking) == (Step.MAKE_ROOM, (3400 + 256 - 3496) * MI)


def test_the_limit_is_never_below_the_request():
    assert Replicas(Replica("one", rss=LEAK, request=1000)).fix().size == 1000 * MI


@pytest.mark.parametrize("first", [20, 1200])
def test_a_container_that_has_grown_ever_since_it_was_first_seen_gets_no_number(first):
    fix = Replicas(Replica("one", rss=growing(first, 150, after=0))).fix()
    assert (fix.unknown, fix_command(fix)) == (Unknown.NEVER_WELL, "")
    assert "No size is given" in fix_words(fix)


def test_the_time_of_an_init_container_is_not_taken_for_rest():
    cluster = Replicas(Replica("one", rss=growing(100, 300, after=400), init_seconds=400))
    assert cluster.fix().unknown == Unknown.NEVER_WELL


def test_a_shard_gives_no_number():
    cluster = Replicas(Replica("one", rss=LEAK), Replica("two", "b", rss=200), owns=lambda node: node == "a")
    assert cluster.fix().unknown == Unknown.SHARD


def test_a_restart_keeps_the_fix_and_two_exporters_settle_on_the_higher_need():
    low, high = Replicas(Replica("one", rss=LEAK)), Replicas(Replica("one", rss=growing(400, 150)))
    command = fix_command(high.fix())
    assert fix_command(low.fix()) != command
    copies = [b"".join(pack(each.audit.history, START, MI)) for each in (low, high)]
    for cluster, copy in zip((high, low), copies, strict=True):
        list(merge(cluster.audit.history, copy, START, lambda node: False))
        cluster.poll()
        assert fix_command(cluster.fix()) == command
    list(merge(restarted := History(), copies[1], START, lambda node: True))
    assert [each.well for each in restarted.needs.values()] == [pytest.approx(400 * MI, abs=41 * MI)]


def test_healthy_workloads_are_not_kept():
    cluster = Replicas(Replica("one", rss=LEAK), neighbour(1000))
    cluster.until_a_cause()
    assert list(cluster.audit.history.needs) == [(Workload("default", "Deployment", "shop"), "main")]


def test_once_the_limit_is_set_it_is_not_proposed_again():
    cluster = Replicas(Replica("one", rss=LEAK))
    cause = cluster.until_a_cause()
    cluster.replicas = [Replica("next", rss=200, limit=384)]
    cluster.poll()
    assert cluster.audit.fix_for(cause).step == Step.MEND


def test_a_rollout_that_has_not_replaced_the_leaking_pod_bounds_nothing():
    cluster = Replicas(Replica("one", rss=LEAK))
    cause = cluster.until_a_cause()
    cluster.replicas.append(Replica("two", rss=200, limit=384, starts=cluster.time))
    cluster.poll()
    fix = cluster.audit.fix_for(cause)
    assert "but pod one does not" in fix_words(fix)
    assert fix_command(fix) == "kubectl delete pod one -n default"


def test_page_cache_is_limited_with_room_above_the_processes_but_only_once_shared_memory_is_ruled_out():
    fix = Replicas(Replica("one", rss=300, cache=growing(0, 150, after=0))).fix()
    assert fix.step == Step.LIMIT
    assert 600 <= fix.size / MI < 1000
    assert fix_words(fix).startswith("First compare `shmem`")
    assert "kubectl set resources" in fix_command(fix)
    assert not shlex.split(fix_command(fix), comments=True)


def test_a_volume_in_memory_gets_a_size_limit_and_is_never_taken_for_cache_while_its_figure_lags():
    cluster, kinds = Replicas(Replica("one", rss=40, volume=growing(80, 900, after=600))), set()
    while cluster.time < 800:
        cluster.poll()
        kinds.add(cluster.cause() and cluster.cause().kind)
    assert kinds == {None, MemoryKind.VOLUME}
    *start, patch = shlex.split(fix_command(cluster.fix()))
    assert start == ["kubectl", "patch", "deployment/shop", "-n", "default", "-p"]
    (volume,) = json.loads(patch)["spec"]["template"]["spec"]["volumes"]
    assert volume["name"] == "shm"
    assert 80 < int(volume["emptyDir"]["sizeLimit"].removesuffix("Mi")) <= 256


def test_a_pod_that_starts_beside_an_old_leak_outside_pods_is_not_blamed():
    late = neighbour(lambda time: 20 if time < 3020 else 400, starts=3000)
    cluster = Replicas(late, outside=lambda time: min(3400, growing(0, 300)(time)))
    while cluster.time < 3100:
        cluster.poll()
    assert (cluster.cause().part, cluster.cause().sure) == ("other", True)
    assert "no reserve holds a leak" in fix_words(cluster.fix())


def test_a_pod_that_starts_within_its_request_on_a_full_node_is_not_the_cause():
    late = neighbour(lambda time: 20 if time < 3020 else 400, request=512, starts=3000)
    cluster = Replicas(Replica("one", rss=40, volume=3100), late)
    while cluster.time < 3100:
        cluster.poll()
    assert (cluster.cause().workload, cluster.cause().volume) == (MAIN.workload, "shm")
    assert fix_words(cluster.fix()).startswith("Give volume shm of default/Deployment/shop a sizeLimit. No size")


def test_a_suspect_is_not_limited():
    cluster = Replicas(Replica("one", rss=3300))
    cluster.poll()
    (answer,) = node_answers(cluster.audit.assessments["a"])
    assert answer.facts["What to do"].startswith("Ask its owners")
    assert not answer.commands


def test_a_container_at_its_own_limit_gets_more_only_if_it_does_not_leak_and_more_fits():
    def fix(at_limit, beside):
        cluster = Replicas(Replica("one", rss=500, request=512, limit=512), neighbour(beside))
        cluster.poll()
        return cluster.audit.fix_for(MAIN, at_limit=at_limit)

    assert fix_command(fix(AtLimit.NEEDS_MORE, 100)).endswith("--requests=memory=768Mi --limits=memory=768Mi")
    assert fix(AtLimit.NEEDS_MORE, 2800).step == Step.MAKE_ROOM
    assert fix_words(fix(AtLimit.LEAKS, 100)).startswith("Mend the leak in container main")


def test_a_limit_is_raised_once_for_the_kills_at_the_old_one():
    cluster = Replicas(Replica("one", rss=500, limit=768))
    cluster.poll()
    victim = Victim(namespace="default", pod="old", container="main", workload=MAIN.workload, limit=512 * MI)
    kill = Incident(id="1", kind=Kind.CONTAINER_OOM, time=START, node="a", victim=victim)
    cluster.audit.history.incidents.set("a", [kill])
    assert cluster.audit.fix_for(MAIN, at_limit=AtLimit.NEEDS_MORE).step == Step.RAISED


def test_a_command_that_asks_the_exporter_gets_its_fix_for_a_container_at_its_own_limit():
    cluster = Replicas(Replica("one", rss=500, limit=512))
    cluster.poll()
    victim = Victim(namespace="default", pod="one", container="main", workload=MAIN.workload, limit=512 * MI)
    kill = Incident(id="1", kind=Kind.CONTAINER_OOM, time=START, noticed=START, node="a", victim=victim, cause=MAIN)
    exporter = cluster.audit
    exporter.incidents.set("a", [kill, replace(kill, id="2", time=START - 1200)])
    known = knowledge_of(list(exporter.assessments.values()), exporter.incidents, exporter.fix_for)
    assert fix_command(known.fix_for(MAIN, "memory", AtLimit.UNKNOWN)).endswith("--limits=memory=768Mi")


def test_a_limit_that_a_volume_in_memory_has_filled_is_not_raised():
    cluster = Replicas(Replica("one", rss=40, volume=450, limit=512))
    cluster.poll()
    fix = cluster.audit.fix_for(MAIN, at_limit=AtLimit.NEEDS_MORE)
    assert fix_words(fix).startswith("Give volume shm of default/Deployment/shop a sizeLimit. No size")


def test_two_leaks_on_one_node_each_get_their_limit():
    cluster = Replicas(Replica("one", rss=LEAK), neighbour(growing(1000, 200)))
    while not (cluster.time and cluster.audit.assessments["a"].outlooks["memory"].met):
        cluster.poll()
    (answer,) = node_answers(cluster.audit.assessments["a"])
    assert {command.split()[3] for command in answer.commands[-2:]} == {"deployment/shop", "statefulset/db"}


@pytest.mark.parametrize(
    ("traits", "where"),
    [
        ({"owner": None}, "create the Pod anew"),
        ({"owner": ("Job", "once")}, "create the Job anew"),
        ({"owner": ("Node", "a"), "meta": {"annotations": {"kubernetes.io/config.mirror": "one"}}}, "staticPodPath"),
        ({"owner": ("StrimziPodSet", "kafka")}, "its StrimziPodSet"),
    ],
)
def test_an_owner_that_kubectl_cannot_change_gets_a_piece_of_manifest(traits, where):
    fix = Replicas(Replica("one", rss=LEAK, **traits)).fix()
    assert not fix_command(fix)
    assert '{"containers": [{"name": "main", "resources": {"limits": {"memory": "384Mi"}}}]}' in fix_words(fix)
    assert where in fix_words(fix)


def test_a_name_stays_one_word_of_the_command():
    name = "x'; touch /tmp/owned $(id) `id`"
    assert shlex.split(fix_command(Replicas(Replica("one", owner=("DaemonSet", name), rss=LEAK)).fix()))[3] == (
        f"daemonset/{name}"
    )


def after_a_release(*replicas, seconds=1800):
    """The fix for an earlier leak from 200Mi, once these have taken the leaking pod's place."""
    world = Replicas(Replica("shop-1", rss=LEAK))
    cause = world.until_a_cause()
    world.replicas[:] = [dataclasses.replace(each, starts=world.time) for each in replicas]
    for _ in range(seconds // POLL):
        world.poll()
    return world, cause


def test_a_limit_is_never_below_what_a_replica_now_rests_at():
    world, cause = after_a_release(Replica("shop-2", rss=1500))
    assert world.audit.fix_for(cause).size > 1500 * MI


def test_a_replica_that_leaks_again_does_not_raise_the_limit():
    world, cause = after_a_release(Replica("shop-2", rss=growing(200, 20, after=1200)))
    assert 200 * MI < world.audit.fix_for(cause).size < 400 * MI


def test_no_command_names_a_volume_that_the_workload_no_longer_has():
    world = Replicas(Replica("shop-1", rss=100, volume=growing(20, 100)))
    cause = world.until_a_cause()
    assert fix_command(world.audit.fix_for(cause))
    world.replicas[:] = [Replica("shop-2", rss=100, starts=world.time)]
    world.poll()
    assert (fix := world.audit.fix_for(cause)).step == Step.CHANGED
    assert not fix_command(fix)


def test_a_volumes_size_covers_what_an_init_container_put_there():
    class Preloaded(Replica):
        def summary(self, time):
            pod = super().summary(time)
            pod["memory"] = pod["memory"] | {"workingSetBytes": pod["memory"]["workingSetBytes"] + 600 * MI}
            pod["volume"][0]["usedBytes"] += 600 * MI
            return pod

    assert Replicas(Preloaded("shop-1", rss=100, volume=growing(20, 100))).fix().size > 620 * MI


def test_a_neighbour_that_leaked_earlier_is_not_counted_on_to_give_memory_back():
    world = Replicas(Replica("db-1", owner=("StatefulSet", "db"), rss=LEAK))
    world.until_a_cause()
    shop = Replica("shop-1", rss=growing(900, 30, after=world.time + 1800), starts=world.time)
    world.replicas[:] = [neighbour(2200, request=2200, starts=world.time), shop]
    for _ in range(400):
        world.poll()
        if (cause := world.cause()) and cause.sure and cause.workload.name == "shop":
            break
    assert world.audit.fix_for(cause).step == Step.MAKE_ROOM
