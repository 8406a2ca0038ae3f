"""The queries of the shipped dashboards, filled in and sent as Grafana's Prometheus data source does it."""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "grafana"
ALL = None  # the choice "All" of a variable


@cache
def dashboards():
    return {path.stem: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))}


def panels(dashboard):
    """Those in collapsed rows too."""
    for panel in dashboard["panels"]:
        yield from panel["panels"] if panel["type"] == "row" else [panel]


@dataclass(frozen=True)
class Query:
    dashboard: str
    panel: str  # its title, or $NAME for a variable
    name: str  # a legend or a column's heading
    expression: str
    kind: str  # instant, range, or the label whose values are listed
    seconds: float
    step: float
    folded: bool = False  # in a row that is closed when the dashboard opens

    def __str__(self):
        return f"{self.dashboard} / {self.panel} / {self.name}"

    def run(self, prometheus, end):
        """Series as Prometheus gives them, with `value` set to the last point of a range."""
        start = end - self.seconds
        if self.kind == "instant":
            return prometheus.query(self.expression.replace("${__from}", f"{start * 1000:.0f}"), time=end)
        if self.kind == "range":
            found = prometheus.api("query_range", query=self.expression, start=start, end=end, step=self.step)
            return [series | {"value": series["values"][-1]} for series in found["result"]]
        values = prometheus.api(f"label/{self.kind}/values", start=start, end=end, **{"match[]": self.expression})
        return [{"metric": {self.kind: value}, "value": [end, "1"]} for value in values]


def dashboard_queries(*, node, cluster="", pool=ALL, check=ALL, seconds=3600, step=None):
    """Every query of every variable and panel, over the last `seconds`.

    `pool` and `check` are lists of names. Without a `step`, each panel gets as many points as it asks Grafana for.
    """
    choices = {"node": node, "cluster": cluster, "pool": pool, "check": check}
    for name, dashboard in dashboards().items():
        variables = [each for each in dashboard["templating"]["list"] if each["type"] == "query"]
        values = {each["name"]: _as_text(each, choices[each["name"]]) for each in variables}
        for variable in variables:
            expression, kind = _variable_query(_fill(variable["query"], values))
            yield Query(name, f"${variable['name']}", "", expression, kind, seconds, 0)
        for each in dashboard["annotations"]["list"]:
            interval = max(seconds / 100, 120)  # Grafana asks for an annotation with 100 points
            expression = _fill(each["expr"], values | _durations(seconds, interval))
            yield Query(name, "Annotations", each["name"], expression, "range", seconds, interval)
        for panel in panels(dashboard):
            for target in panel.get("targets", ()):
                interval = step or seconds / panel["maxDataPoints"]
                expression = _fill(target["expr"], values | _durations(seconds, interval))
                kind = "instant" if target["instant"] else "range"
                folded = panel not in dashboard["panels"]
                yield Query(name, panel["title"], target["legendFormat"], expression, kind, seconds, interval, folded)


def _as_text(variable, choice):
    """Grafana makes a regular expression of a variable that can have several values, and only of such a one."""
    if not variable["multi"]:
        return choice
    if choice is ALL:
        return variable["allValue"]
    escaped = [re.sub(r"[$^*{}\[\]+?.()|]", r"\\\\\g<0>", each) for each in choice]
    return escaped[0] if len(escaped) == 1 else f"({'|'.join(escaped)})"


def _durations(seconds, interval):
    scrape = 15  # what a data source assumes unless it is told
    lengths = {"__range": seconds, "__interval": interval, "__rate_interval": max(interval + scrape, 4 * scrape)}
    return {name: f"{round(length * 1000)}ms" for name, length in lengths.items()}


def _fill(text, values):
    return re.sub(r"\$([a-z_]+)", lambda match: values[match[1]], text)


def _variable_query(text):
    if match := re.fullmatch(r"label_values\((.+), (\w+)\)", text):
        return match[1], match[2]
    return re.fullmatch(r"query_result\((.+)\)", text)[1], "instant"
