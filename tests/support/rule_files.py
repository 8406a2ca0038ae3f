"""The shipped rule files, and promtool."""

import re
import subprocess
from pathlib import Path

import yaml

REPOSITORY = Path(__file__).parents[2]
RULE_FILES = sorted((REPOSITORY / "rules").glob("*.yaml"))
CASE_FILES = sorted((REPOSITORY / "rules/tests").glob("*.yaml"))
GROUPS = [group for path in RULE_FILES for group in yaml.safe_load(path.read_text())["groups"]]
RULES = [rule for group in GROUPS for rule in group["rules"]]
ALERTS = {rule["alert"]: rule for rule in RULES if "alert" in rule}
THRESHOLD = re.compile(r"([0-9.]+) # threshold")


def minutes(duration):
    return int(duration[:-1]) * {"m": 1, "h": 60}[duration[-1]]


def with_labels(series, **labels):
    """Adds to a series' labels those that it does not have."""
    name, _, own = series.removesuffix("}").partition("{")
    added = [f'{label}="{value}"' for label, value in labels.items() if not re.search(rf'\b{label}="', own)]
    return f"{name}{{{', '.join(filter(None, [own, *added]))}}}"


def run(*command):
    """The output of a program that has to succeed."""
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def promtool_test(suite, folder):
    path = folder / "suite.yaml"
    path.write_text(yaml.safe_dump(suite, width=1_000_000))
    run("promtool", "test", "rules", path)
