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
    long: bool = False  # the cell can be opened, in case it is cut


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
MOMENT = "time:MMM D HH:mm:ss"
# A domain takes half of an EKS node's name. Links use the whole name, and an address is left as it is.
_HOST = models.RegexMap(models.DashboardRegexMapOptions(r"/^([^.]+)\..*[a-z]$/", models.ValueMappingResult("$1")))
NODE = Label("Node", "node", opens="node", width=250, long=True, style=[setting("mappings", [_HOST])])
CAUSE = Label("Cause", "cause", long=True, style=[setting("custom.minWidth", 390)])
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
    """The first Value decides which rows there are. `sort` has headings; a minus sign puts the largest first."""
    panel = described(table.Panel(), title, description, width, height).no_value(empty).min_width(90)
    values = [column for column in columns if isinstance(column, Value)]
    for index, value in enumerate(values):
        panel.with_target(query(index, value.heading, value.expression).instant().format(PromQueryFormat.TABLE))

    headings = {name: column.heading for column in columns for name in _fields(column, values)}
    shown = [column for column in columns if not (isinstance(column, Value) and column.hidden)]
    for column in shown:
        panel.override_by_name(column.heading, _style(column))
    lacks_first = {"fieldName": values[0].heading, "config": {"id": "isNull", "options": {}}}
    # One step sorts by one field, and keeps the order of equal rows.
    sorts = [{"field": each.lstrip("-"), "desc": each.startswith("-")} for each in reversed(sort.split(",")) if each]
    steps: list[tuple[str, object]] = [
        ("merge", {}),
        ("organize", {"indexByName": {name: index for index, name in enumerate(headings)}, "renameByName": headings}),
        ("filterByValue", {"type": "exclude", "match": "any", "filters": [lacks_first]}),
        *(("sortBy", {"sort": [each]}) for each in sorts),
        ("filterFieldsByName", {"include": {"names": [column.heading for column in shown]}}),
    ]
    return panel.transformations([models.DataTransformerConfig(name, options=options) for name, options in steps])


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
    elif column.opens or column.long:
        style += [setting("custom.filterable", True), setting("custom.inspect", column.long)]
        style += [link(column.opens, column.name)] if column.opens else []
    return [*style, *column.style]
