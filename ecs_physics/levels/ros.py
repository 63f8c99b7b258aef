"""Reads a ROS occupancy map: a YAML file that places an image, in which dark pixels are walls.

A pixel's shade is the mean of its colours, from 0 for black to 1 for white. Its occupancy is 1 - shade, or with
`negate` the shade itself. It is free up to `free_thresh`, else occupied from `occupied_thresh` on, and else unknown.
"""

import re
from typing import Annotated, Any

import msgspec
import numpy as np
import yaml
from numpy.typing import NDArray

from ecs_physics import SceneError
from ecs_physics.levels.documents import Budget, Table, checked, read_bytes, referred_path, within
from ecs_physics.levels.frame import FARTHEST
from ecs_physics.levels.images import open_image
from ecs_physics.levels.layers import GridLayer, LevelTile
from ecs_physics.levels.level import Level

_MAX_YAML_BYTES = 64 * 2**10  # A map's file has seven lines, and PyYAML would take minutes over many megabytes.
_DEEPEST = 32
_MODES = ("trinary", "scale", "raw")
_DECIMAL = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")

_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
_Coordinate = Annotated[float, msgspec.Meta(ge=-FARTHEST, le=FARTHEST)]


class _Description(msgspec.Struct):
    """The keys that the map server reads."""

    image: Annotated[str, msgspec.Meta(min_length=1)]
    resolution: Annotated[float, msgspec.Meta(gt=0, le=FARTHEST)]
    origin: tuple[_Coordinate, _Coordinate, _Coordinate]
    negate: bool
    occupied_thresh: _Share
    free_thresh: _Share
    mode: str = "trinary"


class _Loader(yaml.SafeLoader):
    """Reads YAML as the map server's parser does: a tab separates like a space, and a number is decimal."""

    def peek(self, index: int = 0) -> str:
        """The character ahead, as the scanner should take it. Text keeps its tabs, as it is not copied through this."""
        character: str = super().peek(index)
        return " " if character == "\t" else character

    def construct_number(self, node: yaml.ScalarNode) -> int | float:
        """The value of a decimal number, which YAML 1.1 would take for octal or for text if zeros pad it."""
        return int(node.value) if node.value.lstrip("+-").isdigit() else float(node.value)

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        """The tag of a node that has none."""
        if kind is yaml.ScalarNode and implicit[0] and _DECIMAL.fullmatch(value):
            return "!decimal"
        return super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]


_Loader.add_constructor("!decimal", _Loader.construct_number)


def read_ros(path: str, scale: float, y_up: bool) -> Level:
    """Read the layers "occupied" and "unknown", in the map's frame or, unless `y_up`, with its y negated."""
    document = _read_yaml(path)
    description = checked(document, _Description)
    description.mode = description.mode.lower()
    if description.mode not in _MODES:
        raise SceneError(f"mode must be one of {', '.join(_MODES)}, got {description.mode!r}")
    image_path = referred_path(path, description.image)
    with within(f"image {image_path}"):
        shades, white, opaque = _read_image(image_path)
    opaque |= description.mode == "raw"
    occupied, unknown = _classify(description, white)

    x, y, yaw = description.origin
    cell = description.resolution * scale
    width, height = shades.shape[1] * cell, shades.shape[0] * cell
    if max(width, height, abs(x * scale), abs(y * scale)) > FARTHEST:
        raise SceneError(f"its origin and size times the scale must be within ±{FARTHEST:g}")
    # `origin` is the pose of the image's bottom left corner, and an image's first row is its top.
    sign, corner = (1, (0.0, 0.0)) if y_up else (-1, (0.0, -height))
    layers = [
        GridLayer(
            name=name,
            tiles={1: LevelTile(name, {})} if cells.any() else {},
            position=(x * scale, sign * y * scale),
            angle=sign * yaw,
            cells=cells.view(np.uint8)[::-sign],
            size=(cell, cell),
            origin=corner,
        )
        for name, cells in (("occupied", occupied[shades] & opaque), ("unknown", unknown[shades] | ~opaque))
    ]
    return Level(path, layers, (width, height), document | msgspec.structs.asdict(description))


def _read_yaml(path: str) -> Table:
    data = read_bytes(path)
    if len(data) > _MAX_YAML_BYTES:
        raise SceneError(f"a map's YAML file may have at most 64 kB, and this has {len(data):,} bytes")
    try:
        _refuse_bombs(data)
        document = next(yaml.load_all(data, _Loader), None)
    except SceneError:
        raise
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        cause = ", ".join(filter(None, (error.context, error.problem)))
        raise SceneError(f"{place}it is not valid YAML: {cause}") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # A bad date or tag gives the last 3.
        raise SceneError(f"it is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(document, dict):
        raise SceneError("it must hold the keys of an occupancy map, such as image, resolution and origin")
    return checked(document, Table)


def _refuse_bombs(data: bytes) -> None:
    depth = 0
    for event in yaml.parse(data, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _DEEPEST:
            raise SceneError("it is nested too deeply")
        if isinstance(event, yaml.AliasEvent):
            raise SceneError(f"it has the alias *{event.anchor}, and aliases could expand beyond any limit")


def _read_image(path: str) -> tuple[NDArray[np.integer[Any]], int, NDArray[np.bool_]]:
    """Each pixel's shade as a whole number, the number that stands for white, and which pixels are opaque."""
    with open_image(path) as image:
        Budget().check_layer(*image.size)
        if image.mode == "F":
            raise SceneError("its pixels must be whole numbers, and they are floats")
        if image.mode.startswith("I"):  # Converting 16 bits of grey would clip them, and not scale them.
            shades = np.asarray(image).astype(np.int32).clip(0, 65535)
            return shades, 65535, shades != image.info.get("transparency", -1)
        red, green, blue, alpha = map(np.asarray, image.convert("RGBA").split())
    return red.astype(np.uint16) + green + blue, 3 * 255, alpha == 255


def _classify(description: _Description, white: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """For each shade from 0 to `white`, whether it is occupied, and whether it is unknown."""
    shades = np.arange(white + 1)
    if description.mode == "raw":
        occupancy = np.rint(shades * 255 / white) / 100
    else:
        occupancy = (shades if description.negate else white - shades) / white
    free = occupancy <= description.free_thresh
    occupied = (occupancy >= description.occupied_thresh) & (occupancy <= 1) & ~free
    # In the other modes, a shade between the thresholds is a known degree of occupancy.
    return occupied, ~occupied & ~free if description.mode == "trinary" else occupancy > 1
