/* Mirrors the trees in pymunk. To keep and to search them is all that the kernel uses pymunk for.
 *
 * Each tree is the static tree of a pymunk space that is never stepped. A proxy is a segment in that space, along the
 * diagonal of a crowd's box, and has that crowd's number.
 *
 * Pymunk's tree never rebalances, and users spawn in rows. So proxies go in shuffled, and whenever 64 more have gone in
 * one by one, those are taken out and put back shuffled, and likewise at 512, 4,096 and 32,768.
 *
 * A proxy goes down the branch that it enlarges least, which is always that of a far larger one around it, such as a
 * drum's. That branch would grow into a list. So a few such *giants* join no crowd, and are compared directly. */
#include "collision/tree.h"

#define GIANT_RATIO 5 /* A giant is this many times the mean size. */
#define SPARE_CROWDS 64 /* The empty ones are freed once they are half of all, and this many more. */
#define SMALLEST_RESHUFFLE 64
#define LARGEST_RESHUFFLE 32768
#define RESHUFFLE_RATIO 8   /* From each size of reshuffle to the next. */
#define FEWEST_BATCHES 4    /* A run of no more was shuffled well enough as it went in. */
#define BYTES_A_PROXY 640   /* More than pymunk allocates for one. */
#define BYTES_A_MEMBER 32   /* For pymunk's table of shapes, when that grows. */
#define BYTES_A_SPACE (1 << 20)
#define RANDOM_MULTIPLIER 6364136223846793005u /* With the next, Knuth's linear congruential generator. */
#define RANDOM_INCREMENT 1442695040888963407u

#define CP_DEFINE(result, name, arguments) result (*name) arguments;
CP_FUNCTIONS(CP_DEFINE)

static void shuffle(Forest *forest, int *items, int count)
{
    for (int i = count - 1; i > 0; i--) {
        forest->random = forest->random * RANDOM_MULTIPLIER + RANDOM_INCREMENT;
        int other = (int)((forest->random >> 32) * (uint64_t)(i + 1) >> 32); /* From 0 to i. */
        SWAP(items[i], items[other]);
    }
}

/* Takes out the last proxies that went in, and puts them back shuffled. Without the memory, they stay as they are. */
static void reshuffle(Forest *forest, int number, int count)
{
    Tree *tree = &forest->trees[number];
    int *removed = malloc((size_t)count * sizeof *removed);
    if (!removed) {
        return;
    }
    int removed_count = 0;
    for (int i = tree->recent.count - count; i < tree->recent.count; i++) {
        Crowd *crowd = crowd_at(&forest->crowds, tree->recent.items[i]);
        /* A number may have been freed, and used again. */
        if (crowd->proxy && crowd->tree == number && !crowd->is_out) {
            cpSpaceRemoveShape(tree->space, crowd->proxy);
            crowd->is_out = 1;
            removed[removed_count++] = tree->recent.items[i];
        }
    }
    shuffle(forest, removed, removed_count);
    for (int i = 0; i < removed_count; i++) {
        Crowd *crowd = crowd_at(&forest->crowds, removed[i]);
        crowd->is_out = 0;
        cpSpaceAddShape(tree->space, crowd->proxy);
    }
    free(removed);
}

/* After a batch of proxies has gone in, this does the largest reshuffle that has fallen due. */
static void keep_balanced(Forest *forest, int number, int batch)
{
    Tree *tree = &forest->trees[number];
    int before = tree->inserted;
    int after = before + batch;
    for (int size = LARGEST_RESHUFFLE; size >= SMALLEST_RESHUFFLE; size /= RESHUFFLE_RATIO) {
        if (before / size == after / size) {
            continue;
        }
        int count = after - before / size * size;
        if (count > FEWEST_BATCHES * batch && count <= tree->recent.count) {
            reshuffle(forest, number, count);
        }
        break;
    }
    tree->inserted = after < LARGEST_RESHUFFLE ? after : 0;
    if (!tree->inserted) {
        tree->recent.count = 0;
    }
}

static void free_empty_crowds(Forest *forest)
{
    for (int number = 1; number <= forest->crowds.all.count; number++) {
        Crowd *crowd = crowd_at(&forest->crowds, number);
        if (crowd->proxy && !crowd->count) {
            cpSpaceRemoveShape(forest->trees[crowd->tree].space, crowd->proxy);
            cpShapeFree(crowd->proxy);
        }
        if (crowd->hash && !crowd->count) {
            free_crowd(&forest->crowds, number);
        }
    }
}

static void drop_giant(Tree *tree, int index)
{
    int place = 0;
    while (tree->giants[place] != index) {
        place++;
    }
    ASSERT(place < tree->giant_count);
    tree->giant_count--;
    tree->giants[place] = tree->giants[tree->giant_count];
}

/* Takes a leaf out of its crowd, or out of the giants. */
void withdraw_leaf(Forest *forest, int index)
{
    Leaf *leaf = &forest->leaves.items[index];
    if (leaf->is_giant) {
        drop_giant(&forest->trees[leaf->tree], index);
        leaf->is_giant = 0;
    }
    leave_crowd(&forest->crowds, index);
}

