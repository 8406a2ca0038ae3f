"""Draws a report in a terminal, or as plain text in a pipe."""

import json
import os
import sys
import textwrap
from collections.abc import Iterable, Iterator
from typing import TextIO

import msgspec
from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from kube_headroom.cli.access import CLUSTER_IS_UNNAMED, KUBECTL_FLAGS
from kube_headroom.report.blocks import Answer, Bar, Block, Cell, Code, Entry, Note, Section, Table
from kube_headroom.text import printable
from kube_headroom.wording.figures import paragraph

PIPE_WIDTH = 80
WIDEST_PROSE = 100
NARROWEST_PROSE = 30

_WHICH_CLUSTER = (
    "The kubectl commands above would change the cluster of your current context. "
    "Check that it is this exporter's, or add --context to have it named in them."
)

_STYLES = {
    name: Style.parse(style)
    for name, style in {
        "good": "green",
        "info": "cyan",
        "warning": "yellow",
        "danger": "bold red",
        "quiet": "dim",
        "strong": "bold",
        "good headline": "bold green",
        "warning headline": "bold yellow",
        "danger headline": "bold red",
        "quiet headline": "bold",
        "allocatable": "green",
        "kube": "blue",
        "system": "cyan",
        "eviction": "yellow",
        "hugepages": "magenta",
        "unexplained": "red",
    }.items()
}
# Each part of a bar has a mark of its own, so that it can be read without colour. The second is for ASCII terminals.
_MARKS = {"allocatable": "█#", "kube": "▓K", "system": "▒S", "eviction": "░E", "hugepages": "HH", "unexplained": "??"}

# Text with the name of its style. rich's own tables and markup are not used: they take seconds for 5,000 rows.
Line = list[tuple[str, str]]


def make_console(stream: TextIO) -> Console:
    return Console(file=stream, color_system=None if os.environ.get("NO_COLOR") else "auto", highlight=False)


def show(sections: Iterable[Section]) -> None:
    console, sections = make_console(sys.stdout), list(sections)
    if CLUSTER_IS_UNNAMED.get() and any(_has_commands(block) for each in sections for block in each.blocks):
        sections.append(Section("", [Note(_WHICH_CLUSTER, "warning")]))
    segments: list[Segment] = []
    for line in _Layout(console).lines(sections):
        segments += (Segment(text, _STYLES.get(style)) for text, style in line if text)
        segments.append(Segment.line())
    console.print(Segments(segments), crop=False, end="")


def show_json(data: object) -> None:
    """In ASCII, so that no character of a name can drive the terminal."""
    text = msgspec.json.format(msgspec.json.encode(data)).decode()
    if not text.isascii() or "\x7f" in text:
        text = json.dumps(json.loads(text), indent=2)
    print(text)


