"""The JSON Schema for editors, and the manual's examples."""

import re
import runpy
from pathlib import Path

import jsonschema
import pytest
import yaml

from kube_headroom.policy.policy import BUILT_IN
from support.nodes import policy_of

ROOT = Path(__file__).parents[2]
SCRIPT = runpy.run_path(str(ROOT / "scripts/policy_schema.py"))
VALIDATOR = jsonschema.Draft202012Validator(SCRIPT["schema"]())
EXAMPLES = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/policy.md").read_text(), re.DOTALL)


def test_the_published_schema_is_current():
    assert SCRIPT["SCHEMA"].read_text() == SCRIPT["text"](), "run python scripts/policy_schema.py"


@pytest.mark.parametrize("path", sorted(BUILT_IN.iterdir()), ids=lambda path: path.name)
def test_built_in_profiles_fit_the_schema(path):
    assert not list(VALIDATOR.iter_errors(yaml.safe_load(path.read_text())))


@pytest.mark.parametrize("text", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_manuals_examples_load_and_fit_the_schema(tmp_path, text):
    library = policy_of(tmp_path, text).library
    assert library.entries.keys() > library.built_in
    assert not list(VALIDATOR.iter_errors(yaml.safe_load(text)))


@pytest.mark.parametrize(
    ("keys", "valid"),
    [
        ({"clusterDNS": ["10.0.0.10"]}, True),
        ({"kubeReserverd": {}}, False),
        ({"kubeReserved": {"mem": "1Gi"}}, False),
        ({"evictionHard": {"memory": "1Gi"}}, False),
        ({"kubeReserved": {"cpu": {"of": "cpus", "each": "1m"}}}, False),
    ],
)
def test_the_schema_catches_misspellings(keys, valid):
    assert VALIDATOR.is_valid({"profile": [{"name": "a"} | keys]}) == valid
