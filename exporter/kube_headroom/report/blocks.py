"""The parts that a report is made of. They hold plain text; the terminal and the page each make it safe and draw it."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct

Tone = Literal["", "good", "info", "warning", "danger", "quiet", "strong"]
# Blocks also travel as JSON from an exporter, hence their tags and these bounds.
Depth = Annotated[int, Meta(ge=0, le=1000)]
Share = Annotated[float, Meta(ge=-100, le=100)]


class Bar(Struct, frozen=True, tag=True):
    """Shares of a whole, by component of the budget."""

    shares: dict[str, Share]


class Cell(Struct, frozen=True, omit_defaults=True):
    text: str
    tone: Tone = ""
    node: str = ""  # the page links to it
    swatch: str = ""  # the component of a bar that this row stands for
    meter: float | None = None  # the page draws this share beside the text
    depth: Depth = 0


class Column(Struct, frozen=True):
    title: str
    numeric: bool = False
    expendable: int = 0  # a narrow screen drops the highest first, and never those of 0
    sort: str = ""  # the order that a click on it gives
    meaning: str = ""  # said below the table, if the column is shown


class Table(Struct, frozen=True, tag=True):
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell | str]]

    @property
    def titled(self) -> bool:
        return any(column.title for column in self.columns)

    @property
    def cells(self) -> list[list[Cell]]:
        return [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in self.rows]


class Note(Struct, frozen=True, tag=True):
    text: str
    tone: Tone = ""
    depth: Depth | None = None  # set in an outline


def outline(lines: Sequence[str]) -> list[Note]:
    """Lines that are indented by two spaces a level."""
    return [Note(line.lstrip(), depth=(len(line) - len(line.lstrip())) // 2) for line in lines]


class Code(Struct, frozen=True, tag=True):
    """Lines to be copied as they are."""

    lines: Sequence[str]


class Case(Struct, frozen=True):
    text: str
    nodes: Sequence[str] = ()
    more: int = 0  # further nodes that are not named
    search: str = ""  # the words that find them all on the page
    fix: str = ""  # its own, where the entry's cases differ in that
    commands: Sequence[str] = ()


class Entry(Struct, frozen=True, tag=True):
    """Something to act on: a finding, or what could not be read."""

    label: str
    tone: Tone
    title: str
    cases: Sequence[Case]
    fixes: Sequence[str] = ()  # for all of its cases
    commands: Sequence[str] = ()  # of the fixes, to be copied as they are


class Answer(Struct, frozen=True, tag=True):
    """What a screen opens with. The headline goes on from the node's name, if there is one."""

    node: str = ""
    headline: str = ""
    tone: Tone = ""
    text: str = ""
    facts: dict[str, str] = {}
    commands: Sequence[str] = ()


Block = Answer | Bar | Table | Note | Code | Entry


class Section(Struct, frozen=True):
    title: str
    blocks: Sequence[Block]
    wide: bool = False  # the page gives it a row of its own
    detail: bool = False  # shown only on request
