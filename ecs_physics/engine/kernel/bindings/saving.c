/* The methods that copy the moving state out of a world and into it. */
#include "bindings/kernel_type.h"
#include "bindings/saved_state.h"

PyObject *kernel_save(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    update_caches(world);
    RowCounts counts = {
        .bodies = world->movers.count,
        .joints = world->joint_count,
        .contacts = world->contacts.count,
        .resting = world->resting.count,
        .touches = world->touches.count,
        .characters = world->characters.count,
        .character_contacts = world->character_contacts.count,
        .spent = world->spent.count,
    };
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)saved_size(&counts));
    if (!bytes) {
        return NULL;
    }
    RowCounts *block = (RowCounts *)PyBytes_AsString(bytes);
    *block = counts;
    SavedState state = saved_state_at(block);
    *state.settings = *world->settings;
    for (int i = 0; i < state.body_count; i++) {
        int slot = world->movers.items[i];
        state.slots[i] = slot;
        state.bodies[i] = world->bodies[slot];
    }
    COPY_ITEMS(state.joints, world->joints, state.joint_count);
    COPY_ITEMS(state.constraints, world->constraints, MOST_CONSTRAINTS * state.joint_count);
    copy_contact_tables(state.contact_tables, contact_tables_of(world));
    return bytes;
}

/* Only a row's state is loaded. Its other fields are settings, which Python has put back itself. */
#define LOAD_FIELD(field) row->field = saved->field;
#define OR_DIFFERS(field) || memcmp(&row->field, &saved->field, sizeof row->field)

static void load_settings(WorldRow *row, const WorldRow *saved)
{
    WORLDROW_STATE(LOAD_FIELD)
}

static void load_joint(JointRow *row, const JointRow *saved)
{
    JOINTROW_STATE(LOAD_FIELD)
}

static void load_constraint(ConstraintRow *row, const ConstraintRow *saved)
{
    CONSTRAINTROW_STATE(LOAD_FIELD)
}

/* A body that has not moved, as a sleeper has not, keeps its caches. */
static void load_body_row(World *world, int slot, const BodyRow *saved)
{
    BodyRow *row = &world->bodies[slot];
    int differs = 0 BODYROW_STATE(OR_DIFFERS);
    if (differs) {
        BODYROW_STATE(LOAD_FIELD)
        outdate_body(world, slot);
    }
}

PyObject *kernel_load(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    SavedState state = take_saved_state(call, arguments[0], world);
    if (call->failed) {
        return NULL;
    }
    if (!reserve_contact_tables(world, state.contact_tables)) {
        return PyErr_NoMemory();
    }
    load_settings(world->settings, state.settings);
    for (int i = 0; i < state.body_count; i++) {
        load_body_row(world, (int)state.slots[i], &state.bodies[i]);
    }
    for (int i = 0; i < state.joint_count; i++) {
        load_joint(&world->joints[i], &state.joints[i]);
    }
    for (int i = 0; i < MOST_CONSTRAINTS * state.joint_count; i++) {
        load_constraint(&world->constraints[i], &state.constraints[i]);
    }
    load_contact_tables(world, state.contact_tables);
    return NONE;
}
