/* Heaps share no movable body, so they can be solved in any order and on any thread, with the same bits.
 *
 * A *task* is some heaps of one level. Heaps of different levels must be in different tasks. In a large world it also
 * pays to keep the tasks small: all the substeps of one then find its data in the cache, and threads can share them.
 *
 * A kinematic body is moved through the substeps by each task that touches it. So those tasks stay on one thread. */
#include "dynamics/tasks.h"

#include "dynamics/disjoint_sets.h"
#include "dynamics/effort.h"
#include "dynamics/joint_measures.h"

#define TASK_WORK 400   /* A task is closed once it has this much, which fills about a quarter of a core's own cache. */
#define TASK_JOINT_WORK 2 /* What a joint counts for in that, so that a task has enough figures to fill its bundles. */
#define FEWEST_TASKS 6  /* It does not pay to split less work than this many would have. */
#define WORTH_A_THREAD 2000 /* So much work takes several times as long as starting a thread. */
#define LONGEST_RUN (4 * TASK_WORK)
#define STEPS_TO_WAIT 16 /* Before heaps are looked for again, where nearly all the work has proved to be in one. */

/* What a step's contacts and joints cost, in contacts. */
INLINE int solver_work(const World *world, int contact_count)
{
    return contact_count + JOINT_WORK * world->figures.joints.count;
}

/* How many of the threads that it may use the next step has work for, judging by the last. */
int useful_threads(const World *world)
{
    int most_useful = world->tasks.steps_to_wait ? 1 : solver_work(world, world->contacts.count) / WORTH_A_THREAD;
    return most_useful < world->settings->threads ? most_useful : (int)world->settings->threads;
}

INLINE int is_kinematic(const World *world, int slot)
{
    return (status_of(world, slot) & (ACTIVE | MOVABLE)) == ACTIVE;
}

/* Notes a contact or a joint at its movable body, and ties the other body to that if it is movable too. */
INLINE void tie(World *world, int slot, int other, int work)
{
    Tasks *tasks = &world->tasks;
    Share *share = &tasks->shares.items[slot];
    share->work += work;
    share->has_kinematic |= is_kinematic(world, other);
    if (is_movable(world, other)) {
        unite(tasks->parents.items, slot, other);
    }
}

INLINE int fixed_end_of(const World *world, const JointRow *joint)
{
    return is_movable(world, joint->a) ? slot_of_b(world, joint) : joint->a;
}

/* Leaves each body's heap as its parent, and the sum of a heap's shares at its root. */
static void find_heaps(World *world)
{
    Tasks *tasks = &world->tasks;
    EACH(slot, world->active) {
        tasks->parents.items[*slot] = *slot;
        tasks->shares.items[*slot] = (Share){.task = NO_INDEX};
    }
    EACH(entry, world->solver.contacts) {
        tie(world, entry->b, entry->a, 1);
    }
    EACH(entry, world->solver.direct_contacts) {
        tie(world, entry->b, entry->a, TASK_JOINT_WORK);
    }
    EACH(index, world->figures.joints) {
        const JointRow *joint = &world->joints[*index];
        if (is_movable(world, movable_end_of(world, joint))) {
            tie(world, movable_end_of(world, joint), fixed_end_of(world, joint), TASK_JOINT_WORK);
        }
    }
    EACH(slot, world->active) {
        int root = root_in(tasks->parents.items, *slot);
        tasks->parents.items[*slot] = root;
        if (root != *slot) {
            tasks->shares.items[root].work += tasks->shares.items[*slot].work;
            tasks->shares.items[root].has_kinematic |= tasks->shares.items[*slot].has_kinematic;
        }
    }
}

/* Puts each heap in the latest task of its kind, or in a new one if that is full. */
static void assign_heaps(World *world)
{
    Tasks *tasks = &world->tasks;
    int latest[HIGHEST_LEVEL + 1][2];
    memset(latest, NO_INDEX, sizeof latest);
    tasks->list.count = 0;
    EACH(slot, world->active) {
        Share *heap = &tasks->shares.items[*slot];
        if (tasks->parents.items[*slot] != *slot || !heap->work) {
            continue;
        }
        int *number = &latest[level_of(world, *slot)][heap->has_kinematic];
        if (*number == NO_INDEX || tasks->list.items[*number].work >= TASK_WORK) {
            *number = tasks->list.count;
            PUSH(tasks->list, (SolverTask){.level = level_of(world, *slot), .has_kinematic = heap->has_kinematic});
        }
        heap->task = *number;
        tasks->list.items[*number].work += heap->work;
    }
}

INLINE SolverTask *task_of(const World *world, int slot)
{
    const Tasks *tasks = &world->tasks;
    ASSERT(is_movable(world, slot));
    return &tasks->list.items[tasks->shares.items[tasks->parents.items[slot]].task];
}

