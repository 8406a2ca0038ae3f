"""Stock panels, set up the same way on every dashboard."""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import TypeVar

from grafana_foundation_sdk.builders import bargauge, common, dashboard, prometheus, stat, table, text, timeseries
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models import dashboard as models
from grafana_foundation_sdk.models.text import TextMode

DATASOURCE = models.DataSourceRef(type_val="prometheus", uid="${datasource}")
BYTES, CORES, COUNT, RATIO, SECONDS = "bytes", "suffix: cores", "locale", "percentunit", "s"
UNKNOWN = "unknown"

# A colour, and the value from which it applies.
Levels = tuple[tuple[str, float | None], ...]
PLAIN: Levels = (("text", None),)
WARN_ABOVE_ZERO: Levels = (("green", None), ("orange", 1))
PRESSURE: Levels = (("green", None), ("orange", 0.9), ("red", 0.97))  # the defaults of the pressure alerts
# An empty cell takes the first colour, so red has a step of its own.
RED_BELOW_ZERO: Levels = (("text", None), ("red", -1e18), ("text", 0))

Panel = bargauge.Panel | stat.Panel | table.Panel | text.Panel | timeseries.Panel
QueryPanel = TypeVar("QueryPanel", bargauge.Panel, stat.Panel, table.Panel, timeseries.Panel)


@dataclass(frozen=True)
class Series:
    legend: str
    expression: str
    colour: str = ""
    stacked: bool = False


def setting(name: str, value: object) -> models.DynamicConfigValue:
    return models.DynamicConfigValue(id_val=name, value=value)


def thresholds(levels: Levels) -> dashboard.ThresholdsConfig:
    steps = [models.Threshold(value=value, color=colour) for colour, value in levels]
    return dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(steps)


def wording(words: dict[str, str]) -> list[models.ValueMapping]:
    return [models.ValueMap({value: models.ValueMappingResult(text=word) for value, word in words.items()})]


def query(index: int, legend: str, expression: str) -> prometheus.Dataquery:
    target = prometheus.Dataquery().datasource(DATASOURCE).ref_id(ascii_uppercase[index])
    if "$__rate_interval" in expression:
        target.interval("1m")  # Grafana takes this for the time between scrapes, and would assume 15s
    return target.legend_format(legend).expr(expression)


def described(panel: QueryPanel, title: str, description: str, width: int, height: int) -> QueryPanel:
    panel.title(title).description(description).span(width).height(height)
    return panel.datasource(DATASOURCE).no_value(UNKNOWN).thresholds(thresholds(PLAIN))


def figures(
    title: str, description: str, unit: str, *series: Series, width: int = 4, levels: Levels = PLAIN
) -> stat.Panel:
    """Large numbers, as of the end of the time range. One without a legend is named by the title alone."""
    panel = described(stat.Panel(), title, description, width, 4).unit(unit).thresholds(thresholds(levels))
    panel.text_mode(options.BigValueTextMode.VALUE_AND_NAME if series[0].legend else options.BigValueTextMode.VALUE)
    panel.graph_mode(options.BigValueGraphMode.NONE).reduce_options(_last()).wide_layout(False)
    panel.color_mode(options.BigValueColorMode.VALUE).orientation(options.VizOrientation.VERTICAL)
    return panel.targets([query(index, each.legend, each.expression).instant() for index, each in enumerate(series)])


def bars(title: str, description: str, unit: str, *series: Series) -> bargauge.Panel:
    panel = described(bargauge.Panel(), title, description, 8, 8).unit(unit).min(0).reduce_options(_last())
    panel.orientation(options.VizOrientation.HORIZONTAL).display_mode(options.BarGaugeDisplayMode.BASIC)
    panel.name_placement(options.BarGaugeNamePlacement.LEFT).value_mode(options.BarGaugeValueMode.TEXT)
    panel.text(common.VizTextDisplayOptions().title_size(14).value_size(14))
    panel.color_scheme(_fixed("blue")).override_by_regexp("/assumed|unknown/", [_colour("purple")])
    return panel.targets([query(index, each.legend, each.expression).instant() for index, each in enumerate(series)])


def graph(title: str, description: str, unit: str, *series: Series, width: int = 12) -> timeseries.Panel:
    """Lines over time, with a gap where a value is unknown. Assumed values are dashed."""
    panel = described(timeseries.Panel(), title, description, width, 9).unit(unit).axis_soft_min(0)
    panel.line_width(2).fill_opacity(0).span_nulls(False).show_points(options.VisibilityMode.AUTO)
    panel.color_scheme(dashboard.FieldColor().mode(models.FieldColorModeId.PALETTE_CLASSIC))
    legend = common.VizLegendOptions().show_legend(True).display_mode(options.LegendDisplayMode.LIST)
    panel.legend(legend.placement(options.LegendPlacement.BOTTOM))
    panel.tooltip(common.VizTooltipOptions().mode(options.TooltipDisplayMode.MULTI).sort(options.SortOrder.DESCENDING))
    for index, each in enumerate(series):
        panel.with_target(query(index, each.legend, each.expression).range())
        if style := _style(each):
            panel.override_by_query(ascii_uppercase[index], style)
    return panel.override_by_regexp("/assumed/", [setting("custom.lineStyle", {"fill": "dash", "dash": [10, 10]})])


def note(title: str, markdown: str, *, height: int) -> text.Panel:
    return text.Panel().title(title).mode(TextMode.MARKDOWN).content(markdown).span(24).height(height)


def _style(series: Series) -> list[models.DynamicConfigValue]:
    style = [_colour(series.colour)] if series.colour else []
    if series.stacked:
        stacking = setting("custom.stacking", {"mode": "normal", "group": "A"})
        style += [stacking, setting("custom.fillOpacity", 40), setting("custom.lineWidth", 1)]
    return style


def _fixed(colour: str) -> dashboard.FieldColor:
    return dashboard.FieldColor().mode(models.FieldColorModeId.FIXED).fixed_color(colour)


def _colour(colour: str) -> models.DynamicConfigValue:
    return setting("color", _fixed(colour).build())


def _last() -> common.ReduceDataOptions:
    return common.ReduceDataOptions().calcs(["lastNotNull"])
