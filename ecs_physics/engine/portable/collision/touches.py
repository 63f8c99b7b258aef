"""Turns what pairs of pieces did in a step into one `began` and one `ended` for each pair of bodies.

A touch counts the contacts that hold it open. Contacts report only when they begin or cease to touch, and the reports
are applied together at the end of the step. While a touch's count is 0, its `absence` counts steps, and it ends once it
has waited as long as it may.

A body that is disabled, moved and enabled between two steps, as a pooled shot is, starts afresh. If it at once meets
what it last touched, the old touch ends in that step and the new one's `began` is owed until the next, so that their
order is clear.
"""

from dataclasses import dataclass, replace

from ecs_physics.engine.layout import OWED, SOLID, STATIC, TOUCHING, TouchRow
from ecs_physics.engine.portable.body import share_a_group
from ecs_physics.engine.portable.collision.broadphase import kept_apart, layers_collide
from ecs_physics.engine.portable.collision.reports import (
    begin_touch,
    contact_point,
    orient_touch,
    report_impulse,
    touch_of,
    velocity_against,
)
from ecs_physics.engine.portable.world import BEGIN, END, LATE_HIT, PASS, Report, World, id_pair
from ecs_physics.engine.protocol import PairKey
from ecs_physics.engine.tuning import SECOND_SENSOR_SHIFT

__all__ = ["begin_touch", "contact_point", "report_impulse", "velocity_against"]

BRIEFLY_HELD = -1
"""Within a step, the `absence` of a touch that no contact holds, but that something did."""
NEWLY_OWED = OWED + 1
"""Within a step, the `absence` of a touch that has just replaced another."""


@dataclass(slots=True)
class ReportSum:
    """This is the sum of a step's reports on one touch."""

    opening: Report | None = None
    """This is the highest in rank of those that could open it."""
    fastest: Report | None = None
    """This is the fastest of those that could be a hit."""
    late_impulse: float = 0.0
    change: int = 0
    """Its count changes by this much."""
    early_change: int = 0
    """This part of that came before anything moved."""
    has_pass: bool = False
    impulse: float = 0.0


def key_of(touch: TouchRow) -> PairKey:
    """Return the key that touches are found and sorted by."""
    return touch.id_a, touch.id_b, touch.sensor_part


def are_touching(world: World, id_a: int, id_b: int) -> bool:
    """Return whether two bodies were in solid contact after the last step."""
    return (*id_pair(id_a, id_b), SOLID) in world.touches


def was_switched_off(world: World, touch: TouchRow) -> bool:
    """Return whether a body of a touch has been disabled since the last step, if only for a moment."""
    rows = world.tables.bodies[[touch.a, touch.b]]
    return bool(((rows["switched_off_at"] == world.settings.tick + 1) & (rows["motion"] != STATIC)).any())


def may_wait(world: World, touch: TouchRow) -> bool:
    """Return whether a touch that nothing holds open may wait for a step, since a resting contact can flicker."""
    a, b = world.bodies[touch.a], world.bodies[touch.b]
    return (
        touch.sensor_part == SOLID
        and (a.row.id, b.row.id) == (touch.id_a, touch.id_b)
        and (a.row.motion != STATIC or b.row.motion != STATIC)
        and bool(a.colliders and b.colliders)
        and layers_collide(world, a.row.layer, b.row.layer)
        and not share_a_group(a, b)
        and not kept_apart(world, a.row.id, b.row.id)
        and not was_switched_off(world, touch)
    )


def add_to_sum(total: ReportSum, report: Report, *, is_early: bool) -> None:
    """Add a report to those of its touch."""
    total.change += (report.kind == BEGIN) - (report.kind == END)
    if is_early:
        total.early_change = total.change
    total.has_pass |= report.kind == PASS
    if report.kind == LATE_HIT:
        total.late_impulse += report.touch.impulse
    else:
        total.impulse += report.touch.impulse
    # A pass with no rank is told anew in every step for as long as its touch lasts.
    may_be_hit = report.kind in (BEGIN, LATE_HIT) or (report.kind == PASS and report.rank != 0)
    if may_be_hit and (total.fastest is None or report.touch.speed > total.fastest.touch.speed):
        total.fastest = report
    if report.kind in (BEGIN, PASS) and (total.opening is None or report.rank > total.opening.rank):
        total.opening = report


def starts_afresh(world: World, touch: TouchRow, opening: Report, early_change: int) -> bool:
    """Return whether a report opens a new touch in place of this one."""
    # A character's touch has no count even while it lasts. The character reports it, with no rank.
    is_characters = opening.kind == PASS and opening.rank == 0
    was_let_go = touch.count + early_change <= 0
    return was_let_go and touch.absence < OWED and not is_characters and was_switched_off(world, touch)


def apply_sum(world: World, key: PairKey, total: ReportSum, began: list[TouchRow], ended: list[TouchRow]) -> None:
    """Apply the reports on one touch. A new one is added to `began`, and one that is replaced to `ended`."""
    touch, opening = world.touches.get(key), total.opening
    if touch is None:
        if opening is None:
            return
        touch = replace(opening.touch, impulse=total.impulse)
        began.append(touch)
    elif opening and starts_afresh(world, touch, opening, total.early_change):
        ended.append(touch)
        touch = replace(opening.touch, impulse=total.impulse, count=touch.count, absence=NEWLY_OWED)
    world.touches[key] = touch
    touch.count = max(touch.count + total.change, 0)
    if touch.absence < OWED and (touch.count or opening):
        is_brief = not touch.count and (total.has_pass or was_switched_off(world, touch))
        touch.absence = BRIEFLY_HELD if is_brief else 0


