from support.nodes import finding
from support.replay import Actor, Story, assessments
from support.stories import HOUR, ramp


def test_a_node_is_not_ok_once_a_leak_is_sure_to_exhaust_it():
    story = Story([Actor("leaker", {"memory": lambda time: 0.2 + ramp(0, 8 * HOUR, 0.8)(time)})], 4 * HOUR)
    leaking = [node for _, node in assessments(story, 0) if any(each.cause.sure for each in node.leaks)]
    assert {node.state for node in leaking} == {"warnings"}
    assert "The cause is default/Deployment/leaker" in finding(leaking[0], "slow_leak").message
