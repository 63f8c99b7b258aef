"""Reads an editor's files as XML or JSON, within the limits, and says where in them something is wrong."""

import json
import os
import reprlib
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypeAlias, TypeVar
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import msgspec
import numpy as np
from numpy.typing import NDArray

from ecs_physics import GeometryError, SceneError

MAX_BYTES = 256 * 2**20
MAX_LAYER_CELLS = 16_000_000
MAX_LEVEL_CELLS = MAX_BYTES // 4
MAX_COPIES = 5_000_000

Number: TypeAlias = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]
Whole: TypeAlias = Annotated[int, msgspec.Meta(ge=-(2**31), lt=2**31)]
Count: TypeAlias = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Positive: TypeAlias = Annotated[int, msgspec.Meta(gt=0, lt=2**31)]
Gid: TypeAlias = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]
"""A tile's number in a map, with its flips in the top four bits. 0 is no tile."""
Table: TypeAlias = dict[str, Any]

_Record = TypeVar("_Record")


@contextmanager
def within(place: str) -> Iterator[None]:
    """Put a file's name, or a place in a file, before the message of any refusal from the block."""
    try:
        yield
    except (SceneError, GeometryError, msgspec.MsgspecError) as error:
        raise SceneError(f"{place}: {error}") from None
    except RecursionError:
        raise SceneError(f"{place}: it is nested too deeply") from None


def checked(value: object, kind: type[_Record]) -> _Record:
    """Convert decoded data to a record. Text may stand for a number, as it does in XML."""
    try:
        return msgspec.convert(value, kind, strict=False)
    except UnicodeError as error:
        raise SceneError(f"it holds text that is not Unicode: {error}") from None


def cell_numbers(values: list[Any], columns: int, rows: int, first: tuple[int, int] = (0, 0)) -> NDArray[np.uint32]:
    """Check a layer's numbers, and return them by row and column. The first is at the column and row `first`."""
    try:
        numbers = np.array(checked(values, list[Gid]), np.uint32)
    except (msgspec.ValidationError, SceneError):
        index = next(index for index, value in enumerate(values) if not _is_cell(value))
        raise bad_cell(values[index], index, columns, first) from None
    return as_table(numbers, columns, rows)


def _is_cell(value: object) -> bool:
    try:
        return (type(value) is int and 0 <= value < 2**32) or bool(checked([value], list[Gid]))
    except (msgspec.ValidationError, SceneError):
        return False


def bad_cell(value: object, index: int, columns: int, first: tuple[int, int]) -> SceneError:
    """The refusal of the cell at an index of a layer's numbers, whose first is at the column and row `first`."""
    row, column = divmod(index, max(columns, 1))
    allowed = f"a whole number from 0 to {2**32 - 1}"
    return SceneError(
        f"column {first[0] + column}, row {first[1] + row}: a cell must be {allowed}, got {reprlib.repr(value)}"
    )


def as_table(numbers: NDArray[np.uint32], columns: int, rows: int) -> NDArray[np.uint32]:
    """Put a layer's numbers in rows. With none at all, the layer is empty."""
    if not len(numbers):
        return np.zeros((rows, columns), np.uint32)
    if len(numbers) != columns * rows:
        raise SceneError(f"it has {len(numbers):,} tiles, but {columns} x {rows} cells need {columns * rows:,}")
    return numbers.reshape(rows, columns)


def referred_path(path: str, reference: str) -> str:
    """The path of the file that the file at `path` refers to, perhaps with the backslashes of Windows."""
    return os.path.normpath(os.path.join(os.path.dirname(path), reference.replace("\\", "/")))


def read_bytes(path: str) -> bytes:
    """The whole of a regular file. A level could otherwise name a device or a pipe that never ends."""
    try:
        status = os.stat(path)
        if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_BYTES:
            with open(path, "rb") as file:
                return file.read(status.st_size)
    except (OSError, ValueError) as error:
        raise SceneError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None
    if status.st_size > MAX_BYTES:
        raise SceneError(f"a file may have at most 256 MB, and this has {status.st_size:,} bytes")
    raise SceneError("cannot be read: it is not a regular file")


def read_json(path: str) -> Table:
    """The object that a JSON file holds."""
    data = read_bytes(path)
    try:
        document = json.loads(data)
    except ValueError as error:
        raise SceneError(f"it is not valid JSON: {error}") from None
    return checked(document, Table)


def read_xml(path: str, root: str) -> Element:
    """The outermost element of an XML file, whose tag must be `root`."""
    data, builder, parser = read_bytes(path), TreeBuilder(), expat.ParserCreate()

    def refuse_declarations(name: str, system: str | None, public: str | None, has_declarations: int) -> None:
        if has_declarations:
            raise SceneError("its DOCTYPE declares entities or defaults, which could expand beyond any limit")

    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = refuse_declarations
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(data, True)
    except SceneError as error:
        raise SceneError(f"line {parser.CurrentLineNumber}: {error}") from None
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise SceneError(f"it is not valid XML: {error}") from None
    element = builder.close()
    if element.tag != root:
        raise SceneError(f"it must hold a <{root}>, but holds a <{element.tag}>")
    return element


class Budget:
    """Counts what one call's levels expand to, so that a small file is refused before it takes much time or memory."""

    def __init__(self) -> None:
        self._cells = self._copies = 0

    def check_layer(self, columns: int, rows: int) -> None:
        """Refuse a layer that spans too many cells."""
        if columns * rows > MAX_LAYER_CELLS:
            limit = f"the limit is 16 million cells ({MAX_LAYER_CELLS:,}) a layer"
            raise SceneError(f"it spans {columns:,} x {rows:,} cells, and {limit}")

    def add_cells(self, columns: int, rows: int) -> None:
        """Count an array of cells that is about to be made."""
        self.check_layer(columns, rows)
        self._cells += columns * rows
        if self._cells > MAX_LEVEL_CELLS:
            raise SceneError(f"the layers unpack to more than the limit of 256 MB, which is {MAX_LEVEL_CELLS:,} cells")

    def add_copies(self, count: int) -> None:
        """Count points and properties that objects and cells take from their templates and tiles."""
        self._copies += count
        if self._copies > MAX_COPIES:
            raise SceneError(
                f"templates and tiles expand to more than the limit of {MAX_COPIES:,} points and properties"
            )
