"""Writes a scene's JSON as a person would: a body to a line or two, and a grid's row to a line."""

import json
from typing import Any

_WIDTH = 120
_flat = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False).encode


def laid_out(scene: dict[str, Any]) -> str:
    """The text of the file."""
    sections = [_member(key, value, "  ", spread=key in ("shapes", "bodies", "joints")) for key, value in scene.items()]
    return _stacked("{}", sections, "") + "\n"


def _member(key: str, value: object, indent: str, *, spread: bool = False) -> str:
    label = f"{_flat(key)}: "
    return label + _value(value, indent, _WIDTH - len(indent) - len(label) - 2, spread=spread)


def _value(value: object, indent: str, room: int, *, spread: bool = False) -> str:
    if not spread and (len(flat := _flat(value)) <= room or not _is_nested(value)):
        return flat
    inner = indent + "  "
    if isinstance(value, dict):
        members = [_member(key, item, inner) for key, item in value.items()]
        return _stacked("{}", members, indent) if spread else "{" + f",\n{inner}".join(_filled(members, room - 2)) + "}"
    items: list[Any] = value  # type: ignore[assignment]
    lines = [_value(item, inner, _WIDTH - len(inner) - 1) for item in items]
    pairs = all(isinstance(item, list) and len(item) == 2 for item in items)
    return _stacked("[]", _filled(lines, _WIDTH - len(inner) - 1) if pairs else lines, indent)


def _is_nested(value: object) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and bool(value) and isinstance(value[0], (list, dict)))


def _stacked(brackets: str, lines: list[str], indent: str) -> str:
    return f"{brackets[0]}\n{indent}  " + f",\n{indent}  ".join(lines) + f"\n{indent}{brackets[1]}"


def _filled(pieces: list[str], room: int) -> list[str]:
    """As many pieces to a line as fit. One of several lines stays by itself."""
    lines: list[str] = []
    for piece in pieces:
        if lines and len(lines[-1]) + len(piece) + 2 <= room and "\n" not in piece and "\n" not in lines[-1]:
            lines[-1] += f", {piece}"
        else:
            lines.append(piece)
    return lines
