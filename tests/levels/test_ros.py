import io
import random

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from ecs_physics import SceneError, Vec2, World
from ecs_physics.levels import read_level

KEYS = {
    "image": "room.pgm",
    "resolution": "0.5",
    "origin": "[-1.0, 2.0, 0.0]",
    "negate": "0",
    "occupied_thresh": "0.65",
    "free_thresh": "0.196",
}
SHADES = np.array([[0, 89, 90, 205], [206, 254, 255, 0], [0, 254, 254, 254]], np.uint8)
ROOM = ["##??", "...#", "#..."]


def text_of(**changes):
    return "".join(f"{key}: {value}\n" for key, value in (KEYS | changes).items() if value is not None)


@pytest.fixture
def write(tmp_path):
    (tmp_path / "room.pgm").write_bytes(b"P5\n# made by a test\n4 3\n255\n" + SHADES.tobytes())

    def write(content=None, name="room.yaml", **changes):
        (tmp_path / name).write_bytes(text_of(**changes).encode() if content is None else content)
        return tmp_path / name

    return write


def seen(level, place=lambda x, y: (x - 1, y + 2)):
    """What point queries find in each pixel. `place` maps metres from the image's bottom left corner to the world."""
    world = World()
    signs = {body: sign for name, sign in (("occupied", "#"), ("unknown", "?")) for body in level.spawn(world, name)}

    def sign_at(row, column):
        return "".join(signs[body] for body in world.query_point(place(column / 2 + 0.25, 1.25 - row / 2))) or "."

    return ["".join(sign_at(row, column) for column in range(4)) for row in range(3)]


def test_layers_size_and_properties(write):
    level = read_level(write(building="north"))
    assert seen(level) == ROOM and level.names == ["occupied", "unknown"] and level.size == (2, 1.5)
    assert (level.properties["resolution"], level.properties["building"], level.objects) == (0.5, "north", [])


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"negate": "1"}, [".??#", "###.", ".###"]),
        ({"negate": "true"}, [".??#", "###.", ".###"]),
        ({"free_thresh": "0.25"}, ["##?.", "...#", "#..."]),
        ({"occupied_thresh": "1", "free_thresh": "0"}, ["#???", "??.#", "#???"]),
        ({"occupied_thresh": "0", "free_thresh": "0"}, ["####", "##.#", "####"]),
        ({"mode": "raw", "occupied_thresh": "0.9"}, ["..#?", "???.", ".???"]),
        ({"origin": "[-01, +02., .0]", "resolution": "\t00.50\t# m\n\t\n\t# Tabs.", "negate": "\t00"}, ROOM),
        ({"origin": "\n\t-\t-1\n\t-\t2\n\t-\t0", "free_thresh": "0.196\n---"}, ROOM),
        ({"mode": "scale"}, ["##..", "...#", "#..."]),
        ({"mode": "Raw"}, [".##?", "???.", ".???"]),
        ({"resolution": "5e-1", "origin": "\n- -1\n- 2\n- 0", "mode": "trinary"}, ROOM),
    ],
)
def test_the_map_servers_rules(write, changes, expected):
    assert seen(read_level(write(**changes))) == expected


@pytest.mark.parametrize("y_up", [None, True, False])
def test_yaw_turns_the_map_about_its_bottom_left_corner(write, y_up):
    def place(x, y):
        x, y = (Vec2(x, y).rotated(2.0) + Vec2(3, -4)) * 10
        return x, -y if y_up is False else y

    level = read_level(write(origin="[3, -4, 2.0]"), scale=10, y_up=y_up)
    assert seen(level, place) == ROOM and level.size == approx((20, 15))


@pytest.mark.parametrize("kind", ["L.png", "P.png", "LA.png", "RGB.ppm", "RGBA.png", "RGB.bmp", "L.tiff", "P.gif"])
def test_every_kind_of_image(write, tmp_path, kind):
    Image.fromarray(SHADES).convert(kind.partition(".")[0]).save(tmp_path / kind)
    assert seen(read_level(write(image=kind))) == ROOM


