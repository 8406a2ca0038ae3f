from support.checks import M5_LARGE, OWN_EKS
from support.nodes import assess_all, drift, finding, make_node, policy_of


def test_pool_drift_gives_way_to_the_users_own_profile(tmp_path):
    nodes = [
        make_node(held=("70m", size, "11Gi"), name=name, **M5_LARGE)
        for name, size in zip("abc", ("674Mi", "1Gi", "1Gi"), strict=True)
    ]
    assert finding(assess_all(nodes)["a"], "pool_drift").severity == "warning"
    assert finding(assess_all(nodes, policy_of(tmp_path, OWN_EKS))["a"], "pool_drift").severity == "info"


def test_a_new_image_that_cuts_allocatable_is_named():
    """https://github.com/awslabs/amazon-eks-ami/issues/387"""

    def t3_xlarge(name, allocatable, version):
        traits = {"type": "t3.xlarge", "image": "Amazon Linux 2", "provider": "aws", "version": version}
        return make_node(("4", "16235220Ki", "20Gi", "58"), ("4", allocatable), name=name, **traits)

    old = [t3_xlarge(name, "16132820Ki", "v1.14.7-eks-1861c5") for name in "ab"]
    results = assess_all([*old, t3_xlarge("new", "13461148Ki", "v1.14.8-eks-b8860f")])
    assert drift(results["new"], "pool")["memory"] == (16132820 - 13461148) * 1024
    assert not finding(results["a"], "pool_drift")
    assert finding(results["new"], "pool_drift").message.endswith(
        "Majority: 2 nodes on Amazon Linux 2 with kubelet v1.14.7-eks-1861c5. "
        "Differing: 1 node on Amazon Linux 2 with kubelet v1.14.8-eks-b8860f."
    )
