"""A film strip shows a few moments of a scene, with a row for each engine. It needs Pillow."""

import cmath
import math

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.gauntlet.description import Box, Disc, Line, Polygon
from benchmarks.scenes import DT

SIZE = 300
"""A frame is this many pixels across."""
MOMENTS = (0.05, 0.15, 0.3, 0.6, 1)
"""Frames are taken at these shares of the run."""
MOST_TRAILS = 3
"""In a scene with up to this many moving bodies, each leaves a trail."""


def save_strip(runs, caption, path):
    """Draw the runs, which are given by their engines' names, all through the same camera."""
    middle, scale = _camera(list(runs.values()))
    sheet = Image.new("RGB", (SIZE * len(MOMENTS), SIZE * len(runs)))
    for row, (name, run) in enumerate(runs.items()):
        for column, moment in enumerate(MOMENTS):
            step = round(moment * (len(run.x) - 1))
            sheet.paste(_frame(run, step, name, middle, scale), (column * SIZE, row * SIZE))
    ImageDraw.Draw(sheet).text((4, 16), caption, fill="blue")
    sheet.save(path)


def _camera(runs):
    """Return the middle of the motion and the pixels to a metre. A body that flies far off may leave the picture."""
    if view := runs[0].scene.view:
        return complex(*view[0]), SIZE / view[1]
    points = np.concatenate([np.column_stack([run.x.ravel(), run.y.ravel()]) for run in runs])
    low, high = np.nanpercentile(points, (0.1, 99.9), axis=0)
    return complex(*(low + high) / 2), SIZE / (1.15 * (high - low).max() + 1.2)


def _frame(run, step, name, middle, scale):
    frame = Image.new("RGB", (SIZE - 2, SIZE - 2), "white")  # The sheet shows between the frames as a border.
    pen, scene = ImageDraw.Draw(frame), run.scene

    def pixels(points):
        return [(SIZE / 2 + each.real, SIZE / 2 - each.imag) for each in (np.array(points) - middle) * scale]

    poses = [(*body.position, body.angle) for body in scene.static]
    poses += zip(run.x[step], run.y[step], run.angle[step], strict=True)
    for body, (x, y, angle) in zip(scene.static + scene.moving, poses, strict=True):
        if math.isnan(x):
            continue
        fill = None if body.sensor else "#f2b46b" if body.motion == "dynamic" else "#cccccc"
        for part in body.parts or [Disc(3 / scale)]:
            corners = np.array(_outline(part)) * cmath.exp(1j * angle) + complex(x, y)
            pen.polygon(pixels(corners), fill, "green" if body.sensor else "black")
            if isinstance(part, Disc):  # A spoke shows how it turns.
                pen.line(pixels([complex(x, y), complex(x, y) + cmath.rect(part.radius, angle)]), "black")
    if len(scene.moving) <= MOST_TRAILS:
        for trail in (run.x + 1j * run.y)[: step + 1].T:
            pen.line(pixels(trail[np.isfinite(trail)]), "red")
    pen.text((4, 4), f"{name[:36]}  {step * DT:.2f} s", fill="blue")
    return frame


def _outline(part):
    """Return a part's corners as complex numbers."""
    if isinstance(part, Box):
        signs = ((-1, -1), (1, -1), (1, 1), (-1, 1))
        return [complex(*part.center) + complex(x * part.width, y * part.height) / 2 for x, y in signs]
    if isinstance(part, Polygon):
        return [complex(*point) for point in part.points]
    if isinstance(part, Line):
        return [complex(*part.a), complex(*part.b)]
    a, b = (0j, 0j) if isinstance(part, Disc) else (complex(*part.a), complex(*part.b))
    cap = [cmath.rect(part.radius, cmath.phase(b - a) + turn) for turn in np.linspace(-math.pi / 2, math.pi / 2, 9)]
    return [b + each for each in cap] + [a - each for each in cap]
