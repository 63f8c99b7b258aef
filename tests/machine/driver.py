"""Plays the state machine's moves on one world, and keeps the books that the invariants are checked against."""

import contextlib
from pathlib import Path

import esper
import numpy as np
import pytest
from interruptions import interrupt
from playground import digest
from tracked import TRACKED, TrackedMoves, tracked_readings

import ecs_physics as ep
from ecs_physics import Body, Box, Capsule, Character, Circle, LayerMembership, Shape, Snapshot, World
from ecs_physics.components.events import details_of

PREFAB = Path(__file__).with_name("prefab.json")

JOINTS = [
    lambda a, b, at, **more: ep.Hinge(a, b, at, limits=(-1, 1), motor_speed=2, max_torque=9, **more),
    lambda a, b, at, **more: ep.Weld(a, b, **more),
    lambda a, b, at, **more: ep.Slider(a, b, at, limits=(-1, 1), motor_speed=1, max_force=9, **more),
    lambda a, b, at, **more: ep.Rod(a, b, a.position, at, **more),
    lambda a, b, at, **more: ep.Rope(a, b, a.position, at, **more),
    lambda a, b, at, **more: ep.Spring(a, b, a.position, at, frequency=30, **more),
    lambda a, b, at, **more: ep.Wheel(a, b, at, motor_speed=3, max_torque=1, **more),
    lambda a, b, at, **more: ep.Drag(a, at, **more),
    lambda a, b, at, **more: ep.Hinge(a, b, at, angle=at[0], limits=(-3, 3), **more),
    lambda a, b, at, **more: ep.Gear(a, b, at[0], **more),
    lambda a, b, at, **more: ep.Pulley(a, b, a.position, b.position if b else at, at, (0, 4), ratio=2, **more),
    lambda a, b, at, **more: ep.Hinge(a, b, at, target=at[0], frequency=5, max_torque=20, **more),
    lambda a, b, at, **more: ep.Slider(a, b, at, target=0.5, stiffness=90, **more),
    lambda a, b, at, **more: ep.Motor(a, b, velocity=at, max_force=9, max_torque=2, **more),
    lambda a, b, at, **more: ep.Tire(a, at, (1, 0), grip=9, motor_speed=3, max_force=5, **more),
]


def pick(things, index):
    return things[index % len(things)]


def pair_of(contact):
    """The two bodies, the part that senses, and which of the other's sensors it has met."""
    part = details_of(contact)[0][2]
    return contact.a, contact.b, contact.part_a if contact.sensor else None, contact.part_b if part >> 32 > 0 else None


def readings(world):
    """What a user can read of a world, beside the motion that its hash covers."""
    options = "id", "name", "motion", "mass", "moment", "bullet", "gravity_scale", "sleeping", "render_position"
    options += "center_of_mass", "enabled", "collision_group"
    return (
        (world.time, world.step_count, world.alpha, world.paused, world.gravity),
        [(layer.name, layer.number) for layer in world.layers],
        world.collision_matrix.tobytes(),
        [world.layer_material(a, b) for a in world.layers for b in world.layers],
        [(*(getattr(body, name) for name in options), body.layer.name, repr(body.shape)) for body in world.bodies],
        [[(each.b.id, each.point, each.impulse) for each in body.contacts] for body in world.bodies],
        [(type(joint), joint.a.id, joint.force, joint.break_force, joint.anchors) for joint in world.joints],
        [
            [getattr(joint, name, None) for name in ("length", "limits", "angle", "motor_effort", "torque")]
            for joint in world.joints
        ],
        [(body.id, each.move, each.max_slope, each.grounded) for _, (body, each) in world.each(Body, Character)],
        tracked_readings(world),
    )


