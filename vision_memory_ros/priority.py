"""Keeps background work out of the fast loop's way."""

import os
import sys


def give_way() -> None:
    """Lets the fast loop and DDS go ahead of this thread and those it starts. Only Linux has a niceness per thread."""
    if sys.platform == "linux":
        os.nice(5)
