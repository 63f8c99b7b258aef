"""The colours."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from ecs_physics import Layer
from ecs_physics.core import checks

Color: TypeAlias = tuple[int, ...]
"""Red, green, blue and perhaps opacity, each from 0 to 255."""

BACKGROUND = (21, 24, 32)
PANEL = (12, 14, 20, 215)
INK = (236, 239, 244)
MUTED = (140, 148, 164)
RAY = (255, 243, 176)
CONTACT = (255, 84, 104)

# The first seven are Okabe and Ito's set for colour-blind readers, and the last, usually "default", is a grey.
# Each of the others is the colour furthest from all before it, in normal vision and in the three dichromacies.
_CODES = """
    56b4e9 e69f00 009e73 cc79a7 f0e442 d55e00 0072b2 69ff87 e1004b 8769f0 c3f0c3 c3a55a 78694b ffd2ff c31e87 8796ff
    ffb496 ff8796 a5d24b 965a1e 786996 87962d 78a569 4b7869 b43cb4 96c3b4 ff96ff ff5ad2 87f0e1 00d278 ff5a3c aab4c4
"""
LAYER_COLORS = [tuple(bytes.fromhex(code)) for code in _CODES.split()]


def layer_color(layer: Layer) -> tuple[int, int, int]:
    """Return the red, green and blue that a layer is drawn in. It depends on the layer's number alone."""
    if not isinstance(layer, Layer):
        raise checks.refuse("layer", "a Layer", layer)
    red, green, blue = LAYER_COLORS[layer.number - 1]
    return red, green, blue


def mix(base: Color, other: Color, share: float) -> Color:
    """`base`, moved a share of the way to `other`."""
    return tuple(round(a + (b - a) * share) for a, b in zip(base[:3], other[:3], strict=True))


def checked_background(color: Any) -> Color | None:
    """A `background` argument."""
    if color is None:
        return None
    channels = [checks.as_float(each) for each in color] if isinstance(color, Iterable) else []
    if len(channels) not in (3, 4) or not all(0 <= each <= 255 for each in channels):
        raise checks.refuse("background", "(red, green, blue), each from 0 to 255, or None", color)
    return tuple(round(each) for each in channels[:3])
