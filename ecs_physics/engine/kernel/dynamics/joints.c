/* A figure is all the dynamic bodies that joints tie together. It is anchored if one is jointed to an immovable body.
 */
#include "dynamics/joints.h"

#include "collision/broadphase.h"
#include "dynamics/adjustment.h"
#include "dynamics/sleep.h"

/* A joint of a disabled body lies dormant. */
static int is_sound(const World *world, const JointRow *joint)
{
    return joint->serial > 0 && (unsigned)joint->a < (unsigned)world->slot_count && joint->b >= NO_BODY &&
           joint->b < world->slot_count && joint->a != joint->b &&
           (unsigned)joint->constraint_count <= MOST_CONSTRAINTS && !world->bodies[joint->a].disabled &&
           (joint->b == NO_BODY || !world->bodies[joint->b].disabled);
}

static void sort_by_serial(World *world)
{
    int *order = world->figures.joints.items, count = world->figures.joints.count;
    for (int stride = count / 8 + 1; stride; stride = stride == 2 ? 1 : stride * 5 / 11) {
        for (int i = stride; i < count; i++) {
            for (int *at = order + i;
                 at >= order + stride && world->joints[at[-stride]].serial > world->joints[*at].serial; at -= stride) {
                SWAP(at[0], at[-stride]);
            }
        }
    }
}

static int is_dynamic(const World *world, int slot)
{
    return slot != ground_slot(world) && world->bodies[slot].motion == DYNAMIC;
}

/* Appends the figure to `jointed`, breadth first. */
static void find_figure(World *world, int first, int mark)
{
    Ints *members = &world->figures.bodies;
    BodyNotes *notes = world->notes.items;
    double mass = 0;
    int anchored = 0, start = members->count;
    notes[first].mark = mark;
    PUSH(*members, first);
    for (int at = start; at < members->count && is_dynamic(world, first); at++) {
        int slot = members->items[at];
        mass += 1 / world->bodies[slot].inverse_mass;
        world->status.items[slot] |= JOINTED;
        for (int link = notes[slot].first_joint; link >= 0; link = world->figures.edges.items[link]) {
            int other = other_end(world, link);
            anchored |= !is_dynamic(world, other);
            if (is_dynamic(world, other) && notes[other].mark != mark) {
                notes[other].mark = mark, PUSH(*members, other);
            }
        }
    }
    for (int at = start; at < members->count; at++) {
        notes[members->items[at]].figure = (Figure){mass, start, members->count - start, anchored};
    }
}

/* Takes up a change to the table of joints, or to a jointed body. It can be tried again if it fails. */
void update_joints(World *world)
{
    if (!world->figures.are_outdated) {
        return;
    }
    BodyNotes *notes = world->notes.items;
    EACH(slot, world->figures.bodies) {
        notes[*slot].first_joint = -1, world->caches.items[*slot].lookahead = 0, world->status.items[*slot] &= ~JOINTED;
    }
    world->figures.bodies.count = world->figures.joints.count = 0;
    clear_pairs(&world->figures.joined);
    if (!RESERVE(world->failed, world->figures.joints, world->joint_count) ||
        !RESERVE(world->failed, world->figures.edges, 2 * world->joint_count) ||
        !RESERVE(world->failed, world->figures.bodies, 2 * world->joint_count) ||
        !RESERVE(world->failed, world->events.broken, world->joint_count)) {
        return;
    }
    for (int index = 0; index < world->joint_count; index++) {
        if (is_sound(world, &world->joints[index])) {
            PUSH(world->figures.joints, index);
        }
    }
    sort_by_serial(world);
    for (int link = 2 * world->figures.joints.count - 1; link >= 0; link--) {
        int slot = other_end(world, link ^ 1);
        if (slot == ground_slot(world)) {
            continue;
        }
        world->figures.edges.items[link] = notes[slot].first_joint;
        notes[slot].first_joint = link;
    }
    int mark = new_mark(world);
    EACH(index, world->figures.joints) {
        JointRow *joint = &world->joints[*index];
        if (notes[joint->a].mark != mark) {
            find_figure(world, joint->a, mark);
        }
        if (joint->b != NO_BODY && notes[joint->b].mark != mark) {
            find_figure(world, joint->b, mark);
        }
        if (joint->b != NO_BODY && !joint->collide) {
            world->failed |= !add_pair(&world->figures.joined, world->bodies[joint->a].id, world->bodies[joint->b].id);
        }
    }
    world->figures.are_outdated = (unsigned char)world->failed;
}

/* Starts the joints' mean forces from zero, and shares out their changes. */
void start_joints(World *world)
{
    EACH(index, world->figures.joints) {
        JointRow *joint = &world->joints[*index];
        if (!((world->status.items[joint->a] | world->status.items[slot_of_b(world, joint)]) & ASLEEP)) {
            joint->force = joint->effort = 0;
        }
        start_reeling(world, joint);
    }
}

/* Lists in `broken` the joints whose force has passed their limit, in creation order, and takes them out of the step.
 */
void break_joints(World *world)
{
    EACH(index, world->figures.joints) {
        JointRow *joint = &world->joints[*index];
        if (!(joint->force > joint->break_force)) {
            continue;
        }
        joint->serial = -joint->serial;
        PUSH(world->events.broken, *index);
        world->figures.are_outdated = 1;
        unpair_body(world, joint->a);
        if (joint->b != NO_BODY && world->status.items[joint->b] & ACTIVE) {
            unpair_body(world, joint->b);
        }
    }
}
