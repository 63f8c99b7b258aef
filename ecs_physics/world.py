"""The face of the library. It hands each call to one of its systems."""

from __future__ import annotations

import contextlib
import importlib
import io
import os
import weakref
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar, overload

import esper
from numpy.typing import ArrayLike

from ecs_physics.arrays import pictures
from ecs_physics.arrays.batch.batch import Batch
from ecs_physics.arrays.body_group import BodyGroup
from ecs_physics.arrays.character_group import CharacterGroup
from ecs_physics.arrays.character_members import WorldCharacters
from ecs_physics.arrays.joint_group import JointGroup
from ecs_physics.arrays.world_members import FixedBodies, LayerBodies, WorldJoints
from ecs_physics.components.body import Body
from ecs_physics.components.character import Character
from ecs_physics.components.events import Events
from ecs_physics.components.joints import Joint
from ecs_physics.components.option import Option
from ecs_physics.components.shape import Shape
from ecs_physics.core import checks, released_pickles
from ecs_physics.core.attributes import check_world_attribute
from ecs_physics.core.errors import InvalidValueError, PhysicsError, StaleHandleError
from ecs_physics.core.interrupts import atomically
from ecs_physics.core.layers import Layer
from ecs_physics.core.settings import EARTH, Settings, checked_gravity, checked_settings, checked_threads
from ecs_physics.core.subclasses import Extensible, set_attributes
from ecs_physics.core.vectors import Point, PointLike, Vec2
from ecs_physics.persistence.snapshot import copying, digest
from ecs_physics.persistence.snapshot.snapshot import Snapshot, contents_of
from ecs_physics.runtime import attachment, forks, lookup
from ecs_physics.runtime.simulation import Simulation
from ecs_physics.shortcuts import Shortcuts
from ecs_physics.systems import explosions
from ecs_physics.systems.bulk_spawn import checked_starts, spawn_many
from ecs_physics.systems.query.filters import FilterLike, selection_of
from ecs_physics.systems.query.system import scope_of

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
AnyJoint = TypeVar("AnyJoint", bound=Joint)


