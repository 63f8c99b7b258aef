"""Every frozen program gets the library's data files, and the module that pymunk imports from C."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]

datas = [(str(path), str(path.parent.relative_to(_PACKAGE.parent))) for path in _PACKAGE.rglob("*.json")]
hiddenimports = ["_cffi_backend"]
