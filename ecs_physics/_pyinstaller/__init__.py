"""Hooks that tell PyInstaller what it cannot see in the source. It finds them by the `pyinstaller40` entry point."""

from pathlib import Path


def hook_folders() -> list[str]:
    """The folders that hold the hooks."""
    return [str(Path(__file__).parent)]
