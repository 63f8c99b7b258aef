"""Closes what the user has dropped, without losing a Ctrl-C.

A signal that arrives during a collection is handled in the first Python code to run, which is often the callback of a
weak reference. Python prints an exception from such a callback and goes on, so `weakref.finalize` would swallow it.
Here the callback is made of functions in C. They resume a generator that is already inside its `try`, and if that has
caught anything, they have Python raise it again once the callback is over.
"""

import ctypes
import functools
import operator
import threading
import weakref
from collections.abc import Callable, Iterator

from ecs_physics.core.interrupts import whole

_pending: set["Finalizer"] = set()


class Finalizer:
    """Calls `close` when its owner is collected. That must do no harm if it is called twice."""

    def __init__(self, owner: object, close: Callable[[], object]) -> None:
        self._close, waiting = close, self._wait()
        next(waiting)
        # The callback also holds this object, so that the reference outlives the call that it is passed to.
        callback = functools.partial(next, zip(map(operator.call, waiting), [self], strict=False))
        self._reference: weakref.ref[object] | None = weakref.ref(owner, callback)
        _pending.add(self)

    def run(self) -> None:
        """Close now, and do nothing later."""
        self._finish()
        self._reference = None

    def _finish(self) -> None:
        self._close()
        _pending.discard(self)

    def _wait(self) -> Iterator[Callable[[], object]]:
        try:
            yield object
            return self._finish()
        except GeneratorExit:
            return None
        except BaseException as error:
            interrupt = error
        whole(self._finish)
        yield _raising_soon(interrupt)


def _raising_soon(error: BaseException) -> Callable[[], object]:
    """Return a function in C that has this thread raise an exception in the next Python code that it runs."""
    # Python takes only a class for that, so this one's instance is the exception.
    carrier = type(type(error).__name__, (BaseException,), {"__new__": lambda _: error})
    thread = ctypes.c_ulong(threading.get_ident())
    return functools.partial(ctypes.pythonapi.PyThreadState_SetAsyncExc, thread, ctypes.py_object(carrier))
