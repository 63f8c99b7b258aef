"""What a restore puts back inside a tracked component, and what bytes and the hash make of that."""

import array
import collections
import datetime
import decimal
import enum
import functools
import itertools
import logging
import math
import random
import threading
import types
import uuid
from dataclasses import dataclass, field, make_dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import attrs
import esper
import msgspec
import numpy as np
import pytest
from test_snapshot_bytes import mutated, places_in

import ecs_physics as ep
from ecs_physics import Body, Circle, Shape, Snapshot, Vec2, World
from ecs_physics.persistence.snapshot import codec


@dataclass
class Holder:
    value: Any = None


class Stance(enum.IntEnum):
    LOW, HIGH = 1, 2


class Buttons(enum.Flag):
    A, B = 1, 2


class Point(NamedTuple):
    x: float
    tags: list


@dataclass(frozen=True, slots=True)
class Key:
    name: str


@attrs.define
class Stats:
    speed: float
    seen: list = attrs.Factory(list)


class Packet(msgspec.Struct, kw_only=True):
    size: int
    body: list = []

    def __post_init__(self):
        self.size += 1


class Bag(list):
    pass


class Plain:
    def __init__(self):
        self.cells = [0]


CLASSES = Holder, Stance, Buttons, Point, Key, Stats, Packet, Bag


def world_with(*components):
    world = World()
    world.track(*map(type, components))
    with world.context():
        for each in components:
            esper.create_entity(each)
    return world


def loaded(world, classes=CLASSES):
    return World.from_snapshot(Snapshot.from_bytes(world.snapshot().to_bytes(), track=classes))


def values_in(world):
    return [holder.value for _, (holder,) in world.each(Holder)]


def described(value):
    """Text that shows every type and all the state."""
    if isinstance(value, random.Random):
        return repr(value.getstate())
    if isinstance(value, np.random.Generator):
        return repr(value.bit_generator.state)
    if isinstance(value, np.random.RandomState):
        return repr(value.get_state())
    if isinstance(value, set):
        return f"set {sorted(map(repr, value))}"
    return f"{type(value)} {vars(value) if isinstance(value, Plain) else value!r}"


def gaussian():
    dice = random.Random(1)
    dice.gauss()  # It now has a second number in hand.
    return dice


WRITABLE = [
    (lambda: [1, [2.5, None], "é\udc80", b"\0", True, 1 << 80], lambda each: each[1].clear()),
    (lambda: {"b": [1], (1, 2): {Key("k"): Vec2(1, 2)}, "a": -0.0}, lambda each: each.update(b=each.pop("b"))),
    (lambda: {"x", "y", Key("z"), frozenset([1])}, set.pop),
    (lambda: ([math.inf, math.nan], (), Stance.HIGH, Buttons.A | Buttons.B), lambda each: each[0].pop()),
    (lambda: Point(1, []), lambda each: each.tags.append(1)),
    (lambda: Stats(2), lambda each: setattr(each, "speed", 3)),
    (lambda: Packet(size=1), lambda each: each.body.append(1)),
    (lambda: Bag([1]), Bag.pop),
    (lambda: bytearray(b"ab"), bytearray.pop),
    (lambda: collections.defaultdict(list, a=[1]), lambda each: each["b"]),
    (lambda: collections.OrderedDict(a=1, b=2), lambda each: each.move_to_end("a")),
    (lambda: collections.Counter("aab"), lambda each: each.update("a")),
    (lambda: np.arange(6, dtype="f4").reshape(2, 3).T, lambda each: each.fill(0)),
    (lambda: np.ones(2, [("at", "f8", 2), ("name", "U3")]), lambda each: each["at"].fill(0)),
    (lambda: [np.int16(3), np.float64(1), np.str_("a"), np.zeros((0, 2)), np.array(2)], list.pop),
    (
        lambda: [datetime.datetime(2020, 1, 2), datetime.timedelta(1), decimal.Decimal("1.50"), uuid.UUID(int=5)],
        list.pop,
    ),
    (gaussian, random.Random.gauss),
    (lambda: np.random.default_rng(1), np.random.Generator.random),
    (lambda: np.random.Generator(np.random.MT19937(1)), np.random.Generator.random),
    (lambda: np.random.Generator(np.random.Philox(1)), np.random.Generator.random),
]
UNWRITABLE = [
    (Plain, lambda each: each.cells.append(1)),
    (Plain, lambda each: setattr(each, "more", 1)),
    (lambda: collections.deque([1, 2], 2), lambda each: each.append(3)),
    (lambda: types.SimpleNamespace(a=[1]), lambda each: setattr(each, "b", each.a.pop())),
    (lambda: array.array("i", [1]), array.array.pop),
    (itertools.count, next),
    (lambda: np.random.RandomState(1), np.random.RandomState.rand),
    (lambda: np.array([[1], None], object), lambda each: each[0].pop()),
    (lambda: collections.defaultdict(Plain), lambda each: each[1]),
]


