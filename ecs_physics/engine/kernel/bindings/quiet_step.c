/* The short way through a step of a small world in which only the engine has work. See `fields.h`, and `QuietStep` in
 * `engine/quick.py` for the argument. `Stepper._run` and `Stepper._step` are its reference. */
#include "bindings/fields.h"
#include "bindings/kernel_type.h"
#include "scratch.h"

enum { BARS, EVENT_BARS, STEPPER, GATE, SPACE, LOG, BODIES, LAYERS, CLOCK, NO_EVENTS, BLANK_STEP, PART_COUNT };

#define KINDS_OF_TOUCH 3 /* A `StepLog` starts with the rows of each. */

#define FIELDS(X) \
    X(STEPPER, running) X(GATE, lock) X(GATE, busy) X(SPACE, kernel) X(SPACE, settings) X(SPACE, has_loads) \
    X(LOG, latest) X(LOG, returned) X(LOG, last_stepped_id) X(BODIES, last_id) X(CLOCK, time) X(CLOCK, time_error) \
    X(CLOCK, step_count) X(NO_EVENTS, _steps) X(BLANK_STEP, rows) X(BLANK_STEP, bodies) X(BLANK_STEP, step) \
    X(BLANK_STEP, hit_speed) X(BLANK_STEP, layers) X(BLANK_STEP, epochs)

#define NAMES(X) X(acquire) X(release) X(dt) X(by_id) X(by_number) X(epochs) X(hit_speed)
#define DECLARE_NAME(name) PyObject *name;

static struct {
    NAMES(DECLARE_NAME)
} names;

#define DECLARE_FIELD(part, name) Field name;

static struct {
    FIELDS(DECLARE_FIELD)
} fields;

/* One field of one of the parts, whose classes have been checked. It is NULL if it is unset. */
#define FIELD(part, name) (*place_of_field(parts[part], fields.name))
#define SET_FIELD(part, name, value) set_field(parts[part], fields.name, value)

static PyObject *classes[PART_COUNT];
static FieldList events_fields, step_fields;
static descrgetfunc read_slot;

PyObject *describe_steps(PyObject *module, Arguments arguments, Py_ssize_t given)
{
    if (given != PART_COUNT || classes[BARS]) {
        return classes[BARS] ? NONE : PyErr_Format(PyExc_TypeError, "describe_steps takes a class for each part");
    }
#define FIND_FIELD(part, name) find_field(arguments[part], #name, &fields.name) &&
#define INTERN(name) (names.name = PyUnicode_InternFromString(#name)) &&
    int has_all = FIELDS(FIND_FIELD) NAMES(INTERN) list_fields(arguments[NO_EVENTS], &events_fields) &&
                  list_fields(arguments[BLANK_STEP], &step_fields);
    if (!has_all) {
        return NULL;
    }
    read_slot = PyType_GetSlot(&PyMemberDescr_Type, Py_tp_descr_get);
    for (int i = 0; i < PART_COUNT; i++) {
        classes[i] = Py_NewRef(arguments[i]);
    }
    return NONE;
}

/* The bars are objects, each followed by one of its class's slots, or by None if it counts itself. Returns -1 after an
 * exception. */
static int is_barred(PyObject *bars)
{
    int barred = 0;
    for (Py_ssize_t i = 0; !barred && i + 1 < Py_SIZE(bars); i += 2) {
        PyObject *owner = PyTuple_GetItem(bars, i), *slot = PyTuple_GetItem(bars, i + 1);
        PyObject *value = Py_TYPE(slot) == &PyMemberDescr_Type ? read_slot(slot, owner, NULL) : Py_NewRef(owner);
        barred = !value ? -1 : value == Py_False || value == Py_None ? 0 : PyObject_IsTrue(value);
        Py_XDECREF(value);
    }
    return barred;
}

