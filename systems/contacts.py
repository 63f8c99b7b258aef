"""Turns the engine's log of pieces that touch into one `began` and one `ended` for each pair of bodies."""

from collections.abc import Callable, Iterable
from operator import attrgetter

from ecs_physics.components.body import Body
from ecs_physics.core.events import Contact
from ecs_physics.engine.probe import still_overlaps
from ecs_physics.engine.protocol import PairKey, Touch
from ecs_physics.systems.registry import Registry

_key_of = attrgetter("_key")


class ContactTracker:
    """Counts the touching pieces of each pair. It does no work for a contact that merely goes on."""

    def __init__(self, registry: Registry, permits: Callable[[Body, Body, PairKey], bool]) -> None:
        self._registry, self._permits = registry, permits
        self.open: dict[PairKey, Contact] = {}
        """The `began` of each pair that has not had its `ended`."""
        self.waiting: set[PairKey] = set()
        """Pairs that came apart in the last step. They end in the next, unless they touch again."""
        self.reported: dict[PairKey, list[Touch]] = {}
        """What characters and bullets found in the last step, which the engine cannot see."""
        self.rules_changed = False
        """Set when a pair may have been forbidden since the last step, for then its end must not wait."""
        self.pending = False
        """Whether `settle` has anything to do."""
        self._counts: dict[PairKey, int] = {}
        self._begins: list[tuple[PairKey, Touch]] = []
        self._ends: list[PairKey] = []
        self._reports: list[tuple[PairKey, Touch]] = []
        self._by_body: dict[int, set[PairKey]] | None = None
        registry.space.touching = self.open

    def log(self, begins: list[tuple[PairKey, Touch]], ends: list[PairKey]) -> None:
        """Take what the engine logged."""
        self._begins += begins
        self._ends += ends
        self.pending = True

    def report(self, key: PairKey, touch: Touch) -> None:
        """Take a contact that lasts for this step only, unless it is reported again."""
        self._reports.append((key, touch))
        self.pending = True

    def settle(self, step: int) -> tuple[list[Contact], list[Contact]]:
        """The contacts that began and ended in a step."""
        if self._reports or self.reported:
            self._take_reports()
        began, ended = self._open_pairs(step), self._close_pairs(step)
        self.pending = bool(self.waiting or self.reported)
        self.rules_changed = False
        if self._by_body is not None:
            self._index(began, ended)
        return began, ended

    def _take_reports(self) -> None:
        now: dict[PairKey, list[Touch]] = {}
        for key, touch in self._reports:
            now.setdefault(key, []).append(touch)
        self._begins += [(key, touches[0]) for key, touches in now.items() if key not in self.reported]
        self._ends += [key for key in self.reported if key not in now]
        self.reported, self._reports = now, []

    def _open_pairs(self, step: int) -> list[Contact]:
        counts, pairs, began = self._counts, self.open, []
        bodies, layers = self._registry.bodies, self._registry.layers.by_number
        for key, touch in self._begins:
            if key in counts:
                counts[key] += 1
            elif key[0] in bodies and key[1] in bodies:  # An interrupted step leaves its log for the next.
                counts[key] = 1
                pairs[key] = contact = Contact(bodies[key[0]], bodies[key[1]], key, touch, layers, step)
                began.append(contact)
        self._begins = []
        began.sort(key=_key_of)
        return began

    def _close_pairs(self, step: int) -> list[Contact]:
        counts, pairs, parted = self._counts, self.open, set()
        for key in self._ends:
            if key in counts:
                counts[key] = count = counts[key] - 1
                if not count:
                    parted.add(key)
        self._ends = []
        over = [key for key in self.waiting if not counts[key]]
        parted.difference_update(over)
        over += [key for key in parted if (self.rules_changed or key[2] >= 0) and not self._may_wait(key)]
        self.waiting = parted.difference(over)
        ended = []
        for key in sorted(over):
            del counts[key]
            began = pairs.pop(key)
            ended.append(Contact(began.a, began.b, key, began._touch, began._layers, step))
        return ended

    def _may_wait(self, key: PairKey) -> bool:
        """A resting contact can flicker for a step. So can a sensor's, but only as its body is woken."""
        a, b = self.open[key].a, self.open[key].b
        if a._rigid is None or b._rigid is None:
            return False
        if key[2] >= 0 and not (self._registry.space.settings.sleep and still_overlaps(a._rigid, key[2], b._rigid)):
            return False
        return self._permits(a, b, key)

    def recount(self, touching: Iterable[PairKey]) -> None:
        """Start from the pieces that a fresh space has found. Pairs that it has not found part in the next step."""
        self._counts = counts = dict.fromkeys(self.open, 0)
        for key in (*touching, *self.reported):
            if key in counts:
                counts[key] += 1
        self.waiting = {key for key in self.waiting if key in counts and not counts[key]}
        self._ends = [key for key, count in counts.items() if not count and key not in self.waiting]
        counts.update(dict.fromkeys(self._ends, 1))
        self._begins, self._reports, self._by_body = [], [], None
        self.reported = {key: touches for key, touches in self.reported.items() if key in counts}
        self.rules_changed = self.pending = True

    def pairs_of(self, body: Body) -> list[Contact]:
        """The open contacts between a body and other live ones. Only a world that asks keeps an index for it."""
        if self._by_body is None:
            self._by_body = {}
            self._index(self.open.values(), ())
        contacts = [self.open[key] for key in sorted(self._by_body.get(body._id, ()))]
        return [contact for contact in contacts if contact.other(body).alive]

    def _index(self, began: Iterable[Contact], ended: Iterable[Contact]) -> None:
        by_body = self._by_body if self._by_body is not None else {}
        for key in map(_key_of, began):
            for body_id in key[:2]:
                by_body.setdefault(body_id, set()).add(key)
        for key in map(_key_of, ended):
            for body_id in key[:2]:
                by_body[body_id].remove(key)
                if not by_body[body_id]:
                    del by_body[body_id]


def oriented(own_id: int, other_id: int, sensor_parts: tuple[int, int], touch: Touch) -> tuple[PairKey, Touch]:
    """A touch as one body saw it, put in the order of events. `sensor_parts` has -1 for a side that is solid."""
    if sensor_parts[0] >= 0 or (sensor_parts[1] < 0 and own_id < other_id):
        return (own_id, other_id, sensor_parts[0]), touch
    part_a, part_b, layer_a, layer_b, x, y, nx, ny, speed = touch
    return (other_id, own_id, sensor_parts[1]), (part_b, part_a, layer_b, layer_a, x, y, 0.0 - nx, 0.0 - ny, speed)
