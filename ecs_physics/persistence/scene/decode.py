"""From a scene's text to the format's types.

msgspec takes a clean file in one call. Only if it refuses is the file walked beside the types, to respell what is
merely written another way ("Static", 10.0 for 10) and to say exactly what is wrong with anything else.
"""

import contextlib
import functools
import re
from typing import Any

import msgspec
from msgspec import inspect

from ecs_physics.core import checks
from ecs_physics.persistence.scene.faults import Fault, Flaw, advice, quoted
from ecs_physics.persistence.scene.text import parsed
from ecs_physics.persistence.scene.types import VERSION, Scene
from ecs_physics.persistence.scene.user_data import check_text

_OPENING_VERSION = re.compile(r'\s*\{\s*(?:"\$schema"\s*:\s*"[^"]*"\s*,\s*)?"version"\s*:\s*(\d{1,9})\b')
_REFUSALS = msgspec.ValidationError, UnicodeError
_FORMS: dict[type, tuple[tuple[type, ...], str]] = {
    inspect.NoneType: ((type(None),), "null"),
    inspect.BoolType: ((bool,), "true or false"),
    inspect.IntType: ((int,), "a whole number"),
    inspect.FloatType: ((int, float), "a number"),
    inspect.StrType: ((str,), "text"),
    inspect.LiteralType: ((str, int), ""),
    inspect.TupleType: ((list,), "a list of two"),
    inspect.ListType: ((list,), "a list"),
    inspect.VarTupleType: ((list,), "a list"),
    inspect.DictType: ((dict,), "an object"),
    inspect.StructType: ((dict,), "an object"),
}


def decode(text: str) -> Scene:
    """The scene in a text. A newer version is reported first, since it explains whatever else is wrong."""
    if opening := _OPENING_VERSION.match(text):
        _refuse_newer(int(opening[1]))
    value = parsed(text)
    members = value.members if isinstance(value, Flaw) else value
    if isinstance(members, dict):
        _refuse_newer(members.get("version"))
    with contextlib.suppress(*_REFUSALS):
        return msgspec.convert(value, Scene)
    try:
        return msgspec.convert(_respelled(value, _scene_type()), Scene)
    except _REFUSALS as error:
        raise Fault(str(error)) from None


def _refuse_newer(version: object) -> None:
    if isinstance(version, (int, float)) and version > VERSION:
        cause = f"the file is of version {quoted(version)}, newer than this ecs-physics reads ({VERSION}); upgrade it"
        raise Fault(cause, "version")


@functools.cache
def _scene_type() -> inspect.Type:
    return inspect.type_info(Scene)


def _choices(kind: inspect.Type) -> list[inspect.Type]:
    if isinstance(kind, inspect.Metadata):
        return _choices(kind.type)
    return [each for one in kind.types for each in _choices(one)] if isinstance(kind, inspect.UnionType) else [kind]


def _respelled(value: Any, kind: inspect.Type) -> Any:
    choices = _choices(kind)
    if isinstance(choices[0], inspect.AnyType):
        return value
    if isinstance(value, Flaw):
        raise Fault(value.cause)
    if isinstance(value, str):
        check_text(value)
    elif type(value) is float and value.is_integer():
        value = int(value)
    fitting = [each for each in choices if type(value) in _FORMS[type(each)][0]]
    match fitting[0] if fitting else None:
        case inspect.StructType():
            return _object(value, [each for each in fitting if isinstance(each, inspect.StructType)])
        case inspect.DictType(value_type=inner):
            return {check_text(key): _inner(item, inner, key) for key, item in value.items()}
        case inspect.ListType(item_type=inner) | inspect.VarTupleType(item_type=inner):
            if inspect.FloatType() in _choices(inner) and set(map(type, value)) <= {bool, int, float}:
                return value  # A grid's row: millions of cells are not worth a call each.
            return [_inner(item, inner, index) for index, item in enumerate(value)]
        case inspect.TupleType(item_types=inners) if len(inners) == len(value):
            return [_inner(item, inners[index], index) for index, item in enumerate(value)]
        case inspect.LiteralType(values=words) if len(fitting) == 1:
            for word in words:
                if _folded(word) == _folded(value) and type(word) is type(value):
                    return word
            if isinstance(value, str) and len(choices) == 1 and isinstance(words[0], str):
                raise Fault(f"unknown word {quoted(value)}{advice(value, list(map(str, words)))}")
        case inspect.TupleType() | None:
            pass
        case _:
            if type(value) is int and abs(value) > checks.FINITE:
                raise Fault("the number is too large")
            return value
    allowed = dict.fromkeys(map(_described, choices))
    raise Fault(f"must be {' or '.join(allowed)}, got {quoted(value)}")


def _inner(value: object, kind: inspect.Type, step: str | int) -> object:
    try:
        return _respelled(value, kind)
    except Fault as fault:
        fault.place = (step, *fault.place)
        raise


def _folded(word: object) -> str:
    """So that "TileGrid" and "tile-grid" are "tile_grid", and "Infinity" is "inf"."""
    return re.sub(r"(?<=[a-z])[ _-]|inity$", "", str(word).strip().lower())


def _described(kind: inspect.Type) -> str:
    return " or ".join(map(quoted, kind.values)) if isinstance(kind, inspect.LiteralType) else _FORMS[type(kind)][1]


def _object(members: dict[str, Any], kinds: list[inspect.StructType]) -> dict[str, Any]:
    kind = kinds[0] if kinds[0].tag is None else _tagged(members, {str(each.tag): each for each in kinds})
    with contextlib.suppress(*_REFUSALS):
        msgspec.convert(members, kind.cls)
        if kind.tag is None or "type" in members:
            return members
    fields = {field.encode_name: field for field in kind.fields}
    result: dict[str, Any] = {} if kind.tag is None else {"type": kind.tag}
    for key, item in members.items():
        if key in fields:
            result[key] = _inner(item, fields[key].type, key)
        elif key not in result:
            raise Fault(f"unknown key {quoted(key)}{advice(key, fields)}", key)
    for key, field in fields.items():
        if field.required and key not in members:
            raise Fault(f"the key {quoted(key)} is missing")
    return result


def _tagged(members: dict[str, Any], kinds: dict[str, inspect.StructType]) -> inspect.StructType:
    if "type" not in members:
        if "parts" in members and "shape" in kinds:
            return kinds["shape"]
        if "parts" in members and "circle" in kinds:
            raise Fault("a shape within a shape may hold only geometries")
        for key in members:
            if advice(key, ["type"]).endswith("?"):
                raise Fault(f"unknown key {quoted(key)}{advice(key, ['type'])}", key)
        raise Fault(f'the key "type" is missing{advice("", kinds)}')
    tag = members["type"]
    for name, kind in kinds.items():
        if isinstance(tag, str) and _folded(tag) == _folded(name):
            return kind
    raise Fault(f"unknown type {quoted(tag)}{advice(tag if isinstance(tag, str) else '', kinds)}", "type")
