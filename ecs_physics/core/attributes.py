"""Refuses an attribute that would be stored and never read, such as `group.mass = 2`."""

import difflib
from typing import TYPE_CHECKING, ClassVar

_DAMPING = "set `linear_damping` and `angular_damping` on each body"
_SLEEP = "make it with World(sleep=True), which needs no tuning"
_TOLERANCES = "its tolerances need no tuning; for pixels, make it with World(length_unit=...)"

_REMEDIES = {
    _DAMPING: "damping default_damping linear_damping angular_damping drag air_resistance air_friction friction_air",
    _SLEEP: (
        "sleep_time_threshold idle_speed_threshold allow_sleep allow_sleeping do_sleep enable_sleep enable_sleeping "
        "sleeping sleeping_enabled sleep_mode sleep_threshold time_to_sleep"
    ),
    _TOLERANCES: (
        "collision_slop collision_bias collision_persistence contact_hertz contact_damping_ratio contact_speed "
        "max_contact_push_speed contact_push_max_speed warm_starting warm_starting_enabled enable_warm_starting"
    ),
    "make it with World(length_unit=...)": "pixels_per_meter length_units_per_meter ppm",
    "make it with World(iterations=...)": "velocity_iterations position_iterations solver_iterations",
    "make it with World(substeps=...)": "sub_steps sub_stepping sub_step_count",
    "make it with World(dt=...), or call step(dt)": "time_step current_time_step fixed_time_step",
    "scale the time that you give to advance(elapsed), or set `paused`": "time_scale",
    "make it with World(bounce_threshold=...)": "restitution_threshold velocity_threshold",
    "make it with World(hit_threshold=...)": "hit_event_threshold",
    "fast bodies are always swept; see `Body.bullet`": "continuous_physics enable_continuous continuous_enabled",
    "give each Shape its `friction`": "friction",
    "give each Shape its `restitution`": "restitution elasticity",
    "set `gravity`, or `gravity_scale` on each body": "gravity_scale",
    "limit a body's `velocity` in a system": "maximum_linear_speed max_velocity",
    "a force lasts for one call of step or advance, so apply it again": "auto_clear_forces",
    "read the events that step and advance return": (
        "contact_listener destruction_listener collision_handler on_collision"
    ),
    "use set_layer_collision or set_body_collision": "contact_filter",
    "spawn a Body('static'), or give a joint None as its b": "static_body",
    "add them with spawn, and read `body.shape`": "shapes",
    "add them with connect, and read `joints`": "constraints",
    "step many copies on several threads with batch(count, threads=...)": "threads threaded worker_count",
    "draw it with ecs_physics.draw": "renderer debug_draw",
}


def _folded(name: str) -> str:
    return name.replace("_", "").lower()


_BY_NAME = {_folded(name): remedy for remedy, names in _REMEDIES.items() for name in names.split()}


def check_world_attribute(name: str) -> None:
    """Raise for a name that a world has in pymunk, Box2D or the like, in any of their spellings."""
    if not name.startswith("_") and (remedy := _BY_NAME.get(_folded(name))):
        raise AttributeError(f"a World has no {name!r} to set; {remedy}")


class NoNewAttributes:
    """The base of the classes on which no public attribute can be set."""

    __slots__ = ()
    _instead: ClassVar[str]
    """What to do instead, if no method has a like name."""

    if not TYPE_CHECKING:  # A type checker would take this to allow any name.

        def __setattr__(self, name, value):
            if not name.startswith("_"):
                setters = [each for each in dir(self) if each.startswith(("set_", "apply_"))]
                by_noun = {each.partition("_")[2]: each for each in setters}
                close = difflib.get_close_matches(name, by_noun, 1)
                remedy = f"call {by_noun[close[0]]}" if close else self._instead
                raise AttributeError(f"{name!r} cannot be set on a {type(self).__name__}; {remedy}")
            object.__setattr__(self, name, value)