@pytest.mark.parametrize(("make", "change"), WRITABLE + UNWRITABLE)
def test_a_value_goes_back_and_another_world_gets_its_own(make, change):
    holder = Holder(make())
    world, expected = world_with(holder), described(make())
    snapshot = world.snapshot()
    for _ in range(2):
        change(holder.value)
        assert described(holder.value) != expected
        (copied,) = values_in(World.from_snapshot(snapshot))
        assert described(copied) == expected
        world.restore(snapshot)
        change(copied)
        assert described(holder.value) == expected and world.each(Holder)[0][1][0] is holder


@pytest.mark.parametrize(("make", "change"), WRITABLE)
def test_bytes_the_hash_and_the_difference_have_a_value_exactly(make, change):
    world = world_with(Holder(make()))
    other = loaded(world)
    assert described(values_in(other)[0]) == described(make()) and other.state_hash() == world.state_hash()
    assert other.snapshot().to_bytes() == world.snapshot().to_bytes()
    assert other.snapshot().difference(world.snapshot()) is None
    change(values_in(other)[0])
    assert other.state_hash() != world.state_hash() and "Holder.value" in other.snapshot().difference(world.snapshot())


@pytest.mark.parametrize("make", [*(make for make, _ in UNWRITABLE), threading.Lock, lambda: len, lambda: Holder, Body])
def test_anything_else_is_refused_by_class_and_field(make):
    world = world_with(Holder([Stats(1, [make()])]))
    for call in (world.state_hash, world.snapshot().to_bytes):
        with pytest.raises(ep.SceneError, match=r"Holder\.value\[0\]\.seen\[0\] \(Stats\.seen\) of entity 1"):
            call()


@pytest.mark.parametrize(
    "make", [lambda: Point(1, [2]), lambda: Key("a"), gaussian, lambda: Stance.LOW, lambda: Stats(1)]
)
def test_any_writable_value_can_be_a_component(make):
    component = make()
    world = world_with(component)
    snapshot = world.snapshot()
    with world.context():
        esper.remove_component(1, type(component))
    world.restore(snapshot)
    assert world.each(type(component))[0][1][0] is component
    assert described(loaded(world).each(type(component))[0][1][0]) == described(make())


def test_a_pygame_vector_goes_back_in_place():
    pygame = pytest.importorskip("pygame")
    held = [pygame.Vector2(1, 2), pygame.Rect(0, 0, 2, 2), pygame.Surface((1, 1))]
    world = world_with(Holder(held[:]))
    snapshot = world.snapshot()
    held[0].x = held[1].x = 9
    world.restore(snapshot)
    assert held[:2] == [(1, 2), (0, 0, 2, 2)] and list(map(id, values_in(world)[0])) == list(map(id, held))


def test_what_is_no_state_stays_itself():
    world = world_with(holder := Holder())
    log, body = logging.getLogger("game"), world.spawn(Body())
    kept = [body, Shape(Circle(1)), Holder, world, world.create_layer("a"), threading.Lock(), log, len, object(), math]
    holder.value = kept[:]
    snapshot = world.snapshot()
    holder.value.clear(), log.setLevel(7)
    world.restore(snapshot)
    assert list(map(id, holder.value)) == list(map(id, kept)) and log.level == 7
    other = World.from_snapshot(snapshot)
    kept[0], kept[3], kept[4] = other.bodies[0], other, other.layer("a")
    assert list(map(id, values_in(other)[0])) == list(map(id, kept))