class _Layout:
    def __init__(self, console: Console) -> None:
        self._room = console.width if console.is_terminal else None  # a pipe gets every column
        self._width = min(self._room or PIPE_WIDTH, WIDEST_PROSE)
        self._ascii = console.options.ascii_only

    def lines(self, sections: Iterable[Section]) -> Iterator[Line]:
        for index, section in enumerate(each for each in sections if each.blocks):
            if index:
                yield []
            if section.title:
                yield [(printable(section.title), "strong")]
            margin = "  " if section.title else ""
            previous: Block | None = None
            for block in section.blocks:
                if previous and not isinstance(previous, Bar) and not isinstance(block, Note):
                    yield []
                for line in self._block(block, self._width - len(margin)):
                    yield [(margin, ""), *line]
                previous = block

    def _block(self, block: Block, width: int) -> Iterator[Line]:
        match block:
            case Note(depth=None):
                yield from _wrapped(block.text, block.tone, width)
            case Note(depth=int(depth)):
                yield from _wrapped(block.text, block.tone, width, "  " * depth, hanging="    ")
            case Answer():
                yield from _answer(block, width)
            case Code():
                yield from ([(printable(line), "")] for line in block.lines)
            case Bar():
                yield self._bar(block, width)
            case Entry():
                yield from _entry(block, width)
            case Table():
                yield from self._table(block, self._room and self._room - (self._width - width))

    def _bar(self, bar: Bar, width: int) -> Line:
        lengths = {name: max(1, round(share * width)) for name, share in bar.shares.items()}
        lengths[max(lengths, key=lengths.__getitem__)] += width - sum(lengths.values())
        return [(_MARKS[name][self._ascii] * length, name) for name, length in lengths.items()]

    def _table(self, table: Table, room: int | None) -> Iterator[Line]:
        header = [Cell(column.title, "quiet") for column in table.columns]
        rows = [[self._cell(cell) for cell in row] for row in [header] * table.titled + table.cells]
        widths = {index: max(_length(row[index]) for row in rows) for index in range(len(table.columns))}
        shown = [index for index, width in widths.items() if width]
        for index in sorted(shown, key=lambda index: -table.columns[index].expendable):
            if room and table.columns[index].expendable and sum(widths[each] + 2 for each in shown) - 2 > room:
                shown.remove(index)
        for row in rows:
            line: Line = []
            gap = ""  # spaces are written only before text, so that no line ends in them
            for index in shown:
                spare = " " * (widths[index] - _length(row[index]))
                before, after = (spare, "") if table.columns[index].numeric else ("", spare)
                gap += before
                if len(spare) < widths[index]:
                    line += [(gap, ""), *row[index]]
                    gap = ""
                gap += after + "  "
            yield line
        yield from _wrapped(paragraph(*(table.columns[index].meaning for index in shown)), "quiet", self._width)

    def _cell(self, cell: Cell) -> Line:
        text = ("  " * cell.depth + printable(cell.text), cell.tone)
        return [(_MARKS[cell.swatch][self._ascii] + " ", cell.swatch), text] if cell.swatch else [text]


def _answer(answer: Answer, width: int) -> Iterator[Line]:
    yield from _wrapped(f"{answer.node} {answer.headline}".lstrip(), f"{answer.tone} headline", width)
    yield from _wrapped(answer.text, "", width, "  ")
    indent = " " * (max(map(len, answer.facts), default=0) + 4)
    for label, text in answer.facts.items():
        yield from _labelled(f"  {printable(label)}".ljust(len(indent)), "strong", _wrapped(text, "", width, indent))
    yield from _commands(answer.commands)


def _has_commands(block: Block) -> bool:
    if isinstance(block, Entry):
        return bool(block.commands) or any(case.commands for case in block.cases)
    return isinstance(block, Answer) and bool(block.commands)


def _commands(commands: Iterable[str]) -> list[Line]:
    """They are never wrapped, so that they can be pasted."""
    return [[("    " + printable(command + KUBECTL_FLAGS.get()), "strong")] for command in commands]


def _entry(entry: Entry, width: int) -> Iterator[Line]:
    title = _wrapped(entry.title, "strong", width - len(entry.label) - 1, "  ")
    yield from _labelled(printable(entry.label) + " ", entry.tone, title)
    for case in entry.cases:
        yield from _wrapped(case.text, "", width, "  ")
        if case.nodes:
            more = f" and {case.more:,} more" if case.more else ""
            yield from _wrapped(f"On {', '.join(case.nodes)}{more}", "quiet", width, "  ")
        if case.fix:
            yield from _wrapped(f"Fix: {case.fix}", "info", width, "    ")
            yield from _commands(case.commands)
    for fix in entry.fixes:
        yield from _wrapped(f"Fix: {fix}", "info", width, "  ")
    yield from _commands(entry.commands)


def _labelled(label: str, label_style: str, wrapped: list[Line]) -> list[Line]:
    """The label takes the place of the first line's indentation."""
    [(text, style)], *rest = wrapped
    return [[(label, label_style), (text.lstrip(), style)], *rest]


def _wrapped(text: str, style: str, width: int, indent: str = "", hanging: str = "") -> list[Line]:
    """Names are never broken, so that they can be copied."""
    room = max(width - len(indent), NARROWEST_PROSE)
    lines = textwrap.wrap(
        printable(text), room, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False
    )
    return [[(indent + line, style)] for line in lines]


def _length(line: Line) -> int:
    return sum([cell_len(text) for text, _ in line])
