"""Parts that all API objects share."""

from datetime import UTC, datetime

from msgspec import Struct


class Wire(Struct, gc=False, omit_defaults=True, rename="camel"):
    """Encoding one of these gives back the object with only the fields that we use."""


def epoch(moment: datetime | None) -> float | None:
    if moment is None:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