/* The `StepEvents` that `EventLog.record` would make of a `StepLog` with no broken joint, in a world with no grid. */
static PyObject *record_step(PyObject **parts, Kernel *kernel, PyObject *outcome, PyObject *number)
{
    PyObject *alive = PyObject_GetAttr(parts[BODIES], names.by_id), *bodies[KINDS_OF_TOUCH];
    int is_whole = alive != NULL;
    for (int kind = 0; kind < KINDS_OF_TOUCH; kind++) {
        Call call;
        begin_call(&call);
        PyObject *arguments[] = {PyTuple_GetItem(outcome, kind), alive, alive};
        bodies[kind] = is_whole ? kernel_owners_of(kernel, &call, arguments) : NULL;
        is_whole = bodies[kind] != NULL;
    }
    Py_XDECREF(alive);
    PyObject *all_bodies = tuple_from(bodies, KINDS_OF_TOUCH);
    PyObject *step = all_bodies ? clone_of(parts[BLANK_STEP], &step_fields) : NULL;
    is_whole = step && set_field(step, fields.bodies, Py_NewRef(all_bodies)) &&
               set_field(step, fields.rows, PyTuple_GetSlice(outcome, 0, KINDS_OF_TOUCH)) &&
               set_field(step, fields.step, Py_NewRef(number)) &&
               set_field(step, fields.hit_speed, PyObject_GetAttr(parts[SPACE], names.hit_speed)) &&
               set_field(step, fields.layers, PyObject_GetAttr(parts[LAYERS], names.by_number)) &&
               set_field(step, fields.epochs, PyObject_GetAttr(parts[LAYERS], names.epochs));
    Py_XDECREF(all_bodies);
    if (!is_whole) {
        Py_CLEAR(step);
    }
    return step;
}

/* As `events_of`, for one `StepEvents` or for None. */
static PyObject *events_of(PyObject **parts, PyObject *step)
{
    PyObject *events = clone_of(parts[NO_EVENTS], &events_fields);
    if (events && step != Py_None && !set_field(events, fields._steps, Py_BuildValue("[O]", step))) {
        Py_CLEAR(events);
    }
    return events;
}

/* Does what `Stepper._finish` and the end of `Stepper._run` would, and returns the `Events`. After an exception it has
 * changed nothing. It runs no Python, as long as the caller holds what the log had. */
static PyObject *finish_in_place(PyObject **parts, Kernel *kernel, PyObject *outcome, double dt, PyObject *number)
{
    double before = PyFloat_AsDouble(FIELD(CLOCK, time));
    double gain = dt - PyFloat_AsDouble(FIELD(CLOCK, time_error));
    double after = before + gain;
    PyObject *step = outcome == Py_None ? NONE : record_step(parts, kernel, outcome, number);
    PyObject *time = step ? PyFloat_FromDouble(after) : NULL;
    PyObject *error = time ? PyFloat_FromDouble((after - before) - gain) : NULL;
    PyObject *events = error ? events_of(parts, step) : NULL;
    if (!events) {
        Py_XDECREF(step);
        Py_XDECREF(time);
        Py_XDECREF(error);
        return NULL;
    }
    SET_FIELD(SPACE, has_loads, Py_NewRef(Py_False));
    SET_FIELD(LOG, last_stepped_id, Py_XNewRef(FIELD(BODIES, last_id)));
    SET_FIELD(LOG, latest, step);
    SET_FIELD(LOG, returned, Py_NewRef(events));
    SET_FIELD(CLOCK, time, time);
    SET_FIELD(CLOCK, time_error, error);
    SET_FIELD(CLOCK, step_count, Py_NewRef(number));
    return events;
}

static void set_busy(PyObject **parts, PyObject *flag)
{
    SET_FIELD(STEPPER, running, Py_NewRef(flag));
    SET_FIELD(GATE, busy, Py_NewRef(flag));
}

/* Calls `Stepper._finish` as `atomically` would. Returns 0 after an exception. */
static int finish_in_python(PyObject **parts, PyObject *dt, PyObject *number, PyObject *outcome)
{
    PyObject *type = NULL, *error = NULL, *traceback = NULL, *result;
    set_busy(parts, Py_True);
    while (!(result = PyObject_CallMethod(parts[STEPPER], "_finish", "OOO", dt, number, outcome))) {
        if (!type) {
            PyErr_Fetch(&type, &error, &traceback);
        } else {
            int is_interrupt = PyErr_ExceptionMatches(PyExc_KeyboardInterrupt);
            PyErr_Clear();
            if (!is_interrupt) {
                break;
            }
        }
    }
    Py_XDECREF(result);
    set_busy(parts, Py_False);
    PyErr_Restore(type, error, traceback);
    return !type;
}

INLINE int has_only_touches(const World *world)
{
    return !world->events.broken.count && !world->events.runaways.count;
}

static int has_plain_clock(PyObject **parts)
{
    PyObject *time = FIELD(CLOCK, time), *error = FIELD(CLOCK, time_error), *count = FIELD(CLOCK, step_count);
    return time && error && count && PyFloat_CheckExact(time) && PyFloat_CheckExact(error) && PyLong_CheckExact(count);
}

