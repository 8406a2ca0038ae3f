"""What an answer cannot know is said in its first lines."""

from collections.abc import Sequence

from msgspec.structs import replace

from kube_headroom.report.blocks import Answer, Block, Note

ONE_LOOK = "One look cannot see a leak or foresee a kill. A running exporter can; see --exporter."


def with_caveats(answers: Sequence[Block], *, one_look: bool, partial: str) -> list[Block]:
    """`partial` says what is missing or old."""
    first, *rest = answers
    if isinstance(first, Answer) and first.tone != "danger" and (one_look or partial):
        caveat = "growth is unknown" if one_look else "not everything is known"
        tone = "quiet" if first.tone == "good" else first.tone
        first = replace(first, headline=f"{first.headline} ({caveat})", tone=tone)
    return [first, *rest, *(Note(text, "warning") for text in (partial, ONE_LOOK if one_look else "") if text)]
