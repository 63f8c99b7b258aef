"""Reads a ROS occupancy map: a YAML file that places an image, in which dark pixels are walls.

A pixel's shade is the mean of its colours, from 0 for black to 1 for white. Its occupancy is 1 - shade, or with
`negate` the shade itself. It is occupied above `occupied_thresh`, free below `free_thresh`, and unknown in between.
"""

import io
from typing import Annotated, Any

import msgspec
import numpy as np
import yaml
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from ecs_physics import SceneError
from ecs_physics.levels.documents import MAX_LAYER_CELLS, Budget, Table, checked, read_bytes, referred_path, within
from ecs_physics.levels.level import Level, TileLayer

_MAX_YAML_BYTES = 64 * 2**10  # A map's file has seven lines, and PyYAML would take minutes over many megabytes.
_MAX_COORDINATE = 1e9
_FORMATS = ("PPM", "PNG", "BMP", "GIF", "JPEG", "TIFF")  # Pillow counts PGM and PBM as PPM.
_MODES = ("trinary", "scale", "raw")

_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
_Coordinate = Annotated[float, msgspec.Meta(ge=-_MAX_COORDINATE, le=_MAX_COORDINATE)]


class _Description(msgspec.Struct):
    """The keys that the map server reads."""

    image: Annotated[str, msgspec.Meta(min_length=1)]
    resolution: Annotated[float, msgspec.Meta(gt=0, le=_MAX_COORDINATE)]
    origin: tuple[_Coordinate, _Coordinate, _Coordinate]
    negate: bool
    occupied_thresh: _Share
    free_thresh: _Share
    mode: str = "trinary"


def read_ros(path: str, scale: float, y_up: bool) -> Level:
    """Read the layers "occupied" and "unknown", in the map's frame or, unless `y_up`, with its y negated."""
    with within(path):
        document = _read_yaml(path)
        description = checked(document, _Description)
        description.mode = description.mode.lower()
        if description.mode not in _MODES:
            raise SceneError(f"mode must be one of {', '.join(_MODES)}, got {description.mode!r}")
        image_path = referred_path(path, description.image)
        with within(f"image {image_path}"):
            shades, white, opaque = _read_image(image_path)
    occupied, unknown = _classify(description, white)
    layers = {"occupied": occupied[shades] & opaque, "unknown": unknown[shades] | ~opaque}

    x, y, yaw = description.origin
    cell = description.resolution * scale
    width, height = shades.shape[1] * cell, shades.shape[0] * cell
    # `origin` is the pose of the image's bottom left corner, and an image's first row is its top.
    sign, corner = (1, (0.0, 0.0)) if y_up else (-1, (0.0, -height))
    contents = [
        TileLayer(name, cells[::-sign], (cell, cell), corner, position=(x * scale, sign * y * scale), angle=sign * yaw)
        for name, cells in layers.items()
    ]
    if max(width, height, abs(x * scale), abs(y * scale)) > _MAX_COORDINATE:
        raise SceneError(f"{path}: its origin and size times the scale must be within ±{_MAX_COORDINATE:g}")
    return Level(path, contents, (width, height), document | msgspec.structs.asdict(description))


def _read_yaml(path: str) -> Table:
    data = read_bytes(path)
    if len(data) > _MAX_YAML_BYTES:
        raise SceneError(f"a map's YAML file may have at most 64 kB, and this has {len(data):,} bytes")
    try:
        aliases = [event for event in yaml.parse(data, yaml.SafeLoader) if isinstance(event, yaml.AliasEvent)]
        document = None if aliases else yaml.safe_load(data)
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        cause = ", ".join(filter(None, (error.context, error.problem)))
        raise SceneError(f"{place}it is not valid YAML: {cause}") from None
    except (
        yaml.YAMLError,
        ValueError,
        LookupError,
        AttributeError,
    ) as error:  # A bad date or tag gives the last three.
        raise SceneError(f"it is not valid YAML: {' '.join(str(error).split())}") from None
    if aliases:
        raise SceneError(f"it has the alias *{aliases[0].anchor}, and aliases could expand beyond any limit")
    if not isinstance(document, dict):
        raise SceneError("it must hold the keys of an occupancy map, such as image, resolution and origin")
    return checked(document, Table)


def _read_image(path: str) -> tuple[NDArray[np.integer[Any]], int, NDArray[np.bool_]]:
    """Each pixel's shade as a whole number, the number that stands for white, and which pixels are opaque."""
    data = read_bytes(path)
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            Budget().check_layer(*image.size)
            if image.mode == "F":
                raise SceneError("its pixels must be whole numbers, and they are floats")
            if image.mode.startswith("I"):  # Converting 16 bits of grey would clip them, and not scale them.
                shades = np.asarray(image).astype(np.int32).clip(0, 65535)
                return shades, 65535, shades != image.info.get("transparency", -1)
            red, green, blue, alpha = map(np.asarray, image.convert("RGBA").split())
    except SceneError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise SceneError(f"it has more pixels than the limit of 16 million cells ({MAX_LAYER_CELLS:,})") from None
    except UnidentifiedImageError:
        raise SceneError("it is not a PGM, PNG, BMP, GIF, JPEG or TIFF image") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, OverflowError) as error:
        raise SceneError(f"it is damaged: {error}") from None
    return red.astype(np.uint16) + green + blue, 3 * 255, alpha == 255


def _classify(description: _Description, white: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """For each shade from 0 to `white`, whether it is occupied, and whether it is unknown."""
    shades = np.arange(white + 1)
    if description.mode == "raw":
        percent = np.rint(shades * 255 / white)
        return (percent / 100 > description.occupied_thresh) & (percent <= 100), percent > 100
    occupancy = (shades if description.negate else white - shades) / white
    occupied, free = occupancy > description.occupied_thresh, occupancy < description.free_thresh
    # In the scale mode, a shade between the thresholds is a known degree of occupancy.
    return occupied, ~occupied & ~free & (description.mode == "trinary")
