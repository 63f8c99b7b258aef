"""Reads a scene's bytes within the limit, and replaces them all at once."""

import contextlib
import os

from ecs_physics.core import checks
from ecs_physics.core.errors import SceneError
from ecs_physics.core.files import replace_file
from ecs_physics.persistence.scene.faults import Fault

MAX_BYTES = 256 * 2**20
TOO_LARGE = "a scene file may have at most 256 MB"


class SceneFileError(OSError, SceneError):
    """The system refused a scene file. Callers may catch either base."""

    def __str__(self) -> str:
        return f"{self.filename}: {self.strerror}"


class SceneNotFoundError(SceneFileError, FileNotFoundError):
    """A scene file, or its folder, is missing."""


class ScenePermissionError(SceneFileError, PermissionError):
    """A scene file may not be read, or written."""


class SceneIsADirectoryError(SceneFileError, IsADirectoryError):
    """A scene's path names a folder."""


class SceneNotADirectoryError(SceneFileError, NotADirectoryError):
    """A scene's path leads through a file."""


def _refusal(name: str, action: str, error: OSError) -> SceneFileError:
    matching = (kind for kind in SceneFileError.__subclasses__() if issubclass(kind, type(error)))
    kind = SceneFileError if type(error) is OSError else next(matching, SceneFileError)
    return kind(error.errno, f"cannot be {action}: {error.strerror or error}", name)


def checked_path(path: object) -> str:
    """A file's name, from text or a `Path`."""
    if isinstance(path, (str, bytes, os.PathLike)):
        with contextlib.suppress(TypeError, UnicodeError):
            name = os.fsdecode(path)
            if name and b"\0" not in os.fsencode(name):
                return name
    raise checks.refuse("path", "the name of a file, as text or a Path", path, SceneError)


def read(name: str) -> bytes:
    """All of a file, or of a pipe."""
    try:
        with open(name, "rb", opener=_open_at_once) as file:
            if (size := os.fstat(file.fileno()).st_size) > MAX_BYTES:
                raise Fault(f"{TOO_LARGE}, and this has {size:,} bytes")
            blocks, size = [], 0
            while block := file.read(2**20):
                blocks.append(block)
                if (size := size + len(block)) > MAX_BYTES:
                    raise Fault(f"{TOO_LARGE}, and this has more")
            return b"".join(blocks)
    except OSError as error:
        raise _refusal(name, "read", error) from None


def _open_at_once(name: str, flags: int) -> int:
    """A plain `open` would wait for ever on a named pipe that nothing writes to."""
    no_wait = getattr(os, "O_NONBLOCK", 0)
    descriptor = os.open(name, flags | no_wait)
    if no_wait:
        os.set_blocking(descriptor, True)
    return descriptor


def write(name: str, data: bytes) -> None:
    """Replace a file, or the one that a link points to, and keep its permissions."""
    if len(data) > MAX_BYTES:
        raise Fault(f"{TOO_LARGE}, and this would have {len(data):,} bytes")
    try:
        replace_file(name, lambda file: file.write(data))
    except OSError as error:
        raise _refusal(name, "saved", error) from None
