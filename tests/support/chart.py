"""Renders the Helm chart."""

import subprocess

import yaml

from support.rule_files import REPOSITORY

CHART = REPOSITORY / "helm/kube-headroom"


class Refused(Exception):
    """Helm's message."""


def helm(*arguments, values=None):
    command = ["helm", *arguments, "--namespace=monitoring", "--values=-"]
    done = subprocess.run(
        command, input=yaml.safe_dump(values or {}), capture_output=True, text=True, timeout=60, check=False
    )
    if done.returncode:
        raise Refused(done.stdout + done.stderr)
    return done.stdout


def render(values=None, *options, chart=CHART, release="kube-headroom"):
    text = helm("template", release, chart, *options, values=values)
    return list(filter(None, yaml.load_all(text, yaml.CSafeLoader)))


def removed_alerts():
    """The upgrade step of each."""
    return yaml.safe_load((CHART / "removed-alerts.yaml").read_text())


def only(objects, *kinds):
    (found,) = [each for each in objects if each["kind"] in kinds]
    return found


def pod_of(objects):
    return only(objects, "Deployment", "StatefulSet")["spec"]["template"]


def container_of(objects):
    (container,) = pod_of(objects)["spec"]["containers"]
    return container
