"""The one exception that users are expected to meet."""


class InputError(ValueError):
    """A file, option or folder cannot be used. The message is one line: the cause, then the remedy."""
