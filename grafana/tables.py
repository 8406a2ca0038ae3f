"""Tables: a column for each label and each query, merged into rows by the labels that the queries share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase

from grafana_foundation_sdk.builders import table
from grafana_foundation_sdk.models import dashboard as models
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

from grafana.panels import COUNT, UNKNOWN, Levels, described, link, query, setting, thresholds, wording

Style = Sequence[models.DynamicConfigValue]


@dataclass(frozen=True)
class Label:
    heading: str
    name: str
    blank: str = "-"
    words: dict[str, str] = field(default_factory=dict)  # shown in place of the values
    opens: str = ""  # a dashboard, with the cell's value in the variable of this label's name
    width: int = 0
    style: Style = ()


@dataclass(frozen=True)
class Value:
    heading: str
    expression: str
    unit: str = COUNT
    blank: str = UNKNOWN
    words: dict[str, str] = field(default_factory=dict)
    levels: Levels = ()
    width: int = 0
    style: Style = ()
    hidden: bool = False


def rows(expression: str, heading: str = "Rows") -> Value:
    """A query that only brings labels, or an order."""
    return Value(heading, expression, hidden=True)


def cells(kind: str, **options: object) -> models.DynamicConfigValue:
    return setting("custom.cellOptions", {"type": kind, **options})


NONE = "None is reported."
NODE = Label("Node", "node", opens="node", width=320)
POOL = Label("Pool", "pool", opens="drift")
SOURCE = Label("Settings", "source", words={"(assumed)": "assumed"}, width=100)


def listing(
    title: str,
    description: str,
    *columns: Label | Value,
    empty: str = UNKNOWN,
    sort: str = "",
    width: int = 24,
    height: int = 6,
) -> table.Panel:
    """The first Value decides which rows there are. `sort` is a heading, after a minus sign for the largest first."""
    panel = described(table.Panel(), title, description, width, height).no_value(empty).min_width(90)
    values = [column for column in columns if isinstance(column, Value)]
    for index, value in enumerate(values):
        panel.with_target(query(index, value.heading, value.expression).instant().format(PromQueryFormat.TABLE))

    headings = {name: column.heading for column in columns for name in _fields(column, values)}
    shown = [column for column in columns if not (isinstance(column, Value) and column.hidden)]
    for column in shown:
        panel.override_by_name(column.heading, _style(column))
    lacks_first = {"fieldName": values[0].heading, "config": {"id": "isNull", "options": {}}}
    steps: dict[str, object] = {
        "merge": {},
        "organize": {"indexByName": {name: index for index, name in enumerate(headings)}, "renameByName": headings},
        "filterByValue": {"type": "exclude", "match": "any", "filters": [lacks_first]},
        "sortBy": sort and {"sort": [{"field": sort.lstrip("-"), "desc": sort.startswith("-")}]},
        "filterFieldsByName": {"include": {"names": [column.heading for column in shown]}},
    }
    return panel.transformations(
        [models.DataTransformerConfig(name, options=options) for name, options in steps.items() if options != ""]
    )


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
            style += [setting("thresholds", thresholds(column.levels).build()), cells("color-text")]
    elif column.opens:
        style += [setting("custom.filterable", True), link(column.opens, column.name)]
    return [*style, *column.style]
