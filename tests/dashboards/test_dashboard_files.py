"""What can be told from the dashboards' JSON alone."""

import json
import re
import subprocess
import sys
from itertools import combinations

import pytest

from kube_headroom.checks.registry import NAMES
from kube_headroom.metrics.catalog import CLUSTER_FINDING, NODE_GROUPS
from kube_headroom.metrics.deletions import OWNERS
from kube_headroom.metrics.health import HEALTH
from kube_headroom.metrics.incidents import INCIDENT
from kube_headroom.metrics.totals import TOTALS
from support.dashboards import FOLDER, dashboard_queries, dashboards, panels

NODE_METRICS = [metric for group in NODE_GROUPS for metric in group.metrics]
LABELS = {
    metric.name: metric.labels for metric in (*NODE_METRICS, CLUSTER_FINDING, *OWNERS, *HEALTH, *TOTALS, INCIDENT)
}
LABELS |= {"ALERTS": ("alertname", "alertstate", "severity"), "cluster:headroom_rules:loaded": ()}
each_dashboard = pytest.mark.parametrize("dashboard", dashboards().values(), ids=dashboards())


def test_the_json_is_what_the_builders_give(tmp_path):
    subprocess.run([sys.executable, "-m", "grafana", tmp_path], cwd=FOLDER.parent, check=True)
    built, shipped = ({path.name: path.read_text() for path in each.glob("*.json")} for each in (tmp_path, FOLDER))
    assert sorted(built) == sorted(shipped) == ["cluster.json", "drift.json", "node.json"]
    assert not [name for name in built if built[name] != shipped[name]], "stale: run `python -m grafana`"


def test_queries_select_only_the_exporters_metrics_by_labels_that_they_have():
    for query in dashboard_queries(node="a", cluster="east"):
        if query.panel == "$cluster":
            continue
        selectors = re.findall(r"([\w:]+)\{(.*?)\}", query.expression)
        assert len(selectors) == len(re.findall(r"\b(?:headroom_|ALERTS)", query.expression)) > 0, query
        for name, matchers in selectors:
            assert matchers.startswith('cluster="east"'), query
            assert set(re.findall(r'(\w+)[!=~]+"', matchers)) <= {"cluster", "node", *LABELS[name]}, query


def test_only_the_node_dashboard_reads_the_history_of_nodes():
    """That is what keeps a day of a large cluster quick."""
    for query in dashboard_queries(node="a"):
        # A graph reads each step. The annotations read the nodes of other pools at 100 steps, if a pool is chosen.
        graph = query.kind == "range" and query.panel != "Annotations"
        selectors = re.findall(r"headroom_node_\w+\{[^}]*\}" + ("" if graph else r"\["), query.expression)
        assert all('node="a"' in each for each in selectors), query


def test_no_query_leans_on_a_label_that_a_scrape_job_may_replace():
    for query in dashboard_queries(node="a"):
        assert not re.search(r"\b(namespace|pod|container|endpoint|job|instance)\b(?![\"|])", query.expression), query


def test_every_check_has_its_meaning_in_words():
    findings = next(panel for panel in panels(dashboards()["cluster"]) if panel["title"] == "Findings")
    meanings = findings["fieldConfig"]["overrides"][-1]["properties"][1]["value"][0]["options"]
    assert all(meanings[name]["text"].endswith(".") for name in NAMES)


@each_dashboard
def test_what_is_unknown_takes_no_colour(dashboard):
    """Grafana paints a missing value in the first step's colour."""
    first_steps = re.findall(r'"steps": \[\{"color": "(.*?)"', json.dumps(dashboard))
    assert set() < set(first_steps) <= {"text", "transparent"}


@each_dashboard
def test_panels_are_stock_described_and_use_the_chosen_data_source(dashboard):
    assert "headroom" in dashboard["title"] and len(dashboard["uid"]) <= 40 and not dashboard["editable"]
    for panel in panels(dashboard):
        assert panel["type"] in {"stat", "table", "timeseries"}
        assert panel["description"] and panel["fieldConfig"]["defaults"]["noValue"]
        assert panel["type"] == "table" or panel["fieldConfig"]["defaults"]["unit"]
        assert {each["datasource"]["uid"] for each in (panel, *panel["targets"])} == {"${datasource}"}


@each_dashboard
def test_panels_tile_the_grid(dashboard):
    every = [*dashboard["panels"], *(panel for row in dashboard["panels"] for panel in row.get("panels", ()))]
    boxes = [panel["gridPos"] for panel in every]
    cells = [{(box["x"] + x, box["y"] + y) for x in range(box["w"]) for y in range(box["h"])} for box in boxes]
    bottom = max(box["y"] + box["h"] for box in boxes)
    assert set().union(*cells) == {(x, y) for x in range(24) for y in range(bottom)}
    assert not any(one & other for one, other in combinations(cells, 2))
    assert len({panel["id"] for panel in every}) == len(boxes)


def test_links_name_a_dashboard_and_its_variables_and_escape_their_values():
    variables = {each["uid"]: {item["name"] for item in each["templating"]["list"]} for each in dashboards().values()}
    urls = {
        link["url"]
        for dashboard in dashboards().values()
        for panel in panels(dashboard)
        for override in panel.get("fieldConfig", {}).get("overrides", ())
        for setting in override["properties"]
        if setting["id"] == "links"
        for link in setting["value"]
    }
    opened = set()
    for url in urls:
        uid, name, rest = re.fullmatch(
            r"/d/([\w-]+)\?(?:var-(\w+)=\$\{__value.raw:percentencode\}&)?(.*)", url
        ).groups()
        assert re.findall(r"\$\{(\w+):queryparam\}", rest) == ["datasource", "cluster"]
        assert name is None or name in variables[uid]
        opened.add(uid)
    assert opened == {"kube-headroom-drift", "kube-headroom-node"}
