/* Most figures are trees of hinges and welds, and come many of a kind: a crowd of ragdolls, or one robot in each copy
 * of a batch. Such *linkages* of one pattern make a *bundle*, which is solved with one linkage in each lane of a
 * vector. A bundle does the arithmetic of `islands.c` and `direct_solver.c` in the same order, so it changes no bit.
 * Whatever is rarer, such as a spring, a glide or a contact with a kinematic body, leaves its figure to those.
 *
 * A linkage is *coupled* if the contact solver may push it, and its bundle then takes turns with that solver. The
 * others wait, and each of their bundles takes all its substeps at once. So those can be from different worlds. */
#include "dynamics/bundles.h"

#include "dynamics/joint_measures.h"
#include "dynamics/linkages.h"

#define MOST_LOOKS 16 /* A linkage looks for its like among this many of the latest bundles. */

static void leave_out(Linkage *linkage)
{
    if (linkage) {
        linkage->is_bundled = 0;
    }
}

/* Lists in `waiting` the task's linkages that may be bundled, and sets the `is_bundled` of all of them. */
static void choose_linkages(World *world)
{
    EACH(index, world->solver.joints) {
        int slot = movable_end_of(world, &world->joints[*index]);
        Linkage *linkage = linkage_of(world, slot);
        if (linkage && linkage->joints[0] == *index) {
            linkage->is_bundled = can_bundle(world, linkage);
            PUSH(world->bundling.waiting, linkage);
        }
    }
    EACH(entry, world->solver.direct_contacts) {
        if (!is_fixed(world, entry->a) || world->rolling.is_used) {
            leave_out(is_movable(world, entry->a) ? linkage_of(world, entry->a) : NULL);
            leave_out(linkage_of(world, entry->b));
        }
    }
}

/* The linkage of a movable body, if that is bundled. */
INLINE Linkage *bundled_linkage_of(const World *world, int slot)
{
    Linkage *linkage = is_movable(world, slot) ? linkage_of(world, slot) : NULL;
    return linkage && linkage->is_bundled ? linkage : NULL;
}

/* Takes the bundled bodies' contacts out of the solver's `direct_contacts`. Those of one body are in a run. */
static void take_contacts(World *world)
{
    SolverContacts *contacts = &world->solver.direct_contacts;
    Ints *taken = &world->bundling.wall_contacts;
    int kept = 0;
    EACH(entry, *contacts) {
        Linkage *linkage = bundled_linkage_of(world, entry->b);
        if (!linkage) {
            contacts->items[kept++] = *entry;
            continue;
        }
        LinkageNode *node = &linkage->nodes[world->notes.items[entry->b].linkage_node];
        node->first_contact = taken->count - node->contact_count;
        node->contact_count++;
        linkage->contact_count++;
        PUSH(*taken, entry->index);
    }
    contacts->count = kept;
}

/* Leaves in the solver's `joints` only those that are in no bundle. */
static void take_joints(World *world, int bundled_count)
{
    Ints *others = &world->bundling.other_joints;
    if (bundled_count < world->solver.joints.count) {
        EACH(index, world->solver.joints) {
            if (!bundled_linkage_of(world, movable_end_of(world, &world->joints[*index]))) {
                PUSH(*others, *index);
            }
        }
    }
    world->solver.joints = *others;
}

INLINE int are_alike(const Linkage *a, const Linkage *b)
{
    const Substeps *of_a = &a->world->bundling.substeps, *of_b = &b->world->bundling.substeps;
    return a->joint_count == b->joint_count && a->body_count == b->body_count && of_a->dt == of_b->dt &&
           of_a->count == of_b->count && of_a->effort == of_b->effort &&
           a->world->settings->unit == b->world->settings->unit &&
           !memcmp(a->patterns, b->patterns, (size_t)a->joint_count * sizeof *a->patterns) &&
           !memcmp(a->by_age, b->by_age, (size_t)a->body_count * sizeof *a->by_age);
}

/* Puts a linkage in a spare lane of a bundle of its like. Returns 0 if there is none. */
static int join_bundle(Bundles *bundles, Linkage *linkage)
{
    int lane_count = has_wide_lanes(linkage->world) ? 4 : 2;
    for (int at = bundles->count - 1; at >= 0 && at >= bundles->count - MOST_LOOKS; at--) {
        Bundle *bundle = &bundles->items[at];
        if (bundle->count < lane_count && are_alike(bundle->linkages[0], linkage)) {
            bundle->linkages[bundle->count++] = linkage;
            return 1;
        }
    }
    return 0;
}

/* There must be room for one more bundle. */
static void add_to_bundles(Bundles *bundles, Linkage *linkage)
{
    if (!join_bundle(bundles, linkage)) {
        PUSH(*bundles, (Bundle){.linkages = {linkage}, .count = 1});
    }
}

