"""Errors for invalid input, and the marker for a value that does not exist."""

from dataclasses import dataclass

from nnsel_gui.i18n import Message


class InputError(ValueError):
    """Input that cannot be used.

    Parameters
    ----------
    message
        Whole sentences that name the cause. Its id is the error's code in every language.
    model
        The index of the model at fault, if there is one.
    """

    def __init__(self, message: Message, *, model: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.model = model


class NotApplicableError(InputError):
    """An analysis does not apply to this valid input. A command skips it and continues."""


@dataclass(frozen=True)
class Unavailable:
    """Stands for a value that does not exist. `reason` is a whole sentence."""

    reason: Message


def describe_os_error(error: OSError) -> str:
    """Return the operating system's text for `error`, in lower case."""
    return (error.strerror or str(error)).lower()
