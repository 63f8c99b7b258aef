"""Opens the images that level files name."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image, UnidentifiedImageError

from ecs_physics import SceneError
from ecs_physics.levels.documents import MAX_LAYER_CELLS, read_bytes

_FORMATS = ("PPM", "PNG", "BMP", "GIF", "JPEG", "TIFF")  # Pillow counts PGM and PBM as PPM.


@contextmanager
def open_image(path: str) -> Iterator[Image.Image]:
    """Open an image without decoding it. Damage that shows within the block is a `SceneError` too."""
    data = read_bytes(path)
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            yield image
    except SceneError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise SceneError(f"it has more pixels than the limit of 16 million cells ({MAX_LAYER_CELLS:,})") from None
    except UnidentifiedImageError:
        raise SceneError("it is not a PGM, PNG, BMP, GIF, JPEG or TIFF image") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, OverflowError) as error:
        raise SceneError(f"it is damaged: {error}") from None
