"""Dig into a hill of tiles, and let the boulders down.

Click: dig the cell under the pointer.  Right click: fill it.  Space: fire a drill bit straight down from the pointer.
"""

import math

import numpy as np
import window

from ecs_physics import Body, Circle, Shape, TileGrid, Triangle, World
from ecs_physics.draw import View, draw_pygame

ROWS, COLUMNS = 22, 48
EARTH, RISING, FALLING = 1, 2, 3
SLOPES = {RISING: Triangle((0, 0), (1, 0), (1, 1)), FALLING: Triangle((0, 0), (1, 0), (0, 1))}


def hill():
    """Cells of earth, with a slope in each step of the surface."""
    heights = np.round(13 + 3 * np.cos(np.arange(COLUMNS) * math.tau / 24)).astype(int)
    cells = (np.arange(ROWS)[:, None] < heights) * EARTH
    for col in range(1, COLUMNS - 1):
        if heights[col + 1] > heights[col]:
            cells[heights[col], col] = RISING
        elif heights[col - 1] > heights[col]:
            cells[heights[col], col] = FALLING
    return TileGrid(cells, tiles=SLOPES)


class Quarry:
    def __init__(self):
        self.world = World(sleep=True)
        self.ground = self.world.spawn(Body("static"), Shape(hill()))
        self.boulders = [
            self.world.spawn(Body(position=(x + 0.5, 10.5), angular_damping=2), Shape(Circle(0.45))) for x in (12, 36)
        ]
        self.bits = set()

    def set_cell(self, point, number):
        """The bottom row is bedrock."""
        row, col = math.floor(point[1]), math.floor(point[0])
        if 0 < row < ROWS and 0 <= col < COLUMNS:
            self.ground.set_tiles({(row, col): number})

    def fire(self, point):
        self.bits.add(self.world.spawn(Body(position=point, velocity=(0, -30)), Shape(Circle(0.15))))

    def advance(self, elapsed):
        for contact in self.world.advance(elapsed).began:
            if contact.cell and (bit := contact.other(self.ground)) in self.bits:
                row, col = contact.cell
                self.set_cell((col, row), 0)
                self.bits.remove(bit)
                self.world.destroy(bit)


def run_headless():
    quarry = Quarry()
    for frame in range(420):
        if frame in (90, 150, 210):
            quarry.set_cell((12.5, quarry.boulders[0].position.y - 1), 0)
            quarry.fire((24.5, 20))
        quarry.advance(1 / 60)
    print("The boulders lie at heights of", " and ".join(f"{body.position.y:.2f}" for body in quarry.boulders))
    print("The shaft's floor is the cell", quarry.world.raycast((24.5, 21), (24.5, 0)).cell)


def play():
    app, quarry = window.Window("Digging"), Quarry()
    view = View((0, -1, COLUMNS, ROWS), size=app.screen.get_size())
    for elapsed in app.frames():
        pointer = view.to_world(app.mouse)
        if clicks := app.pressed & {"click", "right click"}:
            quarry.set_cell(pointer, 0 if "click" in clicks else EARTH)
        if "space" in app.pressed:
            quarry.fire(pointer)
        quarry.advance(elapsed)
        draw_pygame(app.screen, quarry.world, view=view)
        app.say("Click: dig    Right click: fill    Space: drill bit")


if __name__ == "__main__":
    window.main(__doc__, play, run_headless)
