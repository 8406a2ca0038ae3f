import pytest

from support.captures import CAPTURES, series_of, varied
from support.command import command, report

CASE = CAPTURES.parent / "cases/pressure-condition/describe.txt"


def test_describe_text_with_disk_pressure_is_a_warning_that_names_it():
    outcome = command("check", CASE)
    assert (outcome.code, "DiskPressure" in outcome.stdout) == (1, True)
    assert report(CASE)["nodes"][0]["state"] == "evicting"


@pytest.mark.parametrize(("condition", "resource"), [("Memory", "memory"), ("Disk", "disk"), ("PID", "pids")])
def test_a_condition_on_the_object_outweighs_calm_figures(condition, resource, tmp_path):
    def pressed(node):
        next(each for each in node["status"]["conditions"] if each["type"] == f"{condition}Pressure")["status"] = "True"

    series = series_of(varied(tmp_path, "odd-config", node=pressed))
    assert series.labels("pressure_condition", "resource") == {resource}
    assert series.labels("state", "state") == {"evicting"}
    assert series.value("finding", check="node_pressure", severity="warning")


@pytest.mark.parametrize("capture", ["after-eviction", "after-disk-eviction", "image-gc"])
def test_no_pod_is_said_to_go_first_once_enough_is_free_again(capture):
    text = command("explain", CAPTURES / capture).stdout
    assert ("Enough is free again" in text, "Goes first" in text) == (True, False)
