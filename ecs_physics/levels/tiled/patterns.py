"""Compiles the patterns of a Tiled world, and refuses one whose search might never end.

Python cannot stop a search, which tries each way of sharing out a name among the parts of a pattern. With r repeats
and c choices, and one more repeat for the start, a name of n letters has at most C(n + r + 1, r + 1) * 2^c such ways.
A repeat of a digit adds only a factor of d + 1, if the name's longest number has d digits.
A repeated group that has a repeat or a choice inside it has no such bound.
"""

import math
import re

from ecs_physics import SceneError

_MOST_WAYS = 50_000_000
_LETTER = re.compile(r"\\(?:[xuU0-9][0-9A-Fa-f]*|.)|\[\^?\]?(?:\\.|[^\]\\])*\]", re.DOTALL)
"""An escape or a set, in which signs have no meaning."""
_COMMENT = re.compile(r"\(\?(?:#|[a-z]*x)")
"""A comment, or the flag that allows them. One could hide a repeat from the count."""


def compiled(regexp: str, names: list[str]) -> re.Pattern[str]:
    """The pattern to search these names with, which captures a column and a row."""
    try:
        expression = re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", regexp))  # Python names a group in its own way.
    except (re.error, OverflowError) as error:
        raise SceneError(f"it is not a regular expression: {error}") from None
    if expression.groups != 2:
        raise SceneError(f"it must capture two numbers, for x and y, and has {expression.groups} groups")
    if _COMMENT.search(regexp) or _ways(regexp, names) > _MOST_WAYS:
        raise SceneError(
            "its search might not end; write it with fewer repeats, no repeat inside another and no comments, "
            r"such as cave_(\d+)_(\d+)\.tmx, or list the maps in the world"
        )
    return expression


def _ways(regexp: str, names: list[str]) -> float:
    signs = _LETTER.sub(lambda letter: "0" if letter[0] in (r"\d", "[0-9]") else "a", regexp).replace("(?", "(")
    signs = re.sub(r"\([^()*+?{|]*\)", "a", signs)  # A group that matches in one way repeats like a letter.
    if re.search(r"\)[*+{]", signs):
        return math.inf
    found = re.findall(r"(0?)([*+?]|\{[0-9]*,[0-9]*\})[?+]?", signs)
    of_digits = [bool(digit) for digit, sign in found if sign != "?"]
    repeats, choices = of_digits.count(False) + 1, len(found) - len(of_digits) + signs.count("|")
    letters = max(map(len, names), default=0)
    digits = max(map(len, re.findall(r"\d+", " ".join(names))), default=0)
    return math.comb(letters + repeats, repeats) * math.prod([digits + 1] * sum(of_digits)) << choices
