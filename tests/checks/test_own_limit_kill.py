from support.captures import varied
from support.command import report


def found(path):
    return next(each for each in report(path)["nodes"][0]["findings"] if each["check"] == "own_limit_kill")


def test_a_kill_at_a_containers_own_limit_is_info_and_one_look_gives_no_number(tmp_path):
    def without_the_flood(events):
        events["items"] = [each for each in events["items"] if each["reason"] != "MissingClusterDNS"]

    finding = found(varied(tmp_path, "after-incidents", events=without_the_flood))
    assert finding["severity"] == "info"
    assert "default/over-its-limit at its own memory limit of 40Mi" in finding["message"]
    assert finding["fix"].startswith("Find out whether container app of default/Pod/over-its-limit leaks.")


def test_without_events_it_says_that_nothing_settles_it(tmp_path):
    finding = found(varied(tmp_path, "after-incidents", events=None))
    assert finding["severity"] == "info"
    assert "Nothing shows whether its limit of 40Mi or the node ran out" in finding["message"]