def test_a_running_generator_is_warned_of():
    with pytest.warns(RuntimeWarning, match="cannot roll back"):
        world_with(Holder(each for each in "ab")).snapshot()


def test_handles_are_those_of_the_world_that_is_restored():
    world = world_with(holder := Holder())
    a, b, gone = (world.spawn(Body(name=name)) for name in ("a", "b", "gone"))
    hero = world.spawn(Body("kinematic"), Shape(Circle(1)), ep.Character())
    joints, layers = [world.connect(ep.Weld(a, each)) for each in (b, gone)], list(map(world.create_layer, "xy"))
    holder.value = [a, gone, *joints, *layers, hero.get(ep.Character), {gone: 1}]
    world.destroy(gone), world.destroy_layer(layers[1])
    other = loaded(world)
    a, gone, joint, broken, layer, dead, character, keyed = values_in(other)[0]
    assert (a, joint, layer) == (other.body("a"), other.joints[0], other.layer("x")) and keyed == {gone: 1}
    assert character is other.bodies[-1].get(ep.Character) and other.state_hash() == world.state_hash()
    assert not (gone.alive or broken.alive or dead.alive) and (gone.name, dead.name) == ("gone", "y")
    assert (broken.a, broken.b) == (a, gone)


def test_what_was_shared_is_shared_again_and_the_hash_does_not_care():
    dice, first = random.Random(1), Holder()
    second = Holder([dice, first])
    first.value = [dice, second]
    world = world_with(first, second, first)
    other = loaded(world)
    a, b, c = (holder for _, (holder,) in other.each(Holder))
    assert a is c and a.value[0] is b.value[0] and a.value[1] is b and b.value[1] is a
    b.value[0] = random.Random(1)
    assert other.state_hash() == world.state_hash()


def test_loading_does_not_overwrite_a_component_that_others_share():
    red = Holder("red")
    world = world_with(red, red)
    world.restore(Snapshot.from_bytes(world_with(Holder("blue"), Holder("red")).snapshot().to_bytes(), [Holder]))
    assert values_in(world) == ["blue", "red"] and red.value == "red"


def test_a_cycle_rolls_back_and_is_not_written():
    world = world_with(Holder(ring := []))
    ring.append(ring)
    snapshot = world.snapshot()
    ring.clear()
    world.restore(snapshot)
    assert ring[0] is ring
    with pytest.raises(ep.SceneError, match=r"Holder\.value\[0\].* cycle"):
        snapshot.to_bytes()


def test_a_long_chain_of_components_needs_no_deep_stack():
    links = list(itertools.accumulate(range(2000), lambda ahead, _: Holder(ahead), initial=Holder()))
    world = world_with(*reversed(links))
    assert loaded(world).state_hash() == world.state_hash()


def test_a_restore_that_cannot_copy_a_value_changes_nothing():
    world = world_with(Holder(functools.reduce(lambda inner, _: (inner,), range(5000), ())))
    other = world_with(Holder(1))
    other.spawn(Body())
    before = other.state_hash()
    with pytest.raises(RecursionError):
        other.restore(world.snapshot())
    assert other.state_hash() == before


def test_attributes_beside_the_fields_are_saved_and_no_init_runs():
    @dataclass
    class Fuse:
        length: int = 3
        lit: bool = field(init=False)

        def __post_init__(self):
            self.left = self.length

        @functools.cached_property
        def picture(self):
            return Plain()

    world = world_with(fuse := Fuse())
    fuse.left, fuse.length = 1, 2.5
    before = world.state_hash()
    assert fuse.picture and world.state_hash() == before
    assert vars(loaded(world, [Fuse]).each(Fuse)[0][1][0]) == {"length": 2.5, "left": 1}


@dataclass
class Inventory:
    items: "dict[Stance, list[Key | None]]"


