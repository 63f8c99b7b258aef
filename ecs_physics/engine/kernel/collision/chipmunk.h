/* What the kernel knows of pymunk's library: a part of what pymunk's cffi declares, and nothing else.
 * Python compares every signature, size and offset listed here with pymunk's before it hands over an address.
 * What the functions must do is checked there too, in engine/chipmunk.py. */
#pragma once

#include "vector.h"

typedef struct cpSpace cpSpace;
typedef struct cpBody cpBody;
typedef struct cpShape cpShape;
typedef struct cpSegmentShape cpSegmentShape;
typedef Vec cpVect;
typedef Box cpBB;

typedef struct {
    uintptr_t group;
    unsigned int categories, mask;
} cpShapeFilter;

#define CP_STRUCTS(X) X(cpVect) X(cpBB) X(cpShapeFilter)
#define CP_FIELDS(X) \
    X(cpVect, x) X(cpVect, y) X(cpBB, l) X(cpBB, b) X(cpBB, r) X(cpBB, t) \
    X(cpShapeFilter, group) X(cpShapeFilter, categories) X(cpShapeFilter, mask)

#define CP_FUNCTIONS(X) \
    X(cpSpace *, cpSpaceNew, (void)) \
    X(void, cpSpaceFree, (cpSpace *)) \
    X(cpBody *, cpSpaceGetStaticBody, (const cpSpace *)) \
    X(cpShape *, cpSpaceAddShape, (cpSpace *, cpShape *)) \
    X(void, cpSpaceRemoveShape, (cpSpace *, cpShape *)) \
    X(void, cpSpaceBBQuery, (cpSpace *, cpBB, cpShapeFilter, void (*)(cpShape *, void *), void *)) \
    X(cpShape *, cpSegmentShapeNew, (cpBody *, cpVect, cpVect, double)) \
    X(void, cpShapeSetUserData, (cpShape *, void *)) \
    X(void *, cpShapeGetUserData, (const cpShape *)) \
    X(void, cpShapeFree, (cpShape *))

/* The addresses are set once, when the module is loaded. */
#define CP_DECLARE(result, name, arguments) extern result (*name) arguments;
CP_FUNCTIONS(CP_DECLARE)
