/* The Python type for the copies in a batch. `protocol.py` explains every method. */
#include "batch/copies.h"
#include "bindings/access.h"
#include "bindings/threads.h"
#include "dynamics/sleep.h"
#include "queries/rays.h"

enum { SLOTS, COLUMNS, WORLDS, ROWS, JOINT_ROWS, CONSTRAINT_ROWS, FRICTIONS, STATIC_SLOTS, STATIC_TICKS, VIEW_COUNT };

typedef struct {
    PyObject_HEAD
    Copies copies;
    Py_buffer views[VIEW_COUNT];
    PyObject *kernels; /* Keeps the workspaces alive. */
    ARRAY(World *) workspaces;
    int busy; /* A call is running without the GIL. */
} Batch;

static PyObject *kernel_type;

static void release(Py_buffer *views, int count)
{
    while (count--) {
        if (views[count].obj) {
            PyBuffer_Release(views + count);
        }
    }
}

static int is_ready(Batch *batch)
{
    if (batch->busy) {
        return PyErr_SetString(PyExc_RuntimeError, "the batch is in use by another thread"), 0;
    }
    return batch->workspaces.count || refuse("the batch has no workspace");
}

static PyObject *none_unless(int failed)
{
    return PyErr_Occurred() ? NULL : failed ? PyErr_NoMemory() : NONE;
}

static PyObject *batch_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    PyObject *t[VIEW_COUNT];
    Py_ssize_t count, movers, joints;
    if (!PyArg_ParseTuple(arguments, "nnnOOOOOOO", &count, &movers, &joints, t + SLOTS, t + COLUMNS, t + WORLDS,
                          t + ROWS, t + JOINT_ROWS, t + CONSTRAINT_ROWS, t + FRICTIONS)) {
        return NULL;
    }
    if (count < 1 || (size_t)(count | movers | joints) >> 31) {
        return refuse("the batch's sizes are out of range"), NULL;
    }
    Batch *batch = (Batch *)PyType_GenericAlloc(type, 0);
    if (!batch) {
        return NULL;
    }
    size_t n = (size_t)count, m = (size_t)movers, j = (size_t)joints;
    Py_buffer *v = batch->views;
    if (take_array(t[SLOTS], v + SLOTS, 8, m, 0) && take_buffer(t[COLUMNS], v + COLUMNS, 8, 0) &&
        take_array(t[WORLDS], v + WORLDS, sizeof(WorldRow), n, 1) &&
        take_array(t[ROWS], v + ROWS, sizeof(BodyRow), n * m, 1) &&
        take_array(t[JOINT_ROWS], v + JOINT_ROWS, sizeof(JointRow), n * j, 1) &&
        take_array(t[CONSTRAINT_ROWS], v + CONSTRAINT_ROWS, sizeof(ConstraintRow), n * j * MOST_CONSTRAINTS, 1) &&
        take_array(t[FRICTIONS], v + FRICTIONS, 8, n * m, 0) && (batch->kernels = PyList_New(0))) {
        batch->copies = (Copies){
            .count = n,
            .mover_count = (int)m,
            .joint_count = (int)j,
            .slots = v[SLOTS].buf,
            .columns = v[COLUMNS].buf,
            .slot_count = (size_t)v[COLUMNS].len / 8,
            .settings = v[WORLDS].buf,
            .bodies = v[ROWS].buf,
            .joints = v[JOINT_ROWS].buf,
            .constraints = v[CONSTRAINT_ROWS].buf,
            .frictions = v[FRICTIONS].buf,
            .copies = calloc(n, sizeof(Copy)),
        };
        if (batch->copies.copies) {
            return (PyObject *)batch;
        }
        PyErr_NoMemory();
    }
    Py_DECREF(batch);
    return NULL;
}

static void batch_free(Batch *batch)
{
    PyTypeObject *type = Py_TYPE((PyObject *)batch);
    Py_XDECREF(batch->kernels);
    free_copies(&batch->copies);
    free(batch->workspaces.block);
    release(batch->views, VIEW_COUNT);
    PyObject_Free(batch);
    Py_DECREF(type);
}