/* A counting sort, which keeps each task's contacts and joints in their order. */
static void fill_tasks(World *world)
{
    Tasks *tasks = &world->tasks;
    EACH(entry, world->solver.contacts) {
        task_of(world, entry->b)->contacts.capacity++;
    }
    EACH(entry, world->solver.direct_contacts) {
        task_of(world, entry->b)->direct_contacts.capacity++;
    }
    EACH(index, world->figures.joints) {
        int slot = movable_end_of(world, &world->joints[*index]);
        if (is_movable(world, slot)) {
            task_of(world, slot)->joints.capacity++;
        }
    }
    SolverContact *next_contact = tasks->contacts.items;
    int *next_joint = tasks->joints.items;
    EACH(task, tasks->list) {
        task->contacts.items = next_contact;
        task->direct_contacts.items = next_contact + task->contacts.capacity;
        task->joints.items = next_joint;
        next_contact += task->contacts.capacity + task->direct_contacts.capacity;
        next_joint += task->joints.capacity;
    }
    EACH(entry, world->solver.contacts) {
        SolverTask *task = task_of(world, entry->b);
        PUSH(task->contacts, *entry);
    }
    EACH(entry, world->solver.direct_contacts) {
        SolverTask *task = task_of(world, entry->b);
        PUSH(task->direct_contacts, *entry);
    }
    EACH(index, world->figures.joints) {
        int slot = movable_end_of(world, &world->joints[*index]);
        if (is_movable(world, slot)) {
            SolverTask *task = task_of(world, slot);
            PUSH(task->joints, *index);
        }
    }
}

/* Heaps that were made one after another have their slots, and so their contacts, in runs of their own. Then no more
 * is needed than to cut the list where no later contact has a movable body below the highest slot so far. This is for
 * loose bodies at one level. Returns 0 if there is a kinematic body, or the runs are too long. */
static int cut_into_runs(World *world, int level)
{
    Tasks *tasks = &world->tasks;
    SolverContact *contacts = world->solver.contacts.items;
    const uint32_t *status = world->status.items;
    int count = world->solver.contacts.count;
    int *lowest_from = tasks->joints.items; /* There are no joints. */
    int lowest = INT32_MAX, has_kinematic = 0;
    for (int i = count - 1; i >= 0; i--) {
        int a = status[contacts[i].a] & MOVABLE ? contacts[i].a : INT32_MAX;
        has_kinematic |= is_kinematic(world, contacts[i].a);
        lowest = a < lowest ? a : lowest;
        lowest = contacts[i].b < lowest ? contacts[i].b : lowest;
        lowest_from[i] = lowest;
    }
    tasks->list.count = 0;
    int first = 0, highest = -1;
    for (int end = 1; end <= count && !has_kinematic && end - first < LONGEST_RUN; end++) {
        const SolverContact *last = &contacts[end - 1];
        int a = status[last->a] & MOVABLE ? last->a : -1;
        highest = a > highest ? a : highest;
        highest = last->b > highest ? last->b : highest;
        if (end == count || (end - first >= TASK_WORK && lowest_from[end] > highest)) {
            PUSH(tasks->list,
                 (SolverTask){.contacts = {.items = contacts + first, .count = end - first}, .level = level});
            first = end;
        }
    }
    return first == count;
}

static int is_nearly_all_in_one(const Tasks *tasks)
{
    int total = 0, greatest = 0;
    EACH(task, tasks->list) {
        total += task->work;
        greatest = task->work > greatest ? task->work : greatest;
    }
    return greatest > total - total / FEWEST_TASKS;
}

/* Lists the `tasks`, given a bit for each level in use. Returns 0 if all is better solved as one, or memory runs out.
 */
int plan_tasks(World *world, uint32_t level_mask)
{
    Tasks *tasks = &world->tasks;
    int contact_count = world->solver.contacts.count + world->solver.direct_contacts.count;
    int is_one_level = !(level_mask & (level_mask - 1));
    if (is_one_level && solver_work(world, contact_count) < FEWEST_TASKS * TASK_WORK) {
        return 0;
    }
    if (is_one_level && tasks->steps_to_wait > 0) {
        tasks->steps_to_wait--;
        return 0;
    }
    int most_tasks =
        2 * (HIGHEST_LEVEL + 1) + TASK_JOINT_WORK * (contact_count + world->figures.joints.count) / TASK_WORK;
    /* Even none must have an address. */
    if (!RESERVE(world->failed, tasks->parents, world->slot_count) ||
        !RESERVE(world->failed, tasks->shares, world->slot_count) || !RESERVE(world->failed, tasks->list, most_tasks) ||
        !RESERVE(world->failed, tasks->contacts, contact_count + 1) ||
        !RESERVE(world->failed, tasks->joints, contact_count + world->figures.joints.count + 1)) {
        return 0;
    }
    int is_loose = !world->figures.joints.count && !world->solver.direct_contacts.count;
    if (is_one_level && is_loose && cut_into_runs(world, __builtin_ctz(level_mask))) {
        return 1;
    }
    find_heaps(world);
    assign_heaps(world);
    if (is_one_level && is_nearly_all_in_one(tasks)) {
        tasks->steps_to_wait = STEPS_TO_WAIT;
        return 0;
    }
    fill_tasks(world);
    return 1;
}
