"""Stock panels, set up the same way on every dashboard."""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import TypeVar

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models import dashboard as models

DATASOURCE = models.DataSourceRef(type_val="prometheus", uid="${datasource}")
BYTES, CORES, COUNT, RATIO, SECONDS = "bytes", "suffix:cores", "locale", "percentunit", "s"
UNKNOWN = "unknown"
GREY = "#808080"

# A colour, and the value from which it applies. What is unknown takes the first colour, so that one is neutral.
Levels = tuple[tuple[str, float | None], ...]
PLAIN: Levels = (("text", None),)
UNFILLED: Levels = (("transparent", None),)
RED_BELOW_ZERO: Levels = (*PLAIN, ("red", -1e18), ("text", 0))

Panel = stat.Panel | table.Panel | timeseries.Panel
QueryPanel = TypeVar("QueryPanel", stat.Panel, table.Panel, timeseries.Panel)


@dataclass(frozen=True)
class Series:
    legend: str
    expression: str
    colour: str = ""
    filled: bool = False


def setting(name: str, value: object) -> models.DynamicConfigValue:
    return models.DynamicConfigValue(id_val=name, value=value)


def thresholds(levels: Levels) -> dashboard.ThresholdsConfig:
    steps = [models.Threshold(value=value, color=colour) for colour, value in levels]
    return dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(steps)


def wording(words: dict[str, str], colours: dict[str, str] | None = None) -> list[models.ValueMapping]:
    shown = {value: models.ValueMappingResult(word, (colours or {}).get(value)) for value, word in words.items()}
    return [models.ValueMap(shown)]


def link(to: str, variable: str = "") -> models.DynamicConfigValue:
    """Opens another dashboard, with the clicked value in `variable`."""
    chosen = f"var-{variable}=${{__value.raw:percentencode}}&" if variable else ""
    url = f"/d/kube-headroom-{to}?{chosen}${{datasource:queryparam}}&${{cluster:queryparam}}&${{__url_time_range}}"
    return setting("links", [{"title": f"Open the {to} dashboard", "url": url}])


def query(index: int, legend: str, expression: str) -> prometheus.Dataquery:
    target = prometheus.Dataquery().datasource(DATASOURCE).ref_id(ascii_uppercase[index])
    return target.legend_format(legend).expr(expression)


def described(panel: QueryPanel, title: str, description: str, width: int, height: int) -> QueryPanel:
    panel.title(title).description(description).span(width).height(height)
    return panel.datasource(DATASOURCE).no_value(UNKNOWN).thresholds(thresholds(PLAIN))


def figures(title: str, description: str, unit: str, *series: Series, width: int, height: int = 3) -> stat.Panel:
    """Large numbers, as of the end of the time range. One with a colour is filled with it from 1 up."""
    panel = described(stat.Panel(), title, description, width, height).unit(unit).thresholds(thresholds(UNFILLED))
    panel.text_mode(options.BigValueTextMode.VALUE_AND_NAME if series[0].legend else options.BigValueTextMode.VALUE)
    panel.reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"])).graph_mode(options.BigValueGraphMode.NONE)
    panel.color_mode(options.BigValueColorMode.BACKGROUND_SOLID).orientation(options.VizOrientation.VERTICAL)
    panel.text(common.VizTextDisplayOptions().title_size(14).value_size(24)).wide_layout(False)
    panel.justify_mode(options.BigValueJustifyMode.CENTER)
    for index, each in enumerate(series):
        panel.with_target(query(index, each.legend, each.expression).instant())
        if each.colour:
            levels = thresholds((*UNFILLED, (each.colour, 1))).build()
            panel.override_by_query(ascii_uppercase[index], [setting("thresholds", levels)])
    return panel


def graph(
    title: str, description: str, unit: str, *series: Series, width: int = 8, legend: str = "max"
) -> timeseries.Panel:
    """Lines over time, with a gap where a value is unknown. `legend` is the figure beside each name."""
    panel = described(timeseries.Panel(), title, description, width, 8).unit(unit).axis_soft_min(0)
    panel.line_width(2).fill_opacity(0).span_nulls(False).show_points(options.VisibilityMode.AUTO)
    panel.color_scheme(dashboard.FieldColor().mode(models.FieldColorModeId.PALETTE_CLASSIC))
    names = common.VizLegendOptions().show_legend(True).display_mode(options.LegendDisplayMode.LIST).calcs([legend])
    panel.legend(names.placement(options.LegendPlacement.BOTTOM))
    panel.tooltip(common.VizTooltipOptions().mode(options.TooltipDisplayMode.MULTI).sort(options.SortOrder.DESCENDING))
    for index, each in enumerate(series):
        panel.with_target(query(index, each.legend, each.expression).range())
        if each.colour:
            colour = dashboard.FieldColor().mode(models.FieldColorModeId.FIXED).fixed_color(each.colour).build()
            fill = [setting("custom.fillOpacity", 20)] if each.filled else []
            panel.override_by_query(ascii_uppercase[index], [setting("color", colour), *fill])
    return panel.override_by_regexp("/assumed/", [setting("custom.lineStyle", {"fill": "dash", "dash": [10, 10]})])
