"""Raises KeyboardInterrupt at a chosen one of the places where Python can: as a call starts, or one to C returns."""

import inspect
import sys


def interrupt(at, call):
    """Interrupt a call at one of its places in the library. Return how many it reached, which is `at` + 1 if it was."""
    reached = 0

    def count(frame, event, _):
        nonlocal reached
        if event in ("call", "c_return") and frame.f_globals.get("__name__", "").startswith("ecs_physics."):
            if event == "call" and frame.f_code.co_flags & inspect.CO_GENERATOR:
                return  # A generator that is being closed would swallow it.
            if frame.f_back.f_globals.get("__name__") == "esper":
                return  # The library makes no promise for esper's own calls.
            reached += 1
            if reached > at:
                raise KeyboardInterrupt

    try:
        sys.setprofile(count)
        call()
        sys.setprofile(None)  # One that a finalizer has passed on is raised here at the latest.
    except KeyboardInterrupt:
        pass
    finally:
        sys.setprofile(None)
    return reached