static int fits(const Copies *copies, const World *world)
{
    int fit =
        world->settings && world->joint_count >= copies->joint_count && copies->slot_count <= (size_t)world->slot_count;
    for (size_t slot = 0; slot < copies->slot_count; slot++) {
        fit &= copies->columns[slot] < copies->mover_count;
    }
    for (int i = 0; i < copies->mover_count; i++) {
        fit &= (uint64_t)copies->slots[i] < (uint64_t)world->slot_count;
    }
    for (size_t i = 0; i < copies->static_count; i++) {
        fit &= (uint64_t)copies->static_slots[i] < (uint64_t)world->slot_count;
    }
    EACH(body, copies->swapped) {
        fit &= body->slot < world->slot_count;
    }
    return fit || refuse("the workspace does not fit the batch");
}

static PyObject *use_workspaces(Batch *batch, PyObject *kernels)
{
    if (batch->busy && !is_ready(batch)) {
        return NULL;
    }
    PyObject *list = PySequence_List(kernels);
    if (!list) {
        return NULL;
    }
    int failed = batch->workspaces.count = 0;
    for (Py_ssize_t i = 0; i < PyList_Size(list) && !failed; i++) {
        PyObject *kernel = PyList_GetItem(list, i);
        World *world = &((Kernel *)kernel)->world;
        failed = !((PyObject *)Py_TYPE(kernel) == kernel_type ? fits(&batch->copies, world)
                                                              : refuse("a workspace must be a kernel"));
        EACH(body, batch->copies.swapped) {
            failed = failed || !make_swappable(world, body->slot);
        }
        if (!failed) {
            APPEND(failed, batch->workspaces, world);
        }
    }
    SWAP(batch->kernels, list);
    Py_DECREF(list);
    return none_unless(failed);
}

static PyObject *use_static_ticks(Batch *batch, PyObject *arguments)
{
    PyObject *slots, *ticks;
    Py_buffer v[2] = {0};
    if (!is_ready(batch) || !PyArg_ParseTuple(arguments, "OO", &slots, &ticks)) {
        return NULL;
    }
    Copies with = batch->copies;
    int fit = take_buffer(slots, v, 8, 0) && take_array(ticks, v + 1, 8, with.count * ((size_t)v[0].len / 8), 0);
    with.static_slots = v[0].buf, with.static_ticks = v[1].buf, with.static_count = (size_t)v[0].len / 8;
    EACH(world, batch->workspaces) {
        fit = fit && fits(&with, *world);
    }
    if (fit) {
        batch->copies = with;
        SWAP(batch->views[STATIC_SLOTS], v[0]);
        SWAP(batch->views[STATIC_TICKS], v[1]);
    }
    release(v, 2);
    return none_unless(0);
}

static PyObject *load(Batch *batch, PyObject *arguments)
{
    PyObject *bytes, *where;
    Py_buffer view;
    Block block;
    Copies *copies = &batch->copies;
    if (!is_ready(batch) || !PyArg_ParseTuple(arguments, "OO", &bytes, &where)) {
        return NULL;
    }
    EACH(world, batch->workspaces) {
        if (!take_block(*world, bytes, &block)) {
            return NULL;
        }
    }
    if (!take_array(where, &view, 1, copies->count, 0)) {
        return NULL;
    }
    const unsigned char *chosen = view.buf;
    const Counts *n = block.counts;
    int failed = 0;
    for (size_t i = 0; i < copies->count && !failed; i++) {
        failed =
            chosen[i] && !reserve_block(&copies->copies[i], (size_t)(n->contacts + n->resting), (size_t)n->touches);
    }
    for (size_t i = 0; i < copies->count && !failed; i++) {
        if (!chosen[i]) {
            continue;
        }
        fill_block(&copies->copies[i], block.contacts, (int)n->contacts, block.resting, (int)n->resting, block.touches,
                   (int)n->touches);
        copies->copies[i].began.count = 0;
        EACH(body, copies->swapped) {
            free(body->own[i]), body->own[i] = NULL;
        }
    }
    PyBuffer_Release(&view);
    return none_unless(failed);
}

