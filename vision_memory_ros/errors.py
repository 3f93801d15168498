"""The failures that front ends report as a message instead of a traceback."""


class VisionMemoryError(Exception):
    """Something failed for a reason that the message explains. The command line exits with 1."""


class BadInput(VisionMemoryError, ValueError):
    """The caller's input was refused and nothing was stored. The command line exits with 2."""
