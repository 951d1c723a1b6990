"""The one error that users are meant to see."""


class InputError(Exception):
    """Input that cannot be used. The message is one line that names the cause and the remedy."""
