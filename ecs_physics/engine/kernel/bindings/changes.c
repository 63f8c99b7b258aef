/* The methods that tell the kernel what Python has changed. */
#include "bindings/bindings.h"

#include "collision/broadphase.h"
#include "dynamics/sleep.h"

METHOD(use_tables)
{
    static const size_t SIZES[TABLE_COUNT] = {sizeof(WorldRow), LAYER_COUNT * sizeof(uint32_t), sizeof(BodyRow),
                                              sizeof(JointRow), MOST_CONSTRAINTS * sizeof(ConstraintRow)};
    if (count != TABLE_COUNT) {
        return PyErr_Format(PyExc_TypeError, "use_tables takes %d tables", TABLE_COUNT);
    }
    World *world = &kernel->world;
    Py_buffer views[TABLE_COUNT];
    size_t rows[TABLE_COUNT];
    int taken = 0;
    for (; taken < TABLE_COUNT && take_buffer(items[taken], &views[taken], SIZES[taken], 1); taken++) {
        rows[taken] = (size_t)views[taken].len / SIZES[taken];
    }
    if (taken == TABLE_COUNT) {
        if (rows[SETTINGS] != 1 || rows[MATRIX] != 1 || rows[JOINTS] != rows[CONSTRAINTS] ||
            rows[BODIES] < (size_t)world->slot_count || rows[JOINTS] < (size_t)world->joint_count) {
            PyErr_SetString(PyExc_ValueError, "the tables do not fit the kernel");
        } else if (rows[BODIES] >= UINT32_MAX / sizeof(Motion) - 2 || rows[JOINTS] >= 1 << 26 ||
                   !use_slots(world, (int)rows[BODIES])) {
            PyErr_NoMemory();
        }
    }
    int fits = !PyErr_Occurred();
    for (int i = 0; i < taken; i++) {
        if (fits) {
            SWAP(kernel->tables[i], views[i]);
        }
        if (views[i].obj) {
            PyBuffer_Release(&views[i]);
        }
    }
    if (!fits) {
        return NULL;
    }
    world->settings = kernel->tables[SETTINGS].buf;
    world->matrix = kernel->tables[MATRIX].buf;
    world->bodies = kernel->tables[BODIES].buf;
    world->joints = kernel->tables[JOINTS].buf;
    world->constraints = kernel->tables[CONSTRAINTS].buf;
    world->joint_count = (int)rows[JOINTS];
    return NONE;
}

static int is_layer(long number)
{
    return number >= 1 && number <= LAYER_COUNT;
}

/* Moves the colliders of the sensor parts that have layers of their own, and tells the trees the sensors' layers. */
static void set_sensor_layers(World *world, int slot, PyObject *layers)
{
    BodyCache *cache = &world->caches.items[slot];
    for (int i = 0; i < cache->collider_count; i++) {
        Collider *collider = &world->colliders.items[colliders_of(cache)[i]];
        if (!collider->piece->sensor) {
            continue;
        }
        long number = collider->piece->part < PyTuple_Size(layers)
                          ? PyLong_AsLong(PyTuple_GetItem(layers, collider->piece->part))
                          : 0;
        if (is_layer(number)) {
            collider->layer = (int)number, collider->layer_bit = 1u << (number - 1);
        }
        world->forest.trees[world->forest.leaves.items[colliders_of(cache)[i]].tree].layers |= collider->layer_bit;
        give_badge(world, colliders_of(cache)[i]);
    }
}

METHOD(set_pieces)
{
    World *world = &kernel->world;
    const PieceRow *first;
    PyObject *model, *layers;
    int64_t entity;
    int slot, pieces;
    if (!parse(kernel, ARGUMENTS, "siOO", &slot, &entity, &model, &layers) ||
        (pieces = count_pieces(model, &first)) < 0) {
        return NULL;
    }
    const BodyRow *body = &world->bodies[slot];
    if (!PyTuple_Check(layers) ||
        (pieces && (!is_layer(body->layer) || (unsigned)body->motion > DYNAMIC || body->id <= 0))) {
        return PyErr_Format(PyExc_ValueError, "slot %d holds no body that can have these pieces", slot);
    }
    while (PyList_Size(kernel->models) <= slot) {
        if (PyList_Append(kernel->models, Py_None)) {
            return NULL;
        }
    }
    if (!set_pieces(world, slot, first, pieces)) {
        return PyErr_NoMemory();
    }
    PyList_SetItem(kernel->models, slot, Py_NewRef(model));
    world->notes.items[slot].entity = entity;
    set_sensor_layers(world, slot, layers);
    return unless_failed(world, NONE);
}

