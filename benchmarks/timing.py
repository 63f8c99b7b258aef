"""Timing that holds up on a busy machine: CPU time, with the rivals taking turns, and the best round of each."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Effort(NamedTuple):
    """How large the scenes are, and how often each is timed."""

    scale: float
    rounds: int

    def count(self, full, least=1):
        """A number of bodies, rays or steps at this scale."""
        return max(least, round(full * self.scale))

    @property
    def few_rounds(self):
        """For work that takes seconds."""
        return max(1, self.rounds // 7)


class Prepared(NamedTuple):
    """Work that needs something done before each turn, off the clock."""

    prepare: Callable
    work: Callable


def cpu_time(work, calls=1):
    """Seconds a call. The garbage collector stays on, since users pay for it too."""
    start = time.process_time()
    for _ in range(calls):
        work()
    return (time.process_time() - start) / calls


def race(rivals, rounds, *, calls=1, per=1):
    """The seconds of each rival's best turn, by name, for one of the `per` items that each of its calls handles.

    All are called equally often, so that moving scenes stay at the same age.
    """
    turns = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, work in rivals.items():
            if isinstance(work, Prepared):
                work.prepare()
                work = work.work
            turns[name].append(cpu_time(work, calls) / per)
    return {name: min(seconds) for name, seconds in turns.items()}
