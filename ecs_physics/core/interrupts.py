"""Keeps Ctrl-C, or an exception from any signal handler, from leaving a change half made.

Python can raise such an exception between any two lines. So a change first checks and decides everything, and is then
carried out by a function that does no harm if it is run again from its start.
"""

from collections.abc import Callable
from typing import TypeVarTuple

Arguments = TypeVarTuple("Arguments")


def atomically(change: Callable[[*Arguments], object], *arguments: *Arguments) -> None:
    """Carry out a change. If an exception breaks in, carry it out again to its end, and then raise that exception."""
    try:
        change(*arguments)
    except BaseException:
        while True:
            try:
                change(*arguments)
            except KeyboardInterrupt:
                continue
            break
        raise
