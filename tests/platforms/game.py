"""A small game that uses each part of the library that needs a hook or a data file. `make machines` freezes it."""

import pickle
import sys
from pathlib import Path

import ecs_physics as ep
from ecs_physics import cli, draw
from ecs_physics.draw import extras

assert ep.accelerated

world = ep.World()
world.spawn(ep.Body("static"), ep.Shape(ep.Box(20, 1)))
world.spawn(ep.Body(position=(0, 3)), ep.Shape(ep.Circle(0.5)))
world.save("level.json")
world = pickle.loads(pickle.dumps(ep.World.load("level.json")))
world.batch(2).step()

recorder = draw.Recorder(world, (160, 120))
for _ in range(3):
    world.step(count=40)
    recorder.capture()
recorder.save("film.gif")
draw.render(world).save("picture.png")
assert Path("film.gif").read_bytes().startswith(b"GIF") and Path("picture.png").read_bytes().startswith(b"\x89PNG")

# PyInstaller would find a plain import of pygame, and so would hide a fault in the hook.
draw.draw_pygame(extras.pygame().Surface((320, 240)), world, legend=True)

with open("schema.json", "w", encoding="utf-8") as sys.stdout:
    assert cli.main(["schema"]) == 0
sys.stdout = sys.__stdout__
print("The game ran on the kernel, drew, and loaded a scene.")
