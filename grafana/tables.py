"""Tables: a column for each label and each query, merged into rows by the labels that the queries share."""

from dataclasses import dataclass, field
from string import ascii_uppercase

from grafana_foundation_sdk.builders import common, table
from grafana_foundation_sdk.models import dashboard as models
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

from grafana.panels import COUNT, UNKNOWN, Levels, described, query, setting, thresholds, wording


@dataclass(frozen=True)
class Label:
    heading: str
    name: str
    blank: str = UNKNOWN
    words: dict[str, str] = field(default_factory=dict)  # shown in place of the values
    opens: str = ""  # a dashboard, with the cell's value in the variable of this label's name
    width: int = 0


@dataclass(frozen=True)
class Value:
    heading: str
    expression: str
    unit: str = COUNT
    blank: str = UNKNOWN
    words: dict[str, str] = field(default_factory=dict)
    levels: Levels = ()
    width: int = 0
    hidden: bool = False


def rows(expression: str) -> Value:
    """A query that only brings labels."""
    return Value("Rows", expression, hidden=True)


NONE = "None is reported."
NODE = Label("Node", "node", opens="node", width=280)
POOL = Label("Pool", "pool", opens="drift", width=190)
SOURCE = Label("Settings", "source")


def listing(
    title: str,
    description: str,
    *columns: Label | Value,
    empty: str = UNKNOWN,
    sort: str = "",
    width: int = 24,
    height: int = 8,
) -> table.Panel:
    """The first Value must have every row. `sort` is a heading, after a minus sign for the largest first."""
    panel = described(table.Panel(), title, description, width, height).no_value(empty).min_width(115)
    values = [column for column in columns if isinstance(column, Value)]
    for index, value in enumerate(values):
        panel.with_target(query(index, value.heading, value.expression).instant().format(PromQueryFormat.TABLE))

    shown: dict[str, str] = {}  # headings, by the name of their field
    for column in columns:
        if isinstance(column, Value) and column.hidden:
            continue
        shown |= dict.fromkeys(_fields(column, values), column.heading)
        panel.override_by_name(column.heading, _style(column))
    order = {name: index for index, name in enumerate(shown)}
    panel.transformations(
        [
            models.DataTransformerConfig("merge", options={}),
            models.DataTransformerConfig("filterFieldsByName", options={"include": {"names": list(shown)}}),
            models.DataTransformerConfig("organize", options={"indexByName": order, "renameByName": shown}),
        ]
    )
    if sort:
        panel.sort_by([common.TableSortByFieldState().display_name(sort.lstrip("-")).desc(sort.startswith("-"))])
    return panel


def _fields(column: Label | Value, values: list[Value]) -> list[str]:
    """The data source adds a query's letter to its field's name only if several queries answer."""
    if isinstance(column, Label):
        return [column.name]
    index = values.index(column)
    return [f"Value #{ascii_uppercase[index]}", *(["Value"] if index == 0 else [])]


def _style(column: Label | Value) -> list[models.DynamicConfigValue]:
    style = [setting("noValue", column.blank)]
    if column.words:
        style.append(setting("mappings", wording(column.words)))
    if column.width:
        style.append(setting("custom.width", column.width))
    if isinstance(column, Value):
        style.append(setting("unit", column.unit))
        if column.levels:
            style.append(setting("thresholds", thresholds(column.levels).build()))
            style.append(setting("custom.cellOptions", {"type": "color-text"}))
        return style
    style.append(setting("custom.filterable", True))
    if column.words:
        style += [setting("custom.cellOptions", {"type": "auto", "wrapText": True}), setting("custom.inspect", True)]
    if column.opens:
        kept = "${datasource:queryparam}&${cluster:queryparam}&${__url_time_range}"
        url = f"/d/kube-headroom-{column.opens}?var-{column.name}=${{__value.raw:percentencode}}&{kept}"
        style.append(setting("links", [{"title": f"Open the {column.opens} dashboard", "url": url}]))
    return style
