"""The saved history: gzip around lines of JSON. After a header, each line is a record, the most useful first."""

import io
import zlib
from collections.abc import Callable, Iterator

import msgspec
from msgspec import Struct

from kube_headroom.errors import HeadroomError
from kube_headroom.history.history import History, NodeHistory
from kube_headroom.history.incidents import IncidentLog
from kube_headroom.history.leaks import Leak
from kube_headroom.history.needs import Need, merged_need
from kube_headroom.history.saved_node import SavedNode, merge_node, restored_node, save_node
from kube_headroom.history.series import KEPT_SECONDS
from kube_headroom.history.shortage import Shortage
from kube_headroom.text import shorten
from kube_headroom.units.resources import MI

KIND, FORMAT = "kube-headroom history", 1
MAX_UNPACKED_BYTES = 64 * MI
_GZIP = 31
_UNWRITTEN_BYTES = MI // 8  # more than zlib holds back, and the largest record


class HistoryError(HeadroomError):
    """`reason` is damaged or newer."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Header(Struct):
    kind: str
    format: int
    saved_at: float = 0
    shards: int = 1


class Record(Struct, omit_defaults=True):
    """One field is set."""

    node: SavedNode | None = None
    loop: Shortage | None = None
    incidents: IncidentLog | None = None  # those of one node, which may be gone
    need: Need | None = None
    leak: Leak | None = None


def pack(history: History, now: float, max_bytes: int) -> Iterator[bytes]:
    """One piece for each record, so that the caller can pause. What does not fit is left out."""
    packer, packed, unpacked = zlib.compressobj(wbits=_GZIP), 0, 0
    yield packer.compress(msgspec.json.encode(Header(KIND, FORMAT, now, history.shards)) + b"\n")
    for record in _records(history):
        line = msgspec.json.encode(record) + b"\n"
        unpacked += len(line)
        if packed > max_bytes - _UNWRITTEN_BYTES or unpacked > MAX_UNPACKED_BYTES - MI:
            break
        piece = packer.compress(line)
        packed += len(piece)
        yield piece
    yield packer.flush()


def _records(history: History) -> Iterator[Record]:
    nodes = sorted(history.nodes.items(), key=lambda each: -_fullness(each[1]))
    troubled = {name: node for name, node in nodes if node.in_trouble}
    yield from [Record(loop=each) for each in history.loops.values()]
    yield from [Record(incidents=each) for each in history.incidents.parts()]
    yield from [Record(need=each) for each in history.needs.values()]
    yield from [Record(leak=each) for each in history.last_leaks.values()]
    yield from (Record(node=save_node(name, node)) for name, node in troubled.items())
    yield from (Record(node=save_node(name, node)) for name, node in nodes if name not in troubled)


def _fullness(node: NodeHistory) -> float:
    """The fuller a node runs, the more its peaks are needed to tell a leak from its usual swings."""
    return max((level.held for level in node.levels.values()), default=0)


def merge(history: History, packed: bytes, now: float, wanted: Callable[[str], bool]) -> Iterator[None]:
    """Adds a saved history, with a pause after each record. `wanted` says which nodes are still ours."""
    try:
        lines = _lines(packed)
        header = msgspec.json.decode(next(lines, b""), type=Header)
        if header.kind != KIND or header.format < 1:
            raise ValueError("it is something else")
        if header.format > FORMAT:
            raise HistoryError("newer", f"it has format {header.format}, and this release reads up to {FORMAT}")
        starting = not history.nodes
        for line in lines:
            record = msgspec.json.decode(line, type=Record)
            if record.incidents is not None and header.shards != history.shards:
                record.incidents.watched_since = None  # other nodes were watched, so their old kills are no news
            if starting or not record.leak:  # a running replica would get back leaks that it has seen to stop
                _merge_record(history, record, header.saved_at, now, wanted)
            yield
    except HistoryError:
        raise
    except (zlib.error, ValueError, OverflowError, RecursionError, msgspec.DecodeError) as error:
        raise HistoryError("damaged", f"it is not a whole history: {shorten(str(error), 200)}") from None


def _lines(packed: bytes) -> Iterator[bytes]:
    unpacker = zlib.decompressobj(wbits=_GZIP)
    text = unpacker.decompress(packed, MAX_UNPACKED_BYTES)
    if not unpacker.eof:
        raise ValueError(f"it is cut off, or holds more than {MAX_UNPACKED_BYTES // MI}Mi")
    return io.BytesIO(text)


def _merge_record(history: History, record: Record, saved_at: float, now: float, wanted: Callable[[str], bool]) -> None:
    if (saved := record.node) and wanted(saved.name):
        known = history.nodes.get(saved.name)
        if known is None:
            history.nodes[saved.name] = restored_node(saved, now - saved_at)
        elif (known.uid, known.boot_id) == (saved.uid, saved.boot_id):
            merge_node(known, saved)
    if record.incidents is not None:
        history.incidents.merge(record.incidents)
    if (need := record.need) and now - need.seen <= KEPT_SECONDS:
        history.needs[need.key] = merged_need(history.needs.get(need.key, need), need)
    if (leak := record.leak) and leak.cause.workload and now - leak.seen <= KEPT_SECONDS:
        key = leak.cause.workload, leak.cause.container
        history.last_leaks[key] = max(history.last_leaks.get(key, leak), leak, key=lambda each: each.seen)
    if (loop := record.loop) and loop.cause and loop.cause.workload:
        history.loops.setdefault(loop.cause.workload, loop)
