/* What the kernel knows of pymunk's library: a part of what pymunk's cffi declares, and nothing else.
 * Python compares every signature, size and offset listed here with pymunk's before it hands over an address. */
#ifndef ECS_PHYSICS_CHIPMUNK_H
#define ECS_PHYSICS_CHIPMUNK_H

#include <stdint.h>

typedef struct cpSpace cpSpace;
typedef struct cpBody cpBody;
typedef struct cpShape cpShape;
typedef struct cpArbiter cpArbiter;
typedef struct cpConstraint cpConstraint;

typedef struct { double x, y; } cpVect;
typedef struct { double l, b, r, t; } cpBB;
typedef struct { uintptr_t group; unsigned int categories, mask; } cpShapeFilter;
typedef struct { const cpShape *shape; cpVect point, normal; double alpha; } cpSegmentQueryInfo;

typedef struct {
    cpVect r1, r2;
    double unused[3], jnAcc, jtAcc, unused_too[2];
    uintptr_t hash;
} cpContact;

struct cpArbiter {
    double e, unused[3];
    void *data;
    const cpShape *a, *b;
    cpBody *body_a, *body_b;
    void *threads[4];
    int count;
    cpContact *contacts;
    cpVect n;
    void *handlers[4];
    unsigned char swapped;
    unsigned int stamp, state;
    unsigned char processCollision;
};

typedef void (*ArbiterHook)(cpArbiter *, cpSpace *, void *);
typedef struct {
    uintptr_t types[2];
    ArbiterHook beginFunc, preSolveFunc, postSolveFunc, separateFunc;
    void *userData;
} cpCollisionHandler;

enum { CP_ARBITER_STATE_NORMAL = 1, CP_ARBITER_STATE_CACHED = 3 };
#define CP_CONSTANTS(X) X(CP_ARBITER_STATE_NORMAL) X(CP_ARBITER_STATE_CACHED)

#define CP_STRUCTS(X) \
    X(cpVect) X(cpBB) X(cpShapeFilter) X(cpSegmentQueryInfo) X(cpContact) X(cpArbiter) X(cpCollisionHandler)

#define CP_FIELDS(X) \
    X(cpVect, x) X(cpVect, y) X(cpBB, l) X(cpBB, b) X(cpBB, r) X(cpBB, t) \
    X(cpShapeFilter, group) X(cpShapeFilter, categories) X(cpShapeFilter, mask) X(cpSegmentQueryInfo, alpha) \
    X(cpContact, jnAcc) X(cpContact, jtAcc) X(cpContact, hash) \
    X(cpArbiter, e) X(cpArbiter, data) X(cpArbiter, a) X(cpArbiter, b) X(cpArbiter, body_a) X(cpArbiter, body_b) \
    X(cpArbiter, count) X(cpArbiter, contacts) X(cpArbiter, n) X(cpArbiter, swapped) X(cpArbiter, state) \
    X(cpArbiter, processCollision) X(cpCollisionHandler, beginFunc) X(cpCollisionHandler, preSolveFunc) \
    X(cpCollisionHandler, separateFunc) X(cpCollisionHandler, userData)

#define CP_FUNCTIONS(X) \
    X(void, cpSpaceStep, (cpSpace *, double)) \
    X(void *, cpSpaceGetUserData, (const cpSpace *)) \
    X(void, cpSpaceSetUserData, (cpSpace *, void *)) \
    X(cpCollisionHandler *, cpSpaceAddGlobalCollisionHandler, (cpSpace *)) \
    X(cpCollisionHandler *, cpSpaceAddWildcardHandler, (cpSpace *, uintptr_t)) \
    X(void, cpSpaceEachCachedArbiter, (cpSpace *, void (*)(cpArbiter *, void *), void *)) \
    X(void, cpSpaceReindexShapesForBody, (cpSpace *, cpBody *)) \
    X(void, cpSpaceBBQuery, (cpSpace *, cpBB, cpShapeFilter, void (*)(cpShape *, void *), void *)) \
    X(void, cpSpaceSegmentQuery, (cpSpace *, cpVect, cpVect, double, cpShapeFilter, \
                                  void (*)(cpShape *, cpVect, cpVect, double, void *), void *)) \
    X(cpShape *, cpSpaceSegmentQueryFirst, (cpSpace *, cpVect, cpVect, double, cpShapeFilter, cpSegmentQueryInfo *)) \
    X(void, cpSpaceSetShapeIDCounter, (cpSpace *, uintptr_t)) \
    X(cpBody *, cpSpaceAddBody, (cpSpace *, cpBody *)) \
    X(cpShape *, cpSpaceAddShape, (cpSpace *, cpShape *)) \
    X(cpShape *, cpCircleShapeNew, (cpBody *, double, cpVect)) \
    X(cpShape *, cpSegmentShapeNew, (cpBody *, cpVect, cpVect, double)) \
    X(cpShape *, cpPolyShapeNewRaw, (cpBody *, int, const cpVect *, double)) \
    X(void, cpShapeSetUserData, (cpShape *, void *)) \
    X(void, cpShapeSetFriction, (cpShape *, double)) \
    X(void, cpShapeSetSensor, (cpShape *, unsigned char)) \
    X(void, cpShapeSetCollisionType, (cpShape *, uintptr_t)) \
    X(void, cpShapeSetFilter, (cpShape *, cpShapeFilter)) \
    X(cpBody *, cpBodyNew, (double, double)) \
    X(cpBody *, cpBodyNewKinematic, (void)) \
    X(cpBody *, cpBodyNewStatic, (void)) \
    X(void, cpBodySetUserData, (cpBody *, void *)) \
    X(void, cpBodySetCenterOfGravity, (cpBody *, cpVect)) \
    X(cpBody *, cpShapeGetBody, (const cpShape *)) \
    X(cpBB, cpShapeGetBB, (const cpShape *)) \
    X(cpShapeFilter, cpShapeGetFilter, (const cpShape *)) \
    X(uintptr_t, cpShapeGetCollisionType, (const cpShape *)) \
    X(void *, cpShapeGetUserData, (const cpShape *)) \
    X(void *, cpBodyGetUserData, (const cpBody *)) \
    X(cpSpace *, cpBodyGetSpace, (const cpBody *)) \
    X(unsigned char, cpBodyIsSleeping, (const cpBody *)) \
    X(double, cpBodyGetMass, (const cpBody *)) \
    X(cpVect, cpBodyGetCenterOfGravity, (const cpBody *)) \
    X(cpVect, cpBodyGetRotation, (const cpBody *)) \
    X(cpVect, cpBodyGetPosition, (const cpBody *)) \
    X(void, cpBodySetPosition, (cpBody *, cpVect)) \
    X(double, cpBodyGetAngle, (const cpBody *)) \
    X(void, cpBodySetAngle, (cpBody *, double)) \
    X(cpVect, cpBodyGetVelocity, (const cpBody *)) \
    X(void, cpBodySetVelocity, (cpBody *, cpVect)) \
    X(double, cpBodyGetAngularVelocity, (const cpBody *)) \
    X(void, cpBodySetAngularVelocity, (cpBody *, double)) \
    X(cpVect, cpBodyGetForce, (const cpBody *)) \
    X(void, cpBodySetForce, (cpBody *, cpVect)) \
    X(double, cpBodyGetTorque, (const cpBody *)) \
    X(void, cpBodySetTorque, (cpBody *, double)) \
    X(cpVect, cpBodyGetVelocityAtWorldPoint, (const cpBody *, cpVect)) \
    X(void, cpBodyUpdatePosition, (cpBody *, double)) \
    X(void, cpBodyUpdateVelocity, (cpBody *, cpVect, double, double)) \
    X(void, cpBodySetPositionUpdateFunc, (cpBody *, void (*)(cpBody *, double))) \
    X(void, cpBodySetVelocityUpdateFunc, (cpBody *, void (*)(cpBody *, cpVect, double, double))) \
    X(void, cpBodyEachArbiter, (cpBody *, void (*)(cpBody *, cpArbiter *, void *), void *)) \
    X(double, cpConstraintGetImpulse, (cpConstraint *)) \
    X(void *, cpConstraintGetUserData, (const cpConstraint *)) \
    X(void, cpConstraintSetPostSolveFunc, (cpConstraint *, void (*)(cpConstraint *, cpSpace *))) \
    X(cpVect, cpArbiterGetPointA, (const cpArbiter *, int)) \
    X(cpVect, cpArbiterGetPointB, (const cpArbiter *, int))

#define CP_DECLARE(result, name, arguments) extern result (*name) arguments;
CP_FUNCTIONS(CP_DECLARE)

#endif
