"""Writes small Tiled maps and LDtk projects for the tests."""

import base64
import gzip
import json
import zlib

import numpy as np
import zstandard

from ecs_physics import World
from ecs_physics.levels import read_level

FLIP_X, FLIP_Y, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
COMPRESSORS = {"": bytes, "gzip": gzip.compress, "zlib": zlib.compress, "zstd": zstandard.compress}

# Tile 1 is plain. Tile 2 is a wedge that no flip or turn maps onto itself.
WEDGE = '<object x="0" y="16"><polygon points="0,0 16,0 16,-8"/></object>'


def tileset(shapes=WEDGE, attributes='tilewidth="16" tileheight="16"', inside=""):
    tile = f'<tile id="1"><objectgroup>{shapes}</objectgroup></tile>'
    return f'<tileset firstgid="1" name="set" tilecount="4" {attributes}>{inside}{tile}</tileset>'


def tmx(body, tilesets=None, size=(3, 2), attributes=""):
    header = f'width="{size[0]}" height="{size[1]}" tilewidth="16" tileheight="16" {attributes}'
    return f"<map {header}>\n{tileset() if tilesets is None else tilesets}\n{body}\n</map>"


def packed(cells, compression):
    return base64.b64encode(COMPRESSORS[compression](np.asarray(cells, "<u4").tobytes())).decode()


def csv(cells):
    return ",\n".join(",".join(map(str, row)) for row in cells)


def tile_layer(cells, name="ground", attributes=""):
    size = f'width="{len(cells[0])}" height="{len(cells)}"'
    return f'<layer name="{name}" {size} {attributes}><data encoding="csv">\n{csv(cells)}\n</data></layer>'


def data_layer(attributes, text):
    return f'<layer name="ground"><data {attributes}>{text}</data></layer>'


def object_layer(*objects, name="things"):
    return f'<objectgroup name="{name}">{"".join(objects)}</objectgroup>'


def tmj(*layers, **others):
    wedge = {"x": 0, "y": 16, "polygon": [{"x": 0, "y": 0}, {"x": 16, "y": 0}, {"x": 16, "y": -8}]}
    tiles = [{"id": 1, "objectgroup": {"objects": [wedge]}}]
    tilesets = [{"firstgid": 1, "tilewidth": 16, "tileheight": 16, "tilecount": 4, "tiles": tiles}]
    header = {"width": 3, "height": 2, "tilewidth": 16, "tileheight": 16, "tilesets": tilesets}
    return json.dumps({**header, "layers": layers, **others})


def ldtk_layer(name, kind, **others):
    return {"__identifier": name, "__type": kind, "__cWid": 3, "__cHei": 2, "__gridSize": 8, **others}


def ldtk_level(name, *layers, **others):
    return {"identifier": name, "pxWid": 24, "pxHei": 16, "layerInstances": layers, **others}


def ldtk(*levels, **others):
    values = [{"value": 2, "identifier": "rock"}, {"value": 1, "identifier": "mud"}, {"value": 4, "identifier": "ice"}]
    tags = [{"enumValueId": "Sharp", "tileIds": [1, 2]}]
    tilesets = [
        {"uid": 1, "tileGridSize": 24},
        {"uid": 2, "tileGridSize": 8, "enumTags": tags, "customData": [{"tileId": 2, "data": "hurts 3"}]},
    ]
    layers = [{"uid": 7, "intGridValues": values}, {"uid": 8, "tilePivotX": 0.5, "tilePivotY": 1}]
    return json.dumps({"defs": {"layers": layers, "tilesets": tilesets}, "levels": levels, **others})


def spawned(path, *names, **options):
    level, world = read_level(path, **options), World()
    for name in names or level.names:
        level.spawn(world, name)
    return world


def solid(world, *points):
    return [bool(world.query_point(point)) for point in points]


def grid_of(path, *names, **options):
    return spawned(path, *names, **options).bodies[0].shape.parts[0]
