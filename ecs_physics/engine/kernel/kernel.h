/* The kernel's shared types. `ecs_physics/engine/portable` does all the same in Python, bit for bit. */
#ifndef ECS_PHYSICS_KERNEL_H
#define ECS_PHYSICS_KERNEL_H

#include <Python.h>
#include <stdlib.h>
#include <string.h>

#include "vector.h"

#define LIMIT 1e9
#define SLACK 1e-13 /* Of the coordinates' size: nearer than this counts as touching, or as a tie. */
#define MAX_CORNERS 64

/* A convex piece of a shape, as `model.py` lays it out. The numbers go on with its corners, its rim and its core. */
typedef struct {
    double size, index, part, sensor, restitution, radius, reach, corner_count, own_count, rim_count;
    double friction, kind, core_count; /* What pymunk's shape is made with. */
    Vec one_way; /* Zero if every side is solid. */
    double numbers[];
} Piece;

/* Corners are stored as (point, normal), so each can be read as an edge that ends at the next. */
typedef struct { Vec a, normal, b; } Edge;

static inline const Edge *side_of(const Piece *piece, int i) { return (const Edge *)(piece->numbers + 4 * i); }
static inline const Edge *rim_of(const Piece *piece, int i)
{
    return (const Edge *)(piece->numbers + 4 * (int)piece->corner_count + 2 + 6 * i);
}
static inline int has_seams(const Piece *piece) { return piece->own_count >= 0; }

/* A piece where its body is now. */
typedef struct {
    const Piece *piece;
    const cpBody *body;
    Vec position, rotation;
    uintptr_t id;
    unsigned int layer_bit;
} Placed;

/* One body's row of the table in `table.py`. */
typedef struct {
    uint64_t address;
    int64_t entity, stamp;
    double gravity_scale, linear_damping, angular_damping;
    Vec previous_position;
    double previous_angle;
    int32_t motion, spins;
} Row;

/* A growing array. It uses no Python, because pymunk calls some hooks without the GIL. */
typedef struct {
    void *items;
    size_t count, capacity;
    int failed;
} List;

int list_grow(List *list, size_t item_size);

/* Room for one more item, or NULL. */
static inline void *list_push(List *list, size_t item_size)
{
    if (list->count == list->capacity && !list_grow(list, item_size)) return NULL;
    return (char *)list->items + item_size * list->count++;
}

typedef struct {
    PyObject_HEAD
    cpSpace *space;
    Py_buffer table;
    double bounce_threshold;
    int64_t stamp;
    List moved, began, ended;
    PyObject *judge, *error[3];
    const void *saved;
    size_t saved_count;
} Kernel;

static inline Row *row_of(const Kernel *kernel, const cpBody *body)
{
    return (Row *)kernel->table.buf + (uintptr_t)cpBodyGetUserData(body);
}
static inline size_t row_count(const Kernel *kernel) { return (size_t)kernel->table.len / sizeof(Row); }

static inline Placed placed_of(const cpShape *shape)
{
    const cpBody *body = cpShapeGetBody(shape);
    cpShapeFilter filter = cpShapeGetFilter(shape);
    return (Placed){cpShapeGetUserData(shape), body, cpBodyGetPosition(body), cpBodyGetRotation(body),
                    filter.group, filter.categories};
}

/* A power of two is its own exponent as a double. */
static inline int layer_number(unsigned int bit)
{
    double value = bit;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (int)(bits >> 52) - 1022;
}

/* arguments.c */
PyObject *list_to_python(const List *list, size_t item_size, PyObject *(*convert)(const void *));
PyObject *tuple_of(const int64_t *integers, int integer_count, const double *reals, int real_count);
int take_buffer(PyObject *object, Py_buffer *view, const char *formats, size_t item_size, int writable);
int take_filter(PyObject *mask, PyObject *ignored, cpShapeFilter *filter);
int take_plain_point(PyObject *object, Vec *point);
int is_open(const Kernel *kernel);
cpBody *body_in(const Kernel *kernel, int64_t slot);
const Piece *piece_at(const double *numbers, size_t at, size_t size);
int shapes_in(const Kernel *kernel, cpBB box, cpShapeFilter filter, List *shapes);

/* bodies.c */
void hook_body(cpBody *body, const Row *row);

/* seams.c */
int faces_outward(const Placed *placed, Vec point, Vec normal);

/* contacts.c */
void hook_contacts(Kernel *kernel);
PyObject *take_contacts(Kernel *kernel, PyObject *runaways);

#define METHOD(name) PyObject *kernel_##name(Kernel *kernel, PyObject *arguments)
METHOD(create_body); METHOD(create_shapes);
METHOD(tally); METHOD(adopt); METHOD(step); METHOD(gather); METHOD(scatter);
METHOD(save_contacts); METHOD(load_contacts);
METHOD(raycast_all); METHOD(raycast_many); METHOD(scan);
METHOD(sweep); METHOD(near);
PyObject *kernel_raycast(Kernel *kernel, PyObject *const *arguments, Py_ssize_t count);

#endif