static PyObject *enter(Batch *batch, PyObject *number)
{
    size_t index = PyLong_AsSize_t(number);
    if (PyErr_Occurred() || !is_ready(batch) || !(index < batch->copies.count || refuse("there is no such copy"))) {
        return NULL;
    }
    return none_unless(!enter_copy(batch->workspaces.items[0], &batch->copies, index, FOR_ANYTHING));
}

static PyObject *run(Batch *batch, Job job, void *context, int threads)
{
    batch->busy = 1;
    int done = run_jobs(job, context, batch->copies.count, batch->workspaces.items,
                        threads < 1                         ? 1
                        : threads < batch->workspaces.count ? threads
                                                            : batch->workspaces.count);
    batch->busy = 0;
    return none_unless(!done);
}

typedef struct {
    Copies *copies;
    Round round;
    const unsigned char *chosen;
    unsigned char *ran_away;
    int too_many_pairs;
} Stepping;

static int step_job(World *world, size_t first, size_t end, void *context)
{
    Stepping *s = context;
    int done = 1;
    for (size_t index = first; index < end; index++) {
        if (!s->chosen[index]) {
            continue;
        }
        if (index + 1 < end && s->chosen[index + 1]) {
            prefetch_copy(s->copies, index + 1);
        }
        done &= step_copy(world, s->copies, index, &s->round, s->ran_away + index);
        if (world->failed == TOO_MANY_PAIRS) {
            __atomic_store_n(&s->too_many_pairs, 1, __ATOMIC_RELAXED);
        }
    }
    return done;
}

static PyObject *step(Batch *batch, PyObject *arguments)
{
    Stepping s = {&batch->copies};
    PyObject *where, *flags, *result = NULL;
    Py_buffer views[2] = {0};
    long long steps;
    int threads;
    if (!is_ready(batch) || !PyArg_ParseTuple(arguments, "dLppOOi", &s.round.dt, &steps, &s.round.is_first,
                                              &s.round.keeps_loads, &where, &flags, &threads)) {
        return NULL;
    }
    if (take_array(where, views, 1, s.copies->count, 0) && take_array(flags, views + 1, 1, s.copies->count, 1)) {
        s.round.steps = steps, s.chosen = views[0].buf, s.ran_away = views[1].buf;
        result = run(batch, step_job, &s, threads);
        if (s.too_many_pairs) {
            PyErr_SetNone(PyExc_OverflowError);
        }
    }
    release(views, 2);
    return result;
}

typedef struct {
    Copies *copies;
    const Vec *origins;
    const double *headings, *angles;
    const int64_t *ignored;
    size_t poses, rays;
    double range, *distances;
    unsigned long mask;
} Scanning;

static int scan_job(World *world, size_t first, size_t end, void *context)
{
    const Scanning *s = context;
    for (size_t index = first, pose = first * s->poses; index < end; index++, pose += s->poses) {
        if (!enter_copy(world, s->copies, index, FOR_ANYTHING)) {
            return 0;
        }
        cast_fans(world, s->origins + pose, s->headings + pose, s->ignored, s->poses, s->angles, (int)s->rays, s->range,
                  (uint32_t)s->mask, s->distances + pose * s->rays);
        if (world->failed) {
            return 0;
        }
    }
    return 1;
}

