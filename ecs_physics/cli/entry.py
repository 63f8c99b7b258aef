"""Reads the arguments, runs a command, and turns each failure into one line."""

import argparse
import contextlib
import io
import math
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import resources

import ecs_physics
from ecs_physics import InvalidValueError, PhysicsError
from ecs_physics.cli.demo import demo
from ecs_physics.cli.loading import load_world
from ecs_physics.cli.playground import playground
from ecs_physics.cli.run import run

_INTERRUPTED, _BROKEN_PIPE = 130, 141
"""What shells report for these two signals."""
_FILES = "a JSON scene file, or a map, a project or a world from Tiled, LDtk or ROS"


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command with these arguments, by default the process's own, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # A console may lack the letters of a name.
    try:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
                _dispatch(_parser().parse_args(argv))
        finally:
            _flush()
    except KeyboardInterrupt:
        _say("interrupted")
        return _INTERRUPTED
    except BrokenPipeError:
        _say("the output was closed before all was written")
        return _BROKEN_PIPE
    except (PhysicsError, ImportError, OSError, MemoryError) as error:
        _say(str(error) or "there is not enough memory")
        return 1
    return 0


def _flush() -> None:
    try:
        print(end="", flush=True)
    except OSError:
        # Python flushes again as it exits, and would complain at length.
        with open(os.devnull, "wb") as nowhere, contextlib.suppress(io.UnsupportedOperation):
            os.dup2(nowhere.fileno(), sys.stdout.fileno())
        raise


def _say(message: str) -> None:
    with contextlib.suppress(OSError):
        print("ecs-physics:", " ".join(message.splitlines()), file=sys.stderr)


def _dispatch(arguments: argparse.Namespace) -> None:
    if arguments.version:
        kernel = "compiled kernel in use" if ecs_physics.accelerated else "compiled kernel not in use: portable path"
        print(f"ecs-physics {ecs_physics.__version__} ({kernel})")
    elif arguments.command == "run":
        run(arguments.scene, arguments.seconds, arguments.out, arguments.level)
    elif arguments.command == "view":
        _view(arguments.scene, arguments.level)
    elif arguments.command == "schema":
        print((resources.files("ecs_physics.persistence") / "scene.schema.json").read_text("utf-8"), end="")
    else:
        demo(arguments.out)


def _view(scene: str | None, level: str | None) -> None:
    if scene is None and level is not None:
        raise InvalidValueError(
            "--level needs the file that has the level, as in: ecs-physics view game.ldtk --level Cave"
        )
    with playground() if scene is None else load_world(scene, level) as world:
        from ecs_physics.draw.viewer import view

        view(world)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="ecs-physics", description="A 2D physics world. With no command: the demo.")
    parser.add_argument("--version", action="store_true", help="show the version, and whether the kernel is in use")
    parser.set_defaults(out=None)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, what: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=what, description=f"{what[0].upper()}{what[1:]}.")

    showing = command("demo", "step a small world and say what it shows; needs no display")
    showing.add_argument("--out", metavar="FILE", help="where to write its picture (default: demo.png)")
    running = command("run", "step a scene or a level and print a summary")
    running.add_argument("scene", metavar="SCENE", help=_FILES)
    running.add_argument("--seconds", metavar="S", type=_seconds, default=5.0, help="the time to simulate (default: 5)")
    running.add_argument(
        "--out", metavar="FILE", help=".csv: every trajectory; .json: the final scene; .png: its picture; .gif: a film"
    )
    viewing = command("view", "open a scene or a level in a window")
    viewing.add_argument("scene", metavar="SCENE", nargs="?", help=f"{_FILES} (default: a playground)")
    for each in running, viewing:
        each.add_argument(
            "--level", metavar="NAME", help="one level of an LDtk project or a Tiled world (default: all)"
        )
    command("schema", "print the JSON Schema of scene files")
    return parser


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"must be a finite number of at least 0, such as 2.5; got {text!r}")
