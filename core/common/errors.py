"""The one error that reaches users."""


class UserError(Exception):
    """Something the user can mend. The message names the file, the cause and the remedy."""
