from support.captures import varied
from support.command import command, report


def test_a_node_that_is_not_ready_does_not_pass(tmp_path):
    def not_ready(node):
        next(each for each in node["status"]["conditions"] if each["type"] == "Ready")["status"] = "Unknown"

    saved = varied(tmp_path, node=not_ready)
    assert report(saved)["nodes"][0]["state"] == "not_ready"
    assert [command("check", saved, "--fail-on", level).code for level in ("warning", "never")] == [1, 0]


def test_a_summary_without_disks_is_not_ok(tmp_path):
    def without_disks(summary):
        del summary["node"]["fs"], summary["node"]["runtime"]

    assert report(varied(tmp_path / "whole"))["nodes"][0]["state"] == "ok"
    saved = varied(tmp_path, summary=without_disks)
    assert report(saved)["nodes"][0]["state"] == "not_measured"
    assert "no current disk figures" in command("check", saved).stdout
