"""Import the optional packages, or say how to get them."""

import importlib
import os
from typing import Any

_INSTALL = 'in the checkout, run: pip install ".[draw]"'


def pillow(module: str) -> Any:
    """One of Pillow's modules, such as "Image"."""
    return _load(f"PIL.{module}", "Pillow", f'{_INSTALL}, or for Pillow alone: pip install ".[images]"')


def pygame() -> Any:
    """pygame-ce or plain pygame, without its greeting."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    return _load("pygame", "pygame-ce or pygame", _INSTALL)


def _load(module: str, package: str, remedy: str) -> Any:
    top = module.partition(".")[0]
    try:
        importlib.import_module(top)
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f"drawing needs {package}; {remedy}", name=top) from error
