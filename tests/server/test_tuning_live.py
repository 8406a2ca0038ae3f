"""The real program against the simulated cluster."""

from kube_headroom.demo.extras import add_extras
from kube_headroom.demo.machines import OPENSHIFT
from kube_headroom.demo.openshift import default_tuned, machine_config_pool, profile_object, tuned_object
from support.command import command, live_command
from support.series import Series

PROXY = ("--kubelet-access", "proxy")


def expected(series):
    return series.labels("tuned_profile_info", "expected", node="n")


def off_because(series):
    return series.labels("collector_error_info", "reason", collector="tuned")


def install_operator(cluster):
    cluster.put("tuneds", default_tuned())
    cluster.put("profiles", profile_object("n", "openshift-node"))


async def test_an_api_that_appears_later_and_a_right_that_comes_and_goes(site, serve):
    site.cluster.add_node("n", OPENSHIFT, pods=1)
    exporter = await serve(*PROXY)

    def unharmed(series):
        return series.value("allocatable", resource="cpu") == 3.5

    series = await exporter.until(lambda series: off_because(series) == {"not_found"} and unharmed(series))
    assert (series.value("collector_up", collector="tuned"), expected(series)) == (0, set())

    install_operator(site.cluster)  # with no MachineConfigPools, as under a hosted control plane
    series = await exporter.until(expected, always=unharmed)
    assert (series.value("collector_up", collector="tuned"), expected(series)) == (1, {"openshift-node"})

    site.forbidden.add("profiles")
    await exporter.until(lambda series: off_because(series) == {"forbidden"} and not expected(series), always=unharmed)
    site.forbidden.clear()
    await exporter.until(lambda series: not off_because(series) and expected(series), always=unharmed)


async def test_a_new_rule_that_tests_another_pod_label(site, serve):
    cluster = site.cluster
    cluster.add_node("n", OPENSHIFT, pods=1)
    install_operator(cluster)
    cluster.put("machineconfigpools", machine_config_pool("worker"))
    pod = cluster.get("pods", "app0-n", "default")
    pod["metadata"]["labels"] = {"first": "", "second": ""}
    cluster.put("pods", pod)

    def require(label):
        entry = {"profile": label, "priority": 10, "match": [{"label": label, "type": "pod"}]}
        cluster.put("tuneds", tuned_object("custom", entry))

    require("first")
    exporter = await serve(*PROXY)

    def never_the_fallback(series):
        return expected(series) != {"openshift-node"}

    await exporter.until(lambda series: expected(series) == {"first"}, always=never_the_fallback)
    require("second")
    series = await exporter.until(lambda series: expected(series) == {"second"}, always=never_the_fallback)
    assert series.value("finding", check="tuned_wrong_profile") == 1

    cluster.put("profiles", profile_object("n", "second"))
    await exporter.until(lambda series: not series.select("finding", check="tuned_wrong_profile"))
    cluster.delete("pods", pod)
    await exporter.until(lambda series: expected(series) == {"openshift-node"})


async def test_switched_off_it_asks_for_nothing(site, serve):
    add_extras(site.cluster)
    series = await (await serve(*PROXY, "--no-tuned")).polled()
    assert series.select("tuned_profile_info") == series.select("collector_up", collector="tuned") == []
    assert [path for _, path in site.api_requests if "openshift.io" in path] == []


async def test_the_demo_and_its_snapshot_give_the_same_answers(site, serve, tmp_path):
    add_extras(site.cluster)
    entry = {"profile": "by-pod", "priority": 5, "match": [{"label": "app", "value": "app0-x", "type": "pod"}]}
    site.cluster.put("tuneds", tuned_object("by-pod", entry))
    site.cluster.add_node("x-1", OPENSHIFT, pods=1)
    folder = tmp_path / "snapshot"
    taken = await live_command("snapshot", folder, "--kubeconfig", site.kubeconfig())
    assert taken.code == 0, taken.stderr
    saved = Series(command("check", folder, "-o", "prometheus").stdout)
    live = await (await serve(*PROXY)).until(lambda series: len(series.select("tuned_profile_info")) == 4)
    for series in (live, saved):
        assert {tuple(each.labels.values()) for each in series.select("tuned_profile_info")} == {
            ("openshift-worker", "openshift-node", "openshift-node"),
            ("openshift-database", "database", "database"),
            ("openshift-mistuned", "database", "openshift-node"),
            ("x-1", "by-pod", ""),
        }
        assert series.labels("finding", "node", check="tuned_wrong_profile") == {"openshift-mistuned"}
        assert series.labels("tuned_provider_info", "profile") == {"provider-aws"}
    assert not any("simulated-profile-text" in path.read_text() for path in folder.iterdir())
