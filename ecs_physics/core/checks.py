"""Turn what users pass into plain values, or refuse it by name."""

import math
import reprlib
import sys
from collections.abc import Mapping, Set
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from ecs_physics.core.errors import InvalidValueError
from ecs_physics.core.vectors import Floats, Point

LIMIT = 1e9
"""The largest coordinate or speed."""

FINITE = sys.float_info.max

Refusal: TypeAlias = type[InvalidValueError]

_FLOAT = np.dtype(np.float64)
_ORDERED = (tuple, list, np.ndarray)
_REALS = (float, int, Real)
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 80


def show(value: object) -> str:
    """A value as an error message quotes it: short, and never itself a failure."""
    try:
        return _BRIEF.repr(value)
    except ValueError:  # Python refuses to print an integer of thousands of digits.
        return f"<a huge {type(value).__name__}>"


def refuse(name: str, allowed: str, value: object, error: Refusal = InvalidValueError) -> InvalidValueError:
    """The error for an argument that is not what it must be."""
    return error(f"{name} must be {allowed}, got {show(value)}")


def as_float(value: object) -> float:
    """A real number as a float. Anything else is NaN, which fails every range check."""
    if isinstance(value, _REALS) and not isinstance(value, bool):
        try:
            return float(value)
        except (OverflowError, TypeError):
            return math.nan
    if isinstance(value, np.ndarray) and value.ndim == 0 and value.dtype.kind in "fiu":
        return float(value)
    return math.nan


def number(
    name: str, value: object, low: float = -LIMIT, high: float = LIMIT, error: Refusal = InvalidValueError
) -> float:
    """A real number from `low` to `high`."""
    result = value if type(value) is float else as_float(value)
    if low <= result <= high:
        return result
    if high < FINITE:
        raise refuse(name, f"a number from {low:g} to {high:g}", value, error)
    kind = "a finite number" if high == FINITE else "a number"
    raise refuse(name, kind if low <= -FINITE else f"{kind} of at least {low:g}", value, error)


def whole(name: str, value: object, low: int, high: int) -> int:
    """An integer from `low` to `high`."""
    if isinstance(value, (int, Integral)) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    raise refuse(name, f"a whole number from {low} to {high}", value)


def flag(name: str, value: object, error: Refusal = InvalidValueError) -> bool:
    """True or False. Text such as "no" would be truthy, so nothing else counts but 0 and 1."""
    if value is True or value is False:
        return value
    if isinstance(value, (np.bool_, Integral)) and value in (0, 1):
        return bool(value)
    raise refuse(name, "True or False", value, error)


def text(name: str, value: object) -> str:
    """A name: text that is not empty and can be written to a file."""
    if isinstance(value, str) and value and (value.isascii() or not any("\ud800" <= c <= "\udfff" for c in value)):
        return str.__str__(value)
    raise refuse(name, "text that is not empty", value)


def point(name: str, value: Any, error: Refusal = InvalidValueError, limit: float = LIMIT) -> Point:
    """Any ordered pair of real numbers within `limit`."""
    x = y = math.nan
    if isinstance(value, _ORDERED) or not isinstance(value, (bytes, bytearray, Mapping, Set)):
        try:  # noqa: SIM105 (`suppress` would double the cost of the most frequent check)
            x, y = value
        except (TypeError, ValueError):
            pass
    if type(x) is not float:
        x = as_float(x)
    if type(y) is not float:
        y = as_float(y)
    if -limit <= x <= limit and -limit <= y <= limit:
        return x, y
    raise refuse(name, f"a pair of finite numbers{_within(limit)}", value, error)


def direction(name: str, value: object) -> Point:
    """A pair that is not zero. It keeps its length."""
    result = point(name, value)
    if max(map(abs, result)) < 1e-100:
        raise refuse(name, "a direction, so not (0, 0)", value)
    return result


def array(
    name: str, value: Any, width: int | None, error: Refusal = InvalidValueError, limit: float | None = LIMIT
) -> Floats:
    """Real numbers within `limit`, as a contiguous array of shape (N, width), or (N,) if `width` is None.

    One row alone counts as N = 1. The result may be the caller's own array, so do not write to it.
    """
    row = () if width is None else (width,)
    found = _as_floats(value)
    if found is not None and (found.shape == row or found.shape == (0,)):
        found = found.reshape(-1, *row)
    if found is None or found.ndim == 0 or found.shape[1:] != row:
        allowed = f"real numbers in an array of shape {'(N,)' if width is None else f'(N, {width})'}"
        if found is None:
            raise refuse(name, allowed, value, error)
        raise error(f"{name} must be {allowed}, got shape {found.shape}")
    if limit is not None and found.size and not np.abs(found).max() <= limit:
        index = int(np.argwhere(~(np.abs(found) <= limit))[0][0])
        raise refuse(f"{name}[{index}]", f"finite{_within(limit)}", found[index].tolist(), error)
    return found if found.flags.c_contiguous and found.flags.aligned else found.copy()


def floats(name: str, value: Any) -> Floats:
    """Real numbers in an array of any shape. The result may be the caller's own array, so do not write to it."""
    if type(value) is np.ndarray and value.dtype is _FLOAT:
        return value
    if (found := _as_floats(value)) is None:
        raise refuse(name, "real numbers in an array", value)
    return found


def broadcast(name: str, value: Any, shape: tuple[int, ...]) -> Floats:
    """Real numbers, spread to a shape by numpy's rules. The result may be the caller's own array, and is read-only."""
    found = _as_floats(value)
    if found is None:
        raise refuse(name, f"real numbers that broadcast to the shape {shape}", value)
    try:
        return np.broadcast_to(found, shape)
    except ValueError:
        raise InvalidValueError(f"{name} must broadcast to the shape {shape}, got shape {found.shape}") from None


def within(name: str, values: Floats, low: float = -LIMIT, high: float = LIMIT) -> None:
    """Raise for the first number in an array that is NaN or out of range."""
    if values.size and not (values.min() >= low and values.max() <= high):
        index = np.argwhere(~((values >= low) & (values <= high)))[0].tolist()
        number(f"{name}{index}", float(values[tuple(index)]), low, high)


def _as_floats(value: Any) -> Floats | None:
    try:
        found = np.asarray(value)
    except (TypeError, ValueError):
        return None
    if found.dtype.kind == "O" and all(isinstance(item, Real) for item in found.flat):
        return np.array([as_float(item) for item in found.flat]).reshape(found.shape)
    return found.astype(np.float64, copy=False) if found.dtype.kind in "fiu" else None


def _within(limit: float) -> str:
    return f" within ±{limit:g}" if limit < FINITE else ""
