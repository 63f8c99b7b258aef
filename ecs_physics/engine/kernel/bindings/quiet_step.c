/* The short way through a step of a small world in which only the engine has work. See `fields.h`, and `QuietStep` in
 * `engine/quick.py` for the argument. `Stepper._run` and `Stepper._step` are its reference. */
#include "bindings/fields.h"
#include "bindings/kernel_type.h"
#include "scratch.h"

enum { BARS, STEPPER, GATE, SPACE, LOG, BODIES, CLOCK, NO_EVENTS, PART_COUNT };

#define FIELDS(X) \
    X(STEPPER, running) X(LOG, returned) X(GATE, lock) X(GATE, busy) X(SPACE, kernel) X(SPACE, settings) \
    X(SPACE, has_loads) X(LOG, last_stepped_id) X(BODIES, last_id) X(CLOCK, time) X(CLOCK, time_error) \
    X(CLOCK, step_count)
#define DECLARE_FIELD(part, name) Field name;

static struct {
    FIELDS(DECLARE_FIELD)
} fields;

/* One field of one of the parts, whose classes have been checked. It is NULL if it is unset. */
#define FIELD(part, name) (*place_of_field(parts[part], fields.name))
#define SET_FIELD(part, name, value) set_field(parts[part], fields.name, value)

static PyObject *classes[PART_COUNT], *acquire_name, *release_name, *dt_name;
static FieldList events_fields;
static descrgetfunc read_slot;

PyObject *describe_steps(PyObject *module, Arguments arguments, Py_ssize_t given)
{
    if (given != PART_COUNT || classes[BARS]) {
        return classes[BARS] ? NONE : PyErr_Format(PyExc_TypeError, "describe_steps takes a class for each part");
    }
#define FIND_FIELD(part, name) find_field(arguments[part], #name, &fields.name) &&
    int has_all = FIELDS(FIND_FIELD) list_fields(arguments[NO_EVENTS], &events_fields) &&
                  (acquire_name = PyUnicode_InternFromString("acquire")) &&
                  (release_name = PyUnicode_InternFromString("release")) &&
                  (dt_name = PyUnicode_InternFromString("dt"));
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

/* As `Stepper._finish` does for a step without events. Returns 0 after an exception. */
static int finish_quietly(PyObject **parts, double dt, PyObject *number)
{
    double before = PyFloat_AsDouble(FIELD(CLOCK, time));
    double gain = dt - PyFloat_AsDouble(FIELD(CLOCK, time_error));
    double after = before + gain;
    PyObject *time = PyFloat_FromDouble(after), *error = PyFloat_FromDouble((after - before) - gain);
    if (!time || !error) {
        Py_XDECREF(time);
        Py_XDECREF(error);
        return 0;
    }
    SET_FIELD(SPACE, has_loads, Py_NewRef(Py_False));
    SET_FIELD(LOG, last_stepped_id, Py_XNewRef(FIELD(BODIES, last_id)));
    SET_FIELD(CLOCK, time, time);
    SET_FIELD(CLOCK, time_error, error);
    return SET_FIELD(CLOCK, step_count, Py_NewRef(number));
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

static int has_plain_clock(PyObject **parts)
{
    PyObject *time = FIELD(CLOCK, time), *error = FIELD(CLOCK, time_error), *count = FIELD(CLOCK, step_count);
    return time && error && count && PyFloat_CheckExact(time) && PyFloat_CheckExact(error) && PyLong_CheckExact(count);
}

/* Returns True after a quiet step, the `StepLog` after any other, and False if it has taken none. */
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
    /* A step that has failed is undone, and the long way raises the error. */
    PyObject *outcome = world->failed ? Py_NewRef(Py_False) : without_collector(kernel_last_step, kernel, NULL, NULL);
    if (outcome == Py_None) {
        Py_DECREF(outcome);
        outcome = finish_quietly(parts, PyFloat_AsDouble(dt), number) ? Py_NewRef(Py_True) : NULL;
    } else if (outcome && outcome != Py_False && !finish_in_python(parts, dt, number, outcome)) {
        Py_CLEAR(outcome);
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
    PyObject *kernel = Py_NewRef(FIELD(SPACE, kernel)), *dt = PyObject_GetAttr(FIELD(SPACE, settings), dt_name);
    PyObject *outcome = dt ? step_in_turn(parts, (Kernel *)kernel, dt) : NULL;
    Py_DECREF(kernel);
    Py_XDECREF(dt);
    return outcome;
}

static PyObject *step_with_lock(PyObject **parts, PyObject *lock)
{
    PyObject *is_taken = PyObject_CallMethodObjArgs(lock, acquire_name, NULL);
    if (!is_taken) {
        return NULL;
    }
    Py_DECREF(is_taken);
    PyObject *outcome = step_unless_barred(parts), *type = NULL, *error = NULL, *traceback = NULL;
    if (!outcome) {
        PyErr_Fetch(&type, &error, &traceback);
    }
    PyObject *released = PyObject_CallMethodObjArgs(lock, release_name, NULL);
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
    if (!is_whole || !PyTuple_Check(parts[BARS]) || !FIELD(GATE, lock)) {
        return Py_NewRef(Py_False);
    }
    PyObject *lock = Py_NewRef(FIELD(GATE, lock));
    PyObject *outcome = step_with_lock(parts, lock);
    Py_DECREF(lock);
    if (outcome != Py_True) {
        return outcome;
    }
    Py_DECREF(outcome);
    PyObject *events = clone_of(parts[NO_EVENTS], &events_fields);
    if (events) {
        SET_FIELD(LOG, returned, Py_NewRef(events));
    }
    return events;
}
