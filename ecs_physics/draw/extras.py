"""Import the optional packages, or say how to get them."""

import importlib
import os
from typing import Any


def pillow(module: str) -> Any:
    """One of Pillow's modules, such as "Image"."""
    return _load(f"PIL.{module}", "Pillow")


def pygame() -> Any:
    """pygame, without its greeting."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    return _load("pygame", "pygame-ce")


def _load(module: str, package: str) -> Any:
    top = module.partition(".")[0]
    try:
        importlib.import_module(top)
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f'drawing needs {package}; in the checkout, run: pip install ".[draw]"', name=top) from error
