"""The error that users see."""


class HeadroomError(ValueError):
    """Bad input or a bad set-up. Commands print its message, without a traceback, and exit 2."""
