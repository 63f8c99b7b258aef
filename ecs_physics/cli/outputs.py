"""The files that `run` can write. None is touched until the run has succeeded."""

import csv
import errno
import math
import os
import re
import tempfile

from ecs_physics import InvalidValueError, World
from ecs_physics.core.files import save_file

FRAMES_A_SECOND = 30
MOST_FRAMES = 600

_CONVERTED = re.compile(r"\W|\D*\d|(true|false)\s*$", re.IGNORECASE)
"""What a spreadsheet may take for a value: a formula starts with a sign, and a number or a date has a digit."""


class Output:
    """Sees the world before the first step and after each. This base writes nothing."""

    content = ""

    def __init__(self, world: World, path: str, steps: int) -> None:
        self._world, self._path, self._steps = world, path, steps

    def record(self) -> None:
        """Note the world as it is now."""

    def save(self) -> None:
        """Write the file."""

    def close(self) -> None:
        """Drop what was noted."""


class FinalScene(Output):
    """A scene file that carries on where the run stopped."""

    content = "the final scene"

    def save(self) -> None:
        self._world.save(self._path)


class Trajectories(Output):
    """A row for each body and step. They wait in a nameless file, so a run of any length needs no more memory."""

    content = "every body's trajectory"

    def __init__(self, world: World, path: str, steps: int) -> None:
        super().__init__(world, path, steps)
        self._group = world.group()
        self._labels = [(body.id, as_text(body.name or ""), as_text(body.layer.name)) for body in self._group.bodies]
        plain = all(name.isascii() and layer.isascii() for _, name, layer in self._labels)
        encoding = "utf-8" if plain else "utf-8-sig"  # Excel needs the byte order mark to read accents.
        self._draft = tempfile.TemporaryFile("w+", encoding=encoding, newline="", dir=_folder(path))  # noqa: SIM115
        self._rows = csv.writer(self._draft)
        self._rows.writerow(("step", "time", "id", "name", "layer", "x", "y", "angle", "vx", "vy", "angular_velocity"))

    def record(self) -> None:
        group, moment = self._group, (self._world.step_count, f"{self._world.time:.12g}")
        columns = *group.positions().T, group.angles(), *group.velocities().T, group.angular_velocities()
        rows = zip(self._labels, *(column.tolist() for column in columns), strict=True)
        self._rows.writerows((*moment, *label, *numbers) for label, *numbers in rows)

    def save(self) -> None:
        self._draft.seek(0)
        blocks = iter(lambda: self._draft.buffer.read(2**20), b"")
        save_file(self._path, lambda file: file.writelines(blocks))

    def close(self) -> None:
        self._draft.close()


def as_text(name: str) -> str:
    """A name as a cell that a spreadsheet leaves alone. Dropping one leading apostrophe gives the name back."""
    return f"'{name}" if _CONVERTED.match(name) else name


class Picture(Output):
    """The world after the last step."""

    content = "the final picture"

    def __init__(self, world: World, path: str, steps: int) -> None:
        super().__init__(world, path, steps)
        from ecs_physics.draw import render

        with World() as empty:
            render(empty, size=(64, 64))  # If Pillow is missing, say so before the run.
        self._render = render

    def save(self) -> None:
        picture = self._render(self._world)
        save_file(self._path, lambda file: picture.save(file, "PNG"))


class Film(Output):
    """A GIF. A long run gets fewer frames a second."""

    content = "a film"

    def __init__(self, world: World, path: str, steps: int) -> None:
        super().__init__(world, path, steps)
        from ecs_physics.draw import Recorder

        self._recorder = Recorder(world)
        self._stride = max(round(1 / FRAMES_A_SECOND / world.dt), math.ceil(steps / MOST_FRAMES), 1)

    def record(self) -> None:
        if self._world.step_count % self._stride == 0 or self._world.step_count == self._steps:
            self._recorder.capture()

    def save(self) -> None:
        self._recorder.save(self._path)


_BY_SUFFIX = {".csv": Trajectories, ".json": FinalScene, ".png": Picture, ".gif": Film}


def output_for(path: str) -> type[Output]:
    """The kind of output that a path asks for, if it can be written."""
    kind = _BY_SUFFIX.get(os.path.splitext(path)[1].lower())
    if kind is None:
        raise InvalidValueError(f"--out must end in one of {', '.join(_BY_SUFFIX)}, got {path!r}")
    check_writable(path)
    return kind


def check_writable(path: str) -> None:
    """Raise now what writing would raise later, and change nothing."""
    try:
        tempfile.TemporaryFile(dir=_folder(path)).close()
        try:
            os.close(os.open(path, os.O_WRONLY | getattr(os, "O_NONBLOCK", 0)))
        except OSError as error:
            if error.errno != errno.ENOENT:
                raise
    except OSError as error:
        raise OSError(f"{path}: cannot be written: {error.strerror}") from None


def _folder(path: str) -> str:
    return os.path.dirname(os.path.realpath(path))
