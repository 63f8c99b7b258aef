"""Lets one change at a time into a world, whichever thread or finalizer it comes from."""

import gc
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable
from types import FrameType
from typing import TypeVar, TypeVarTuple

from ecs_physics.core.errors import PhysicsError

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

# The collector's latest phase is the last key. A callback written in Python would swallow a Ctrl-C that landed in it.
_phases = OrderedDict.fromkeys(("start", "stop"))
gc.callbacks.append(_phases.move_to_end)  # type: ignore[arg-type]


class Gate:
    """Other threads wait their turn. A destroy that breaks into a call on the same thread is put off until after it."""

    __slots__ = ("busy", "lock", "waiting")

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.busy = False
        """Whether the library is in the middle of a change. While one of the user's systems runs, it is not."""
        self.waiting: list[Callable[[], object]] = []
        """The changes that were put off. Each does no harm if it is made twice."""

    def run(self, change: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        """Make a change when its turn comes."""
        with self.lock:
            outer = self.busy
            if outer and _is_collecting() and _is_in_library(_users_frame()):
                raise PhysicsError(
                    "a finalizer ran in the middle of another call on this World, and may only destroy; "
                    "note what is to be done, and do it in the game's loop"
                )
            try:
                self.busy = True
                if self.waiting and not outer:
                    self.catch_up()
                result = change(*arguments)
                if self.waiting and not outer:
                    self.catch_up()
            finally:
                self.busy = outer
        return result

    def must_wait(self) -> bool:
        """Say whether the caller has broken into a call on the library, as a finalizer or a signal handler can."""
        if _is_collecting():
            tops = sys._current_frames() | {threading.get_ident(): _users_frame()}  # noqa: SLF001
            return self.busy or any(map(_is_in_library, tops.values()))
        with self.lock:
            return self.busy

    def catch_up(self) -> None:
        """Make the changes that were put off. The caller is busy."""
        while self.waiting:
            self.waiting[0]()
            del self.waiting[0]

    def reopen(self) -> bool:
        """After a fork, free the gate of a thread that is gone. Return whether there was one."""
        if self.lock.acquire(blocking=False):
            self.lock.release()
            return False
        self.lock = threading.RLock()
        return True


def _is_collecting() -> bool:
    return next(reversed(_phases)) == "start"


def _is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith("ecs_physics.")


def _users_frame() -> FrameType:
    """The frame that made the present call on the library."""
    frame = sys._getframe()  # noqa: SLF001
    while frame.f_back and _is_ours(frame):
        frame = frame.f_back
    return frame


def _is_in_library(frame: FrameType | None) -> bool:
    while frame is not None and not _is_ours(frame):
        frame = frame.f_back
    return frame is not None
