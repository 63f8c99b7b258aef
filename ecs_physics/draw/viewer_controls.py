"""What the viewer's keys and mouse do."""

import math
from typing import Any

from ecs_physics import Drag, Layer, Motion, SimulationError, Vec2, World
from ecs_physics.core.checks import LIMIT
from ecs_physics.draw import extras
from ecs_physics.draw.camera import Size, View, settled
from ecs_physics.draw.framing import down_of, extent_of, fitted
from ecs_physics.draw.scene import FEW_BODIES, upright
from ecs_physics.draw.viewer_panel import Panel

HELP = [
    "drag: move or pan", "wheel: zoom", "right drag: ray", "1-9: ray layers", "Space: pause", "N: step",
    "R: restart", "F: fit", "C: contacts", "M: matrix", "H: help", "Esc: quit",
]  # fmt: skip

_LEFT, _MIDDLE, _RIGHT = 1, 2, 3
_ARROWS = {"left": (-40, 0), "right": (40, 0), "up": (0, -40), "down": (0, 40)}
_ZOOMS = {"+": 1, "=": 1, "[+]": 1, "-": -1, "[-]": -1}
_GRIP = 6  # Pixels by which a click may miss a body.


class Controls:
    """The viewer's state. It needs no window."""

    def __init__(self, world: World, size: Size, view: View | None = None) -> None:
        self.world, self.size = world, size
        self.running = self.help = self.matrix = True
        self.contacts = len(world.bodies) <= 2 * FEW_BODIES
        self.problem = ""
        self.ray: tuple[Vec2, Vec2] | None = None
        self.unseen: set[Layer] = set()  # The layers that the ray passes through.
        self.drag: Drag | None = None
        self._mouse = Vec2(size[0] / 2, size[1] / 2)
        self._panning = self._aiming = False
        self._keys_down: set[int] = set()
        self._start = world.snapshot()
        self.view = settled(view, size, upright(world)) if view else self._fitted()

    @property
    def panel(self) -> Panel:
        """The layers and their matrix, as laid out now."""
        return Panel(self.world.layers if self.matrix else [], self.size)

    def handle(self, event: Any) -> None:
        """Act on one pygame event."""
        pygame = extras.pygame()
        if event.type == pygame.QUIT:
            self.running = False
        elif event.type == pygame.VIDEORESIZE:
            self._resize((max(event.w, 1), max(event.h, 1)))
        elif event.type == pygame.KEYDOWN:
            self._key(pygame.key.name(event.key), repeated=event.key in self._keys_down)
            self._keys_down.add(event.key)
        elif event.type == pygame.KEYUP:
            self._keys_down.discard(event.key)
        elif event.type == pygame.MOUSEWHEEL:
            self._zoom(event.y)
        elif event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            if self._panning:
                self._pan(self._mouse - event.pos)
            self._mouse = Vec2(*event.pos)
            self._follow_mouse()
            if event.type == pygame.MOUSEBUTTONDOWN:
                self._press(event.button)
            elif event.type == pygame.MOUSEBUTTONUP:
                self._lift(event.button)

    def advance(self, elapsed: float | None) -> None:
        """Let time pass, or take one step for None. A world that blows up is paused, and says why."""
        self._follow_mouse()
        try:
            self.world.step() if elapsed is None else self.world.advance(elapsed)
        except SimulationError as error:
            self.world.paused, self.problem = True, str(error)

    def release(self) -> None:
        """Let go of the body that is being dragged."""
        if self.drag and self.drag.alive:
            self.world.destroy(self.drag)
        self.drag = None

    def _key(self, name: str, repeated: bool) -> None:
        if name in _ARROWS:
            self._pan(Vec2(*_ARROWS[name]))
        elif name in _ZOOMS:
            self._zoom(_ZOOMS[name])
        elif name in ("n", "."):
            self.world.paused = True
            self.advance(None)
        elif not repeated:
            self._switch(name)

    def _switch(self, name: str) -> None:
        match name:
            case "escape" | "q":
                self.running = False
            case "space":
                self.world.paused, self.problem = not self.world.paused, ""
            case "r":
                self._restart()
            case "f":
                self.view = self._fitted()
            case "c":
                self.contacts = not self.contacts
            case "m":
                self.matrix = not self.matrix
            case "h":
                self.help = not self.help
            case _:
                self.unseen ^= {layer for key, layer in enumerate(self.world.layers[:9], 1) if name == str(key)}

    def _restart(self) -> None:
        """The matrix stays as it was edited, so that its effect can be watched from the start."""
        world, matrix, paused = self.world, self.world.collision_matrix, self.world.paused
        self.release()
        world.restore(self._start)
        for a in world.layers:
            for b in world.layers:
                world.set_layer_collision(a, b, bool(matrix[a.number - 1, b.number - 1]))
        world.paused, self.problem = paused, ""

    def _press(self, button: int) -> None:
        if button == _LEFT and self.panel.holds(self._mouse):
            row, column = self.panel.cell_at(self._mouse)
            if row and column:
                self.world.set_layer_collision(row, column, not self.world.layers_collide(row, column))
            elif row:
                self.unseen ^= {row}
        elif button == _LEFT:
            self._grab()
            self._panning = self.drag is None
        elif button == _MIDDLE:
            self._panning = True
        elif button == _RIGHT:
            self.ray, self._aiming = (self._pointed(), self._pointed()), True

    def _lift(self, button: int) -> None:
        if button == _LEFT:
            self.release()
        if button in (_LEFT, _MIDDLE):
            self._panning = False
        elif button == _RIGHT:
            self._aiming = False
            if self.ray and math.dist(*self.ray) * self.view.scale < 3:
                self.ray = None

    def _grab(self) -> None:
        self.release()
        point = self._pointed()
        found = self.world.query_point(point)[::-1]
        if near := self.world.nearest(point, min(_GRIP / self.view.scale, LIMIT)):
            found.append(near.body)
        if body := next((body for body in found if body.motion is Motion.DYNAMIC), None):
            self.drag = self.world.connect(Drag(body, point))

    def _follow_mouse(self) -> None:
        if self.drag and self.drag.alive:
            self.drag.target = self._pointed()
        if self._aiming and self.ray:
            self.ray = self.ray[0], self._pointed()

    def _pointed(self) -> Vec2:
        return Vec2(*(min(max(each, -LIMIT), LIMIT) for each in self.view.to_world(self._mouse)))

    def _pan(self, pixels: Vec2) -> None:
        self._look(self.view.to_world(Vec2(*self.size) / 2 + pixels), self.view.scale)

    def _zoom(self, notches: float) -> None:
        """The point under the mouse stays there."""
        view, metre = self.view, self.world.length_unit
        least, most = min(1e-3 / metre, view.scale), max(1e5 / metre, view.scale)
        scale, pivot = min(max(view.scale * 1.15 ** min(notches, 50), least), most), view.to_world(self._mouse)
        self._look(pivot + (view.center - pivot) * (view.scale / scale), scale)

    def _resize(self, size: Size) -> None:
        growth = math.sqrt(size[0] * size[1] / (self.size[0] * self.size[1]))
        self.size = size
        self._look(self.view.center, self.view.scale * growth)

    def _look(self, center: Vec2, scale: float) -> None:
        self.view = View(center=center, scale=scale, size=self.size, down=self.view.down)

    def _fitted(self) -> View:
        """Fits the scene beside the panel, and above the help."""
        down, (width, height) = down_of(self.world), self.size
        room = max(width - self.panel.width, width // 2, 1), max(height - 30, 1)
        view = fitted(extent_of(self.world, [], down), room, down, 30)
        return View(center=view.to_world((width / 2, height / 2)), scale=view.scale, size=self.size, down=down)