/* The dict that keeps a body's bytes alive once it has several. The first bytes are under None. */
static PyObject *ranges_of(Kernel *kernel, int slot)
{
    PyObject *kept = PyList_GetItem(kernel->models, slot);
    if (!kept || PyDict_Check(kept)) {
        return kept;
    }
    PyObject *ranges = Py_BuildValue("{OO}", Py_None, kept);
    return !ranges || PyList_SetItem(kernel->models, slot, ranges) ? NULL : ranges;
}

METHOD(replace_pieces)
{
    World *world = &kernel->world;
    const PieceRow *first;
    PyObject *model, *ranges;
    int64_t start, end;
    int slot, pieces;
    if (!parse(kernel, ARGUMENTS, "siiO", &slot, &start, &end, &model) || (pieces = count_pieces(model, &first)) < 0) {
        return NULL;
    }
    const PieceRow *piece = first;
    for (int i = 0; i < pieces; i++, piece = piece_after(piece)) {
        if (piece->index != start + i) {
            end = -1;
        }
    }
    if (start < 0 || end < start || end - start < pieces) {
        return PyErr_Format(PyExc_ValueError, "the pieces are not in the range");
    }
    update_caches(world);
    PyObject *key = (ranges = ranges_of(kernel, slot)) ? Py_BuildValue("LL", (long long)start, (long long)end) : NULL;
    /* The key goes in first, so that nothing can fail once the colliders point into the new bytes. */
    int ready = key && (PyDict_GetItem(ranges, key) || !PyDict_SetItem(ranges, key, Py_None));
    int done = ready && replace_pieces(world, slot, place_of_piece(world, slot, start),
                                       place_of_piece(world, slot, end), first, pieces);
    if (done) {
        PyDict_SetItem(ranges, key, model);
    }
    Py_XDECREF(key);
    return ready ? unless_failed(world, PyBool_FromLong(done)) : NULL;
}

METHOD(wake_near_pieces)
{
    World *world = &kernel->world;
    int64_t start, end;
    int slot;
    if (!parse(kernel, ARGUMENTS, "sii", &slot, &start, &end)) {
        return NULL;
    }
    update_caches(world);
    wake_near(world, slot, place_of_piece(world, slot, start), place_of_piece(world, slot, end));
    return unless_failed(world, NONE);
}

METHOD(mark_disturbed)
{
    World *world = &kernel->world;
    int slot;
    if (!parse(kernel, ARGUMENTS, "s", &slot)) {
        return NULL;
    }
    world->bodies[slot].disturbed_at = world->settings->disturbed_at = world->settings->tick;
    return NONE;
}

/* Does something to one slot, or to each in an array of them. */
static PyObject *for_slots(Kernel *kernel, Arguments arguments, void (*act)(World *, int))
{
    World *world = &kernel->world;
    PyObject *slots;
    Py_buffer view;
    int slot;
    if (arguments.count == 1 && PyLong_Check(arguments.items[0])) {
        if (!parse(kernel, arguments, "s", &slot)) {
            return NULL;
        }
        act(world, slot);
        return unless_failed(world, NONE);
    }
    if (!parse(kernel, arguments, "O", &slots) || !take_slots(world, slots, &view)) {
        return NULL;
    }
    for (const int64_t *at = view.buf, *end = at + (size_t)view.len / sizeof *at; at < end; at++) {
        act(world, (int)*at);
    }
    PyBuffer_Release(&view);
    return unless_failed(world, NONE);
}

METHOD(disturb)
{
    return for_slots(kernel, ARGUMENTS, disturb_body);
}

METHOD(reload)
{
    return for_slots(kernel, ARGUMENTS, outdate_body);
}

METHOD(wake_neighbours)
{
    return for_slots(kernel, ARGUMENTS, wake_around);
}

METHOD(refilter)
{
    if (!parse(kernel, ARGUMENTS, "")) {
        return NULL;
    }
    EACH(slot, kernel->world.active) {
        unpair_body(&kernel->world, *slot);
    }
    return NONE;
}

METHOD(keep_apart)
{
    int64_t id_a, id_b;
    int apart;
    if (!parse(kernel, ARGUMENTS, "iip", &id_a, &id_b, &apart)) {
        return NULL;
    }
    if (!apart) {
        remove_pair(&kernel->world.apart, id_a, id_b);
    }
    return apart && !add_pair(&kernel->world.apart, id_a, id_b) ? PyErr_NoMemory() : NONE;
}

METHOD(joints_changed)
{
    if (!parse(kernel, ARGUMENTS, "")) {
        return NULL;
    }
    kernel->world.figures.are_outdated = 1;
    return NONE;
}
