"""Decodes a tile layer's data into one array of tile numbers."""

import base64
import gzip
import io
import re
import zlib

import numpy as np
import zstandard
from numpy.typing import NDArray

from ecs_physics import SceneError
from ecs_physics.levels.documents import MAX_LAYER_CELLS, Budget, as_table, bad_cell, cell_numbers, within
from ecs_physics.levels.tiled.records import Chunk, Layer, Map

_GID_BYTES = 4
_SPACES = " \t\r\n\N{NO-BREAK SPACE}"
_NO_SPACES = dict.fromkeys(map(ord, _SPACES))
_NO_NUMBER = re.compile(f"[^0-9,](?:(?<![{_SPACES}])|(?<=[0-9].)[{_SPACES}]*[0-9])", re.DOTALL)
"""Finds what is no digit, comma or space, and a space between digits. Both start alike, which makes the scan quick."""


def layer_cells(layer: Layer, header: Map, budget: Budget) -> tuple[NDArray[np.uint32], int, int]:
    """A layer's tile numbers by row and column, and the map's column and row at which they start."""
    if layer.chunks or (header.infinite and not layer.data):
        return _joined_chunks(layer, budget)
    columns = header.width if layer.width is None else layer.width
    rows = header.height if layer.height is None else layer.height
    budget.add_cells(columns, rows)
    return _decoded(Chunk(columns, rows, layer.data or []), layer), 0, 0


def _joined_chunks(layer: Layer, budget: Budget) -> tuple[NDArray[np.uint32], int, int]:
    if not layer.chunks:
        return np.zeros((0, 0), np.uint32), 0, 0
    left, right = min(chunk.x for chunk in layer.chunks), max(chunk.x + chunk.width for chunk in layer.chunks)
    top, bottom = min(chunk.y for chunk in layer.chunks), max(chunk.y + chunk.height for chunk in layer.chunks)
    budget.add_cells(right - left, bottom - top)
    if sum(chunk.width * chunk.height for chunk in layer.chunks) > (right - left) * (bottom - top):
        raise SceneError("its chunks overlap")
    cells = np.zeros((bottom - top, right - left), np.uint32)
    for chunk in layer.chunks:
        with within(f"chunk at ({chunk.x}, {chunk.y})"):
            numbers, row, column = _decoded(chunk, layer), chunk.y - top, chunk.x - left
            np.copyto(cells[row : row + chunk.height, column : column + chunk.width], numbers, where=numbers != 0)
    return cells, left, top


def _decoded(chunk: Chunk, layer: Layer) -> NDArray[np.uint32]:
    columns, rows, first = chunk.width, chunk.height, (chunk.x, chunk.y)
    if layer.encoding not in ("csv", "base64"):
        raise SceneError(f"the encoding {layer.encoding!r} is unknown; it must be csv or base64")
    if isinstance(chunk.data, list) or not chunk.data:
        return cell_numbers(chunk.data or [], columns, rows, first)
    if layer.encoding == "csv":
        return as_table(_from_csv(chunk.data, columns, first), columns, rows)
    data = _from_base64(chunk.data, layer.compression, columns * rows * _GID_BYTES + 1)
    if len(data) > columns * rows * _GID_BYTES:
        raise SceneError(f"its data holds more than the {columns * rows:,} tiles of {columns} x {rows} cells")
    return as_table(np.frombuffer(data, "<u4", len(data) // _GID_BYTES), columns, rows)


def _from_csv(text: str, columns: int, first: tuple[int, int]) -> NDArray[np.uint32]:
    """As in Tiled, zeros may pad a number, a blank cell is empty, and a comma may end the last cell."""
    text = text.strip().removesuffix(",")
    if text.count(",") >= MAX_LAYER_CELLS:
        raise SceneError(f"its data holds more than the limit of 16 million cells ({MAX_LAYER_CELLS:,}) a layer")
    if fault := _NO_NUMBER.search(text):
        index = text.count(",", 0, fault.start())
    else:
        # The zero before each cell gives a blank one its number. One that is too long becomes the greatest integer.
        numbers = np.fromstring("0" + text.translate(_NO_SPACES).replace(",", ",0"), np.int64, sep=",")
        index = int(np.argmax(numbers >= 2**32))
        if numbers[index] < 2**32:
            return numbers.astype(np.uint32)
    raise bad_cell(text.split(",", index + 1)[index].strip(), index, columns, first)


def _from_base64(text: str, compression: str, most: int) -> bytes:
    """Decode and unpack data, but unpack no more than `most` bytes."""
    try:
        data = base64.b64decode("".join(text.split()), validate=True)
    except ValueError as error:
        raise SceneError(f"its data is not valid base64: {error}") from None
    try:
        match compression:
            case "":
                return data
            case "gzip":
                return gzip.GzipFile(fileobj=io.BytesIO(data)).read(most)
            case "zlib":
                stream = zlib.decompressobj()
                data = stream.decompress(data, most)
                if len(data) < most and not stream.eof:
                    raise EOFError("it ends too soon")
                return data
            case "zstd":
                return zstandard.ZstdDecompressor().stream_reader(data).read(most)
    except (OSError, EOFError, zlib.error, zstandard.ZstdError) as error:
        raise SceneError(f"its {compression} data is damaged: {error}") from None
    raise SceneError(f"the compression {compression!r} is unknown; it must be gzip, zlib or zstd")
