"""Lets a character climb and jump with others on its head.

They move after it, and so would be in its way. It takes them to be as much higher as they have room for, and lifts
them as it would a crate: with no more than its strength.
"""

from ecs_physics.core.planar import dot, size
from ecs_physics.engine.character_tuning import STEEPEST_CLIMB
from ecs_physics.engine.portable.characters.flight import rising_speed, wanted_velocity
from ecs_physics.engine.portable.characters.momentum import mass_of_character
from ecs_physics.engine.portable.characters.state import Actor, Stride
from ecs_physics.engine.portable.characters.surroundings import list_in_way_of
from ecs_physics.engine.portable.vector import times


def headroom_of(stride: Stride, riders: list[Actor], wanted: float) -> float:
    """Return how far the riders can all go up, to at most `wanted`. A dynamic body in their way is theirs to push."""
    reach, room = wanted + stride.skin, wanted
    for rider in riders:
        for each in list_in_way_of(stride.cast, rider.body, stride.actor.body, rider.carry, times(stride.up, reach)):
            if not each.is_loose and each.body not in stride.seeker.riders and stride.is_ceiling(each.normal):
                room = min(room, max(each.share * reach - stride.skin, 0.0))
    return room


def make_room_for_riders(stride: Stride) -> None:
    """Tell the character's seeker where to take all that stand on it, directly or not."""
    actor, seeker, dt = stride.actor, stride.seeker, stride.dt
    if not actor.riders:
        return
    riders, load = list(actor.riders), 0.0
    for rider in riders:
        load += mass_of_character(rider.row, rider.body.row)
        stride.borne_mass += max(rider.row.mass, 0.0)
        riders += rider.riders
    seeker.riders = [rider.body for rider in riders]
    speed = rising_speed(stride) if stride.pull else 0.0
    if speed > 0 and not stride.tethers:
        spare = stride.strength / load - size(stride.pull)
        if spare <= 0:
            return  # They end its jump as a ceiling does.
        last_speed = max(dot(actor.last_velocity - actor.last.deck, stride.up), 0.0)
        stride.most_height = (last_speed + spare * dt) * dt
    stride_length = size(wanted_velocity(stride)) * dt
    if stride_length > 0 or speed > 0 or stride.sinking < 0:
        climb = stride_length * min(1 / stride.flattest, STEEPEST_CLIMB) + stride.step_height
        wanted = climb + max(speed, 0.0) * dt + 2 * stride.skin
        room = headroom_of(stride, riders, wanted)
        seeker.ignores_riders, seeker.lift = room == wanted, 0j if room == wanted else times(stride.up, room)
