"""Failures that a user can act on."""


class LedgerError(Exception):
    """Something that the user can mend. Its message says what."""


class Unreachable(LedgerError):
    """A server did not answer. Trying again later may help."""
