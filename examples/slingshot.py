"""A slingshot game: knock the ragdoll off its tower. Hard hits shatter glass, and cut wood in two.

Mouse: pull the sling back, and see where the shot will go.  Click: shoot.  R: restart.
"""

import shapely
import window

from ecs_physics import Body, Box, Capsule, Circle, Hinge, LayerMembership, Polygon, Shape, UserData, Vec2, World
from ecs_physics.draw import View, draw_pygame
from ecs_physics.levels import polygons

SLING, POWER, TOP_SPEED = Vec2(0, 2), 6, 22
# A density in kg/m², and a strength: the sum of impulses, in N s, that breaks a block.
MATERIALS = {"glass": (10, 8), "wood": (20, 200)}
SPLINTER = 0.05  # A smaller piece, in m², is gone.
# A limb's parent, the joint that it hangs from, its far end and its radius.
LIMBS = [
    (None, (0, 0.6), (0, 1.05), 0.14),
    (0, (0, 1.25), (0, 1.32), 0.14),
    *((0, (side * 0.15, 1.05), (side * 0.4, 0.7), 0.06) for side in (-1, 1)),
    *((0, (side * 0.08, 0.6), (side * 0.3, 0.08), 0.08) for side in (-1, 1)),
]


class Siege:
    def __init__(self):
        self.world = world = World(sleep=True, hit_threshold=2)  # A slower impact, in m/s, does no damage.
        layers = {name: LayerMembership(world.create_layer(name)) for name in ("ground", *MATERIALS, "doll", "shot")}
        world.spawn(Body("static", position=(10, -0.5)), Shape(Box(200, 1)), layers["ground"])

        def block(material, position, *size):
            density, strength = MATERIALS[material]
            world.spawn(
                Body(position=position), Shape(Box(*size), density=density), layers[material], UserData(strength)
            )

        block("glass", (10, 2), 0.3, 4)
        for x, storeys in [(15, 2), (19, 3)]:
            for floor in (2.3 * storey for storey in range(storeys)):
                block("wood", (x - 1, floor + 1), 0.3, 2)
                block("wood", (x + 1, floor + 1), 0.3, 2)
                block("wood", (x, floor + 2.15), 2.6, 0.3)

        self.limbs, feet = [], Vec2(15, 4.6)
        for parent, root, tip, radius in LIMBS:
            limb = Body(position=feet, collision_group=1)  # The limbs overlap, and never touch each other.
            self.limbs.append(world.spawn(limb, Shape(Capsule(root, tip, radius), density=10), layers["doll"]))
            if parent is not None:  # A weak brake holds the pose until something hits the doll.
                world.connect(Hinge(limb, self.limbs[parent], feet + root, limits=(-1, 1), motor_speed=0, max_torque=2))
        self.shot = world.spawn(Body(mass=6, enabled=False), Shape(Circle(0.3), rolling_resistance=0.3), layers["shot"])

    def shoot(self, velocity):
        self.shot.position, self.shot.velocity, self.shot.angular_velocity, self.shot.enabled = SLING, velocity, 0, True

    def preview(self, velocity):
        """The shot's path up to the first thing that it hits. The world is left as it was."""
        now, path = self.world.snapshot(), []
        self.shoot(velocity)
        while len(path) < 150 and not (path and self.shot.contacts):
            self.world.step()
            path.append(self.shot.position)
        self.world.restore(now)
        return path

    def take_damage(self, events):
        """Return the materials of the blocks that broke."""
        broken = []
        for contact in events.hits:
            for block, other, velocity in [
                (contact.a, contact.b, contact.velocity_b),
                (contact.b, contact.a, contact.velocity_a),
            ]:
                if block.alive and block.layer.name in MATERIALS:
                    block.user_data -= contact.impulse
                    if block.user_data <= 0:
                        broken.append(block.layer.name)
                        if block.layer.name == "wood":
                            self.cut(block, contact.point, contact.normal)
                        elif other is self.shot:
                            other.velocity = 0.9 * velocity  # Nearly what it had before the impact.
                        self.world.destroy(block)
        return broken

    def cut(self, block, point, direction):
        """Spawn the pieces of a block on either side of a line, which is moved a little inwards if it only grazes."""
        whole = shapely.geometry.shape(block.shape.parts[0])
        on_line = block.to_local(point).interpolate_to(whole.centroid.coords[0], 0.3)
        along = direction.rotated(-block.angle) * 9
        side = shapely.LineString([on_line - along, on_line + along]).buffer(9, single_sided=True)
        for piece in (piece for half in (whole & side, whole - side) for piece in polygons(half)):
            if piece.area > SPLINTER:
                body = Body(position=block.position, angle=block.angle, angular_velocity=block.angular_velocity)
                self.world.spawn(
                    body, block.shape.replace(parts=piece), LayerMembership(block.layer), UserData(MATERIALS["wood"][1])
                )
                body.velocity = block.velocity_at(body.to_world(body.center_of_mass))

    def doll_is_down(self):
        return self.limbs[0].bounds.bottom < 3


def run_headless():
    siege, velocity = Siege(), (20, 3.5)
    broken = siege.take_damage(siege.world.step(count=300))
    print(f"Left alone: {len(broken)} blocks broken, the doll is {'down' if siege.doll_is_down() else 'up'}")
    path, flown = siege.preview(velocity), []
    siege.shoot(velocity)
    for _ in range(300):
        broken += siege.take_damage(siege.world.step())
        flown.append(siege.shot.position)
    kept = flown[: len(path)] == path
    print(f"The preview ends at x = {path[-1].x:.1f}, and the shot {'kept to' if kept else 'left'} it")
    print(f"The shot broke {', '.join(broken)}, and got to x = {max(point.x for point in flown):.1f}")
    pieces = sum(isinstance(body.shape.parts[0], Polygon) for body in siege.world.bodies)
    print(f"The doll is {'down' if siege.doll_is_down() else 'up'}, among {pieces} pieces of wood")


def play():
    app = window.Window("Slingshot", (1120, 520))
    siege, view = Siege(), View((-5, -1, 23, 12), size=app.screen.size)
    for elapsed in app.frames(60):
        if "r" in app.pressed:
            siege = Siege()
        pull = SLING - view.to_world(app.mouse)
        velocity = pull.normalized() * min(POWER * pull.length, TOP_SPEED)
        if "click" in app.pressed:
            siege.shoot(velocity)
        siege.take_damage(siege.world.advance(elapsed))

        draw_pygame(app.screen, siege.world, view, contacts=False)
        app.pygame.draw.line(app.screen, "sienna", *map(view.to_screen, (SLING, SLING - velocity / POWER)), 4)
        for point in siege.preview(velocity)[::3]:
            app.pygame.draw.circle(app.screen, "sienna", view.to_screen(point), 3)
        app.say("The doll is down!    R: restart" if siege.doll_is_down() else "Mouse: pull back    Click: shoot")


if __name__ == "__main__":
    window.main(__doc__, play, run_headless)
