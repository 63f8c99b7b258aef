/* Writes down which pieces begin and cease to touch, so that Python is entered once a step and not once a contact. */
#include "contacts.h"

#define ONE_WAY_FACING 0.1

typedef struct { int64_t a, b, sensor_part; } Key;

typedef struct {
    Key key;
    int64_t parts_and_layers[4];
    double point_normal_speed[5];
} Touch;

/* The sensor's owner comes first, or else the older body. Returns whether that turns the arbiter's order round. */
static int key_of(const cpArbiter *arbiter, Key *key)
{
    const Piece *a = cpShapeGetUserData(arbiter->a), *b = cpShapeGetUserData(arbiter->b);
    int64_t id_a = (int64_t)cpShapeGetFilter(arbiter->a).group, id_b = (int64_t)cpShapeGetFilter(arbiter->b).group;
    int turn = b->sensor || (!a->sensor && id_b < id_a);
    const Piece *first = turn ? b : a;
    *key = (Key){turn ? id_b : id_a, turn ? id_a : id_b, first->sensor ? (int64_t)first->part : -1};
    return turn;
}

static void log_begin(Kernel *kernel, cpArbiter *arbiter)
{
    const Piece *a = cpShapeGetUserData(arbiter->a), *b = cpShapeGetUserData(arbiter->b);
    Touch *touch = a->sensor && b->sensor ? NULL : list_push(&kernel->began, sizeof *touch);
    if (!touch) return;
    /* Bodies overlap when they are first seen to touch. An immovable one's surface is where they really met. */
    double share = 0.5 + 0.5 * ((cpBodyGetMass(arbiter->body_b) == INFINITY) - (cpBodyGetMass(arbiter->body_a) == INFINITY));
    Vec sum = vec(0, 0);
    double speed = 0;
    for (int i = 0; i < arbiter->count; i++) {
        Vec on_a = cpArbiterGetPointA(arbiter, i), on_b = cpArbiterGetPointB(arbiter, i);
        Vec closing = sub(cpBodyGetVelocityAtWorldPoint(arbiter->body_a, on_a), cpBodyGetVelocityAtWorldPoint(arbiter->body_b, on_b));
        speed = most(speed, dot(closing, arbiter->n));
        sum = add(sum, add(times(on_a, 1 - share), times(on_b, share)));
    }
    if (speed >= kernel->bounce_threshold) arbiter->e = most(a->restitution, b->restitution);
    arbiter->data = (void *)LOGGED;

    int turn = key_of(arbiter, &touch->key);
    Vec point = over(sum, arbiter->count), normal = turn ? negated(arbiter->n) : arbiter->n;
    touch->parts_and_layers[turn] = (int64_t)a->part;
    touch->parts_and_layers[!turn] = (int64_t)b->part;
    touch->parts_and_layers[2 + turn] = layer_number(cpShapeGetFilter(arbiter->a).categories);
    touch->parts_and_layers[2 + !turn] = layer_number(cpShapeGetFilter(arbiter->b).categories);
    memcpy(touch->point_normal_speed, (double[]){point.x, point.y, normal.x, normal.y, speed}, sizeof touch->point_normal_speed);
}

void log_end(Kernel *kernel, const cpArbiter *arbiter)
{
    Key *key = list_push(&kernel->ended, sizeof *key);
    if (key) key_of(arbiter, key);
}

static void on_separate(cpArbiter *arbiter, cpSpace *space, void *kernel)
{
    if (status_of(arbiter) == LOGGED) log_end(kernel, arbiter);
    arbiter->data = NULL;
}

static int faces_its_way(const Placed *placed, Vec normal)
{
    Vec side = placed->piece->one_way;
    return (side.x == 0 && side.y == 0) || dot(turned(side, placed->rotation), normal) > ONE_WAY_FACING;
}

