"""Reads a scene's bytes within the limit, and replaces them all at once."""

import contextlib
import errno
import os
import secrets
import stat

from ecs_physics.core import checks
from ecs_physics.core.errors import SceneError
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
        if not os.path.basename(name):
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        target = os.path.realpath(name)
        _replace(target, data, _replaceable(target))
    except OSError as error:
        raise _refusal(name, "saved", error) from None


def _replaceable(target: str) -> os.stat_result | None:
    """The status of the old file, if there is one. Renaming would replace even a device, or a read-only file."""
    try:
        old = os.stat(target)
    except FileNotFoundError:
        return None
    if stat.S_ISDIR(old.st_mode):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    if not stat.S_ISREG(old.st_mode):
        raise OSError(errno.EINVAL, "it is not a regular file")
    if not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    return old


def _replace(target: str, data: bytes, old: os.stat_result | None) -> None:
    draft = os.path.join(os.path.dirname(target), f".scene-{secrets.token_hex(8)}.tmp")
    mode = stat.S_IMODE(old.st_mode) if old else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if old:
            # Only the owner's own groups can be given, and some file systems have neither owners nor modes.
            with contextlib.suppress(OSError, AttributeError):
                os.chown(draft, old.st_uid, old.st_gid)
            with contextlib.suppress(OSError):
                os.chmod(draft, mode)
        os.replace(draft, target)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise
