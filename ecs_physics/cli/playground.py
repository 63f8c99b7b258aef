"""The world that `ecs-physics view` opens when it is given no scene."""

from ecs_physics import (
    Body,
    Box,
    Capsule,
    Circle,
    Geometry,
    Hinge,
    LayerMembership,
    Polygon,
    Rope,
    Shape,
    Spring,
    Triangle,
    World,
)

_PIT = [(-13, -1), (13, -1), (13, 9), (12.5, 9), (12.5, 0), (-12.5, 0), (-12.5, 9), (-13, 9)]


def playground() -> World:
    """Crates under a wrecking ball, balls on a ramp, a paddle wheel, a sensor, and ghosts that only terrain stops."""
    world = World()
    for name in ("terrain", "crates", "balls", "machines", "ghosts", "sensors"):
        world.create_layer(name)
    for name in ("crates", "balls", "machines"):
        world.set_layer_collision(world.layer("ghosts"), world.layer(name), False)

    def put(layer: str, geometry: Geometry, x: float, y: float, density: float = 1.0, bounce: float = 0.0) -> Body:
        body = Body("static" if layer in ("terrain", "sensors") else "dynamic", position=(x, y))
        shape = Shape(geometry, density=density, restitution=bounce, sensor=layer == "sensors")
        return world.spawn(body, shape, LayerMembership(world.layer(layer)))

    put("terrain", Polygon(_PIT), 0, 0)
    put("terrain", Triangle((0, 0), (5, 0), (0, 2)), -12.5, 5)
    put("terrain", Triangle((0, 0), (4, 0), (0, 1.6)), -12.5, 0)
    put("sensors", Box(3, 2), -1.5, 1)
    for row in range(5):
        for column in range(5 - row):
            put("crates", Box(0.9, 0.9), 4.5 + column + row / 2, 0.45 + 0.9 * row)
    for index in range(9):
        put("balls", Circle(0.3 + 0.05 * (index % 3)), -11.8 + index % 3 * 1.1, 8 + index // 3, bounce=0.5)
    for index in range(3):
        put("ghosts", Capsule((-0.3, 0), (0.3, 0), 0.3), 5 + 1.5 * index, 8 + index, bounce=0.6)

    paddle = put("machines", Box(3.6, 0.25), -5.5, 2.1, density=4)
    paddle.shape = Shape(Box(3.6, 0.25), Box(0.25, 3.6), density=4)
    world.connect(Hinge(paddle, None, paddle.position, motor_speed=1.2, max_torque=400))
    wrecker = put("machines", Circle(0.7), -2.5, 9, density=5)
    world.connect(Rope(wrecker, None, wrecker.position, (3.5, 10)))
    weight = put("machines", Box(1, 1), 10.8, 7)
    world.connect(Spring(weight, None, (10.8, 7.5), (10.8, 10), frequency=0.6, damping_ratio=0.02))
    return world