def test_classes_that_annotations_name_need_not_be_given():
    world = world_with(Inventory({Stance.LOW: [Key("a")]}), Holder(Stats(1)))
    assert loaded(world, [Inventory, Holder, Stats]).state_hash() == world.state_hash()
    for given, missing in [([Inventory, Holder], "Stats"), ([Holder, Stats], "Inventory")]:
        with pytest.raises(ep.SceneError, match=f"the class {missing}, which was not given"):
            loaded(world, given)
    for wrong in (Holder, ["Holder"], 3):
        with pytest.raises(ep.InvalidValueError, match="track"):
            loaded(world, wrong)


LATER = [
    make_dataclass(
        "Hero", [("new", list, field(default_factory=list)), ("kept", float, 0), ("age", int, 7)], slots=True
    ),
    attrs.make_class(
        "Hero",
        {
            "kept": attrs.field(),
            "new": attrs.field(factory=list),
            "age": attrs.field(default=attrs.Factory(lambda self: self.kept + 6, takes_self=True)),
        },
    ),
    msgspec.defstruct("Hero", [("kept", int), ("new", list, []), ("age", int, 7)]),
    collections.namedtuple("Hero", "kept new age", defaults=[[], 7]),
]


@pytest.mark.parametrize("later", LATER)
def test_a_field_that_was_added_gets_its_default_and_one_that_was_removed_is_dropped(later):
    earlier = make_dataclass("Hero", [("lost", str), ("kept", int)])
    world = loaded(world_with(earlier("x", 1), earlier("y", 1)), [later])
    first, second = (hero for _, (hero,) in world.each(later))
    assert (first.kept, first.new, first.age) == (1, [], 7) and not hasattr(first, "lost")
    assert first.new is not second.new or isinstance(first, tuple)


@pytest.mark.parametrize(
    ("fields", "message"),
    [([("kept", int), ("new", int)], r"Hero\.new .* default"), ([("kept", str)], r"Hero\.kept .* int")],
)
def test_a_class_that_no_longer_suits_is_refused(fields, message):
    world = world_with(make_dataclass("Hero", [("kept", int)])(1))
    with pytest.raises(ep.SceneError, match=message):
        loaded(world, [make_dataclass("Hero", fields)])


def test_crafted_values_are_refused_or_give_a_working_world():
    world = world_with(*(Holder(make()) for make, _ in WRITABLE), holder := Holder())
    bodies = [world.spawn(Body(), Key("a")) for _ in range(3)]
    holder.value = [bodies[:], holder, world.create_layer("a"), [world.connect(ep.Weld(each, None)) for each in bodies]]
    world.destroy(bodies[1]), world.track(Key)
    home, expected, accepted = world.snapshot(), world.state_hash(), 0
    data = home.to_bytes()[len(codec.seal(b"")) :]
    for seed in range(250):
        rng, payload = random.Random(seed), msgspec.msgpack.decode(data)
        game = payload[-1]["tracked"]
        node, key = rng.choice(list(places_in(rng.choice([game, game[1], game[2], game[2][-4:], game[3], [game[4:]]]))))
        node[key] = mutated(node[key], rng)
        try:
            snapshot = Snapshot.from_bytes(codec.seal(msgspec.msgpack.encode(payload)), CLASSES)
        except ep.SceneError:
            continue
        accepted += 1
        world.restore(snapshot)
        world.step(), world.snapshot()
        world.restore(home)
        assert world.state_hash() == expected
    assert 0 < accepted < 200


def test_what_typing_and_attrs_note_on_an_object_is_no_state():
    @dataclass
    class Stack(Generic[TypeVar("Item")]):
        top: int

    @attrs.frozen(cache_hash=True)
    class Name:
        text: str

    world = world_with(Stack[int](1), name := Name("a"), Holder(ep.Motion.STATIC))
    before, hashed = world.state_hash(), hash(name)
    other = loaded(world, [Stack, Name, Holder])
    assert world.state_hash() == other.state_hash() == before and hash(other.each(Name)[0][1][0]) == hashed
