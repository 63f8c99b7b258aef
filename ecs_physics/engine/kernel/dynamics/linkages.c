/* A linkage's nodes are numbered in the order in which `ordering.c` would eliminate them, and its joints and contacts
 * keep their order. So a bundle adds up the same numbers in the same order as an island does. */
#include "dynamics/linkages.h"

#include "dynamics/joint_measures.h"
#include "dynamics/pins.h"

#define MOST_BODIES 256 /* A bundle of larger figures would not fit in a core's cache. */

/* Returns how many joints a figure has, or 0 if they do not make a tree. */
static int count_tree_joints(const World *world, const Figure *figure)
{
    int inner_ends = 0, outer_ends = 0;
    for (int i = 0; i < figure->count; i++) {
        int slot = world->figures.bodies.items[figure->first + i];
        for (int edge = first_joint_edge(world, slot); edge != NO_INDEX; edge = next_joint_edge(world, edge)) {
            int is_inner = (status_of(world, other_end(world, edge)) & JOINTED) != 0;
            inner_ends += is_inner;
            outer_ends += !is_inner;
        }
    }
    return inner_ends / 2 == figure->count - 1 ? inner_ends / 2 + outer_ends : 0;
}

/* Gives a figure its runs, which are still empty. */
static void add_linkage(World *world, const Figure *figure, int joint_count)
{
    Linkages *all = &world->linkages;
    Linkage linkage = {
        .body_count = figure->count,
        .nodes = all->nodes.items + all->nodes.count,
        .joints = all->joints.items + all->joints.count,
        .patterns = all->patterns.items + all->joints.count,
        .by_age = all->by_age.items + all->nodes.count,
    };
    all->nodes.count += joint_count + 1;
    all->joints.count += joint_count;
    for (int i = 0; i < figure->count; i++) {
        world->notes.items[world->figures.bodies.items[figure->first + i]].figure.linkage = all->list.count;
    }
    PUSH(all->list, linkage);
}

/* Orders a linkage's bodies as a graph, whose vertices are numbered as the joints first name them. It leaves each
 * body's vertex as its `node`, and each vertex's slot in `by_age`. */
static const Graph *order_bodies(World *world, Linkage *linkage)
{
    Linkages *all = &world->linkages;
    BodyNotes *notes = world->notes.items;
    int vertex_count = 0;
    all->edges.count = 0;
    for (int i = 0; i < linkage->joint_count; i++) {
        const JointRow *joint = &world->joints[linkage->joints[i]];
        int ends[] = {joint->a, slot_of_b(world, joint)};
        for (int end = 0; end < 2; end++) {
            if (status_of(world, ends[end]) & JOINTED && notes[ends[end]].node == NO_INDEX) {
                notes[ends[end]].node = vertex_count;
                linkage->by_age[vertex_count++] = ends[end];
            }
        }
        if (status_of(world, ends[0]) & status_of(world, ends[1]) & JOINTED) {
            APPEND(world->failed, all->edges, (GraphEdge){.a = notes[ends[0]].node, .b = notes[ends[1]].node});
        }
    }
    ASSERT(vertex_count == linkage->body_count);
    use_edges(&all->graph, &all->edges, &world->failed);
    return &all->graph;
}

/* The node at one end of a joint. */
static int node_at_end(const World *world, Linkage *linkage, int slot)
{
    if (status_of(world, slot) & JOINTED) {
        return world->notes.items[slot].linkage_node;
    }
    linkage->nodes[linkage->node_count] = (LinkageNode){.slot = slot};
    return linkage->node_count++;
}

static void sort_by_age(const World *world, Linkage *linkage)
{
    int *by_age = linkage->by_age;
    for (int i = 1; i < linkage->body_count; i++) {
        int64_t id = world->bodies[linkage->nodes[by_age[i]].slot].id;
        for (int j = i; j > 0 && world->bodies[linkage->nodes[by_age[j - 1]].slot].id > id; j--) {
            SWAP(by_age[j], by_age[j - 1]);
        }
    }
}

/* Makes the nodes and the pattern of a linkage whose joints have been listed. */
static void lay_out_linkage(World *world, Linkage *linkage)
{
    BodyNotes *notes = world->notes.items;
    const Graph *graph = order_bodies(world, linkage);
    for (int vertex = 0; vertex < linkage->body_count; vertex++) {
        int slot = linkage->by_age[vertex];
        int node = graph->is_ordered && linkage->body_count > 1 ? graph->vertices.items[vertex].position : vertex;
        notes[slot].node = NO_INDEX;
        notes[slot].linkage_node = node;
        linkage->nodes[node] = (LinkageNode){.slot = slot};
        linkage->by_age[vertex] = node;
    }
    linkage->node_count = linkage->body_count;
    for (int i = 0; i < linkage->joint_count; i++) {
        const JointRow *joint = &world->joints[linkage->joints[i]];
        linkage->patterns[i].a = node_at_end(world, linkage, joint->a);
        linkage->patterns[i].b = node_at_end(world, linkage, slot_of_b(world, joint));
    }
    sort_by_age(world, linkage);
}

