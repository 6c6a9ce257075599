"""The error that a user can mend."""


class InputError(ValueError):
    """Bad input. The message names the cause, and is shown to the user as it is."""
