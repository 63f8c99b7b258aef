/* The world has one system, which the islands and each impact fill in turn. It is empty between those uses. */
#include "dynamics/rows.h"

#include "dynamics/joint_measures.h"
#include "dynamics/nets.h"

/* Returns the node of a body, which is made if need be. There must be room for one. */
static int node_for(World *world, int slot)
{
    ASSERT(is_body_slot(world, slot) || slot == ground_slot(world));
    System *system = &world->system;
    BodyNotes *notes = &world->notes.items[slot];
    if (notes->node != NO_INDEX) {
        ASSERT(notes->node < system->nodes.count && system->nodes.items[notes->node].slot == slot);
        return notes->node;
    }
    int index = system->nodes.count;
    ASSERT(index < system->nodes.capacity);
    system->nodes.count++;

    /* A node is large, so only what is read before it is written is set. */
    Node *node = &system->nodes.items[index];
    const Frame *frame = frame_of(world, slot);
    Twist velocity = velocity_of(world, slot);
    node->slot = slot;
    node->pose = frame->pose;
    node->angle = slot == ground_slot(world) ? 0 : world->bodies[slot].angle;
    node->is_movable = (unsigned char)is_movable(world, slot);
    node->is_in_net = (unsigned char)is_in_net(world, slot);
    if (node->is_movable) {
        notes->node = index;
        set_axes(node->inverse_mass, vec(frame->inverse_mass, frame->inverse_mass), frame->inverse_moment);
    } else {
        set_axes(node->inverse_mass, vec(0, 0), 0);
    }
    set_axes(node->velocity, velocity.linear, velocity.angular);
    set_axes(node->slow_velocity, velocity.linear, velocity.angular);
    set_axes(node->change, vec(0, 0), 0);
    EACH_AXIS(k) {
        node->mass[k] = node->inverse_mass[k] > 0 ? 1 / node->inverse_mass[k] : 1;
    }
    node->stiffening = 0;
    node->last_stiffening = 0;
    node->needed_inertia = 0;
    node->spring_count = 0;
    node->wheel_count = 0;
    return index;
}

/* Finds the nodes of two bodies, of which one must be movable. Returns 0 if memory runs out. */
int join_nodes(World *world, int a, int b, int ends[2], int has_edge)
{
    ASSERT(a != b && (is_movable(world, a) || is_movable(world, b)));
    System *system = &world->system;
    if (!RESERVE(world->failed, system->nodes, system->nodes.count + 2) ||
        !RESERVE(world->failed, system->edges, system->edges.count + 1)) {
        return 0;
    }
    ends[0] = node_for(world, a);
    ends[1] = node_for(world, b);
    if (has_edge && is_movable(world, a) && is_movable(world, b)) {
        PUSH(system->edges, (GraphEdge){.a = ends[0], .b = ends[1]});
    }
    return 1;
}

/* A compiler would clear a whole row with a string instruction, which is slow to start. */
INLINE void clear_row(Row *row)
{
    _Static_assert(sizeof(Row) % sizeof(Vec) == 0, "a row is cleared a Vec at a time");
    _Pragma("GCC unroll 16") for (size_t i = 0; i < sizeof(Row) / sizeof(Vec); i++)
    {
        ((Vec *)row)[i] = vec(0, 0);
    }
}

/* Adds a source's blank rows between two bodies, and completes it. Returns the first, or NULL if memory runs out. */
Row *add_rows(World *world, int a, int b, RowSource *source)
{
    System *system = &world->system;
    /* The one row more gives even no rows an address. */
    if (!RESERVE(world->failed, system->rows, system->rows.count + source->row_count + 1)) {
        return NULL;
    }
    if (source->first_constraint) {
        memcpy(source->node, system->pins.items[system->pins.count - 1].node, sizeof source->node);
    } else if (!join_nodes(world, a, b, source->node, /* has_edge */ source->row_count > 0)) {
        return NULL;
    }
    source->first_row = system->rows.count;
    system->rows.count += source->row_count;
    Row *rows = rows_of(world, source);
    for (int i = 0; i < source->row_count; i++) {
        clear_row(&rows[i]);
        memcpy(rows[i].node, source->node, sizeof source->node);
    }
    return rows;
}

/* Adds the blank rows of a contact. Returns their source, or NULL if memory runs out. */
RowSource *add_contact_rows(World *world, int index)
{
    const ContactRow *contact = &world->contacts.items[index];
    RowSources *sources = &world->islands.contacts;
    RowSource source = {.index = index, .row_count = point_count(contact) + 1};
    if (!RESERVE(world->failed, *sources, sources->count + 1) || !add_rows(world, contact->a, contact->b, &source)) {
        return NULL;
    }
    PUSH(*sources, source);
    return &sources->items[sources->count - 1];
}

/* A joint's force and torque are those on its body a. A gear has only a torque, which stands in for a force too. */
INLINE void add_up_joint(World *world, const RowSource *source)
{
    JointRow *joint = &world->joints[source->index];
    const ConstraintRow *constraints = constraints_for(world, source);
    const Row *rows = rows_of(world, source);
    Vec impulse = vec(0, 0);
    double turning = 0;
    for (int i = 0; i < source->row_count; i++) {
        Twist direction = as_twist(rows[i].jacobian[0]);
        if (!source->first_constraint) {
            impulse = add(impulse, times(direction.linear, rows[i].impulse));
            impulse.x = constraints[i].measure == GEARED ? direction.angular * rows[i].impulse : impulse.x;
        }
        if (is_angular(&constraints[i]) && constraints[i].mode != MOTOR) {
            turning += direction.angular * rows[i].impulse;
        }
        if (is_effort(constraints[i].mode, i == source->row_count - 1)) {
            joint->effort += rows[i].impulse * world->steps_a_second;
        }
    }
    if (!source->first_constraint) {
        joint->force += length_of(impulse) * world->steps_a_second;
    }
    joint->torque += fabs(turning) * world->steps_a_second;
}

/* Adds the rows' impulses to the joints' mean forces and to the contacts' totals. */
void add_up_impulses(World *world)
{
    EACH(source, world->islands.joints) {
        add_up_joint(world, source);
    }
    EACH(source, world->islands.contacts) {
        const Row *rows = rows_of(world, source);
        for (int i = 0; i < point_rows_in(source); i++) {
            source->total_impulse += rows[i].impulse;
        }
        source->total_friction += friction_row_of(world, source)->impulse;
    }
}

void clear_system(World *world)
{
    EACH(node, world->system.nodes) {
        if (node->is_movable) {
            world->notes.items[node->slot].node = NO_INDEX;
        }
    }
    world->system.nodes.count = 0;
    world->system.pins.count = 0;
    world->system.rows.count = 0;
    world->system.edges.count = 0;
    world->system.islands.count = 0;
    world->islands.joints.count = 0;
    world->islands.contacts.count = 0;
}

void free_system(System *system)
{
#define RELEASE(name) free(system->name.block);
    SYSTEM_ARRAYS(RELEASE)
    free_graph(&system->graph);
    free_graph(&system->passing_graph);
}