/* Returns the `Events`, or the `StepLog` if Python has finished the step, or False if it has taken none. */
static PyObject *step_in_turn(PyObject **parts, Kernel *kernel, PyObject *dt)
{
    World *world = &kernel->world;
    if (!PyFloat_CheckExact(dt) || !has_plain_clock(parts) || !world->settings || kernel->is_stepping ||
        is_large_step(world)) {
        return Py_NewRef(Py_False);
    }
    PyObject *number = PyLong_FromLongLong(PyLong_AsLongLong(FIELD(CLOCK, step_count)) + 1);
    if (!number || PyErr_Occurred()) {
        Py_XDECREF(number);
        return NULL;
    }
    world->failed = 0;
    trim_scratch(world);
    step_world(world, PyFloat_AsDouble(dt));
    /* Any new object may set the collector off, whose finalizers must not see a step that is half taken up. */
    int was_on = PyGC_Disable();
    /* A step that has failed is undone, and the long way raises the error. */
    PyObject *outcome = world->failed ? Py_NewRef(Py_False) : kernel_last_step(kernel, NULL, NULL), *events = NULL;
    int is_taken = outcome && outcome != Py_False;
    if (outcome == Py_None || (is_taken && has_only_touches(world) && !is_barred(parts[EVENT_BARS]))) {
        events = finish_in_place(parts, kernel, outcome, PyFloat_AsDouble(dt), number);
    }
    if (was_on) {
        PyGC_Enable();
    }
    if (events) {
        Py_DECREF(outcome);
        outcome = events;
    } else if (is_taken) {
        PyErr_Clear(); /* Python meets any lack of memory again, and raises that itself. */
        if (!finish_in_python(parts, dt, number, outcome)) {
            Py_CLEAR(outcome);
        }
    }
    Py_DECREF(number);
    return outcome;
}

/* As `step_in_turn`, for a caller that holds the lock. */
static PyObject *step_unless_barred(PyObject **parts)
{
    int barred = is_barred(parts[BARS]);
    if (barred || !FIELD(SPACE, kernel) || !is_kernel(FIELD(SPACE, kernel)) || !FIELD(SPACE, settings)) {
        return barred < 0 ? NULL : Py_NewRef(Py_False);
    }
    PyObject *kernel = Py_NewRef(FIELD(SPACE, kernel)), *dt = PyObject_GetAttr(FIELD(SPACE, settings), names.dt);
    PyObject *outcome = dt ? step_in_turn(parts, (Kernel *)kernel, dt) : NULL;
    Py_DECREF(kernel);
    Py_XDECREF(dt);
    return outcome;
}

/* It gives `held` a reference to each of the two things that the log has of the last call. */
static PyObject *step_with_lock(PyObject **parts, PyObject *lock, PyObject **held)
{
    PyObject *is_taken = PyObject_CallMethodObjArgs(lock, names.acquire, NULL);
    if (!is_taken) {
        return NULL;
    }
    Py_DECREF(is_taken);
    held[0] = Py_XNewRef(FIELD(LOG, latest));
    held[1] = Py_XNewRef(FIELD(LOG, returned));
    PyObject *outcome = step_unless_barred(parts), *type = NULL, *error = NULL, *traceback = NULL;
    if (!outcome) {
        PyErr_Fetch(&type, &error, &traceback);
    }
    PyObject *released = PyObject_CallMethodObjArgs(lock, names.release, NULL);
    if (!outcome || !released) {
        PyErr_Restore(type, error, traceback);
    }
    Py_XDECREF(released);
    return outcome;
}

PyObject *step_quietly(PyObject *module, PyObject *given)
{
    PyObject *parts[PART_COUNT];
    int is_whole = PyTuple_Check(given) && Py_SIZE(given) == PART_COUNT;
    for (int i = 0; is_whole && i < PART_COUNT; i++) {
        parts[i] = PyTuple_GetItem(given, i);
        is_whole = (PyObject *)Py_TYPE(parts[i]) == classes[i];
    }
    if (!is_whole || !PyTuple_Check(parts[BARS]) || !PyTuple_Check(parts[EVENT_BARS]) || !FIELD(GATE, lock)) {
        return Py_NewRef(Py_False);
    }
    /* To let go of the last events may run finalizers, so that comes after all else. */
    PyObject *held[] = {Py_NewRef(FIELD(GATE, lock)), NULL, NULL};
    PyObject *outcome = step_with_lock(parts, held[0], held + 1);
    for (int i = 0; i < LENGTH_OF(held); i++) {
        Py_XDECREF(held[i]);
    }
    return outcome;
}
