"""Writes each dashboard's JSON beside its builder."""

import json
import sys
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from grafana import cluster, drift, node

folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
for name, dashboard in {"cluster": cluster.build(), "drift": drift.build(), "node": node.build()}.items():
    (folder / f"{name}.json").write_text(json.dumps(dashboard, cls=JSONEncoder, indent=1, sort_keys=True) + "\n")
