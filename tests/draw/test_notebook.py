import io
import sys
from unittest import mock

from PIL import Image
from playground import playground


def test_a_notebook_gets_a_picture_or_else_falls_back_to_text():
    world = playground()
    picture = Image.open(io.BytesIO(world._repr_png_()))
    assert picture.format == "PNG" and len(picture.getcolors(1 << 24)) > 10
    with mock.patch.dict(sys.modules, {"ecs_physics.draw": None}):
        assert world._repr_png_() is None
