from support.captures import CAPTURES, varied
from support.command import command, report


def checked(*paths):
    (node,) = report(*paths)["nodes"]
    return node["state"], {each["check"]: each for each in node["findings"]}


def test_an_eviction_is_a_warning_that_names_the_victim_and_the_pod_that_survived():
    found = checked(CAPTURES / "after-incidents")[1]["recent_incident"]
    assert found["severity"] == "warning"
    assert "default/memory-user was evicted for memory. Its container app was using 153.2Mi" in found["message"]
    assert "A suspect is default/Pod/grower" in found["message"]


def test_the_state_lasts_an_hour(tmp_path):
    def calm(node):
        for condition in node["status"]["conditions"]:
            condition["status"] = str(condition["type"] == "Ready")

    def at(time):
        def later(summary):
            summary["node"]["memory"]["time"] = f"2027-01-01T{time}Z"

        return varied(tmp_path / time.replace(":", ""), "after-eviction", node=calm, summary=later)

    # The pod was evicted at 09:51:36.
    assert checked(soon := at("10:51:00"))[0] == "recent_incident"
    assert command("check", soon).code == 1
    state, findings = checked(at("10:52:00"))
    assert state != "recent_incident"
    assert "recent_incident" not in findings


def test_what_lies_outside_pods_is_not_blamed_once_the_shortage_is_over():
    """The victim had 300Mi in an emptyDir, which went with it."""
    found = checked(CAPTURES / "after-disk-eviction")[1]["recent_incident"]
    assert "default/volume-user was evicted for disk space" in found["message"]
    assert "outside pods" not in found["message"] + found["fix"]