/* Pymunk does not check its allocations, so as much as it may need is asked for first. */
static int has_memory_for(const Forest *forest, int new_count)
{
    size_t size = BYTES_A_SPACE + BYTES_A_MEMBER * (size_t)forest->crowds.all.count + BYTES_A_PROXY * (size_t)new_count;
    void *volatile room = malloc(size); /* Or the compiler would leave the call out. */
    int has_room = room != NULL;
    free(room);
    return has_room;
}

INLINE double size_of(Box box)
{
    return most((box.r - box.l) + (box.t - box.b), 0);
}

/* Takes the stale leaves' new sizes into the mean, in place of as many of the old. */
static void update_mean_size(const Forest *forest, int number, Tree *tree)
{
    double change = 0;
    EACH(index, tree->stale) {
        const Leaf *leaf = &forest->leaves.items[*index];
        change += leaf->tree == number ? size_of(leaf->fat) - tree->mean_size : 0;
    }
    tree->mean_size += tree->members.count ? change / tree->members.count : 0;
}

/* Makes a stale leaf a giant or not, by its size. Returns whether it is one. */
static int sort_out_giant(Forest *forest, Tree *tree, int index)
{
    Leaf *leaf = &forest->leaves.items[index];
    int has_room = leaf->is_giant || tree->giant_count < MOST_GIANTS;
    int is_giant = has_room && size_of(leaf->fat) > GIANT_RATIO * tree->mean_size;
    if (is_giant != leaf->is_giant) {
        withdraw_leaf(forest, index);
        leaf->is_giant = (unsigned char)is_giant;
        if (is_giant) {
            tree->giants[tree->giant_count++] = index;
        }
    }
    return is_giant;
}

/* Gives the new crowds, which end the `recent` list from a place on, their proxies. Returns 0 if memory runs out. */
static int insert_proxies(Forest *forest, int number, int first)
{
    Tree *tree = &forest->trees[number];
    int count = tree->recent.count - first;
    if (!has_memory_for(forest, count)) {
        return 0;
    }
    if (!tree->space) {
        tree->space = cpSpaceNew();
    }
    shuffle(forest, tree->recent.items + first, count);
    for (int i = first; i < tree->recent.count; i++) {
        Crowd *crowd = crowd_at(&forest->crowds, tree->recent.items[i]);
        Box box = crowd->box;
        crowd->proxy = cpSegmentShapeNew(cpSpaceGetStaticBody(tree->space), vec(box.l, box.b), vec(box.r, box.t), 0);
        cpShapeSetUserData(crowd->proxy, (void *)(intptr_t)tree->recent.items[i]);
        cpSpaceAddShape(tree->space, crowd->proxy);
    }
    keep_balanced(forest, number, count);
    return 1;
}

/* Puts a stale leaf among the giants or in a crowd, which it lists in `recent` if that is new. Returns 0 if memory
 * runs out. */
static int place_leaf(Forest *forest, Tree *tree, int index)
{
    const Leaf *leaf = &forest->leaves.items[index];
    if (sort_out_giant(forest, tree, index) || stay_in_crowd(&forest->crowds, index, leaf->fat)) {
        return 1;
    }
    int number = join_crowd(&forest->crowds, index, leaf->tree, leaf->fat);
    Crowd *crowd = number == NO_CROWD ? NULL : crowd_at(&forest->crowds, number);
    if (crowd && !crowd->proxy && !crowd->is_out) {
        crowd->is_out = 1;
        PUSH(tree->recent, number);
    }
    return crowd != NULL;
}

/* Brings pymunk up to date with all of a tree's stale leaves. Returns 0, with those still stale, if memory runs out. */
int update_proxies(Forest *forest, int number)
{
    ASSERT(number != SWAPPED);
    Tree *tree = &forest->trees[number];
    int first_new = tree->recent.count;
    int is_done = HAS_ROOM_FOR(tree->recent, first_new + tree->stale.count);
    update_mean_size(forest, number, tree);
    EACH(index, tree->stale) {
        is_done = is_done && (forest->leaves.items[*index].tree != number || place_leaf(forest, tree, *index));
    }
    for (int i = first_new; i < tree->recent.count; i++) {
        crowd_at(&forest->crowds, tree->recent.items[i])->is_out = 0;
    }
    is_done = is_done && (tree->recent.count == first_new || insert_proxies(forest, number, first_new));
    EACH(index, tree->stale) {
        if (is_done) {
            forest->leaves.items[*index].stale_in &= ~(1 << number);
        } else if (forest->leaves.items[*index].tree == number) {
            leave_crowd(&forest->crowds, *index); /* Its crowd may have no proxy. */
        }
    }
    if (!is_done) {
        tree->recent.count = first_new;
        return 0;
    }
    tree->stale.count = 0;
    if (forest->crowds.empty_count > forest->crowds.all.count / 2 + SPARE_CROWDS) {
        free_empty_crowds(forest);
    }
    return 1;
}

/* A space does not free its shapes, and must go before them. */
void free_proxies(Forest *forest)
{
    for (Tree *tree = forest->trees; tree < forest->trees + TREE_COUNT; tree++) {
        if (tree->space) {
            cpSpaceFree(tree->space);
        }
    }
    EACH(crowd, forest->crowds.all) {
        if (crowd->proxy) {
            cpShapeFree(crowd->proxy);
        }
    }
}
