"""Each copy's own shapes, masses, materials and options for the bodies that are not static.

Every change does in the copies' rows what `Rigid.change` does in a world's. It is prepared first, and what that returns
does no harm if it is run twice.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecs_physics.arrays.batch.state import BatchState
from ecs_physics.components.body_options import GREATEST_MOMENT, LEAST_MOMENT, LIGHTEST, BodyOptions
from ecs_physics.components.joints.drag import Drag, default_pull
from ecs_physics.components.joints.joint import JOINT_KINDS
from ecs_physics.components.shape import with_material
from ecs_physics.core.vectors import Floats
from ecs_physics.engine import access
from ecs_physics.engine.inertia import Inertia
from ecs_physics.engine.joints import forget_forces
from ecs_physics.engine.layout import DYNAMIC, NO_BODY
from ecs_physics.engine.protocol import Flags
from ecs_physics.engine.tables import Slots, Table
from ecs_physics.systems.joints import JointSystem

MATERIALS = "friction", "restitution"
KEPT_OPTIONS = "linear_damping", "angular_damping", "fixed_rotation"
"""The fields of a body's row that `reset` can keep."""

Change = Callable[[], None]


class Masses(NamedTuple):
    """What `BodyOptions.dynamics` gives, for many bodies."""

    mass: Floats
    moment: Floats
    centre: NDArray[np.complex128]


