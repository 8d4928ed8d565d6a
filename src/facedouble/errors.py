"""The failures that a user can act on. Each message is one line: the file, the cause and what to do."""


class FacedoubleError(Exception):
    exit_code = 1


class InputError(FacedoubleError):
    """A file or an option that can't be used."""

    exit_code = 2


class RefusedError(FacedoubleError):
    """The content guard found explicit material."""

    exit_code = 3


class ModelError(FacedoubleError):
    """A model is missing or altered, and can't be fetched."""
