"""Writes the table in docs/alerts.md from the rule files."""

import re
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "alerts.md"
START = "<!-- `make generate` writes this table from rules/*.yaml. -->"
END = "<!-- The generated table ends here. -->"
SEVERITIES = ("critical", "warning", "info")


def alerts() -> list[dict[str, Any]]:
    groups = [group for path in (ROOT / "rules").glob("*.yaml") for group in yaml.safe_load(path.read_text())["groups"]]
    found = [rule for group in groups for rule in group["rules"] if "alert" in rule]
    return sorted(found, key=lambda rule: (SEVERITIES.index(rule["labels"]["severity"]), rule["alert"]))


def row(rule: dict[str, Any]) -> str:
    link = f"[{rule['alert'].removeprefix('KubeHeadroom')}](runbooks/{rule['alert']}.md)"
    marked = re.search(r"([0-9.]+) # threshold(?: in| (as))?(.*)", rule["expr"])
    threshold = f"{marked[1]}{', as' if marked[2] else ''}{marked[3]}" if marked else ""
    cells = (link, rule["labels"]["severity"], rule.get("for", ""), threshold)
    return f"| {' | '.join(cells)} |"


def page() -> str:
    before, rest = PAGE.read_text().split(START)
    _, after = rest.split(END)
    table = ["| Alert | Severity | Waits for | Threshold |", "|---|---|---|---|", *map(row, alerts())]
    return "\n".join([before + START, "", *table, "", END + after])


if __name__ == "__main__":
    PAGE.write_text(page())