def test_sixteen_bits_and_plain_text(write, tmp_path):
    Image.fromarray(SHADES.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    write(b"P5 4 3 65535\n" + (SHADES.astype(np.uint16) * 257).astype(">u2").tobytes(), "deep.pgm")
    write(b"P2 4 3 10\n0 3 4 8\n9 10 10 0\n0 9 9 9\n", "text.pgm")
    for name in "deep.png", "deep.pgm", "text.pgm":
        assert seen(read_level(write(image=name))) == ROOM


def test_colours_count_alike_and_what_is_not_opaque_is_unknown(write, tmp_path):
    row = [(0, 255, 0, 255), (255, 0, 255, 255), (0, 0, 0, 0), (255, 255, 255, 254)]
    Image.fromarray(np.array([row] * 3, np.uint8)).save(tmp_path / "colours.png")
    assert seen(read_level(write(image="colours.png"))) == ["#???"] * 3
    assert seen(read_level(write(image="colours.png", mode="scale"))) == ["#.??"] * 3


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them(write, tmp_path, encoding):
    (tmp_path / "étage").mkdir()
    (tmp_path / "room.pgm").rename(tmp_path / "étage" / "Büro 1.PGM")
    for image in r".\étage\Büro 1.PGM", tmp_path / "étage" / "Büro 1.PGM":
        content = ("# Büro\n---\n" + text_of(image=image)).replace("\n", "\r\n").encode(encoding)
        assert seen(read_level(write(content, "ROOM.YML"))) == ROOM


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        *(({key: None}, f"missing.*{key}") for key in KEYS),
        ({"resolution": "0"}, "resolution"),
        ({"resolution": "0,05"}, "resolution"),
        ({"resolution": "1e9"}, "size.*within"),
        ({"origin": "[0, 0]"}, "origin"),
        ({"origin": "[0, 0, -nan]"}, r"origin\[2\]"),
        ({"occupied_thresh": "65"}, "occupied_thresh"),
        ({"mode": "binary"}, "mode must be.*binary"),
        ({"negate": "a: b"}, "line 4: it is not valid YAML"),
        ({"negate": "!!python/name:math.pi ''"}, "line 4: it is not valid YAML"),
        ({"made": "2024-13-45"}, "not valid YAML"),
        ({"a": "&a {x: 1}", "b": "{<<: [*a, *a]}"}, r"alias \*a"),
        ({"a": "[" * 1000 + "]" * 1000}, "nested too deeply"),
        ({"a": "x" * 70_000}, "64 kB"),
        ({"image": "gone.pgm"}, "gone.pgm: cannot be read"),
        ({"image": "room.yaml"}, "not a PGM"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(write, changes, message):
    with pytest.raises(SceneError, match=rf"room\.yaml: .*{message}"):
        read_level(write(**changes))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("side", "message"), [(4000, "damaged"), (4001, "16 million"), (10_000, "16 million"), (10**6, "16 million")]
)
def test_an_images_size_is_checked_before_its_pixels_are_read(write, side, message):
    write(f"P5 {side} {side} 255\nxx".encode(), "room.pgm")
    with pytest.raises(SceneError, match=rf"room\.pgm: .*{message}"):
        read_level(write())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["yaml", "PPM", "PNG", "BMP", "GIF"])
def test_damage_is_only_ever_a_scene_error(write, kind):
    rng, whole, path = random.Random(0), io.BytesIO(), write()
    if kind == "yaml":
        whole.write(path.read_bytes())
    else:
        Image.fromarray(SHADES).save(whole, kind)
    refused = 0
    for _ in range(150):
        data = bytearray(whole.getvalue())
        at = rng.randrange(min(len(data), 120))
        data[at : at + rng.choice([1, 1, 1, len(data)])] = rng.randbytes(1)
        write(bytes(data), "room.yaml" if kind == "yaml" else "room.pgm")
        try:
            read_level(path)
        except SceneError:
            refused += 1
    assert refused > 10
