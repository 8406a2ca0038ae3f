"""The error that users see, and how to find it among those of several tasks."""


class HeadroomError(ValueError):
    """Bad input or a bad set-up. Commands print its message, without a traceback, and exit 2."""


def first_error(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
