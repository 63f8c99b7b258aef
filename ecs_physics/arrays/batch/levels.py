"""Each copy's own shape, chain or tiles for a static body."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecs_physics.arrays.batch.forms import Form, with_contents
from ecs_physics.arrays.batch.state import BatchState
from ecs_physics.arrays.memory import check_room
from ecs_physics.components.shape import Shape, compiled, sensor_layers_of
from ecs_physics.core import checks
from ecs_physics.core.errors import GeometryError, InvalidValueError
from ecs_physics.core.geometry import Chain, TileGrid
from ecs_physics.core.geometry.chunks import SIDE
from ecs_physics.core.geometry.grid import chunks_of, layout_of
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.motion import Motion
from ecs_physics.engine.copies import ORIGINAL
from ecs_physics.engine.grid_model import GridModel
from ecs_physics.engine.model import Surface
from ecs_physics.engine.tables import PIECE, Slots

Shortcut = Callable[[NDArray[Any]], bytes | None]
"""Gives the pieces for one copy's points or numbers, or None if they must be compiled in Python."""
Ranges = list[tuple[int, int]] | None


def set_chain(batch: BatchState, body: object, points: ArrayLike, where: object) -> None:
    """Do what `Batch.set_chain` says. Every chain is checked before any is set."""
    slot, chosen = batch.slot_of_body("body", body), batch.chosen(where)
    shape, surfaces = _static_shape(batch, slot)
    if shape is None or len(surfaces) != 1 or not isinstance(chain := surfaces[0].geometry, Chain):
        raise checks.refuse("body", "a static body whose shape is one Chain", body)
    given, wanted = checks.floats("points", points) if type(points) is np.ndarray else None, (len(chain.points), 2)
    if given is None or given.shape != (batch.count, *wanted):
        given = checks.broadcast("points", points, (batch.count, *wanted))
    indices = chosen.nonzero()[0]
    rows = _rows_of("points", given, indices)
    if rows.size and not np.abs(rows).max() <= checks.LIMIT:
        checks.within("points", np.where(chosen[:, None, None], given, 0.0))
    pieces, kernel = compiled(shape).model.pieces, batch.copies.kernel
    like = pieces[: np.frombuffer(pieces, PIECE, 1)["size"][0]] if len(pieces) > 1 << 12 else pieces
    shortcut: Shortcut = (lambda _: None) if chain.loop else (lambda row: kernel.chain_pieces(like, row))
    _set_contents(batch, slot, shape, ("points", "chain"), indices, rows, shortcut)


def set_tiles(batch: BatchState, body: object, numbers: ArrayLike, where: object) -> None:
    """Do what `Batch.set_tiles` says. Every grid is checked before any is set."""
    slot, chosen = batch.slot_of_body("body", body), batch.chosen(where)
    shape, surfaces = _static_shape(batch, slot)
    grids = [each.geometry for each in surfaces if isinstance(each.geometry, TileGrid)]
    if shape is None or len(grids) != 1:
        raise checks.refuse("body", "a static body whose shape has one TileGrid", body)
    indices = chosen.nonzero()[0]
    rows = _rows_of("numbers", _checked_numbers(numbers, (batch.count, *chunks_of(grids[0])[:2])), indices)
    if rows.dtype.kind == "f" and not np.isfinite(rows).all():
        at = np.argwhere(~np.isfinite(rows))[0].tolist()
        raise checks.refuse(f"numbers{[int(indices[at[0]]), *at[1:]]}", "a finite number", rows.item(*at))
    (size, origin, part_tiles), kernel = layout_of(grids[0]), batch.copies.kernel
    is_plain = len(surfaces) == 1 and not part_tiles and isinstance(compiled(shape).model, GridModel)
    if is_plain and slot not in batch.model_pieces:
        one_cell = np.zeros(rows.shape[1:], np.uint8)
        one_cell[0, 0] = 1
        batch.model_pieces[slot] = compiled(with_contents(shape, one_cell)).model.pieces

    def shortcut(row: NDArray[Any]) -> bytes | None:
        like = batch.model_pieces.get(slot)
        return like and kernel.grid_pieces(like, np.ascontiguousarray(row != 0), row.shape[1], SIDE, size, origin)

    _set_contents(batch, slot, shape, ("numbers", "grid"), indices, rows, shortcut)


def _static_shape(batch: BatchState, slot: int) -> tuple[Shape | None, tuple[Surface, ...]]:
    shape = batch.shapes[slot] if batch.record_in(slot).options.motion is Motion.STATIC else None
    return shape, compiled(shape).model.surfaces if shape else ()