class Driver(TrackedMoves):
    """One that `rewinds` restores the world to its present state before every move, which must change nothing."""

    def __init__(self, settings, rewinds=False):
        self.rewinds, self.straying = rewinds, False
        self.world = world = World(**{name: value for name, value in settings.items() if name != "tracks"})
        world.tracks = settings["tracks"]
        world.track(*TRACKED * world.tracks)
        for name in "abc":
            world.create_layer(name)
        world.spawn(Body("static", position=(0, -4)), Shape(Box(30, 1)), LayerMembership(world.layers[0]))
        self.handles, self.open, self.snapshots = {}, [], []

    def play(self, move, *arguments):
        """A refused move must change nothing."""
        if self.rewinds:
            self.world.restore(self.world.snapshot())
        before = None if self.straying else self.world.snapshot().to_bytes()
        try:
            result = getattr(self, move)(*arguments)
        except (ep.InvalidValueError, ep.LayerError) as error:
            assert self.straying or self.world.snapshot().to_bytes() == before
            result = type(error)
        self.sweep()
        if not self.world.bodies:
            self.world.spawn(Body(), LayerMembership(self.world.layers[0]))
        self.handles.update(dict.fromkeys(self.world.bodies + self.world.joints + self.world.layers))
        return result, self.world.state_hash(), readings(self.world)

    def stray(self, moves, through_bytes):
        """Play a wrong branch, and come back. It takes no snapshot unasked, so that changes pile up unrecorded."""
        self.take_snapshot()
        home, self.straying = len(self.snapshots), True
        for move, arguments in moves:
            self.play(move, *arguments)
        self.straying = False
        self.restore(home, through_bytes)

    def stumble(self, move, arguments, at):
        """Play a move that Ctrl-C breaks into, see that the world is sound, and come back."""
        self.take_snapshot()
        home = len(self.snapshots)
        with contextlib.suppress(ep.InvalidValueError, ep.LayerError, ep.SimulationError):
            interrupt(at, lambda: getattr(self, move)(*arguments))
            assert esper.current_world == "default"
            self.world.step()
            self.check_state()
        self.sweep()
        self.restore(home, False)

    def body(self, index):
        return pick(self.world.bodies, index)

    def layer(self, index):
        return pick(self.world.layers, index)

    def shape(self, plan):
        if plan is None:
            return None
        geometry, material, eye = plan
        extra = (
            [] if eye is None else [Shape(Circle(1), sensor=True, senses_sensors=eye % 2 == 0, layer=self.layer(eye))]
        )
        return Shape(geometry, *extra, **material)

    def spawn(self, motion, position, angle, plan, layer, plainly):
        components = [Body(motion, position=position, angle=angle), self.shape(plan)]
        components = [each for each in (*components, layer and LayerMembership(self.layer(layer))) if each]
        if plainly:
            with self.world.context():
                esper.create_entity(*components)
        else:
            self.world.spawn(*components)

    def spawn_character(self, position, move):
        character = Character()
        character.move = move
        self.world.spawn(Body("kinematic", position=position), Shape(Capsule((0, -0.2), (0, 0.2), 0.3)), character)

    def steer(self, speed):
        for _, (character,) in self.world.each(Character):
            character.jump(speed) if speed > 0 else character.drop()

    def edit_character(self, index, how):
        rows = self.world.each(Character)
        if rows:
            entity, (character,) = pick(rows, index)
            character.max_slope, character.move = index / 50, (index % 3, 0)
            character.push((1, 0))
            with self.world.context():
                if how == "remove":
                    esper.remove_component(entity, Character)
                elif how == "swap":
                    esper.add_component(entity, Character())

    def add_scene(self, offset):
        self.world.add_scene(PREFAB, offset)

    def destroy(self, index, how):
        target = pick(self.world.bodies + self.world.joints, index)
        with self.world.context():
            if how in ("deferred", "deferred, then destroy"):
                esper.delete_entity(target.entity)
            if how.endswith("destroy"):
                self.world.destroy(target)
            elif how == "immediate":
                esper.delete_entity(target.entity, immediate=True)
            elif how == "component":
                esper.remove_component(target.entity, type(target))
        assert not target.alive

    def clear(self, plainly):
        with self.world.context():
            esper.clear_database() if plainly else self.world.clear()
        assert self.world.bodies == self.world.joints == []

    def set_property(self, index, name, value):
        setattr(self.body(index), name, value)

    def enable(self, index, enabled):
        self.set_property(index, "enabled", enabled)

    def swap_shape(self, index, plan, plainly):
        body, shape = self.body(index), self.shape(plan)
        if plainly and shape and not body.get(Character):
            with self.world.context():
                esper.add_component(body.entity, shape)
        else:
            body.shape = shape
        assert body.shape == shape == body.get(Shape)

    def set_tiles(self, index, row, col, number):
        grids = [body for body in self.world.bodies if body.shape and isinstance(body.shape.parts[0], ep.TileGrid)]
        if grids:
            pick(grids, index).set_tiles({(row % 2, col % 8): number})

    def replace_material(self, index, material):
        body = self.body(index)
        if body.shape and not body.get(Character):
            body.shape = body.shape.replace(**material)

    def move_to_layer(self, index, layer):
        self.body(index).layer = self.layer(layer)

    def renew_layer(self, index, heir):
        old = self.layer(index)
        self.world.destroy_layer(old, self.layer(heir) if heir else None)
        self.world.create_layer(old.name)

    def edit_matrix(self, a, b, enabled):
        self.world.set_layer_collision(self.layer(a), self.layer(b), enabled)

    def edit_layer_material(self, a, b, friction, restitution):
        self.world.set_layer_material(self.layer(a), self.layer(b), friction=friction, restitution=restitution)

    def explode(self, center, impulse, shields):
        return [
            body.id for body in self.world.explode(center, 3, impulse, shields=self.layer(shields) if shields else None)
        ]

    def edit_pair(self, a, b, enabled):
        self.world.set_body_collision(self.body(a), self.body(b), enabled)

    def connect(self, kind, a, b, at, break_force):
        self.world.connect(pick(JOINTS, kind)(self.body(a), self.body(b) if b else None, at, break_force=break_force))

    def edit_joint(self, index, name, value):
        joints = [joint for joint in self.world.joints if hasattr(type(joint), name)]
        if joints:
            setattr(pick(joints, index), name, value)

    def reel(self, index, change, steps):
        lines = [joint for joint in self.world.joints if isinstance(joint, (ep.Rod, ep.Rope))]
        if lines:
            line, seen = pick(lines, index), []
            for _ in range(steps):
                if line.alive:
                    line.length = min(max(line.length + change, 0.1), 99)
                seen.append(self.pass_time(1, 0))
            return seen
        return None

    def write_group(self, index, method, value):
        getattr(self.world.group(self.world.bodies[index % 3 :: 3]), method)(value)

    def nudge(self, index, method, arguments):
        getattr(self.body(index), method)(*arguments)

    def pause(self, paused):
        self.world.paused = paused

    def push(self, index, force):
        self.body(index).apply_force(force, (0, 0))
        self.world.group().apply_impulses((force[0] / 1000, 0))

    def set_gravity(self, gravity):
        self.world.gravity = gravity

    def pass_time(self, steps, elapsed):
        waiting = {body: (body.position, body.angle, body.velocity) for body in self.world.bodies if not body.enabled}
        try:
            events = self.world.advance(elapsed) if elapsed else self.world.step(count=steps)
        except ep.SimulationError:  # Joints that contradict each other may run away.
            events = self.world.advance(0)
        assert waiting == {body: (body.position, body.angle, body.velocity) for body in waiting}
        changes = [(contact.step, 0, contact) for contact in events.began] + [
            (each.step, 1, each) for each in events.ended
        ]
        for _, ends, contact in sorted(changes, key=lambda change: change[:2]):
            pair = pair_of(contact)
            if ends:
                self.open.remove(pair if pair in self.open else self.forerunner_of(contact))
            else:
                assert contact.sensor or pair not in self.open
                self.open.append(pair)
            assert np.isfinite([*contact.point, *contact.normal, contact.speed]).all()
            assert np.isfinite([*contact.velocity_a, *contact.velocity_b]).all() and 0 <= contact.impulse < np.inf
        if not elapsed:
            self.check_contacts()
        assert all(hit.speed >= self.world.hit_threshold and not hit.sensor for hit in events.hits)
        assert len({(hit.step, hit.a, hit.b) for hit in events.hits}) == len(events.hits)
        return digest(events), [(each.impulse, each.velocity_a, each.velocity_b) for each in events.began + events.hits]

    def forerunner_of(self, contact):
        """A contact with a hitbox goes on when the other part changes between solid and sensor."""
        assert contact.sensor
        return next(pair for pair in self.open if {*pair[:2]} == {contact.a, contact.b} and pair[2] is not None)

    def take_snapshot(self):
        alive = {each for each in self.handles if each.alive}
        self.snapshots.append((self.world.snapshot(), list(self.open), alive, self.world.state_hash()))

    def restore(self, index, through_bytes):
        if not self.snapshots or not index:
            self.take_snapshot()
        snapshot, pairs, alive, state = pick(self.snapshots, index - 1)
        self.world.restore(Snapshot.from_bytes(snapshot.to_bytes(), TRACKED) if through_bytes else snapshot)
        self.open = list(pairs)
        assert {each for each in self.handles if each.alive} == alive and self.world.state_hash() == state

    def check_contacts(self):
        """Straight after a step."""
        for a, b, *parts in self.open:
            sensors = [part is not None and body.shape.parts[part] for body, part in zip((a, b), parts, strict=True)]
            layers = [
                getattr(sensor, "layer", None) or body.layer for body, sensor in zip((a, b), sensors, strict=True)
            ]
            assert self.world.layers_collide(*layers)
            assert a.enabled and b.enabled and (a.collision_group is None or a.collision_group != b.collision_group)
            assert a.motion != "static" or b.motion != "static"
        for body in self.world.bodies:
            assert set(body.touching) == {each for a, b, *_ in self.open if body in (a, b) for each in (a, b)} - {body}
            assert all(contact.a is body and contact.b in body.touching for contact in body.contacts)

    def check_state(self):
        group = self.world.group()
        assert np.isfinite(group.positions()).all() and np.isfinite(group.velocities()).all()
        assert [body for _, (body,) in self.world.each(Body)] == self.world.bodies
        uses = {Body: lambda body: body.position, ep.Layer: lambda layer: self.world.raycast((0, 0), (0, 0), layer)}
        for handle in self.handles:
            with contextlib.nullcontext() if handle.alive else pytest.raises(ep.StaleHandleError):
                uses.get(type(handle), lambda joint: joint.break_force)(handle)