def late_hit_in(world: World, total: ReportSum, has_begun: bool) -> TouchRow | None:
    """Return a hit that no `began` shows. One that is fast enough is a hit too, so that most hits cost nothing."""
    hit = total.fastest.touch if total.fastest else None
    if hit is None or hit.sensor_part != SOLID or not hit.speed >= world.settings.hit_speed:
        return None
    touch = world.touches.get(key_of(hit))
    is_told = total.fastest is total.opening if has_begun else touch and touch.absence >= OWED
    return None if is_told else replace(hit, impulse=total.impulse + total.late_impulse)


def apply_reports(world: World, began: list[TouchRow], ended: list[TouchRow]) -> list[TouchRow]:
    """Apply the step's reports, touch by touch, and return the late hits."""
    totals: dict[PairKey, ReportSum] = {}
    for number, report in enumerate(world.reports):
        add_to_sum(totals.setdefault(key_of(report.touch), ReportSum()), report, is_early=number < world.early_reports)
    hits = []
    for key in sorted(totals):
        began_before = len(began)
        apply_sum(world, key, totals[key], began, ended)
        hits.append(late_hit_in(world, totals[key], len(began) > began_before))
    return [hit for hit in hits if hit]


def is_of_two_sensors(touch: TouchRow) -> bool:
    """Return whether both parts of a touch are sensors."""
    return touch.sensor_part >> SECOND_SENSOR_SHIFT > 0


def have_same_sensor(old: TouchRow, touch: TouchRow) -> bool:
    """Compare two touches of the same bodies, of which just one is between two sensors. The other's a is the sensor."""
    if old.id_a == touch.id_a:
        return old.part_a == touch.part_a
    return old.part_a == touch.part_b if is_of_two_sensors(touch) else old.part_b == touch.part_a


def forerunner_between(world: World, id_a: int, id_b: int, touch: TouchRow, began: list[TouchRow]) -> TouchRow | None:
    """Return the first touch from one body to another that has just been let go, and that a new one can go on from."""
    for key in sorted(world.touches):
        old = world.touches[key]
        if (old.id_a, old.id_b) != (id_a, id_b) or old.sensor_part == SOLID or any(old is each for each in began):
            continue
        is_let_go = not old.count and not old.absence
        if is_let_go and is_of_two_sensors(old) != is_of_two_sensors(touch) and have_same_sensor(old, touch):
            return old
    return None


def forerunner_of(world: World, touch: TouchRow, began: list[TouchRow]) -> TouchRow | None:
    """Return the touch that a new one goes on from, if any.

    A part that turns from solid to sensor or back, inside a sensor that senses both, gives their touch another key.
    """
    is_disturbed = world.settings.tick in world.tables.bodies["disturbed_at"][[touch.a, touch.b]]
    if touch.sensor_part == SOLID or not is_disturbed or was_switched_off(world, touch):
        return None
    old = forerunner_between(world, touch.id_a, touch.id_b, touch, began)
    return old or forerunner_between(world, touch.id_b, touch.id_a, touch, began)


def hand_over_touches(world: World, began: list[TouchRow]) -> None:
    """Have new touches go on from their forerunners, with no event."""
    for touch in list(began):
        if old := forerunner_of(world, touch, began):
            del world.touches[key_of(old)]
            began.remove(touch)
            touch.impulse = 0.0


def are_present(world: World, touch: TouchRow) -> bool:
    """Return whether both bodies of a touch are alive and enabled."""
    a, b = world.tables.bodies[touch.a], world.tables.bodies[touch.b]
    return (a["id"], b["id"]) == (touch.id_a, touch.id_b) and not (a["disabled"] or b["disabled"])


def age_touch(world: World, touch: TouchRow, began: list[TouchRow], ended: list[TouchRow]) -> bool:
    """Take a touch to the end of the step, and give the event that is due. Return whether it goes on."""
    if touch.absence == NEWLY_OWED:
        touch.absence = OWED
    elif touch.absence == OWED:
        if not are_present(world, touch):
            return False
        touch.absence = 0
        began.append(touch)
    elif not touch.count:
        most_absence = 1 if may_wait(world, touch) else 0
        touch.absence += 1
        if touch.absence > most_absence:
            ended.append(touch)
            return False
    return True


def settle_touches(world: World) -> tuple[list[TouchRow], list[TouchRow], list[TouchRow]]:
    """Return the touches that began in this step, those that ended and the late hits, each sorted by key."""
    began, ended = list[TouchRow](), list[TouchRow]()
    late_hits = apply_reports(world, began, ended)
    if world.settings.disturbed_at == world.settings.tick:
        hand_over_touches(world, began)
    for key, touch in list(world.touches.items()):
        if not age_touch(world, touch, began, ended):
            del world.touches[key]
    return sorted(began, key=key_of), sorted(ended, key=key_of), late_hits


def recount_touches(world: World) -> None:
    """Make the touches' counts true to the contacts, where the reports that would have done so are lost."""
    for each in world.touches.values():
        each.count = 0
    for contact in world.contacts + world.resting:
        if not contact.flags & TOUCHING:
            continue
        if touch := world.touches.get(key_of(orient_touch(touch_of(contact), contact.flags))):
            touch.count += 1
            touch.absence = OWED if touch.absence == OWED else 0
        else:
            contact.flags &= ~TOUCHING