/* Whether the judge would leave a contact that goes on just as it is. */
static int is_square_on(const cpArbiter *arbiter)
{
    Placed a = placed_of(arbiter->a), b = placed_of(arbiter->b);
    if (a.piece->sensor || b.piece->sensor) return 1;
    int on_a = 0, on_b = 0;
    for (int i = 0; i < arbiter->count; i++) {
        on_a = on_a || faces_outward(&a, cpArbiterGetPointA(arbiter, i), arbiter->n);
        on_b = on_b || faces_outward(&b, cpArbiterGetPointB(arbiter, i), negated(arbiter->n));
    }
    return on_a && on_b && faces_its_way(&a, arbiter->n) && faces_its_way(&b, negated(arbiter->n));
}

static int ask_judge(Kernel *kernel, cpArbiter *arbiter)
{
    if (kernel->error[0]) return arbiter->processCollision;
    PyObject *verdict = PyObject_CallFunction(kernel->judge, "K", (unsigned long long)(uintptr_t)arbiter);
    if (!verdict) {
        /* Pymunk's step cannot be left half done, so the exception waits for its end. */
        PyErr_Fetch(&kernel->error[0], &kernel->error[1], &kernel->error[2]);
        return arbiter->processCollision;
    }
    int touching = verdict == Py_True;
    Py_DECREF(verdict);
    return touching;
}

static void on_begin(cpArbiter *arbiter, cpSpace *space, void *kernel)
{
    if (status_of(arbiter) || cpShapeGetCollisionType(arbiter->a) != PLAIN || cpShapeGetCollisionType(arbiter->b) != PLAIN) return;
    if (arbiter->n.x == 0 && arbiter->n.y == 0) ask_judge(kernel, arbiter);
    log_begin(kernel, arbiter);
}

static void on_pre_solve(cpArbiter *arbiter, cpSpace *space, void *kernel)
{
    uintptr_t kind_a = cpShapeGetCollisionType(arbiter->a), kind_b = cpShapeGetCollisionType(arbiter->b);
    if (arbiter->swapped && kind_a != PLAIN) return; /* The second call, for a pair with two such shapes. */
    uintptr_t status = status_of(arbiter);
    if (status == UNSETTLED || (status == LOGGED && kind_a != WATCHED && kind_b != WATCHED && is_square_on(arbiter))) return;
    int touching = ask_judge(kernel, arbiter);
    arbiter->processCollision = (unsigned char)touching;
    if (touching && status != LOGGED) log_begin(kernel, arbiter);
    if (!touching && status == LOGGED) on_separate(arbiter, space, kernel);
}

void hook_contacts(Kernel *kernel)
{
    cpCollisionHandler *handler = cpSpaceAddGlobalCollisionHandler(kernel->space);
    handler->beginFunc = on_begin;
    handler->separateFunc = on_separate;
    handler->userData = kernel;
    for (uintptr_t kind = JUDGED; kind <= WATCHED; kind++) {
        handler = cpSpaceAddWildcardHandler(kernel->space, kind);
        handler->preSolveFunc = on_pre_solve;
        handler->userData = kernel;
    }
}

static PyObject *key_to_python(const void *key) { return tuple_of(key, 3, NULL, 0); }

static PyObject *touch_to_python(const void *item)
{
    const Touch *touch = item;
    PyObject *key = key_to_python(&touch->key), *details = tuple_of(touch->parts_and_layers, 4, touch->point_normal_speed, 5);
    PyObject *pair = key && details ? PyTuple_Pack(2, key, details) : NULL;
    Py_XDECREF(key);
    Py_XDECREF(details);
    return pair;
}

PyObject *take_ends(Kernel *kernel)
{
    PyObject *ended = list_to_python(&kernel->ended, sizeof(Key), key_to_python);
    kernel->ended.count = 0;
    return ended;
}

/* Empties the log into a step's result. Takes over the reference to `runaways`. */
PyObject *take_contacts(Kernel *kernel, PyObject *runaways)
{
    PyObject *began = runaways ? list_to_python(&kernel->began, sizeof(Touch), touch_to_python) : NULL;
    PyObject *ended = began ? take_ends(kernel) : NULL;
    PyObject *result = ended ? PyTuple_Pack(3, began, ended, runaways) : NULL;
    kernel->began.count = 0;
    Py_XDECREF(began);
    Py_XDECREF(ended);
    Py_XDECREF(runaways);
    return result;
}
