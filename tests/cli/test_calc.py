"""`calc`, against the platforms' own worked figures."""

import json
import shlex

import pytest
from typer.testing import CliRunner

from kube_headroom.cli.main import build_app
from kube_headroom.errors import HeadroomError
from kube_headroom.units.resources import GI, MI


def calc(arguments):
    return (
        CliRunner().invoke(build_app("kube-headroom"), ["calc", *shlex.split(arguments)], catch_exceptions=False).stdout
    )


@pytest.mark.parametrize(
    ("arguments", "held"),
    [
        ("--profile gke --cpu 8 --memory 32Gi", [(90, 3706)]),
        ("--profile gke --cpu 2 --memory 4Gi --instance-type e2-medium", [(1060, 1119)]),
        ("--profile eks --instance-type m5.large", [(70, 674)]),
        ("--profile eks --instance-type m5.large --max-pods 110", [(70, 674)]),
        ("--profile eks --instance-type m5.large --max-pods 110 --os-image 'Bottlerocket OS'", [(70, 1565)]),
        ("--profile aks --cpu 2 --memory 8Gi --max-pods 30", [(100, 750)]),
        ("--profile aks --cpu 2 --memory 7Gi --kubernetes 1.28", [(100, 1638 + 750)]),
        ("--profile openshift --cpu 4 --memory 16Gi --kubernetes 1.33", [(500, 1124), (500, 3172)]),
        ("--profile nova --cpu 4 --memory 8Gi --label node-role.kubernetes.io/master", [(1400, 3172)]),
        ("--profile nova --cpu 8 --memory 16402828Ki", [(140, 3172)]),
    ],
)
def test_held_back(arguments, held):
    results = [each["heldBack"] for each in json.loads(calc(f"{arguments} -o json"))["results"]]
    assert [(sum(each["cpu"].values()), sum(each["memory"].values()) / MI) for each in results] == held


def test_gke_reserves_by_the_disks_own_size():
    (result,) = json.loads(calc("--profile gke --cpu 2 --memory 8Gi --disk 100Gi -o json"))["results"]
    assert result["heldBack"]["ephemeral-storage"]["kube"] == 41 * GI


def test_one_profile_shows_its_steps_and_the_caveat():
    text = " ".join(calc("--profile gke --cpu 8 --memory 32Gi").split())
    assert "allocatable 7910m 28.38Gi" in text
    assert "25% of the first 4000Mi 1000Mi" in text
    assert "reports a little less than its nominal memory" in text


def test_all_platforms_fit_side_by_side():
    lines = calc("--instance-type m5.24xlarge --disk 100Gi").splitlines()
    listed = list(dict.fromkeys(line.split()[0] for line in lines[3:] if line))
    assert listed[:4] == ["eks", "gke", "aks", "openshift"]
    assert "talos" in listed
    assert "k3s" not in listed
    assert "k3s" in next(line for line in lines if line.startswith("No reserve"))
    assert max(map(len, lines)) <= 80


def test_each_instance_type_gets_its_result():
    arguments = "--profile eks --instance-type m5.large --instance-type m5.xlarge"
    results = json.loads(calc(f"{arguments} -o json"))["results"]
    assert {each["instanceType"]: each["allocatable"]["cpu"] for each in results} == {
        "m5.large": 1930,
        "m5.xlarge": 3920,
    }
    assert all(figure in calc(arguments) for figure in ("1930m", "3920m"))


def test_an_unknown_type_gives_what_can_be_known():
    (result,) = json.loads(calc("--profile eks --instance-type z99.large --cpu 2 --memory 8Gi -o json"))["results"]
    assert (result["allocatable"], result["unknown"]) == ({"cpu": 1930}, {"memory": "unknown_instance_type"})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--cpu 8", "give --cpu and --memory"),
        ("--cpu 8 --instance-type m5.large --instance-type m5.xlarge", "describe one machine"),
        ("--cpu 8 --memory 32", "with its unit"),
        ("--cpu 8 --memory 32GB", "--memory: '32GB' is not a quantity"),
        ("--cpu 0 --memory 1Gi", "--cpu: no machine has"),
        ("--instance-type m5.larg", "did you mean 'm5.large'"),
        ("--cpu 2 --memory 8Gi --kubernetes latest", "not a version"),
        ("--cpu 2 --memory 8Gi --profile doks", "no exact formula"),
    ],
)
def test_refusal(arguments, message):
    with pytest.raises(HeadroomError, match=message):
        calc(arguments)


def test_a_reserve_that_rounds_to_nothing_shows_why():
    """A 2Gi machine reports 1 whole GiB. Half of that is a tie, which Nova rounds down."""
    text = " ".join(calc("--profile nova --cpu 2 --memory 2Gi").split())
    assert "50% of 1Gi 512Mi rounded to the nearest 1Gi -512Mi" in text
