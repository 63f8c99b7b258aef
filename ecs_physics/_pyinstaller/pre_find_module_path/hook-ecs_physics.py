"""PyInstaller cannot follow the import hook of an editable install, so it is told where the package is."""

from pathlib import Path
from typing import Any


def pre_find_module_path(api: Any) -> None:
    """Search the folder that holds this copy of the package."""
    api.search_dirs = [str(Path(__file__).parents[3]), *api.search_dirs]
