"""A progress bar, for a person who is waiting."""

import shutil
import sys
from time import monotonic

_PATIENCE, _PERIOD = 1.0, 0.1
_CELLS = 30


class Progress:
    """Appears on standard error after a second, and only if that is a terminal."""

    def __init__(self, total: int) -> None:
        self._total, self._started, self._shown = total, monotonic(), 0
        self._due = self._started + _PATIENCE if sys.stderr.isatty() else None

    def update(self, done: int) -> None:
        """Say that `done` steps, at least one, are done."""
        if self._due is None or (now := monotonic()) < self._due:
            return
        self._due, share = now + _PERIOD, done / self._total
        minutes, seconds = divmod(round((now - self._started) * (1 / share - 1)), 60)
        line = f"{share:4.0%} [{'#' * int(share * _CELLS):{_CELLS}}] {minutes}:{seconds:02} left"
        self._show(line[: shutil.get_terminal_size().columns - 1])

    def close(self) -> None:
        """Wipe the bar."""
        if self._shown:
            self._show("")

    def _show(self, line: str) -> None:
        print(f"\r{line:{self._shown}}\r", end="", file=sys.stderr, flush=True)
        self._shown = len(line)