/* Makes the world's `linkages` from its figures, or sets its `failed`. */
void find_linkages(World *world)
{
    Linkages *all = &world->linkages;
    int joint_count = world->figures.joints.count;
    all->list.count = all->nodes.count = all->joints.count = 0;
    if (!RESERVE(world->failed, all->list, joint_count) || !RESERVE(world->failed, all->joints, joint_count) ||
        !RESERVE(world->failed, all->patterns, joint_count) || !RESERVE(world->failed, all->nodes, 2 * joint_count) ||
        !RESERVE(world->failed, all->by_age, 2 * joint_count)) {
        return;
    }
    for (int first = 0; first < world->figures.bodies.count;) {
        int slot = world->figures.bodies.items[first];
        Figure figure = world->notes.items[slot].figure;
        int may_be_linkage = status_of(world, slot) & JOINTED && figure.count <= MOST_BODIES;
        int tree_joints = may_be_linkage ? count_tree_joints(world, &figure) : 0;
        if (tree_joints) {
            add_linkage(world, &figure, tree_joints);
        }
        first += figure.count;
    }
    EACH(index, world->figures.joints) {
        const JointRow *joint = &world->joints[*index];
        Linkage *linkage = linkage_of(world, status_of(world, joint->a) & JOINTED ? joint->a : slot_of_b(world, joint));
        if (linkage) {
            linkage->joints[linkage->joint_count++] = *index;
        }
    }
    EACH(linkage, all->list) {
        lay_out_linkage(world, linkage);
    }
}

/* The rows that follow a joint's pin, or NO_INDEX if it is anything but a weld, or a hinge with no spring. */
INLINE int rows_after_pin(const World *world, int index)
{
    _Static_assert(WELD_ROW == 1 << RIGID && LOWER_ROW == 1 << LOWER && UPPER_ROW == 1 << UPPER, "a mode is a bit");
    _Static_assert(MOTOR_ROW == 1 << MOTOR, "a mode is a bit");
    const JointRow *joint = &world->joints[index];
    const ConstraintRow *constraints = constraints_of(world, index);
    if (!has_pin(world, index)) {
        return NO_INDEX;
    }
    int rows = 0;
    for (int i = PIN_CONSTRAINTS; i < joint->constraint_count; i++) {
        unsigned mode = (unsigned)constraints[i].mode;
        if (mode > MOTOR || rows >> mode) {
            return NO_INDEX;
        }
        rows |= 1 << mode;
    }
    return rows <= WELD_ROW || (!(rows & WELD_ROW) && joint->limited_measure == ANGLE) ? rows : NO_INDEX;
}

/* Whether `snapping.c` may have work with a hinge or a weld. */
INLINE int is_far_open(const World *world, const JointRow *joint, int rows)
{
    int b = slot_of_b(world, joint);
    Vec anchor_a = to_world(frame_of(world, joint->a)->pose, local_lever(world, joint, 0));
    Vec anchor_b = to_world(frame_of(world, b)->pose, local_lever(world, joint, 1));
    if (magnitude(sub(anchor_a, anchor_b)) > SNAP_ERROR * world->settings->unit) {
        return 1;
    }
    if (!(rows & ~MOTOR_ROW)) {
        return 0;
    }
    double angle_a = world->bodies[joint->a].angle + world->bodies[joint->a].winding;
    double angle_b = joint->b == NO_BODY ? 0 : world->bodies[b].angle + world->bodies[b].winding;
    double low = rows == WELD_ROW ? 0 : joint->low;
    double high = rows == WELD_ROW ? 0 : joint->high;
    double angle = unwound(angle_a - angle_b - joint->angle, low, high);
    return (low - angle > SNAP_ERROR) | (angle - high > SNAP_ERROR);
}

/* Whether a bundle can do all that a linkage's bodies and joints need in this engine step. If so, this has brought its
 * pattern up to date, and has cleared its contacts. */
int can_bundle(const World *world, Linkage *linkage)
{
    uint32_t any_status = 0;
    for (int i = 0; i < linkage->body_count; i++) {
        int slot = linkage->nodes[i].slot;
        const Frame *frame = frame_of(world, slot);
        if ((status_of(world, slot) & (MOVABLE | IMMERSED)) != MOVABLE ||
            !(frame->inverse_mass > 0 && frame->inverse_moment > 0)) {
            return 0;
        }
        any_status |= status_of(world, slot);
        linkage->nodes[i].contact_count = 0;
    }
    for (int i = linkage->body_count; i < linkage->node_count; i++) {
        if (!is_fixed(world, linkage->nodes[i].slot)) {
            return 0;
        }
    }
    for (int i = 0; i < linkage->joint_count; i++) {
        const JointRow *joint = &world->joints[linkage->joints[i]];
        int rows = rows_after_pin(world, linkage->joints[i]);
        if (rows == NO_INDEX || joint->adjusted || joint->settling || is_adjusting(joint) ||
            is_far_open(world, joint, rows)) {
            return 0;
        }
        linkage->patterns[i].rows = rows;
    }
    linkage->is_coupled = (any_status & CROWDED) != 0;
    linkage->contact_count = 0;
    return 1;
}
