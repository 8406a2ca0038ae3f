"""Lengths of time, for people."""


def format_age(seconds: float) -> str:
    """The two largest units, rounded down: 45s, 12m, 3h5m, 2d."""
    minutes, hours, days = int(seconds // 60), int(seconds // 3600), int(seconds // 86400)
    if days:
        return f"{days}d{hours % 24}h" if hours % 24 else f"{days}d"
    if hours:
        return f"{hours}h{minutes % 60}m" if minutes % 60 else f"{hours}h"
    return f"{minutes}m" if minutes else f"{int(seconds)}s"
