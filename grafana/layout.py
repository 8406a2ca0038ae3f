"""What every dashboard has: its identity, variables, links and rows."""

from dataclasses import dataclass
from itertools import count

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.models import dashboard as models

from grafana.panels import DATASOURCE, Panel

TAG = "kube-headroom"


@dataclass(frozen=True)
class Pace:
    span: str
    refresh: str
    points: int


# A query's cost is its points times its nodes.
ALL_NODES = Pace("24h", refresh="5m", points=144)
ONE_NODE = Pace("6h", refresh="1m", points=720)


def variable(name: str, query: str) -> dashboard.QueryVariable:
    built = dashboard.QueryVariable(name).label(name.capitalize()).datasource(DATASOURCE).query(query)
    built.refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED).sort(models.VariableSort.ALPHABETICAL_ASC)
    return built.allow_custom_value(False)


def assemble(
    name: str, description: str, rows: dict[str, list[Panel]], *variables: dashboard.QueryVariable, pace: Pace
) -> models.Dashboard:
    """The panels of a row fill lines of 24 columns, in order."""
    board = dashboard.Dashboard(f"kube-headroom / {name.capitalize()}").uid(f"kube-headroom-{name}")
    board.description(description).tags([TAG]).readonly().time(f"now-{pace.span}", "now").refresh(pace.refresh)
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
    for title, panels in rows.items():
        board.with_row(dashboard.Row(title).id(next(ids)))
        for panel in panels:
            board.with_panel(panel.id(next(ids)).max_data_points(pace.points))
    return board.build()
