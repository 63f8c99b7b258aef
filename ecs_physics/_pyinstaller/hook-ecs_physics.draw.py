"""A frozen program that draws gets whichever of Pillow and pygame are installed, since `extras` loads them by name."""

from importlib.util import find_spec

_BY_NAME = ["PIL.GifImagePlugin", "PIL.Image", "PIL.ImageDraw", "PIL.ImageFont", "pygame"]

hiddenimports = [name for name in _BY_NAME if find_spec(name.partition(".")[0])]
