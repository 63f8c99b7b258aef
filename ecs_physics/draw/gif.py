"""Write a GIF a frame at a time. Pillow's `save_all` would hold every frame in memory."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from ecs_physics.draw import extras

if TYPE_CHECKING:
    from PIL.Image import Image

_UNCHANGED = 127  # The transparent index. The colours are those below it.
_LONGEST = 65535


def write_gif(file: BinaryIO, frames: Iterable[tuple[Image, int]], samples: Sequence[Image]) -> None:
    """Write pictures, each with its hundredths of a second, in one palette that suits the samples."""
    images, plugin = extras.pillow("Image"), extras.pillow("GifImagePlugin")
    palette, before = _palette(samples), None
    for picture, hundredths in frames:
        indexed = picture.quantize(palette=palette, dither=images.Dither.NONE)
        now = np.asarray(indexed)
        if before is None:
            indexed.putpalette([*(indexed.getpalette() or ()), *[0] * 768][: 3 * (_UNCHANGED + 1)])
            file.writelines(plugin.getheader(indexed, info={"loop": 0, "optimize": False})[0])
            patch, left, top = now, 0, 0
        else:
            changed = now != before
            left, top, right, bottom = images.fromarray(changed).getbbox() or (0, 0, 1, 1)
            patch = np.where(changed, now, np.uint8(_UNCHANGED))[top:bottom, left:right]
        timing = {"duration": 10 * min(hundredths, _LONGEST), "disposal": 1, "transparency": _UNCHANGED}
        chunks = plugin.getdata(images.fromarray(patch), (left, top), **timing)
        file.writelines(chunks)
        chunks.clear()  # Older Pillows keep the list on a class, until the garbage collector runs.
        before = now
    file.write(b";")


def _palette(samples: Sequence[Image]) -> Image:
    """Each colour counts by the root of its area, so that flat areas stay true and small marks still get theirs."""
    images = extras.pillow("Image")
    found = [each for sample in samples for each in sample.getcolors(sample.width * sample.height) or ()]
    counts, colors = zip(*found, strict=True)
    weighted = np.array(colors, np.uint8).repeat(np.sqrt(counts).astype(int), axis=0)
    palette: Image = images.fromarray(weighted[None]).quantize(_UNCHANGED, images.Quantize.MAXCOVERAGE, kmeans=1)
    palette.putpalette((palette.getpalette() or [])[: 3 * _UNCHANGED])
    return palette
