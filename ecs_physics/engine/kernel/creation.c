/* Making a body and its shapes in one call each, where Python would make a dozen. A restore does little else. */
#include "kernel.h"

enum { STATIC, KINEMATIC, DYNAMIC };

METHOD(create_body)
{
    long long slot, entity;
    Row row = {0};
    double mass, moment, angle, spin;
    Vec centre, position, velocity;
    if (!PyArg_ParseTuple(arguments, "LL(idd(dd)ddd)((dd)d(dd)d)", &slot, &entity, &row.motion, &mass, &moment, &centre.x,
                          &centre.y, &row.gravity_scale, &row.linear_damping, &row.angular_damping, &position.x,
                          &position.y, &angle, &velocity.x, &velocity.y, &spin) ||
        !is_open(kernel))
        return NULL;
    if (slot < 0 || (size_t)slot >= row_count(kernel)) return PyErr_Format(PyExc_IndexError, "the table has no slot %lld", slot);
    cpBody *body = row.motion == DYNAMIC ? cpBodyNew(mass, moment) : row.motion == STATIC ? cpBodyNewStatic() : cpBodyNewKinematic();
    row.address = (uintptr_t)body;
    row.entity = entity;
    row.spins = row.motion != STATIC && moment != INFINITY;
    ((Row *)kernel->table.buf)[slot] = row;
    cpBodySetUserData(body, (void *)(uintptr_t)slot);
    if (row.motion == DYNAMIC) cpBodySetCenterOfGravity(body, centre);
    cpBodySetAngle(body, angle); /* First, because it turns the body about its centre of mass. */
    cpBodySetPosition(body, position);
    if (row.motion != STATIC) cpBodySetVelocity(body, velocity);
    if (row.spins) cpBodySetAngularVelocity(body, spin);
    hook_body(body, &row);
    cpSpaceAddBody(kernel->space, body);
    return PyLong_FromVoidPtr(body);
}

static cpShape *shape_from(const Piece *piece, cpBody *body)
{
    int count = (int)piece->core_count;
    const Vec *core = (const Vec *)((const double *)piece + (size_t)piece->size) - count;
    cpShape *shape = count == 1 ? cpCircleShapeNew(body, piece->radius, core[0])
                   : count == 2 ? cpSegmentShapeNew(body, core[0], core[1], piece->radius)
                                : cpPolyShapeNewRaw(body, count, core, piece->radius);
    cpShapeSetUserData(shape, (void *)piece);
    cpShapeSetFriction(shape, piece->friction);
    cpShapeSetSensor(shape, piece->sensor != 0);
    cpShapeSetCollisionType(shape, (uintptr_t)piece->kind);
    return shape;
}

static PyObject *add_shape(Kernel *kernel, cpBody *body, const Py_buffer *numbers, PyObject *start, PyObject *filters)
{
    size_t at = PyLong_AsSize_t(start), size = (size_t)numbers->len / 8;
    const Piece *piece = PyErr_Occurred() ? NULL : piece_at(numbers->buf, at, size);
    PyObject *chosen = piece ? PyList_GetItem(filters, (Py_ssize_t)piece->part) : NULL;
    unsigned long long group;
    cpShapeFilter filter;
    if (!chosen || !PyArg_ParseTuple(chosen, "KII", &group, &filter.categories, &filter.mask)) return NULL;
    filter.group = (uintptr_t)group;
    cpShape *shape = shape_from(piece, body);
    cpShapeSetFilter(shape, filter);
    cpSpaceAddShape(kernel->space, shape);
    return PyLong_FromVoidPtr(shape);
}

METHOD(create_shapes)
{
    long long slot;
    unsigned long long first_id;
    PyObject *pieces, *starts, *filters;
    Py_buffer numbers;
    if (!PyArg_ParseTuple(arguments, "LKOO!O!", &slot, &first_id, &pieces, &PyList_Type, &starts, &PyList_Type, &filters) ||
        !is_open(kernel))
        return NULL;
    cpBody *body = body_in(kernel, slot);
    if (!body || !take_buffer(pieces, &numbers, "d", 8, 0)) return NULL;
    cpSpaceSetShapeIDCounter(kernel->space, (uintptr_t)first_id);
    PyObject *shapes = PyTuple_New(PyList_Size(starts));
    for (Py_ssize_t i = 0; shapes && i < PyList_Size(starts); i++) {
        PyObject *shape = add_shape(kernel, body, &numbers, PyList_GetItem(starts, i), filters);
        if (!shape || PyTuple_SetItem(shapes, i, shape)) Py_CLEAR(shapes);
    }
    PyBuffer_Release(&numbers);
    return shapes;
}