static PyObject *scan(Batch *batch, PyObject *arguments)
{
    Scanning s = {&batch->copies};
    PyObject *t[5], *result = NULL;
    Py_buffer v[5] = {0};
    int threads;
    if (!is_ready(batch) ||
        !PyArg_ParseTuple(arguments, "OOOdkOOi", t, t + 1, t + 2, &s.range, &s.mask, t + 3, t + 4, &threads)) {
        return NULL;
    }
    if (take_buffer(t[2], v + 2, 8, 0) && take_buffer(t[3], v + 3, 8, 0)) {
        s.rays = (size_t)v[2].len / 8, s.poses = (size_t)v[3].len / 8;
        size_t poses = s.copies->count * s.poses;
        if ((s.rays <= 1 << 26 || refuse("there are too many rays")) && take_array(t[0], v, sizeof(Vec), poses, 0) &&
            take_array(t[1], v + 1, 8, poses, 0) && take_array(t[4], v + 4, 8, poses * s.rays, 1)) {
            s.origins = v[0].buf, s.headings = v[1].buf, s.angles = v[2].buf, s.ignored = v[3].buf,
            s.distances = v[4].buf;
            result = run(batch, scan_job, &s, threads);
        }
    }
    release(v, 5);
    return result;
}

static Extent extent_of(const Copies *copies)
{
    return (Extent){copies->slot_count, (size_t)copies->joint_count, copies->count, .is_batch = 1};
}

static PyObject *edit(Batch *batch, PyObject *const *items, Py_ssize_t count)
{
    Held held;
    held.view_count = 0;
    Edit edit = {0};
    if (!is_ready(batch)) {
        return NULL;
    }
    World *workspace = batch->workspaces.items[0];
    Taking taking = take_edit(ARGUMENTS, extent_of(&batch->copies), &held, &edit);
    int64_t refused = taking == TAKEN ? first_refused_in_copies(workspace, &batch->copies, &edit) : 0;
    int failed = refused == ACCEPTED && !edit_copies(workspace, &batch->copies, &edit);
    release_held(&held);
    return taking == FAILED || refused == ACCEPTED ? none_unless(failed) : PyLong_FromLongLong(refused);
}

static PyObject *read_copies(Batch *batch, PyObject *const *items, Py_ssize_t count)
{
    Held held;
    held.view_count = 0;
    Reading reading;
    if (is_ready(batch) && take_reading(ARGUMENTS, extent_of(&batch->copies), &held, &reading)) {
        size_t stride = reading.members.count * (size_t)WIDTHS[reading.kind];
        for (size_t index = 0; index < batch->copies.count; index++) {
            Rows rows = rows_of_copy(batch->workspaces.items[0], &batch->copies, index);
            read_members(&rows, reading.kind, reading.members, reading.argument, reading.numbers + index * stride);
        }
    }
    release_held(&held);
    return none_unless(0);
}

static PyObject *touching(Batch *batch, PyObject *arguments)
{
    PyObject *slots, *output;
    long long mask, ignored_slot;
    int began;
    if (!is_ready(batch) || !PyArg_ParseTuple(arguments, "OLLOp", &slots, &mask, &ignored_slot, &output, &began)) {
        return NULL;
    }
    World *workspace = batch->workspaces.items[0];
    Held held;
    held.view_count = 0;
    Members members;
    TouchEntries open = {0};
    unsigned char *flags = take_members(slots, batch->copies.slot_count, &held, &members)
                               ? take_output(output, 1, batch->copies.count * members.count, &held)
                               : NULL;
    workspace->failed = 0;
    for (size_t index = 0; flags && index < batch->copies.count; index++, flags += members.count) {
        const Copy *copy = &batch->copies.copies[index];
        open.count = 0;
        if (!began) {
            list_touch_entries(workspace, touches_in(copy), copy->touches, 0, &open);
        }
        flag_members(workspace, began ? &copy->began : &open, members, (uint32_t)mask, ignored_slot, flags);
    }
    free(open.block);
    release_held(&held);
    return none_unless(workspace->failed);
}

static OwnChain *chain_from(World *world, int slot, PyObject *bytes)
{
    const PieceRow *first;
    int count = count_pieces(bytes, &first);
    if (count < 0 ||
        !((count && count <= world->caches.items[slot].collider_count) || refuse("the chain does not fit its body"))) {
        return NULL;
    }
    OwnChain *chain = new_chain(world, slot, first, count);
    if (!chain) {
        PyErr_NoMemory();
    }
    return chain;
}

