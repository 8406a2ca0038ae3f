from support.nodes import assess, finding, make_node


def test_unreadable_field():
    result = assess(make_node(("4", "16GB"), kubeadm=True))
    assert "status.capacity.memory: '16GB' is not a quantity" in finding(result, "unreadable_field").message
    assert result.reserve.profile.missing["memory"] == "not_reported"
