"""Write a file all at once, so that a failure or an interrupt leaves the old one as it was."""

import contextlib
import errno
import os
import secrets
import stat
from collections.abc import Callable
from typing import BinaryIO, TypeAlias

Writer: TypeAlias = Callable[[BinaryIO], object]


def save_file(path: str | os.PathLike[str], write: Writer) -> None:
    """Replace a file with what `write` writes, or feed that to a pipe or a device. An `OSError` names the path."""
    name = os.fspath(path)
    try:
        if os.path.exists(name) and not os.path.isfile(name):
            with open(name, "wb") as stream:
                write(stream)
        else:
            replace_file(name, write)
    except OSError as error:
        reason = f"cannot be written: {error.strerror or error}"
        raise (OSError(error.errno, reason, name) if error.errno else OSError(f"{name}: {reason}")) from None


def replace_file(name: str, write: Writer) -> None:
    """Replace a regular file, or the one that a link points to, with what `write` writes. It keeps its permissions."""
    if not os.path.basename(name):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    target = os.path.realpath(name)
    _replace(target, write, _replaceable(target))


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


def _replace(target: str, write: Writer, old: os.stat_result | None) -> None:
    draft = os.path.join(os.path.dirname(target), f".draft-{secrets.token_hex(8)}.tmp")
    mode = stat.S_IMODE(old.st_mode) if old else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            write(file)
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
