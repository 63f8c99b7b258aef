/* Keeps the world's `figures` true to its table of joints, and starts and breaks the joints in a step. */
#include "dynamics/joints.h"

#include "collision/broadphase.h"
#include "dynamics/adjustment.h"
#include "dynamics/linkages.h"
#include "dynamics/nets.h"

/* Whether a row holds a joint that has not broken, between two bodies that exist and are not disabled. */
static int is_in_force(const World *world, const JointRow *joint)
{
    int has_slots = is_body_slot(world, joint->a) && (joint->b == NO_BODY || is_body_slot(world, joint->b));
    int has_constraints = 0 <= joint->constraint_count && joint->constraint_count <= MOST_CONSTRAINTS;
    if (joint->serial <= 0 || !has_slots || !has_constraints || joint->a == joint->b) {
        return 0;
    }
    return !world->bodies[joint->a].disabled && (joint->b == NO_BODY || !world->bodies[joint->b].disabled);
}

/* This is Shell's sort, with Gonnet's gaps. It needs no memory, and is quick when the joints are nearly in order. */
static void sort_by_serial(World *world)
{
    const JointRow *joints = world->joints;
    int *order = world->figures.joints.items;
    int count = world->figures.joints.count;
    for (int gap = count / 8 + 1; gap > 0; gap = gap == 2 ? 1 : gap * 5 / 11) {
        for (int i = gap; i < count; i++) {
            for (int j = i; j >= gap && joints[order[j - gap]].serial > joints[order[j]].serial; j -= gap) {
                SWAP(order[j], order[j - gap]);
            }
        }
    }
}

static void forget_figures(World *world)
{
    EACH(slot, world->figures.bodies) {
        world->notes.items[*slot].first_joint = NO_INDEX;
        world->caches.items[*slot].lookahead = 0;
        world->status.items[*slot] &= ~JOINTED;
    }
    world->figures.bodies.count = 0;
    world->figures.joints.count = 0;
    clear_pairs(&world->figures.joined);
}

/* Lists the joints that are in force, and gives each body its edges. */
static void list_joints(World *world)
{
    for (int index = 0; index < world->joint_count; index++) {
        if (is_in_force(world, &world->joints[index])) {
            PUSH(world->figures.joints, index);
        }
    }
    sort_by_serial(world);
    for (int edge = 2 * world->figures.joints.count - 1; edge >= 0; edge--) {
        int slot = other_end(world, edge ^ 1); /* The opposite edge leads to this one's own body. */
        if (slot != ground_slot(world)) {
            world->figures.edges.items[edge] = first_joint_edge(world, slot);
            world->notes.items[slot].first_joint = edge;
        }
    }
}

static int is_dynamic(const World *world, int slot)
{
    return slot != ground_slot(world) && world->bodies[slot].motion == DYNAMIC;
}

/* Appends a body's figure to `figures.bodies`, breadth first, and marks it. A body that is not dynamic goes alone. */
static void find_figure(World *world, int first, int mark)
{
    Ints *members = &world->figures.bodies;
    BodyNotes *notes = world->notes.items;
    Figure figure = {.first = members->count, .linkage = NO_INDEX};
    notes[first].mark = mark;
    PUSH(*members, first);
    for (int at = figure.first; at < members->count && is_dynamic(world, first); at++) {
        int slot = members->items[at];
        figure.mass += 1 / world->bodies[slot].inverse_mass;
        world->status.items[slot] |= JOINTED;
        for (int edge = first_joint_edge(world, slot); edge != NO_INDEX; edge = next_joint_edge(world, edge)) {
            int other = other_end(world, edge);
            if (!is_dynamic(world, other)) {
                /* A grip is only friction, and holds its body no more than a floor does. */
                figure.is_anchored |= constraints_of(world, joint_at(world, edge))->mode != GRIP;
            } else if (notes[other].mark != mark) {
                notes[other].mark = mark;
                PUSH(*members, other);
            }
        }
    }
    figure.count = members->count - figure.first;
    figure.is_net = is_net(world, &figure);
    for (int at = figure.first; at < members->count; at++) {
        notes[members->items[at]].figure = figure;
    }
}

/* Takes up a change to the table of joints, or to a jointed body. It can be tried again if it fails. */
void update_joints(World *world)
{
    Figures *figures = &world->figures;
    if (!figures->are_outdated) {
        return;
    }
    forget_figures(world);
    if (!RESERVE(world->failed, figures->joints, world->joint_count) ||
        !RESERVE(world->failed, figures->edges, 2 * world->joint_count) ||
        !RESERVE(world->failed, figures->bodies, 2 * world->joint_count) ||
        !RESERVE(world->failed, world->events.broken, world->joint_count)) {
        return;
    }
    list_joints(world);
    int mark = new_mark(world);
    EACH(index, figures->joints) {
        const JointRow *joint = &world->joints[*index];
        if (world->notes.items[joint->a].mark != mark) {
            find_figure(world, joint->a, mark);
        }
        if (joint->b == NO_BODY) {
            continue;
        }
        if (world->notes.items[joint->b].mark != mark) {
            find_figure(world, joint->b, mark);
        }
        if (!joint->collide && !add_pair(&figures->joined, world->bodies[joint->a].id, world->bodies[joint->b].id)) {
            world->failed = OUT_OF_MEMORY;
        }
    }
    find_linkages(world);
    figures->are_outdated = world->failed != 0;
}

/* Starts the joints' mean forces from zero, and shares out their changes. A sleeping joint keeps its last force. */
void start_joints(World *world)
{
    int any_breakable = 0;
    EACH(index, world->figures.joints) {
        prefetch_joint(world, index, index_end);
        JointRow *joint = &world->joints[*index];
        if (!((status_of(world, joint->a) | status_of(world, slot_of_b(world, joint))) & ASLEEP)) {
            clear_forces(joint);
        }
        start_reeling(world, joint);
        any_breakable |= (joint->break_force < INFINITY) | (joint->break_torque < INFINITY);
    }
    world->figures.any_breakable = (unsigned char)any_breakable;
}

/* Takes the joints whose force or torque has passed its limit out of the step, and lists them in creation order. */
void break_joints(World *world)
{
    if (!world->figures.any_breakable) {
        return;
    }
    EACH(index, world->figures.joints) {
        prefetch_joint(world, index, index_end);
        JointRow *joint = &world->joints[*index];
        if (!(joint->force > joint->break_force || joint->torque > joint->break_torque)) {
            continue;
        }
        ASSERT(joint->serial > 0);
        joint->serial = -joint->serial;
        PUSH(world->events.broken, *index);
        world->figures.are_outdated = 1;
        unpair_body(world, joint->a);
        if (joint->b != NO_BODY && is_active(world, joint->b)) {
            unpair_body(world, joint->b);
        }
    }
}
