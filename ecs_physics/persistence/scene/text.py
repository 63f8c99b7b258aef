"""From a file's bytes to plain JSON values, and from a place among those back to its line.

The standard library parses, since msgspec neither notices a repeated key nor says on which line a mistake is.
"""

import json
import re
from collections import Counter
from typing import Any

import numpy as np

from ecs_physics.persistence.scene.faults import Fault, Flaw, Place, Spot, quoted

MAX_DEPTH = 100

_BLOCK = 2**20
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_DEPTH_CHANGE = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)
_GAP = re.compile(r"[ \t\r\n]*[,:]?[ \t\r\n]*")
_LONGEST_INTEGER = 600
"""Digits. Python can be set to refuse more than 640."""


def decoded(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    if data.startswith(b"ecs_physics snapshot"):
        raise Fault("this is a snapshot, not a scene; open it with World.from_snapshot(Snapshot.from_bytes(data))")
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding, "replace")
        cause = f"the byte 0x{error.object[error.start]:02x} is not {error.encoding.upper()}; save the file as UTF-8"
        raise Fault(cause, spot=_spot(before, len(before))) from None


def parsed(text: str) -> Any:
    """Plain values, with a `Flaw` for each object that repeats a key and for each NaN or Infinity."""
    if not text or text.isspace():
        raise Fault('the file is empty; the least scene is {"version": 3}')
    _refuse_deep_nesting(text)
    try:
        try:
            return json.loads(text, object_pairs_hook=_members, parse_constant=_constant)
        except json.JSONDecodeError:
            raise
        except ValueError:  # An integer of thousands of digits. Only now is a hook on each number worth its cost.
            return json.loads(text, object_pairs_hook=_members, parse_constant=_constant, parse_int=_integer)
    except json.JSONDecodeError as error:
        offset = _trailing_comma(text, error.pos)
        cause = _syntax_cause(text, error) if offset is None else "no comma may come before a closing bracket"
        raise Fault(f"this is not JSON: {cause}", spot=_spot(text, offset or error.pos)) from None


def _members(pairs: list[tuple[str, Any]]) -> object:
    members = dict(pairs)
    if len(members) == len(pairs):
        return members
    key = Counter(key for key, _ in pairs).most_common(1)[0][0]
    return Flaw(f"the key {quoted(key)} is there more than once", members)


def _constant(word: str) -> Flaw:
    return Flaw(f'{word} is not JSON; where a value may be infinite, write "inf" or "-inf"', {})


def _integer(digits: str) -> object:
    return int(digits) if len(digits) <= _LONGEST_INTEGER else Flaw("the number is too large", {})


def _refuse_deep_nesting(text: str) -> None:
    """The parser recurses on the C stack, so the brackets outside strings are counted first."""
    if "\\" in text:
        text = text.replace("\\\\", "").replace('\\"', "")
    depth, in_string = 0, False
    for start in range(0, len(text), _BLOCK):
        marks = np.frombuffer(text[start : start + _BLOCK].encode().translate(None, _NOT_STRUCTURE), np.uint8)
        if len(marks):
            in_strings = np.logical_xor.accumulate(marks == ord('"')) ^ in_string
            depths = depth + np.cumsum(_DEPTH_CHANGE[marks] * ~in_strings)
            if depths.max() > MAX_DEPTH:
                raise Fault(f"lists and objects may be nested at most {MAX_DEPTH} deep")
            depth, in_string = int(depths[-1]), bool(in_strings[-1])


def _trailing_comma(text: str, offset: int) -> int | None:
    """Where the comma is, if one is the fault. Python points at it from 3.13 on, and before that at the bracket."""
    if text.startswith(("]", "}"), offset):
        offset = len(text[:offset].rstrip()) - 1
    return offset if offset > 0 and re.compile(r",\s*[\]}]").match(text, offset) else None


def _syntax_cause(text: str, error: json.JSONDecodeError) -> str:
    ahead = text[error.pos : error.pos + 20]
    if not ahead:
        return "the file ends too early; is a closing bracket missing?"
    if ahead.startswith(("//", "/*", "#")):
        return "it has no comments"
    if ahead[0] in "'\u2018\u2019\u201c\u201d\u201e":
        return 'text goes in straight double quotes, "like this"'
    if re.match(r"true|false|none|null", ahead, re.IGNORECASE) and error.msg == "Expecting value":
        return "its words are true, false and null"
    what = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"{what[0].lower()}{what[1:]} at {quoted(ahead)}"


def find(text: str, place: Place) -> Spot | None:
    """Where the value at a place starts, or its key. The text must have been parsed."""
    if not place:
        return None
    skip = json.JSONDecoder(parse_int=len).raw_decode

    def after_gap(index: int) -> int:
        gap = _GAP.match(text, index)
        return gap.end() if gap else index

    start = at = after_gap(0)
    try:
        for step in place:
            keyed, count, at = text[at] == "{", 0, after_gap(at + 1)
            while True:
                here, name = at, count
                if keyed:
                    name, end = skip(text, at)
                    at = after_gap(end)
                if name == step:
                    start = here
                    break
                at, count = after_gap(skip(text, at)[1]), count + 1
    except (ValueError, IndexError):
        pass  # The file leaves that key out, so the object around it is the nearest thing to show.
    return _spot(text, start)


def _spot(text: str, index: int) -> Spot:
    ending = "\n" if "\n" in text else "\r"
    return text.count(ending, 0, index) + 1, index - text.rfind(ending, 0, index)
