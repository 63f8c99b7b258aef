"""A self-contained world: drop a ball, read the events and cast a ray. It opens no window."""

from ecs_physics import Body, Box, Circle, LayerMembership, Shape, UserData, World

world = World()
terrain, toys = world.create_layer("terrain"), world.create_layer("toys")

world.spawn(Body("static", position=(0, -0.5)), Shape(Box(20, 1)), LayerMembership(terrain), UserData("floor"))
rubber = Shape(Circle(0.5), restitution=0.5)
ball = world.spawn(Body(position=(0, 5.5)), rubber, LayerMembership(toys), UserData("ball"))

while world.time < 4:
    for contact in world.step().between(toys, terrain).began:
        print(f"{world.time:.2f} s: the ball hits the {contact.b.user_data} at {contact.speed:.1f} m/s")
print(f"The ball rests at y = {ball.position.y:.2f}")

for label, query_filter in [("every layer", None), ("terrain only", terrain)]:
    hit = world.raycast((0, 10), (0, -10), query_filter)
    print(f"A ray down, on {label}, hits the {hit.user_data} after {hit.distance:.1f} m")
