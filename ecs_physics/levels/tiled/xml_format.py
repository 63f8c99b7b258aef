"""Rewrites Tiled's XML in the layout of its JSON, so that one reader serves both."""

import os
from xml.etree.ElementTree import Element

from ecs_physics.levels.documents import Table, read_json, read_xml

_JSON_SUFFIXES = (".json", ".tmj", ".tsj", ".tj")
_NUMBERS = frozenset({
    "x", "y", "width", "height", "rotation", "id", "gid", "firstgid", "offsetx", "offsety",
    "tilewidth", "tileheight", "tilecount", "margin", "spacing", "hexsidelength",
})  # fmt: skip
_LAYER_TYPES = {"layer": "tilelayer", "objectgroup": "objectgroup", "imagelayer": "imagelayer", "group": "group"}


def read_document(path: str, root: str) -> Table:
    """A "map", a "tileset" or a "template", from a file in either format."""
    if os.path.splitext(path)[1].lower() in _JSON_SUFFIXES:
        return read_json(path)
    return {"map": _map, "tileset": _tileset, "template": _template}[root](read_xml(path, root))


def _attributes(element: Element) -> Table:
    """An element's attributes. To Tiled, a number that is left blank is absent."""
    return {
        key: _number(text) if key in _NUMBERS else text
        for key, text in element.attrib.items()
        if text or key not in _NUMBERS
    }


def _number(text: str) -> int | float | str:
    """A number in any spelling, such as 007 or .5. Other text is left for the records to refuse."""
    try:
        return int(text) if text.isdigit() else float(text)
    except ValueError:
        return text


def _map(element: Element) -> Table:
    tilesets = [_tileset(child) for child in element.findall("tileset")]
    return {
        **_attributes(element),
        "properties": _properties(element),
        "tilesets": tilesets,
        "layers": _layers(element),
    }


def _template(element: Element) -> Table:
    readers = {"tileset": _tileset, "object": _object}
    return {child.tag: readers[child.tag](child) for child in element if child.tag in readers}


def _tileset(element: Element) -> Table:
    table = {**_attributes(element), **_image(element), "tiles": [_tile(child) for child in element.findall("tile")]}
    return table | {child.tag: _attributes(child) for child in element if child.tag in ("tileoffset", "grid")}


def _tile(element: Element) -> Table:
    collision = {
        "objects": [_object(child) for child in element.findall("objectgroup/object")],
        "properties": [_property(child) for child in element.findall("objectgroup/properties/property")],
    }
    return {**_attributes(element), **_image(element), "properties": _properties(element), "objectgroup": collision}


def _image(element: Element) -> Table:
    image = element.find("image")
    if image is None:
        return {}
    given = _attributes(image)
    return {
        "image": given.get("source", ""),
        "imagewidth": given.get("width", 0),
        "imageheight": given.get("height", 0),
    }


def _layers(parent: Element) -> list[Table]:
    # An unknown element with tiles or objects is kept, to be refused as a layer of an unknown type.
    return [
        _layer(child)
        for child in parent
        if child.tag in _LAYER_TYPES or any(inner.tag in ("data", "object") for inner in child)
    ]


def _layer(element: Element) -> Table:
    table: Table = {
        **_attributes(element),
        "type": _LAYER_TYPES.get(element.tag, element.tag),
        "layers": _layers(element),
    }
    table["objects"] = [_object(child) for child in element.findall("object")]
    if (data := element.find("data")) is not None:
        table |= {key: value for key, value in data.attrib.items() if key in ("encoding", "compression") and value}
        table["chunks"] = [{**_attributes(chunk), "data": _tile_data(chunk)} for chunk in data.findall("chunk")]
        table["data"] = _tile_data(data)
    return table


def _tile_data(element: Element) -> str | list[int | float | str]:
    return [_number(tile.get("gid") or "0") for tile in element.findall("tile")] or (element.text or "").strip()


def _object(element: Element) -> Table:
    table: Table = {**_attributes(element), "properties": _properties(element)}
    for child in element:
        if child.tag in ("polygon", "polyline"):
            pairs = (pair.partition(",") for pair in child.get("points", "").split())
            table[child.tag] = [{"x": _number(x), "y": _number(y)} for x, _, y in pairs]
        elif child.tag == "text":
            table["text"] = {}
        elif child.tag not in ("properties", "image"):
            table[child.tag] = True
    return table


def _properties(element: Element) -> list[Table]:
    return [_property(child) for child in element.findall("properties/property")]


def _property(element: Element) -> Table:
    table: Table = dict(element.attrib)
    if element.get("type") == "class":
        table["value"] = _properties(element)
    elif element.get("type") == "list":
        table["value"] = [_property(item) for item in element.findall("item")]
    elif not table.get("value") and (element.text or "").strip():
        table["value"] = element.text  # Text of several lines is the element's content.
    if table.get("type") in ("int", "float", "object"):
        table["value"] = _number(table.get("value") or "0")
    return table
