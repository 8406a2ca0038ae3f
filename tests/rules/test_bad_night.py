"""What reaches people on a night with many leaks, checked against what was true. It takes a quarter of an hour."""

import asyncio
import re

import pytest

from support.bad_night import SUDDEN_KILL_AT, Night

pytestmark = pytest.mark.long

STALE_SECONDS = 120
FORETOLD = re.compile(r"(\S+) will fill (\S+)'s memory(?: again)?(?: in (?:(\d+) min|(under) a minute))?")
BLAMED = re.compile(r"The cause (?:is|was) (?!not known)([\w/]+).*explain (\w+)")


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    night, folder = Night(), tmp_path_factory.mktemp("night")
    asyncio.run(night.play(folder))
    told = (f"--- {each.time:.0f} s, {each.receiver}\n{each.text or 'resolved'}\n" for each in night.messages)
    (folder / "messages.txt").write_text("".join(told))
    return night


def sent_to(night, receiver):
    return [each for each in night.messages if each.receiver == receiver]


def pages(night, receiver="pager", **labels):
    """The messages in which a page with these labels fires."""
    wanted = (labels | {"severity": "critical"}).items()
    return [each for each in sent_to(night, receiver) if any(wanted <= one["labels"].items() for one in each.alerts)]


def first_leaks(night):
    return {leak.workload: leak for leak in reversed(night.leaks)}.values()


def test_each_cause_has_its_page_in_time(night):
    for leak in first_leaks(night):
        lead = leak.full_at - pages(night, workload=leak.workload)[0].time
        assert lead >= (180 if leak.seconds >= 600 else 90), leak.workload


def test_each_cause_pages_once_through_a_loop_an_oom_kill_and_a_restart(night):
    for leak in first_leaks(night):
        if leak.node.startswith("node"):
            assert len(pages(night, node=leak.node, workload=leak.workload)) == 1, leak.workload
    assert len({each.body["groupKey"] for each in pages(night)}) == len(first_leaks(night)) + 1
    (unwarned,) = pages(night, alertname="KubeHeadroomNodeOOMKill")
    assert unwarned.body["commonLabels"]["node"] == "sudden"
    assert unwarned.time - SUDDEN_KILL_AT <= 120


def test_one_workload_on_50_nodes_is_one_page_that_counts_them(night):
    updates = pages(night, workload="infra/DaemonSet/agent")
    assert len({each.body["groupKey"] for each in updates}) == 1
    assert max(len(each.alerts) for each in updates) == 50
    assert any(re.match(r"Page: infra/agent will fill .* \(50 nodes\)\n", each.text) for each in sent_to(night, "chat"))


def test_the_chat_hears_of_each_kill_once_within_two_minutes(night):
    assert len(night.kills) == 5
    for time, victim, cause in night.kills:
        (message,) = [each for each in sent_to(night, "chat") if re.search(f"(evicted|killed) {victim}", each.text)]
        assert 0 < message.time - time <= 120
        assert cause in message.text
    assert "This is a loop" in next(
        each.text for each in sent_to(night, "chat") if "evicted shop/checkout-1" in each.text
    )


def test_each_page_is_resolved_within_five_minutes(night):
    for workload in {leak.workload for leak in night.leaks}:
        end = max(leak.end for leak in night.leaks if leak.workload == workload)
        last = [each for each in sent_to(night, "pager") if each.body["groupLabels"].get("workload") == workload][-1]
        assert last.body["status"] == "resolved", workload
        assert 0 < last.time - end <= 300, workload


@pytest.mark.parametrize("receiver", ["pager", "chat", "stack"])
def test_nothing_in_a_message_had_been_untrue_for_two_minutes(night, receiver):
    foretold = [(each, found) for each in sent_to(night, receiver) for found in FORETOLD.findall(each.text)]
    assert foretold
    for message, (name, node, minutes, under) in foretold:
        leaks = [each for each in night.leaks if (each.short_name, each.node) == (name, node)]
        leak = [each for each in leaks if each.start <= message.time <= each.end + STALE_SECONDS]
        assert leak, message.text
        if minutes or under:
            said = message.time + 60 * int(minutes or 0)
            assert any(abs(said - each.full_at) <= STALE_SECONDS + 30 for each in leak), message.text
    causes = {(leak.workload, leak.node) for leak in night.leaks}
    for message in sent_to(night, receiver):
        assert set(BLAMED.findall(message.text)) <= causes
        assert not re.search(r"Restart|limit pod|<no value>|error", message.text)


def test_a_full_node_is_one_ticket_with_a_suspect(night):
    (ticket,) = [each for each in sent_to(night, "chat") if "packed" in each.text]
    assert "A suspect is data/Deployment/index." in ticket.text
    assert not pages(night, node="packed")


def test_a_page_has_its_team_its_link_and_its_colour(night):
    (alert,) = pages(night, node="node2")[0].alerts
    assert (alert["labels"]["workload_namespace"], alert["labels"]["workload_team"]) == ("ml", "ml-team")
    shown = next(each for each in sent_to(night, "chat") if each.text.startswith("Page: ml/trainer will")).body
    assert shown["attachments"][0]["title_link"] == "https://headroom.example/node?name=node2"
    assert {each.body["attachments"][0]["color"] for each in sent_to(night, "chat")} == {"danger", "warning", "good"}


def test_the_stacks_own_routing_tells_of_each_kill_but_late(night):
    """It sends one message for a namespace every five minutes, which is why the chart offers a route."""
    for time, victim, _ in night.kills:
        first = next(each for each in sent_to(night, "stack") if re.search(f"(evicted|killed) {victim}", each.text))
        assert first.time - time <= 300 + 120
    in_time = [
        leak
        for leak in first_leaks(night)
        if any(each.time <= leak.full_at - 90 for each in pages(night, "stack", workload=leak.workload))
    ]
    assert len(in_time) < len(first_leaks(night))
