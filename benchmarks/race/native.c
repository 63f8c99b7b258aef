/* What `engines.py` calls to run a scene on a native build of Box2D. `benchmarks/README.md` says how to build it. */
#include <box2d/box2d.h>
#include <stdio.h>

const char *race_version(void)
{
    static char text[40];
    b2Version version = b2GetVersion();
    snprintf(text, sizeof text, "%d.%d.%d", version.major, version.minor, version.revision);
    return text;
}

uint32_t race_open(float gravity)
{
    b2WorldDef definition = b2DefaultWorldDef();
    definition.gravity = (b2Vec2){0, -gravity};
    definition.enableSleep = false;
    return b2StoreWorldId(b2CreateWorld(&definition));
}

void race_close(uint32_t world)
{
    b2DestroyWorld(b2LoadWorldId(world));
}

typedef struct {
    float x, y, velocity_x, velocity_y;
} Start;

uint64_t race_add_body(uint32_t world, int is_dynamic, int is_bullet, const Start *start)
{
    b2BodyDef definition = b2DefaultBodyDef();
    definition.type = is_dynamic ? b2_dynamicBody : b2_staticBody;
    definition.isBullet = is_bullet;
    definition.position.x = start->x;
    definition.position.y = start->y;
    definition.linearVelocity = (b2Vec2){start->velocity_x, start->velocity_y};
    return b2StoreBodyId(b2CreateBody(b2LoadWorldId(world), &definition));
}

typedef struct {
    float density, friction, restitution;
} Material;

/* One point is a circle, two are a capsule, and more are a convex polygon or a closed chain. */
void race_add_part(uint64_t stored, const b2Vec2 *points, int count, float radius, int is_loop,
                   const Material *material, int group)
{
    b2BodyId body = b2LoadBodyId(stored);
    b2ShapeDef shape = b2DefaultShapeDef();
    shape.density = material->density;
    shape.material.friction = material->friction;
    shape.material.restitution = material->restitution;
    shape.filter.groupIndex = -group;
    if (is_loop) {
        b2ChainDef chain = b2DefaultChainDef();
        chain.isLoop = true;
        chain.points = points;
        chain.count = count;
        chain.materials = &shape.material;
        chain.materialCount = 1;
        b2CreateChain(body, &chain);
    } else if (count == 1) {
        b2CreateCircleShape(body, &shape, &(b2Circle){.center = points[0], .radius = radius});
    } else if (count == 2) {
        b2CreateCapsuleShape(body, &shape, &(b2Capsule){.center1 = points[0], .center2 = points[1], .radius = radius});
    } else {
        b2Hull hull = b2ComputeHull(points, count);
        b2Polygon polygon = b2MakePolygon(&hull, radius);
        b2CreatePolygonShape(body, &shape, &polygon);
    }
}

/* No body is turned at the start. */
static b2Vec2 local_point(b2BodyId body, b2Vec2 point)
{
    return (b2Vec2){point.x - b2Body_GetPosition(body).x, point.y - b2Body_GetPosition(body).y};
}

/* The limits are the lower and the upper, and the motor is its speed and its greatest torque. Either may be NULL. */
void race_add_hinge(uint32_t world, uint64_t parent, uint64_t child, const b2Vec2 *anchor, const float *limits,
                    const float *motor)
{
    b2RevoluteJointDef hinge = b2DefaultRevoluteJointDef();
    hinge.base.bodyIdA = b2LoadBodyId(parent);
    hinge.base.bodyIdB = b2LoadBodyId(child);
    hinge.base.localFrameA.p = local_point(hinge.base.bodyIdA, *anchor);
    hinge.base.localFrameB.p = local_point(hinge.base.bodyIdB, *anchor);
    if (limits) {
        hinge.enableLimit = true;
        hinge.lowerAngle = limits[0];
        hinge.upperAngle = limits[1];
    }
    if (motor) {
        hinge.enableMotor = true;
        hinge.motorSpeed = motor[0];
        hinge.maxMotorTorque = motor[1];
    }
    b2CreateRevoluteJoint(b2LoadWorldId(world), &hinge);
}

void race_run(uint32_t world, int steps, float dt, int substeps)
{
    for (int step = 0; step < steps; step++) {
        b2World_Step(b2LoadWorldId(world), dt, substeps);
    }
}

/* The position and the angle. */
void race_read_pose(uint64_t stored, float *pose)
{
    b2BodyId body = b2LoadBodyId(stored);
    b2Rot rotation = b2Body_GetRotation(body);
    pose[0] = b2Body_GetPosition(body).x;
    pose[1] = b2Body_GetPosition(body).y;
    pose[2] = atan2f(rotation.s, rotation.c);
}
