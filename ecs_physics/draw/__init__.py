"""Pictures of a world: PNG and GIF through Pillow, and live through pygame. Each is imported on first use."""

from ecs_physics.draw.camera import View
from ecs_physics.draw.palette import layer_color
from ecs_physics.draw.pillow_painter import render
from ecs_physics.draw.pygame_painter import draw_pygame
from ecs_physics.draw.recorder import Recorder

__all__ = ["Recorder", "View", "draw_pygame", "layer_color", "render"]
