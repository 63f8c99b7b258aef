/* The methods that tell the kernel what Python has changed in its tables. */
#include "bindings/kernel_type.h"

#include "collision/broadphase.h"
#include "dynamics/sleep.h"

/* The solver finds a body by an offset in bytes that has 32 bits, and has two rows of its own. */
#define MOST_BODY_SLOTS (UINT32_MAX / sizeof(Motion) - 3)
#define MOST_JOINT_SLOTS ((1 << 26) - 1)

PyObject *kernel_use_tables(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    WorldRow *settings = take_array(call, arguments[0], sizeof(WorldRow), 1, WRITABLE);
    const uint32_t *matrix = take_array(call, arguments[1], sizeof(uint32_t), LAYER_COUNT, READABLE);
    Items bodies = take_items(call, arguments[2], sizeof(BodyRow), WRITABLE);
    Items joints = take_items(call, arguments[3], sizeof(JointRow), WRITABLE);
    ConstraintRow *constraints =
        take_array(call, arguments[4], sizeof(ConstraintRow), MOST_CONSTRAINTS * joints.count, WRITABLE);
    if (bodies.count < (size_t)world->slot_count || joints.count < (size_t)world->joint_count) {
        refuse(call, PyExc_ValueError, "a table cannot get shorter");
    }
    if (call->failed) {
        return NULL;
    }
    if (bodies.count > MOST_BODY_SLOTS || joints.count > MOST_JOINT_SLOTS || !use_slots(world, (int)bodies.count)) {
        return PyErr_NoMemory();
    }
    keep_buffers(call, &kernel->tables);
    world->settings = settings;
    world->matrix = matrix;
    world->bodies = bodies.data;
    world->joints = joints.data;
    world->constraints = constraints;
    world->joint_count = (int)joints.count;
    return NONE;
}

/* Does something to one slot, or to each in an array of them. */
static PyObject *for_slots(World *world, Call *call, PyObject *slots, void (*act)(World *world, int slot))
{
    Members members = take_members(call, slots, (size_t)world->slot_count);
    if (call->failed) {
        return NULL;
    }
    for (size_t i = 0; i < members.count; i++) {
        act(world, (int)members.slots[i]);
    }
    return unless_failed(world, NONE);
}

PyObject *kernel_disturb(Kernel *kernel, Call *call, Arguments arguments)
{
    return for_slots(&kernel->world, call, arguments[0], disturb_body);
}

PyObject *kernel_reload(Kernel *kernel, Call *call, Arguments arguments)
{
    return for_slots(&kernel->world, call, arguments[0], outdate_body);
}

PyObject *kernel_wake_neighbours(Kernel *kernel, Call *call, Arguments arguments)
{
    return for_slots(&kernel->world, call, arguments[0], wake_around);
}

PyObject *kernel_refilter(Kernel *kernel, Call *call, Arguments arguments)
{
    EACH(slot, kernel->world.active) {
        unpair_body(&kernel->world, *slot);
    }
    return NONE;
}

PyObject *kernel_set_materials(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    Items bytes = take_bytes(call, arguments[0]);
    size_t count = bytes.count ? LAYER_COUNT * LAYER_COUNT : 0;
    if (bytes.count != count * sizeof(LayerMaterial)) {
        refuse(call, PyExc_ValueError, "the bytes are not a table of materials");
    }
    if (call->failed) {
        return NULL;
    }
    if (RESERVE(world->failed, world->materials, count)) {
        COPY_ITEMS(world->materials.items, (const LayerMaterial *)bytes.data, count);
        world->materials.count = (int)count;
    }
    return unless_failed(world, NONE);
}

PyObject *kernel_keep_apart(Kernel *kernel, Call *call, Arguments arguments)
{
    int64_t id_a = take_integer(call, arguments[0]);
    int64_t id_b = take_integer(call, arguments[1]);
    int is_apart = take_flag(call, arguments[2]);
    if (call->failed) {
        return NULL;
    }
    if (!is_apart) {
        remove_pair(&kernel->world.apart, id_a, id_b);
    } else if (!add_pair(&kernel->world.apart, id_a, id_b)) {
        return PyErr_NoMemory();
    }
    return NONE;
}

PyObject *kernel_joints_changed(Kernel *kernel, Call *call, Arguments arguments)
{
    kernel->world.figures.are_outdated = 1;
    return NONE;
}