def _checked_numbers(numbers: ArrayLike, shape: tuple[int, ...]) -> NDArray[Any]:
    try:
        given = np.asarray(numbers)
    except (TypeError, ValueError):
        given = np.asarray("")
    if given.dtype.kind not in "biuf":
        raise checks.refuse("numbers", f"numbers or booleans that broadcast to the shape {shape}", numbers)
    try:
        return np.broadcast_to(given, shape)
    except ValueError:
        raise InvalidValueError(f"numbers must broadcast to the shape {shape}, got shape {given.shape}") from None


def _rows_of(name: str, given: NDArray[Any], indices: Slots) -> NDArray[Any]:
    """The chosen copies' rows, or just one if they were broadcast from that."""
    if not given.strides[0]:
        return np.ascontiguousarray(given[: min(len(indices), 1)])
    check_room(name, "for few enough copies", given.shape, 3 * len(indices) * given[0].nbytes)
    return np.ascontiguousarray(given[indices])


def _set_contents(
    batch: BatchState,
    slot: int,
    shape: Shape,
    names: tuple[str, str],
    indices: Slots,
    rows: NDArray[Any],
    shortcut: Shortcut,
) -> None:
    forms, numbers, layout, is_measured = batch.forms, list[int](), (rows.dtype.str, rows.shape[1:]), False
    forms.sweep()
    for index, row in zip(indices.tolist(), rows, strict=False):
        contents = row.tobytes()
        if (number := forms.find(key := (slot, layout, contents))) is None:
            try:
                pieces = shortcut(row)
                if pieces is None:
                    pieces = compiled(with_contents(shape, row)).model.pieces
            except GeometryError as error:
                raise GeometryError(f"{names[0]}[{index}] is no {names[1]}: {error}") from None
            if not is_measured:  # The first stands for all.
                check_room(names[0], "for few enough copies", rows.shape, 1.25 * len(rows) * len(pieces))
                is_measured = True
            number = forms.add(key, slot, Form(shape, pieces, contents, layout))
        numbers.append(number)
    if numbers:
        atomically(prepare_forms(batch, slot, indices, numbers * (len(indices) // len(numbers))))


def prepare_forms(batch: BatchState, slot: int, indices: Slots, numbers: list[int]) -> Callable[[], None]:
    """Return what gives a static body these forms in some copies, as `Rigid.change` would. That may be run twice."""
    copies, forms, original = batch.copies, batch.forms.all, batch.original_form(slot)
    had = [
        original if each == ORIGINAL else each for each in copies.static_forms[indices, copies.fixtures[slot]].tolist()
    ]
    pairs = list(zip(had, numbers, strict=True))
    differ = {pair: pair[0] != pair[1] and _differ(forms[pair[0]], forms[pair[1]]) for pair in set(pairs)}
    changed = indices if all(differ.values()) else indices[[differ[pair] for pair in pairs]]
    woken: list[tuple[int, Ranges]] = []
    if sleepy := copies.with_sleepers(changed):
        pair_in = dict(zip(indices.tolist(), pairs, strict=True))
        ranges = {pair: _changed_ranges(forms[pair[0]], forms[pair[1]]) for pair in {pair_in[each] for each in sleepy}}
        woken = [(index, ranges[pair_in[index]]) for index in sleepy]
    new = np.array(numbers, np.int64)

    def change() -> None:
        for index, some in woken:
            copies.wake_around(index, slot, some)
        copies.set_static_forms(slot, indices, new, changed)
        for index, some in woken:
            copies.wake_around(index, slot, some)

    return change


def _differ(old: Form, new: Form) -> bool:
    """Whether a world would disturb a static body that goes from one shape to the other."""
    return old.pieces != new.pieces or (old.whole() != new.whole() and _changed_ranges(old, new) != [])


def _changed_ranges(old: Form, new: Form) -> Ranges:
    """The indices of the chunks that differ, or None if the shapes differ in more than the cells of a grid."""
    if not (old.shape and new.shape and compiled(old.shape).model.has_grid and compiled(new.shape).model.has_grid):
        return None
    before, after = (compiled(form.whole() or old.shape).model for form in (old, new))
    if not isinstance(after, GridModel) or sensor_layers_of(old.shape) != sensor_layers_of(new.shape):
        return None
    changes = after.changes_from(before)
    return None if changes is None else [(first, end) for first, end, _ in changes]