/* Chooses a bundle's solver, and returns the memory that it needs. A spare lane repeats the first. */
static size_t close_bundle(Bundle *bundle)
{
    for (int lane = bundle->count; lane < MOST_LANES; lane++) {
        bundle->linkages[lane] = bundle->linkages[0];
    }
    const BundleSolver *narrow = has_wide_lanes(bundle->linkages[0]->world) ? &TWO_LANE_AVX_BUNDLES : &TWO_LANE_BUNDLES;
    bundle->solver = bundle->count > 2 ? &FOUR_LANE_BUNDLES : narrow;
    return (bundle->solver->size_of(bundle) + CACHE_LINE - 1) & -(size_t)CACHE_LINE;
}

/* Makes the bundles of the coupled linkages, whose spare lanes are filled from the others. */
static void bundle_coupled_linkages(World *world)
{
    Bundling *bundling = &world->bundling;
    EACH(linkage, bundling->waiting) {
        if ((*linkage)->is_coupled) {
            add_to_bundles(&bundling->bundles, *linkage);
        }
    }
    if (!bundling->bundles.count) {
        return;
    }
    int kept = 0;
    EACH(linkage, bundling->waiting) {
        if (!(*linkage)->is_coupled && !join_bundle(&bundling->bundles, *linkage)) {
            bundling->waiting.items[kept++] = *linkage;
        }
    }
    bundling->waiting.count = kept;
    size_t size = 0;
    EACH(bundle, bundling->bundles) {
        size += close_bundle(bundle);
    }
    if (!RESERVE(world->failed, bundling->memory, size)) {
        return;
    }
    char *memory = bundling->memory.items;
    EACH(bundle, bundling->bundles) {
        bundle->memory = memory;
        memory += close_bundle(bundle);
    }
}

/* The contact solver must not list a bundled body, but may have to colour its contacts. */
static void claim_bodies(World *world, const Linkage *linkage)
{
    for (int i = 0; i < linkage->body_count; i++) {
        world->status.items[linkage->nodes[i].slot] |= IN_SOLVER;
        world->solver.colours.items[linkage->nodes[i].slot] = 0;
    }
}

/* Takes the linkages out of the task that is being solved, with their joints and their direct contacts. It leaves the
 * coupled ones in `bundles`, and the others `waiting`. */
void bundle_figures(World *world, Substeps substeps, double impulse_scale)
{
    Bundling *bundling = &world->bundling;
    int joint_count = world->solver.joints.count;
    bundling->waiting.count = bundling->bundles.count = 0;
    bundling->wall_contacts.count = bundling->other_joints.count = 0;
    if (!world->linkages.list.count || !RESERVE(world->failed, bundling->waiting, joint_count) ||
        !RESERVE(world->failed, bundling->bundles, joint_count) ||
        !RESERVE(world->failed, bundling->other_joints, joint_count) ||
        !RESERVE(world->failed, bundling->wall_contacts, world->solver.direct_contacts.count)) {
        return;
    }
    bundling->substeps = substeps;
    choose_linkages(world);
    int kept = 0, bundled_joints = 0;
    EACH(each, bundling->waiting) {
        Linkage *linkage = *each;
        if (linkage->is_bundled) {
            linkage->world = world;
            linkage->impulse_scale = impulse_scale;
            claim_bodies(world, linkage);
            bundled_joints += linkage->joint_count;
            bundling->waiting.items[kept++] = linkage;
        }
    }
    bundling->waiting.count = kept;
    if (kept) {
        take_contacts(world);
        take_joints(world, bundled_joints);
        EACH(linkage, bundling->waiting) {
            (*linkage)->is_bundled = 0;
        }
        bundle_coupled_linkages(world);
    }
    bundling->any_waited = bundling->waiting.count > 0;
}

static void solve_bundle(const Bundle *bundle)
{
    const BundleSolver *solver = bundle->solver;
    solver->accelerate(bundle);
    solver->warm_start(bundle);
    for (int i = 0; i < bundle->linkages[0]->world->bundling.substeps.count; i++) {
        for (int lane = 0; lane < bundle->count; lane++) {
            prefetch_some(&bundle->linkages[lane]->world->prefetches);
        }
        if (i > 0) {
            solver->integrate_velocities(bundle);
        }
        solver->solve_and_move(bundle, i);
    }
    solver->finish(bundle);
}

/* Solves the linkages that are waiting in some worlds. If memory runs out, it sets `failed` in all of those. */
void solve_waiting_figures(World *const *worlds, int count)
{
    Bundling *shared = &worlds[0]->bundling;
    int failed = 0;
    shared->bundles.count = 0;
    for (int i = 0; i < count; i++) {
        Bundling *own = &worlds[i]->bundling;
        if (!worlds[i]->failed && RESERVE(failed, shared->bundles, shared->bundles.count + own->waiting.count)) {
            EACH(linkage, own->waiting) {
                add_to_bundles(&shared->bundles, *linkage);
            }
        }
        own->waiting.count = 0;
    }
    EACH(bundle, shared->bundles) {
        size_t size = close_bundle(bundle);
        if (RESERVE(failed, shared->memory, size)) {
            bundle->memory = shared->memory.items;
            solve_bundle(bundle);
        }
    }
    for (int i = 0; i < count && failed; i++) {
        worlds[i]->failed = OUT_OF_MEMORY;
    }
}
