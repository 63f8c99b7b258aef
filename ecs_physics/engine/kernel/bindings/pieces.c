/* The methods that give a body its pieces. Its colliders point into Python's bytes, which `models` keeps alive. */
#include "bindings/kernel_type.h"

#include "colliders.h"
#include "collision/broadphase.h"
#include "dynamics/sleep.h"

static int is_layer(int64_t number)
{
    return number >= 1 && number <= LAYER_COUNT;
}

static int can_have_pieces(const BodyRow *body)
{
    return body->id > 0 && is_layer(body->layer) && body->motion >= STATIC && body->motion <= DYNAMIC;
}

/* Moves the colliders of the sensor parts that have layers of their own, and tells the trees the sensors' layers. */
static void set_sensor_layers(World *world, Call *call, int slot, PyObject *layers)
{
    BodyCache *cache = &world->caches.items[slot];
    for (int i = 0; i < cache->collider_count; i++) {
        int index = colliders_of(cache)[i];
        Collider *collider = &world->colliders.items[index];
        if (!collider->piece->sensor) {
            continue;
        }
        int part = collider->piece->part;
        int64_t layer = part < PyTuple_Size(layers) ? take_integer(call, PyTuple_GetItem(layers, part)) : 0;
        if (is_layer(layer)) {
            collider->layer = (int)layer;
            collider->layer_bit = 1u << (layer - 1);
        }
        int tree = world->forest.leaves.items[index].tree;
        world->forest.trees[tree].layers |= collider->layer_bit;
        give_badge(world, index);
    }
}

/* The arguments of `set_pieces` that many bodies can share. */
typedef struct {
    PyObject *bytes, *sensor_layers;
    Pieces pieces;
} Model;

static Model take_model(Call *call, PyObject *bytes, PyObject *sensor_layers)
{
    if (!PyTuple_Check(sensor_layers)) {
        refuse(call, PyExc_ValueError, "the sensors' layers must be a tuple");
    }
    return (Model){.bytes = bytes, .sensor_layers = sensor_layers, .pieces = take_pieces(call, bytes)};
}

static void give_model(Kernel *kernel, Call *call, int slot, int64_t entity, const Model *model)
{
    World *world = &kernel->world;
    if (model->pieces.count && !can_have_pieces(&world->bodies[slot])) {
        refuse(call, PyExc_ValueError, "the slot holds no body that can have these pieces");
    }
    /* Its place is made first, so that keeping the bytes cannot fail once the colliders point into them. */
    while (!call->failed && PyList_Size(kernel->models) <= slot) {
        call->failed = PyList_Append(kernel->models, Py_None) < 0;
    }
    if (call->failed || !set_pieces(world, slot, model->pieces.first, model->pieces.count)) {
        refuse(call, PyExc_MemoryError, "there is no room for the pieces");
        return;
    }
    PyList_SetItem(kernel->models, slot, Py_NewRef(model->bytes));
    world->notes.items[slot].entity = entity;
    set_sensor_layers(world, call, slot, model->sensor_layers);
}

PyObject *kernel_set_pieces(Kernel *kernel, Call *call, Arguments arguments)
{
    int slot = take_slot(call, arguments[0], &kernel->world);
    int64_t entity = take_integer(call, arguments[1]);
    Model model = take_model(call, arguments[2], arguments[3]);
    if (!call->failed) {
        give_model(kernel, call, slot, entity, &model);
    }
    return call->failed ? NULL : unless_failed(&kernel->world, NONE);
}

PyObject *kernel_share_pieces(Kernel *kernel, Call *call, Arguments arguments)
{
    Members members = take_members(call, arguments[0], (size_t)kernel->world.slot_count);
    const int64_t *entities = take_array(call, arguments[1], sizeof(int64_t), members.count, READABLE);
    Model model = take_model(call, arguments[2], arguments[3]);
    for (size_t i = 0; !call->failed && i < members.count; i++) {
        give_model(kernel, call, (int)members.slots[i], entities[i], &model);
    }
    return call->failed ? NULL : unless_failed(&kernel->world, NONE);
}

/* The dict that keeps a body's bytes alive once it has several, as a borrowed reference. The first bytes are under
 * None. */
static PyObject *ranges_of(Kernel *kernel, int slot)
{
    PyObject *kept = PyList_GetItem(kernel->models, slot);
    if (!kept || PyDict_Check(kept)) {
        return kept;
    }
    PyObject *ranges = Py_BuildValue("{OO}", Py_None, kept);
    if (ranges) {
        PyList_SetItem(kernel->models, slot, ranges);
    }
    return ranges;
}

/* Returns the key of a range, and sees to it that the dict has that key. Setting its value then cannot fail. */
static PyObject *reserve_range(PyObject *ranges, int64_t start, int64_t end)
{
    PyObject *key = Py_BuildValue("LL", (long long)start, (long long)end);
    if (key && !PyDict_GetItem(ranges, key) && PyDict_SetItem(ranges, key, Py_None) < 0) {
        Py_CLEAR(key);
    }
    return key;
}

/* Whether the pieces' indices count up from `start`, and stay before `end`. */
static int are_in_range(Pieces pieces, int64_t start, int64_t end)
{
    if (start < 0 || end < start || end - start < pieces.count) {
        return 0;
    }
    const PieceRow *piece = pieces.first;
    for (int i = 0; i < pieces.count; i++) {
        if (piece->index != start + i) {
            return 0;
        }
        piece = piece_after(piece);
    }
    return 1;
}

PyObject *kernel_replace_pieces(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    int slot = take_slot(call, arguments[0], world);
    int64_t start = take_integer(call, arguments[1]);
    int64_t end = take_integer(call, arguments[2]);
    PyObject *model = arguments[3];
    Pieces pieces = take_pieces(call, model);
    if (call->failed) {
        return NULL;
    }
    if (!are_in_range(pieces, start, end)) {
        return PyErr_Format(PyExc_ValueError, "the pieces are not in the range");
    }
    update_caches(world);
    PyObject *ranges = ranges_of(kernel, slot);
    PyObject *key = ranges ? reserve_range(ranges, start, end) : NULL;
    if (!key) {
        return NULL;
    }
    int low = place_of_piece(world, slot, start);
    int high = place_of_piece(world, slot, end);
    int is_replaced = replace_pieces(world, slot, low, high, pieces.first, pieces.count);
    if (is_replaced) {
        world->queries.still.has_changed |= !is_terrain(world, &world->caches.items[slot]);
        PyDict_SetItem(ranges, key, model);
    }
    Py_DECREF(key);
    return unless_failed(world, PyBool_FromLong(is_replaced));
}

PyObject *kernel_wake_near_pieces(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    int slot = take_slot(call, arguments[0], world);
    int64_t start = take_integer(call, arguments[1]);
    int64_t end = take_integer(call, arguments[2]);
    if (call->failed) {
        return NULL;
    }
    update_caches(world);
    wake_near(world, slot, place_of_piece(world, slot, start), place_of_piece(world, slot, end));
    return unless_failed(world, NONE);
}

PyObject *kernel_mark_disturbed(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    int slot = take_slot(call, arguments[0], world);
    if (call->failed) {
        return NULL;
    }
    world->bodies[slot].disturbed_at = world->settings->tick;
    world->settings->disturbed_at = world->settings->tick;
    return NONE;
}