class World(Shortcuts, Extensible):
    """A physics world in an esper context of its own. To join a game's context, use `World.attach`.

    >>> from ecs_physics import Body, Box, Circle, Shape
    >>> world = World()
    >>> floor = world.spawn(Body("static", position=(0, -0.5)), Shape(Box(10, 1)))
    >>> ball = world.spawn(Body(position=(0, 3)), Shape(Circle(0.5)))
    >>> [contact.b is ball for contact in world.step(count=60).began]
    [True]
    >>> world.raycast((0, 5), (0, -5)).body is ball
    True

    Args:
        gravity: The acceleration of gravity, in world units a second squared. The default is 9.81 m/s² towards -y.
            Only it and `threads` can be changed later.
        dt: The length of a step, in seconds.
        length_unit: The number of world units in a metre, such as 100 for a game in pixels. It scales every built-in
            tolerance and default, but density stays in kilograms a square metre.
        iterations: The solver's least effort. More is stiffer and slower, and a heap that needs more gets it anyway.
        substeps: The number of whole engine steps in each step. None is 1.
        sleep: Whether bodies at rest for half a second stop costing time until something disturbs them.
        bounce_threshold: A new contact bounces if it is at least this fast. None is the lesser of 1 m/s and what
            gravity adds in 0.11 s.
        simd: Whether to use the processor's widest vectors. It changes only the speed, and never a result.
        max_steps: The most steps that one `advance` takes. Time beyond that is dropped. None is as many as make
            8/60 s, and at least 8.
        hit_threshold: An impact is in `Events.hits` if it is at least this fast. None is 1 m/s.
        threads: The threads that one step may use. None is every core. It changes only the speed, and never a result.
    """

    # These are slots so that `__dict__` has only what a subclass or the user has put there, for a copy to keep.
    __slots__ = ("__dict__", "__weakref__", "_clock", "_looks", "_noted", "_registry", "_simulation", "_stepper")

    def __init__(
        self,
        *,
        gravity: PointLike = EARTH,
        dt: float = 1 / 60,
        length_unit: float = 1.0,
        iterations: int = 10,
        substeps: int | None = None,
        sleep: bool = False,
        bounce_threshold: float | None = None,
        simd: bool = True,
        max_steps: int | None = None,
        hit_threshold: float | None = None,
        threads: int | None = 1,
    ) -> None:
        settings = checked_settings(
            Settings(
                dt, length_unit, iterations, substeps, sleep, bounce_threshold, simd, max_steps, hit_threshold, threads
            )
        )
        self._open(settings, checked_gravity(gravity, settings), attach=False)

    def _open(self, settings: Settings, gravity: Point, *, attach: bool) -> None:
        self._simulation = simulation = Simulation(self, settings, gravity, attach=attach)
        forks.watch(simulation)
        self._registry, self._stepper, self._clock = simulation.registry, simulation.stepper, simulation.clock
        self._collisions, self._queries = simulation.collisions, simulation.queries
        self._scope = scope_of(simulation.queries)
        self._noted = simulation.registry.context.noted
        self._looks: dict[int, Any] = {}
        """What drawing has worked out for the shapes. Those can hold the world, so no global cache may have it."""

    @classmethod
    def attach(cls, *, priority: int = 0, auto_step: bool = True, gravity: PointLike = EARTH, **settings: Any) -> Self:
        """Join the current esper context, with the settings of `World`. The game goes on using plain esper calls.

        With `auto_step`, it adds a processor of the given `priority`. Then `esper.process(elapsed)` calls
        `advance(elapsed)`, and `esper.process()` calls `step()`.
        """
        if unknown := settings.keys() - Settings._fields:
            raise TypeError(f"World.attach() got an unexpected keyword argument {min(unknown)!r}")
        checked, auto_step = checked_settings(Settings(**settings)), checks.flag("auto_step", auto_step)
        pull, world = checked_gravity(gravity, checked), cls.__new__(cls)
        checks.number("priority", priority)
        attachment.check_vacant()
        world._open(checked, pull, attach=True)
        if auto_step:
            attachment.move_in(world, world._registry, priority)
        return world

    # Entities

    def spawn(self, *components: object) -> Body:
        """Make an entity from one `Body` and any other components, the user's own too. Queries see it at once."""
        if (
            self._noted
        ):  # Bodies get their ids in the order in which they were made, whether a query came between or not.
            self._registry.refresh()
        return self._registry.gate.run(self._simulation.lifecycle.spawn, components)

    def spawn_many(
        self,
        shape: Shape | None,
        positions: ArrayLike,
        *,
        angles: ArrayLike = 0,
        velocities: ArrayLike = (0, 0),
        angular_velocities: ArrayLike = 0,
        layer: Layer | None = None,
        **body_options: Any,
    ) -> BodyGroup:
        """Make a body with one shape for each row of `positions`, just as a loop of `spawn` would, or else none.

        It is several times as quick. The angles and the speeds have a row for each body, or one for all, and
        `body_options` are any other arguments of `Body`, such as `motion="static"`. It returns the bodies as a group.
        """
        starts, simulation = checked_starts(positions, angles, velocities, angular_velocities), self._simulation
        self._registry.refresh()
        made = self._registry.gate.run(
            spawn_many, self._registry, simulation.lifecycle, shape, starts, layer, body_options
        )
        return BodyGroup(FixedBodies.of_states(simulation, made))

    def connect(self, joint: AnyJoint) -> AnyJoint:
        """Give a joint an entity of its own, at rest as its bodies are now, and return the joint."""
        self._registry.refresh()
        self._registry.gate.run(self._simulation.joints.connect, joint)
        return joint

    def destroy(self, body_or_joint: Body | Joint, *, missing_ok: bool = False) -> None:
        """Destroy a body or a joint at once, with its entity and a body's joints. With `missing_ok` it may be gone."""
        self._simulation.destroy(body_or_joint, missing_ok)

    def explode(
        self, center: PointLike, radius: float, impulse: float, filter: FilterLike = None, *, shields: FilterLike = None
    ) -> list[Body]:
        """Push the dynamic bodies and characters within `radius` away from `center`, and return them, oldest first.

        Each is pushed at its nearest point, by `impulse` for each unit of its width across the line to that point,
        falling evenly to 0 at `radius`. `filter` selects the bodies, as a query's does. One is spared if something
        that the filter `shields` selects lies between.
        """
        registry = self._registry
        selections = selection_of(registry, filter), None if shields is None else selection_of(registry, shields)
        explosion = explosions.checked(center, radius, impulse, *selections)
        return [body.handle for body in registry.gate.run(explosions.explode, registry, explosion)]

    def clear(self) -> None:
        """Destroy every body and joint. The layers, the matrix and the systems stay."""
        self._registry.gate.run(self._simulation.clear)

    def body(self, entity_or_name: int | str) -> Body:
        """Return the live body with this entity or name, or raise `KeyError`."""
        return lookup.body(self._simulation, entity_or_name)

    @property
    def bodies(self) -> list[Body]:
        """The world's live bodies, in creation order, in a new list."""
        self._registry.refresh()
        return [body.handle for body in self._registry.bodies.in_order()]

    @property
    def joints(self) -> list[Joint]:
        """The world's live joints, in creation order, in a new list."""
        self._registry.refresh()
        return [joint.handle for joint in self._registry.joints.in_order()]

    @overload
    def each(self, a: type[A], /) -> lookup.Rows[tuple[A]]: ...
    @overload
    def each(self, a: type[A], b: type[B], /) -> lookup.Rows[tuple[A, B]]: ...
    @overload
    def each(self, a: type[A], b: type[B], c: type[C], /) -> lookup.Rows[tuple[A, B, C]]: ...
    @overload
    def each(self, a: type[A], b: type[B], c: type[C], d: type[D], /) -> lookup.Rows[tuple[A, B, C, D]]: ...
    @overload
    def each(self, *component_types: type) -> lookup.Rows[tuple[Any, ...]]: ...
    def each(self, *component_types: type) -> lookup.Rows[Any]:
        """List `(entity, components)` as `esper.get_components` does, in creation order.

        It lists only entities with a body, unless one of the types is tracked.
        """
        return lookup.each(self._simulation, component_types)

    def group(self, bodies: Iterable[Body] | None = None, *, layer: Layer | None = None) -> BodyGroup:
        """Fix an order of bodies, by default all that are alive now, to read and write them as arrays.

        With a `layer`, the group instead follows that layer's members, in creation order, as they come and go.
        """
        if layer is not None and bodies is not None:
            raise InvalidValueError("a group takes either bodies or a layer, got both")
        return BodyGroup(
            FixedBodies(self._simulation, bodies) if layer is None else LayerBodies(self._simulation, layer)
        )

    def joint_group(self, joints: Iterable[Joint]) -> JointGroup:
        """Fix an order of hinges, sliders and wheels, to read and drive them as arrays."""
        return JointGroup(WorldJoints(self._simulation, joints))

    def character_group(self, characters: Iterable[Character]) -> CharacterGroup:
        """Fix an order of characters, to read and command them as arrays."""
        return CharacterGroup(WorldCharacters(self._simulation, characters))

    def batch(self, count: int, *, threads: int | None = None) -> Batch:
        """Make `count` independent copies of the world as it is now. By default they use every core that they may."""
        return self._registry.gate.run(Batch, self._simulation, count, threads)

    def rasterize(
        self,
        size: tuple[int, int],
        view: pictures.View,
        colors: Mapping[Layer, pictures.Color],
        *,
        follow: Body | None = None,
        turn: bool = True,
        background: pictures.Color = (0, 0, 0),
        samples: int = 1,
    ) -> pictures.Pixels:
        """Paint some layers flat into a picture of red, green and blue bytes, of shape (H, W, 3). It needs no extra.

        Args:
            size: The picture's width W and height H, in pixels.
            view: What it shows, as (left, bottom, right, top) in world units. Row 0 is at `top`.
            colors: The color of each layer to paint, in the order of painting. A line is a pixel wide.
            follow: A body in whose frame the view is.
            turn: Whether that frame turns with the body. Otherwise it stays upright.
            background: The color where nothing is painted.
            samples: A pixel is the mean of the square of this many points, on an even grid. With 1 it shows what is at
                its middle.
        """
        return pictures.rasterize(
            self._simulation, size, view, colors, follow, turn=turn, background=background, samples=samples
        )

    @contextlib.contextmanager
    def context(self) -> Iterator[Self]:
        """Open a `with` block in which plain esper calls reach this world. Leaving the block syncs."""
        self._registry.check_open()
        with self._registry.context.opened():
            yield self
        if not self._registry.closed:
            self.sync()

    def sync(self) -> None:
        """Take in what plain esper calls did. Every step does this first.

        An entity that cannot be taken in raises an error with its id, once, and is then left out.
        """
        self._registry.check_open()
        self._registry.gate.run(self._simulation.sync.run)

    # Layers

    def create_layer(self, name: str) -> Layer:
        """Make a layer with the lowest free number, which collides with all layers. A world can have 32."""
        self._registry.check_open()
        return self._registry.gate.run(self._registry.layers.create, name)

    def layer(self, name: str) -> Layer:
        """Return the live layer with this name, or raise `KeyError`."""
        return lookup.layer(self._simulation, name)

    @property
    def layers(self) -> list[Layer]:
        """The world's live layers, in creation order, in a new list."""
        return list(self._registry.layers.by_name.values())

    def destroy_layer(self, layer: Layer, move_to: Layer | None = None) -> None:
        """Free a layer's number. If it has members, bodies or sensor parts, they need a layer to move to."""
        self._registry.gate.run(self._simulation.destroy_layer, layer, move_to)

    # Time

    def step(self, dt: float | None = None, *, count: int = 1) -> Events:
        """Take exactly `count` steps and return their events.

        Each lasts `dt` seconds, by default the world's own `dt`. With `dt=0` nothing happens.
        """
        if dt is None and type(count) is int and count == 1:
            return self._stepper.step_once()
        return self._stepper.step(dt, count)

    def advance(self, elapsed: float) -> Events:
        """Take as many fixed steps as fit into `elapsed` seconds, carry the rest over, and return the events."""
        return self._stepper.advance(elapsed)

    def add_system(self, processor: esper.Processor, priority: int = 0) -> None:
        """Run `processor.process(dt)` before every step, with this world's context current; higher priority first."""
        self._registry.check_open()
        self._stepper.add_system(processor, priority)

    def remove_system(self, processor: esper.Processor) -> None:
        """Stop running a processor that was given to `add_system`."""
        self._registry.check_open()
        self._stepper.remove_system(processor)

    @property
    def events(self) -> Events:
        """The events that the last `step` or `advance` returned. Inside a system, those of the step before."""
        return self._stepper.events()

    @property
    def gravity(self) -> Vec2:
        """The world's gravity, in world units a second squared. Changing it wakes every body."""
        return Vec2(*self._registry.space.gravity)

    @gravity.setter
    def gravity(self, gravity: PointLike) -> None:
        self._registry.check_open()
        self._registry.space.set_gravity(checks.point("gravity", gravity))

    @property
    def threads(self) -> int:
        """The number of threads that one step may use. Set it to None for every core. A restore leaves it as it is."""
        return self._registry.space.settings.most_threads

    @threads.setter
    def threads(self, threads: int | None) -> None:
        self._registry.check_open()
        space = self._registry.space
        self._registry.gate.run(
            lambda count: space.configure(space.settings._replace(threads=count), space.gravity),
            checked_threads(threads),
        )

    @property
    def paused(self) -> bool:
        """Whether the world is paused. While it is, `advance` takes no steps, but `step` still does."""
        return self._clock.paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self._clock.paused = checks.flag("paused", paused)

    dt = Option[float]("The length of a fixed step, in seconds.", settable=False)
    length_unit = Option[float]("The number of world units in a metre.", settable=False)
    iterations = Option[int]("The solver's least effort. A heap that needs more gets it.", settable=False)
    substeps = Option[int | None]("The number of whole engine steps in each step. None is 1.", settable=False)
    sleep = Option[bool]("Whether bodies that are at rest fall asleep.", settable=False)
    bounce_threshold = Option[float | None](
        "The least speed at which a contact bounces, in world units a second. None follows gravity, up to 1 m/s.",
        settable=False,
    )
    simd = Option[bool]("Whether the solver uses the processor's widest vectors.", settable=False)
    max_steps = Option[int]("The most steps that one call of `advance` takes.", settable=False)

    @property
    def hit_threshold(self) -> float:
        """The least speed of an impact that is in `Events.hits`, in world units a second."""
        return self._registry.space.settings.hit_speed

    def _get_option(self, name: str) -> Any:
        return getattr(self._registry.space.settings, name)

    @property
    def time(self) -> float:
        """The time that the world has been stepped through, in seconds."""
        return self._clock.time

    @property
    def step_count(self) -> int:
        """The number of steps that the world has taken."""
        return self._clock.step_count

    @property
    def alpha(self) -> float:
        """The share of a step that `advance` has carried over, from 0 up to 1."""
        return self._clock.alpha

    # State

    def track(self, *component_types: type) -> None:
        """Make the components of these types, and of their subclasses, part of every later snapshot and hash.

        They may be on any entity, with a body or without. A restore then puts back their values, their entities, the
        counter of entity ids and the order in which esper lists entities, so a game that tracks its state replays.
        """
        self._registry.gate.run(self._simulation.tracking.track, component_types)

    def state_hash(self) -> str:
        """Return a digest of every pose, velocity and tracked value, which is equal wherever those are, bit for bit."""
        self._registry.check_open()
        self._registry.refresh()
        return self._registry.gate.run(digest.state_hash, self._simulation)

    def snapshot(self) -> Snapshot:
        """Return the physics and the tracked components, for `restore`. It does not alter a bit of later motion."""
        return Snapshot(*self._registry.gate.run(self._simulation.capture))

    def restore(self, snapshot: Snapshot, *, match: Literal["name"] | None = None) -> None:
        """Go back, or forward, to a snapshot. The world then continues bit for bit as it did when that was taken.

        Afterwards a handle is alive exactly if the snapshot holds it. With `match="name"`, a live body that has the
        name of one in the snapshot becomes that body, and keeps its entity, its user data and the user's components.
        That loads a saved game into a level that was built afresh.
        """
        self._stepper.check_idle("restore")
        if match is not None and not (isinstance(match, str) and match == "name"):
            raise checks.refuse("match", 'None or "name"', match)
        state, kept = contents_of(snapshot)
        self._registry.gate.run(self._simulation.restore, state, kept, match is not None)

    @classmethod
    def from_snapshot(cls, snapshot: Snapshot) -> Self:
        """Make a self-contained world in a snapshot's state, with no systems and only the tracked components."""
        state, world = contents_of(snapshot)[0], cls.__new__(cls)
        world._open(state.settings, state.gravity, attach=False)
        world._simulation.restore(state, {}, False)
        return world

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the world to a JSON scene file, atomically. Its user data must be plain JSON, or `LevelObject`s."""
        from ecs_physics.persistence.scene.files import save_scene

        self._registry.check_open()
        self._simulation.sync.catch_up()
        self._registry.gate.run(save_scene, self._simulation, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Make a self-contained world from a JSON scene file, or raise `SceneError` with the place and the cause."""
        from ecs_physics.persistence.scene import build, files

        return files.read_scene(path, lambda scene: build.new_world(scene, cls, lambda world: world._simulation))

    def add_scene(self, path: str | os.PathLike[str], offset: PointLike = (0, 0)) -> list[Body]:
        """Add a scene file's bodies and joints to this world, moved by `offset`, and return the bodies.

        Layers are matched by name, or made. A collision group that is in use gets another number. If anything is wrong,
        such as a body's name that is in use or another `length_unit`, it raises `SceneError` and adds nothing.
        """
        from ecs_physics.persistence.scene import build, files

        self._registry.check_open()
        shift = checks.point("offset", offset)
        self._simulation.sync.catch_up()
        with World(length_unit=self.length_unit) as rehearsal:
            run = self._registry.gate.run
            return files.read_scene(
                path, lambda scene: run(build.add, self._simulation, scene, shift, rehearsal._simulation)
            )

    def close(self) -> None:
        """Free the world, and make its handles stale. An attached one leaves the game's entities and processors."""
        if self._registry.closed:
            return
        self._stepper.check_idle("close")
        attachment.move_out(self._registry)
        self._registry.gate.run(atomically, self._simulation.close)
        self._registry.space.close()
        self._looks = {}

    if not TYPE_CHECKING:  # A type checker would take this to allow any name.

        def __setattr__(self, name, value):
            if type(self) is World and not hasattr(World, name):
                check_world_attribute(name)
            object.__setattr__(self, name, value)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = (
            "closed"
            if self._registry.closed
            else f"{len(self._registry.bodies.by_id)} bodies at step {self.step_count}"
        )
        return f"<World, {state}>"

    def _repr_png_(self) -> bytes | None:
        """A picture for notebooks, if Pillow is installed."""
        picture = io.BytesIO()
        try:
            # Drawing is a floor above, so it is found by name and never imported.
            importlib.import_module("ecs_physics.draw").render(self).save(picture, "PNG")
        except (ImportError, StaleHandleError):
            return None
        return picture.getvalue()

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._registry.context.owned:
            raise PhysicsError(
                "an attached World cannot be pickled or copied; use World.from_snapshot(world.snapshot())"
            )
        snapshot, seats, belongings = self._registry.gate.run(self._take_apart)
        state = OrderedDict(belongings, attributes=self.__getstate__())  # A plain dict can have no weak reference.
        self._simulation.link.copying = weakref.ref(state)
        return type(self)._reopen, (snapshot, seats), state

    def _take_apart(self) -> tuple[Snapshot, dict[str, Any], dict[str, Any]]:
        simulation = self._simulation
        return (
            Snapshot(simulation.capture()[0].with_game(None)),
            copying.seating(simulation),
            copying.belongings(simulation),
        )

    @classmethod
    def _reopen(cls, snapshot: Snapshot, seats: dict[str, Any]) -> Self:
        state, world = contents_of(snapshot)[0], cls.__new__(cls)
        world._open(state.settings, state.gravity, attach=False)
        copying.reopen(world._simulation, state, seats)
        return world

    def __copy__(self) -> Self:
        raise PhysicsError("a World has no shallow copy; use copy.deepcopy, or World.from_snapshot(world.snapshot())")

    def __setstate__(self, state: object) -> None:
        saved = released_pickles.world_state(state)
        copying.hand_over(self._simulation, saved)
        set_attributes(self, saved["attributes"])

    def _follow(self, layer: Layer) -> BodyGroup:
        return self.group(layer=layer)

    def _find_stale(self, kind: type, record: list[Any], entity: int) -> object:
        return self._simulation.link.find_stale(kind, record, entity)

    def _find(self, kind: str, key: int) -> object:
        return self._simulation.find(kind, key)
