"""What to pass over. Dumps and bundles hold far more than we read, and some of it is broken.

The rule is that text which cannot be read is an error only if it shows signs of something that a node is judged by:
a Node, a pod, an event, a tuning object or a kubelet's reply. Logs are never read, because programs print objects
there that the cluster does not hold.
"""

import re

from kube_headroom.errors import HeadroomError

# A reference to an object, as in an event, has the kind too, but no metadata follows it.
_SIGNS = re.compile(
    rb"""kind"?:\s*+"?(?:Node|Pod|Tuned|MachineConfigPool|HeadroomSnapshot)
        (?:List\b | "?,?\s*+"?(?:apiVersion|metadata|spec|status|version)"?:)
      | [Aa]llocatable"?:\s*+(?:\{\s*+")?(?:attachable-|[\w./-]{1,100}"?:\s*+"?\d)
      | kind"?:\s*+"?EventList"?,?\s*+"?(?:apiVersion"?:\s*+"?v1|items|metadata)
      | firstTimestamp"?:\s*+[\w'":+-]{1,40}+,?\s*+"?involvedObject
      | tunedProfile"?:
      | qosClass"?:\s*+"?[BG]
      | kubeletconfig"?:\s*+(?:\{|\w)
      | node"?:\s*+(?:\{\s*+")?nodeName
    """,
    re.VERBOSE,
)
# As `kubectl cluster-info dump` frames them. A log's last line need not end, so the closing mark can follow it.
_LOG_START = re.compile(rb"==== START logs for (.{1,800}?) ====")
_LAST_WORDS = re.compile(b"Cluster info dumped to standard output")


def holds_what_we_need(text: bytearray | memoryview) -> bool:
    return _SIGNS.search(text) is not None


def remove_logs(text: bytearray) -> None:
    """In place, since a dump is too large to copy. Their line ends stay, so that errors name the right line."""
    kept = position = 0
    with memoryview(text) as view:
        while start := _LOG_START.search(text, position):
            closing = b"==== END logs for %b ====" % start[1]
            end = text.find(closing, start.end())
            line_ends = b"\n" * text.count(b"\n", start.start(), max(end, 0))
            for part in (view[position : start.start()], line_ends):
                view[kept : kept + len(part)] = part
                kept += len(part)
            if end < 0:
                if holds_what_we_need(view[:kept]):
                    raise HeadroomError("the dump is cut short inside a log, so pods may be missing; save it again")
                kept, position = 0, len(text)
            else:
                position = end + len(closing)
    del text[kept:position]
    for last_words in _LAST_WORDS.finditer(text):
        text[last_words.start() : last_words.end()] = b" " * len(last_words[0])
