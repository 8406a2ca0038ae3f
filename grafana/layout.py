"""What every dashboard has: its identity, variables, links and rows."""

from collections.abc import Sequence
from itertools import count
from typing import Any

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.models import dashboard as models

from grafana.panels import DATASOURCE, Panel
from grafana.promql import exporter, named_pool

TAG = "kube-headroom"
POINTS = 720

Rows = dict[str, list[Panel]]


def variable(name: str, query: str) -> dashboard.QueryVariable:
    built = dashboard.QueryVariable(name).label(name.capitalize()).datasource(DATASOURCE).query(query)
    built.refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED).sort(models.VariableSort.ALPHABETICAL_ASC)
    return built.allow_custom_value(False)


def filter_variable(label: str, series: str) -> dashboard.QueryVariable:
    """Any number of the values that `label` has now."""
    built = variable(label, f"query_result(group by ({label}) ({series}))").regex(f'/{label}="([^"]+)"/')
    return (
        built.multi(True).include_all(True).all_value(".+").current(models.VariableOption(text="All", value="$__all"))
    )


def pool_variable() -> dashboard.QueryVariable:
    return filter_variable("pool", named_pool(exporter("pool_nodes")))


def assemble(
    name: str,
    title: str,
    description: str,
    *variables: dashboard.QueryVariable,
    span: str,
    shown: Rows,
    folded: Rows,
    annotations: Sequence[Any] = (),
) -> models.Dashboard:
    """The panels of a row fill lines of 24 columns, in order. Grafana runs no query of a row until it is unfolded."""
    board = dashboard.Dashboard(f"kube-headroom / {title}").uid(f"kube-headroom-{name}")
    board.description(description).tags([TAG]).readonly().time(f"now-{span}", "now").refresh("1m")
    board.timezone("browser").tooltip(models.DashboardCursorSync.CROSSHAIR)
    others = dashboard.DashboardLink("kube-headroom").type(models.DashboardLinkType.DASHBOARDS).tags([TAG])
    board.link(others.include_vars(True).keep_time(True))
    board.variables(
        [
            dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"),
            variable("cluster", "label_values(headroom_build_info, cluster)"),
            *variables,
        ]
    )
    ids = count(1)
    for heading, panels in (shown | folded).items():
        row = dashboard.Row(heading).id(next(ids))
        numbered = [panel.id(next(ids)).max_data_points(POINTS) for panel in panels]
        if heading in folded:
            for panel in numbered:
                row.with_panel(panel)
        board.with_row(row)
        if heading in shown:
            for panel in numbered:
                board.with_panel(panel)
    built = board.build()
    built.annotations = models.AnnotationContainer(list(annotations))
    return built
