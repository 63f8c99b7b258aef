/* The methods that copy the moving state out and in, as one block of bytes. `saved_state.py` describes the block. */
#include "bindings/bindings.h"

static uint64_t size_for(const Counts *n)
{
    return sizeof(Counts) + sizeof(WorldRow) + (uint64_t)n->bodies * (sizeof(int64_t) + sizeof(BodyRow)) +
           (uint64_t)n->joints * (sizeof(JointRow) + MOST_CONSTRAINTS * sizeof(ConstraintRow)) +
           (uint64_t)(n->contacts + n->resting) * sizeof(ContactRow) + (uint64_t)n->touches * sizeof(TouchRow);
}

static Block block_at(Counts *counts)
{
    Block block = {counts, (WorldRow *)(counts + 1)};
    block.slots = (int64_t *)(block.settings + 1);
    block.bodies = (BodyRow *)(block.slots + counts->bodies);
    block.joints = (JointRow *)(block.bodies + counts->bodies);
    block.constraints = (ConstraintRow *)(block.joints + counts->joints);
    block.contacts = (ContactRow *)(block.constraints + MOST_CONSTRAINTS * counts->joints);
    block.resting = block.contacts + counts->contacts;
    block.touches = (TouchRow *)(block.resting + counts->resting);
    return block;
}

#define COPY(to, from, count) ((count) > 0 ? memcpy(to, from, (size_t)(count) * sizeof *(to)) : NULL)

METHOD(save)
{
    World *world = &kernel->world;
    if (!parse(kernel, ARGUMENTS, "")) {
        return NULL;
    }
    update_caches(world);
    Counts counts = {world->movers.count, world->joint_count, world->contacts.count, world->resting.count,
                     world->touches.count};
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size_for(&counts));
    if (!bytes) {
        return NULL;
    }
    Block block = block_at(memcpy(PyBytes_AsString(bytes), &counts, sizeof counts));
    *block.settings = *world->settings;
    for (int i = 0; i < counts.bodies; i++) {
        block.bodies[i] = world->bodies[block.slots[i] = world->movers.items[i]];
    }
    COPY(block.joints, world->joints, counts.joints);
    COPY(block.constraints, world->constraints, MOST_CONSTRAINTS * counts.joints);
    COPY(block.contacts, world->contacts.items, counts.contacts);
    COPY(block.resting, world->resting.items, counts.resting);
    COPY(block.touches, world->touches.items, counts.touches);
    return bytes;
}

static int has_slots(const World *world, int a, int b)
{
    return (unsigned)a < (unsigned)world->slot_count && (unsigned)b < (unsigned)world->slot_count && a != b;
}

int are_touches(const World *world, const TouchRow *touches, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!has_slots(world, touches[i].a, touches[i].b)) {
            return refuse("a touch names no two slots");
        }
    }
    return 1;
}

/* Whether the kernel can follow every index in a block. */
int take_block(const World *world, PyObject *bytes, Block *block)
{
    char *data;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(bytes, &data, &size)) {
        return 0;
    }
    Counts *n = (Counts *)data;
    if ((size_t)size < sizeof *n || (uint64_t)(n->bodies | n->joints | n->contacts | n->resting | n->touches) >> 30 ||
        size_for(n) != (uint64_t)size) {
        return refuse("the bytes are not a saved state");
    }
    *block = block_at(n);
    if (n->joints > world->joint_count) {
        return refuse("the state has more joints than the tables");
    }
    for (int i = 0; i < n->bodies; i++) {
        if ((uint64_t)block->slots[i] >= (uint64_t)world->slot_count) {
            return refuse("a body has no slot");
        }
    }
    for (const ContactRow *c = block->contacts; c < block->resting + n->resting; c++) {
        if (!has_slots(world, c->a, c->b)) {
            return refuse("a contact names no two slots");
        }
    }
    return are_touches(world, block->touches, (size_t)n->touches);
}

#define TAKE(field) row->field = saved->field;
#define DIFFERS(field) || memcmp(&row->field, &saved->field, sizeof row->field)

static void load_settings(WorldRow *row, const WorldRow *saved)
{
    WORLDROW_STATE(TAKE)
}

static void load_joint(JointRow *row, const JointRow *saved)
{
    JOINTROW_STATE(TAKE)
}

static void load_constraint(ConstraintRow *row, const ConstraintRow *saved)
{
    CONSTRAINTROW_STATE(TAKE)
}

/* A body that has not moved, as a sleeper has not, keeps its caches. */
static void load_row(World *world, int slot, const BodyRow *saved)
{
    BodyRow *row = &world->bodies[slot];
    if (!(0 BODYROW_STATE(DIFFERS))) {
        return;
    }
    BODYROW_STATE(TAKE)
    outdate_body(world, slot);
}

#define COPY_IN(array, from, number) (COPY((array).items, from, number), (array).count = (int)(number))

METHOD(load)
{
    World *world = &kernel->world;
    PyObject *bytes;
    Block block;
    if (!parse(kernel, ARGUMENTS, "O", &bytes) || !take_block(world, bytes, &block)) {
        return NULL;
    }
    const Counts *n = block.counts;
    if (!RESERVE(world->failed, world->contacts, n->contacts) || !RESERVE(world->failed, world->resting, n->resting) ||
        !RESERVE(world->failed, world->touches, n->touches)) {
        return unless_failed(world, NULL);
    }
    load_settings(world->settings, block.settings);
    for (int i = 0; i < n->bodies; i++) {
        load_row(world, (int)block.slots[i], block.bodies + i);
    }
    for (int i = 0; i < n->joints; i++) {
        load_joint(world->joints + i, block.joints + i);
    }
    for (int i = 0; i < MOST_CONSTRAINTS * n->joints; i++) {
        load_constraint(world->constraints + i, block.constraints + i);
    }
    COPY_IN(world->contacts, block.contacts, n->contacts);
    COPY_IN(world->resting, block.resting, n->resting);
    COPY_IN(world->touches, block.touches, n->touches);
    take_up_contacts(world);
    return NONE;
}