static PyObject *swap_pieces_of(Batch *batch, PyObject *arguments)
{
    PyObject *bytes;
    int slot, failed = 0;
    if (!is_ready(batch) || !PyArg_ParseTuple(arguments, "iO", &slot, &bytes)) {
        return NULL;
    }
    EACH(known, batch->copies.swapped) {
        if (known->slot == slot) {
            return NONE;
        }
    }
    World *world = batch->workspaces.items[0];
    if ((unsigned)slot >= (unsigned)world->slot_count || world->bodies[slot].motion != STATIC) {
        return refuse("the slot holds no static body"), NULL;
    }
    SwappedBody body = {slot, chain_from(world, slot, bytes), calloc(batch->copies.count, sizeof(OwnChain *))};
    if (body.original && body.own) {
        APPEND(failed, batch->copies.swapped, body);
    }
    if ((failed |= !body.original || !body.own)) {
        free(body.original), free(body.own);
    } else {
        batch->workspaces.count = 0;
    }
    return none_unless(failed);
}

/* As `Rigid.change` does for a static body. */
static int replace_chain(World *world, Copies *copies, size_t index, SwappedBody *body, OwnChain *chain)
{
    WorldRow *settings = &copies->settings[index];
    if (settings->sleep) {
        if (!enter_copy(world, copies, index, FOR_ANYTHING)) {
            return 0;
        }
        wake_around(world, body->slot);
        put_chain(world, body->slot, chain);
        wake_around(world, body->slot);
        if (!leave_copy(world, copies, index)) {
            return 0;
        }
    }
    settings->disturbed_at = settings->tick;
    free(body->own[index]);
    body->own[index] = chain;
    return 1;
}

static PyObject *set_pieces_in(Batch *batch, PyObject *arguments)
{
    PyObject *bytes;
    Py_ssize_t index;
    int slot;
    if (!is_ready(batch) || !PyArg_ParseTuple(arguments, "niO", &index, &slot, &bytes)) {
        return NULL;
    }
    SwappedBody *body = NULL;
    EACH(each, batch->copies.swapped) {
        if (each->slot == slot) {
            body = each;
        }
    }
    if (!body || (size_t)index >= batch->copies.count) {
        return refuse("there is no such copy, or no such swapped body"), NULL;
    }
    OwnChain *chain = chain_from(batch->workspaces.items[0], slot, bytes);
    int failed = !chain || !replace_chain(batch->workspaces.items[0], &batch->copies, (size_t)index, body, chain);
    if (failed) {
        free(chain);
    }
    return none_unless(failed);
}

#define ENTRY(name, function, flags) {name, (PyCFunction)(void (*)(void))function, flags, NULL}
static PyMethodDef methods[] = {
    ENTRY("use_workspaces", use_workspaces, METH_O),
    ENTRY("use_static_ticks", use_static_ticks, METH_VARARGS),
    ENTRY("load", load, METH_VARARGS),
    ENTRY("enter", enter, METH_O),
    ENTRY("step", step, METH_VARARGS),
    ENTRY("scan", scan, METH_VARARGS),
    ENTRY("edit", edit, METH_FASTCALL),
    ENTRY("read", read_copies, METH_FASTCALL),
    ENTRY("touching", touching, METH_VARARGS),
    ENTRY("swap_pieces_of", swap_pieces_of, METH_VARARGS),
    ENTRY("set_pieces", set_pieces_in, METH_VARARGS),
    {NULL},
};
static PyType_Slot slots[] = {{Py_tp_new, batch_new}, {Py_tp_dealloc, batch_free}, {Py_tp_methods, methods}, {0}};
static PyType_Spec spec = {"ecs_physics.engine.kernel._native.Copies", sizeof(Batch), 0, Py_TPFLAGS_DEFAULT, slots};

int add_copies_type(PyObject *module, PyObject *type_of_kernels)
{
    PyObject *type = PyType_FromSpec(&spec);
    int added = type && !PyModule_AddObjectRef(module, "Copies", type);
    kernel_type = type_of_kernels;
    Py_XDECREF(type);
    return added;
}