class Cells:
    """Some bodies in some copies. Its arrays have a row for each of those copies, and a column for each body."""

    def __init__(self, batch: BatchState, indices: Slots, slots: Slots) -> None:
        self._batch, self._copies, self._indices, self._slots = batch, batch.copies, indices, slots
        self._at = indices[:, None], self._copies.columns[slots]
        self.traits: Table = self._copies.traits[self._at]

    def field(self, name: str) -> Table:
        """Return one field of the bodies' rows."""
        values: Table = self._copies.bodies[name][self._at]
        return values

    def fact(self, name: str, traits: Table | None = None) -> Table:
        """Return one of the facts about the bodies' forms."""
        values: Table = self._batch.forms.facts[name][(self.traits if traits is None else traits)["form"]]
        return values

    def masses(self, traits: Table | None = None, fixed: Table | None = None) -> Masses:
        """Return how the bodies respond to forces, or would with other traits or another `fixed_rotation`."""
        traits, unit = self.traits if traits is None else traits, self._copies.settings.length_unit
        amount = self.fact("mass", traits)
        mass = np.where(amount != 0, np.maximum(amount / (unit * unit), LIGHTEST), 1.0)
        mass = np.where(np.isnan(traits["mass"]), mass, traits["mass"])
        moment = np.where(np.isnan(traits["moment"]), mass * self._gyration(traits), traits["moment"])
        moment[(self.field("fixed_rotation") if fixed is None else fixed) != 0] = np.inf
        return Masses(mass, moment, np.where(np.isnan(traits["centre"]), self.fact("centre", traits), traits["centre"]))

    def with_masses(self, masses: Floats) -> Change:
        """Prepare what `BodyOptions.with_mass` does."""
        traits, now = self.traits.copy(), self.masses()
        scales = ~np.isnan(traits["moment"]) & np.isfinite(now.moment) & (masses != now.mass)
        traits["mass"] = masses
        traits["moment"][scales] = np.clip(masses * (now.moment / now.mass), LEAST_MOMENT, GREATEST_MOMENT)[scales]
        moment = np.where(np.isnan(traits["moment"]), masses * self._gyration(traits), traits["moment"])
        new = Masses(masses, np.where(np.isfinite(now.moment), moment, np.inf), now.centre)
        changed = (now.mass != new.mass) | (now.moment != new.moment)
        fields = self._inertia(new, changed)
        return lambda: self._write(traits, fields, changed, changed | (masses != self.traits["mass"]))

    def with_material(self, name: str, values: Floats) -> Change:
        """Prepare to give every part of each body a friction or a restitution."""
        traits, of_form, has_shape = self.traits.copy(), self.fact(name), self.traits["form"] != 0
        changed = has_shape & (values != np.where(traits[name] < 0, of_form, traits[name]))
        traits[name] = np.where(has_shape & (values != of_form), values, -1.0)
        return lambda: self._write(traits, {}, changed, has_shape)

    def with_forms(self, numbers: Slots) -> Change:
        """Prepare to give the bodies other forms, with those forms' own materials."""
        traits = self.traits.copy()
        traits["form"], traits["friction"], traits["restitution"] = numbers, -1.0, -1.0
        return self.with_traits(traits, told=True)

    def with_traits(
        self, traits: Table, fields: Mapping[str, Table] | None = None, told: Flags | bool = False
    ) -> Change:
        """Prepare to give the bodies other traits, and other values in some fields of their rows.

        `told` says of which bodies a world would tell the joints, even if their motion stays as it is.
        """
        fields = dict(fields or {})
        old, new = self.masses(), self.masses(traits, fields.get("fixed_rotation"))
        reshaped = self._reshaped(traits)
        changed = reshaped | (old.mass != new.mass) | (old.moment != new.moment) | (old.centre != new.centre)
        for name, values in fields.items():
            changed |= values != self.field(name)
        fields |= self._inertia(new, changed)
        if "fixed_rotation" in fields:
            fields["spin"] = np.where(fields["fixed_rotation"], 0.0, self.field("spin"))
        if "disabled" in fields:
            fields |= self._when_disabled(fields["disabled"] != 0)
        return lambda: self._write(traits, fields, changed, changed | told)

    def _gyration(self, traits: Table) -> Floats:
        gyration, unit = self.fact("gyration", traits), self._copies.settings.length_unit
        return np.where(gyration != 0, gyration, BodyOptions().gyration(Inertia(), unit))

    def _inertia(self, new: Masses, changed: Flags) -> dict[str, Table]:
        """The fields of the bodies' rows that follow from their masses."""
        renewed = changed & (self.field("motion") == DYNAMIC)
        inertia = {"centre": new.centre, "inverse_mass": 1 / new.mass, "inverse_moment": 1 / new.moment}
        fields = {name: np.where(renewed, values, self.field(name)) for name, values in inertia.items()}
        return fields | {"mass": new.mass}

    def _when_disabled(self, disabled: Flags) -> dict[str, Table]:
        ticks = self._copies.worlds["tick"][self._indices, None]
        goes_off = disabled & (self.field("disabled") == 0)
        loads = {name: np.where(disabled, 0, self.field(name)) for name in ("force", "torque")}
        return loads | {"switched_off_at": np.where(goes_off, ticks + 1, self.field("switched_off_at"))}

    def _reshaped(self, traits: Table) -> Flags:
        """Which bodies get a shape that is not equal to the one that they have."""
        old, forms = self.traits, self._batch.forms.all
        other_form, other_material = old["form"] != traits["form"], np.zeros(old.shape, np.bool_)
        has_own = other_material.copy()
        for name in MATERIALS:
            before, after = (np.where(each[name] < 0, self.fact(name, each), each[name]) for each in (old, traits))
            other_material |= (before != after) & ~(np.isnan(before) & np.isnan(after))
            has_own |= (old[name] >= 0) | (traits[name] >= 0)
        reshaped: Flags = other_form | other_material
        # Two forms may differ in nothing but a material that the copy has replaced.
        known: dict[tuple[Any, ...], bool] = {}
        for at in zip(*np.nonzero(other_form & has_own & ~other_material), strict=True):
            pair = old[at].item()[:3], traits[at].item()[:3]
            if pair not in known:
                known[pair] = shape_with(forms[pair[0][0]].shape, *pair[0][1:]) != shape_with(
                    forms[pair[1][0]].shape, *pair[1][1:]
                )
            reshaped[at] = known[pair]
        return reshaped

    def _write(self, traits: Table, fields: dict[str, Table], changed: Flags, told: Flags) -> None:
        copies = self._copies
        picked = np.zeros((self._batch.count, len(self._slots)), np.bool_)
        picked[self._indices] = changed
        if copies.settings.sleep:  # It wakes what lies on the old pieces.
            copies.kernel.edit(access.DISTURB, self._slots, None, None, picked)
        copies.traits[self._at] = traits
        for name, values in fields.items():
            copies.bodies[name][self._at] = values
        copies.kernel.edit(access.DISTURB, self._slots, None, None, picked)
        if copies.joints.size:
            self._tell_joints(told)

    def _tell_joints(self, told: Flags) -> None:
        """Do what `JointSystem.body_changed` does."""
        copies, member_in = self._copies, {slot: member for member, slot in enumerate(self._slots.tolist())}
        gone = told & (self.field("disabled") != 0)
        any_gone = gone.any()
        for joint in self._batch.first.state.record_of(JointSystem).joints.values():
            pulls_by_mass = JOINT_KINDS[joint.tag] is Drag and joint.arguments["max_force"] is None
            if not (pulls_by_mass or any_gone):
                continue
            slots = [slot for end in "ab" if (slot := int(copies.joints[end][0, joint.slot])) != NO_BODY]
            members = [member_in[slot] for slot in slots if slot in member_in]
            if pulls_by_mass and members:
                pull = default_pull(self.field("mass")[:, members[0]], copies.settings.length_unit)
                copies.joints["max_effort"][self._indices, joint.slot] = pull
            if members and len(dormant := self._indices[gone[:, members].any(axis=1)]):
                dormant = dormant[copies.joints["serial"][dormant, joint.slot] > 0]
                forget_forces(copies.joints, copies.constraints, (dormant, joint.slot))
                picked = np.zeros(self._batch.count, np.bool_)
                picked[dormant] = True
                copies.kernel.edit(access.WAKE, np.array(slots, np.int64), None, None, picked)


def shape_with(shape: Any, friction: float, restitution: float) -> Any:
    """Return a shape with a friction and a restitution in every part, where those are not negative."""
    changes = {name: value for name, value in zip(MATERIALS, (friction, restitution), strict=True) if value >= 0}
    return with_material(shape, **changes) if shape and changes else shape
