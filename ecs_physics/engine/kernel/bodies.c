/* The step, and reading and writing many bodies at once. */
#include "kernel.h"

#define RUNAWAY 1e15

enum { POSITION, ANGLE, VELOCITY, ANGULAR_VELOCITY, LOAD, MASS, PLACE, FIELD_COUNT };
static const size_t WIDTHS[FIELD_COUNT] = {2, 1, 2, 1, 3, 1, 2};

static Kernel *kernel_of(const cpBody *body) { return cpSpaceGetUserData(cpBodyGetSpace(body)); }

/* Pymunk calls this for awake bodies only, so static and sleeping ones cost nothing. */
static void move(cpBody *body, double dt)
{
    Kernel *kernel = kernel_of(body);
    Row *row = row_of(kernel, body);
    if (row->stamp != kernel->stamp) {
        row->stamp = kernel->stamp;
        row->previous_position = cpBodyGetPosition(body);
        row->previous_angle = cpBodyGetAngle(body);
    }
    cpBodyUpdatePosition(body, dt);
    cpBody **moved = list_push(&kernel->moved, sizeof body);
    if (moved) *moved = body;
}

/* Pymunk takes one damping for both speeds, and its setters would keep the body awake.
 * So the difference between the two goes in as an acceleration. */
static void accelerate(cpBody *body, cpVect gravity, double unused, double dt)
{
    const Row *row = row_of(kernel_of(body), body);
    double linear = exp(-row->linear_damping * dt), angular = exp(-row->angular_damping * dt);
    Vec drag = times(cpBodyGetVelocity(body), (linear - angular) / dt);
    cpBodyUpdateVelocity(body, add(times(gravity, row->gravity_scale), drag), angular, dt);
}

void hook_body(cpBody *body, const Row *row)
{
    cpBodySetPositionUpdateFunc(body, move);
    if (row->gravity_scale != 1 || row->linear_damping != 0 || row->angular_damping != 0) cpBodySetVelocityUpdateFunc(body, accelerate);
}

METHOD(adopt)
{
    long long slot;
    cpBody *body = PyArg_ParseTuple(arguments, "L", &slot) && is_open(kernel) ? body_in(kernel, slot) : NULL;
    if (!body) return NULL;
    cpBodySetVelocityUpdateFunc(body, cpBodyUpdateVelocity);
    hook_body(body, row_of(kernel, body));
    Py_RETURN_NONE;
}

/* A bad angle makes the position NaN too, so the angle needs no test of its own. */
static int ran_away(const cpBody *body)
{
    Vec p = cpBodyGetPosition(body), v = cpBodyGetVelocity(body);
    return !(fabs(p.x) + fabs(p.y) + fabs(v.x) + fabs(v.y) + fabs(cpBodyGetAngularVelocity(body)) <= RUNAWAY);
}

static PyObject *slot_of(const void *body) { return PyLong_FromVoidPtr(cpBodyGetUserData(*(cpBody *const *)body)); }

METHOD(step)
{
    double dt;
    long long stamp;
    if (!PyArg_ParseTuple(arguments, "dL", &dt, &stamp) || !is_open(kernel)) return NULL;
    kernel->stamp = stamp;
    kernel->moved.count = 0;
    cpSpaceStep(kernel->space, dt);
    if (kernel->error[0]) {
        PyErr_Restore(kernel->error[0], kernel->error[1], kernel->error[2]);
        memset(kernel->error, 0, sizeof kernel->error);
        return NULL;
    }
    cpBody **moved = kernel->moved.items;
    size_t runaways = 0;
    for (size_t i = 0; i < kernel->moved.count; i++)
        if (ran_away(moved[i])) moved[runaways++] = moved[i];
    kernel->moved.count = runaways;
    if (!runaways && !kernel->began.count && !kernel->ended.count) Py_RETURN_NONE;
    return take_contacts(kernel, list_to_python(&kernel->moved, sizeof *moved, slot_of));
}

static void read_field(const Kernel *kernel, cpBody *body, int field, double *values)
{
    Vec pair;
    switch (field) {
    case ANGLE: *values = cpBodyGetAngle(body); return;
    case ANGULAR_VELOCITY: *values = cpBodyGetAngularVelocity(body); return;
    case MASS: *values = cpBodyGetMass(body); return;
    case PLACE:
    case POSITION: pair = cpBodyGetPosition(body); break;
    case VELOCITY: pair = cpBodyGetVelocity(body); break;
    default: pair = cpBodyGetForce(body); values[2] = cpBodyGetTorque(body);
    }
    values[0] = pair.x;
    values[1] = pair.y;
}

static void write_field(const Kernel *kernel, cpBody *body, int field, double *values)
{
    Vec position;
    switch (field) {
    case VELOCITY: cpBodySetVelocity(body, vec(values[0], values[1])); return;
    case ANGULAR_VELOCITY: cpBodySetAngularVelocity(body, *values); return;
    case LOAD: cpBodySetForce(body, vec(values[0], values[1])); cpBodySetTorque(body, values[2]); return;
    case POSITION:
        position = cpBodyGetPosition(body);
        /* Drops the push-out that is pending from the old place. */
        if (position.x != values[0] || position.y != values[1]) cpBodyUpdatePosition(body, 0);
        position = vec(values[0], values[1]);
        break;
    case PLACE: position = vec(values[0], values[1]); break;
    case ANGLE: position = cpBodyGetPosition(body); cpBodySetAngle(body, *values); break;
    default: return;
    }
    /* Setting the angle turns a body about its centre of mass, so the position is set after it. */
    cpBodySetPosition(body, position);
    cpSpaceReindexShapesForBody(kernel->space, body);
}

static PyObject *each_slot(Kernel *kernel, PyObject *arguments, void (*visit)(const Kernel *, cpBody *, int, double *))
{
    int field;
    PyObject *slot_array, *value_array, *result = NULL;
    Py_buffer slots, values;
    if (!PyArg_ParseTuple(arguments, "iOO", &field, &slot_array, &value_array) || !is_open(kernel)) return NULL;
    if (!take_buffer(slot_array, &slots, "lq", 8, 0)) return NULL;
    if (take_buffer(value_array, &values, "d", 8, visit == read_field)) {
        if (field < 0 || field >= FIELD_COUNT || (size_t)values.len != WIDTHS[field] * (size_t)slots.len) {
            PyErr_SetString(PyExc_ValueError, "the values do not fit the field and the slots");
        } else {
            size_t count = (size_t)slots.len / 8, i = 0;
            for (cpBody *body; i < count && (body = body_in(kernel, ((int64_t *)slots.buf)[i])); i++)
                visit(kernel, body, field, (double *)values.buf + WIDTHS[field] * i);
            if (i == count) result = Py_NewRef(Py_None);
        }
        PyBuffer_Release(&values);
    }
    PyBuffer_Release(&slots);
    return result;
}

METHOD(gather) { return each_slot(kernel, arguments, read_field); }
METHOD(scatter) { return each_slot(kernel, arguments, write_field); }
