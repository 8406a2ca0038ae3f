"""Writes the JSON Schema of a policy, for editors: python scripts/policy_schema.py"""

import json
from pathlib import Path

import msgspec

from kube_headroom.checks.registry import NAMES
from kube_headroom.facts.node import KEPT_ANNOTATIONS
from kube_headroom.facts.threshold import SIGNALS
from kube_headroom.facts.tuning.recommend import FIELDS
from kube_headroom.policy.document import OTHER_KUBELET_KEYS, VERSION, PolicyDocument
from kube_headroom.policy.inputs import INPUTS
from kube_headroom.units.resources import RESERVABLE

SCHEMA = Path(__file__).parent.parent / "docs/policy.schema.json"


def schema():
    """msgspec gives the shape. The names that the loader checks by hand are added here."""
    result = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(PolicyDocument)}
    types = result["$defs"]
    for each in types.values():
        each["additionalProperties"] = False
    for name in ("ProfileEntry", "VariantEntry"):
        types[name]["patternProperties"] = {f"^({'|'.join(sorted(OTHER_KUBELET_KEYS))})$": {}}
        keys = types[name]["properties"]
        del keys["asWritten"]
        for key in ("kubeReserved", "systemReserved"):
            keys[key]["propertyNames"] = {"enum": [*RESERVABLE, "pid"]}
        for key in ("evictionHard", "evictionSoft"):
            keys[key]["propertyNames"] = {"enum": list(SIGNALS)}
    types["PolicyDocument"]["properties"]["version"] = {"const": VERSION}
    types["ProfileEntry"]["properties"]["disabledChecks"]["items"] = {"enum": sorted(NAMES)}
    types["Formula"]["properties"]["of"] = {"enum": list(INPUTS)}
    types["Match"]["description"] = "Holds if its own test does, and any nested item does, and no `unless` item does."
    types["Match"]["properties"] |= {
        "type": {"enum": ["node", "pod"]},
        "field": {"enum": list(FIELDS)},
        "annotation": {"enum": list(KEPT_ANNOTATIONS)},
        # The loader reads these as they are written, with or without quotes.
        "value": {"type": ["string", "number", "boolean"]},
        "since": {"type": ["string", "number"]},
        "before": {"type": ["string", "number"]},
    }
    return result


def text():
    return json.dumps(schema(), indent=1) + "\n"


if __name__ == "__main__":
    SCHEMA.write_text(text())
