/* Each tree is the static tree of a pymunk space that is never stepped. A leaf is the diagonal of its fat box.
 *
 * Leaves go into pymunk only when a search needs them, and a tree of a few is searched directly. Pymunk's tree never
 * rebalances, and users spawn in rows. So leaves go in shuffled, and whenever 64 more have gone in one by one, those
 * are taken out and put back shuffled, and likewise at 512, 4,096 and 32,768. Even so the tree deepens with
 * every batch, so pieces that trickle into a large static tree are packed into crowds. */
#include "collision/tree.h"

#define FEW 24
#define FEW_SEARCHES 4 /* So many direct searches in a step cost less than keeping pymunk's tree up to date. */
#define MOST_PUT_OFF 128 /* Planting a leaf costs about as much as looking at it this often. */
#define MOST_WAITING 4096
#define FEWEST_TO_PACK 2048
#define SMALLEST_RESHUFFLE 64
#define LARGEST_RESHUFFLE 32768
#define BYTES_A_LEAF 640 /* More than pymunk allocates for one. */
#define BYTES_A_SPACE (1 << 20)

#define CP_DEFINE(result, name, arguments) result (*name) arguments;
CP_FUNCTIONS(CP_DEFINE)

int reserve_leaves(Forest *forest, size_t count)
{
    int failed = 0;
    if (!RESERVE(failed, forest->leaves, count) || !RESERVE(failed, forest->crowds.seats, count)) {
        return 0;
    }
    while ((size_t)forest->crowds.seats.count < count) {
        PUSH(forest->crowds.seats, (Seat){0});
    }
    while ((size_t)forest->leaves.count < count) {
        PUSH(forest->leaves, (Leaf){.tree = -1});
    }
    return !failed;
}

int reserve_members(Forest *forest, int number, int more)
{
    Tree *tree = &forest->trees[number];
    int failed = 0;
    return RESERVE(failed, tree->members, (size_t)tree->members.count + (size_t)more) &&
           RESERVE(failed, tree->stale, forest->leaves.count) && !failed;
}

/* Its box is empty until `move_leaf`. */
void add_leaf(Forest *forest, int number, int index, uint32_t layers)
{
    Tree *tree = &forest->trees[number];
    tree->layers |= layers;
    Leaf *leaf = &forest->leaves.items[index];
    if (!tree->members.count) {
        tree->bounds = EMPTY_BOX;
    }
    *leaf = (Leaf){EMPTY_BOX, NULL, number, tree->members.count, leaf->stale, 0};
    PUSH(tree->members, index);
}

static void drop_if_empty(Forest *forest, int number)
{
    Crowd *crowd = number ? crowd_at(&forest->crowds, number) : NULL;
    if (!crowd || crowd->first >= 0) {
        return;
    }
    cpSpaceRemoveShape(forest->trees[crowd->tree].space, crowd->proxy);
    cpShapeFree(crowd->proxy);
    free_crowd(&forest->crowds, number);
}

void remove_leaf(Forest *forest, int index)
{
    Leaf *leaf = &forest->leaves.items[index];
    Tree *tree = &forest->trees[leaf->tree];
    int last = tree->members.items[--tree->members.count];
    tree->members.items[leaf->member_at] = last;
    forest->leaves.items[last].member_at = leaf->member_at;
    if (leaf->proxy) {
        cpSpaceRemoveShape(tree->space, leaf->proxy);
        cpShapeFree(leaf->proxy);
    }
    leaf->proxy = NULL;
    leaf->tree = -1;
    int crowd = forest->crowds.seats.items[index].crowd;
    leave_seat(&forest->crowds, index);
    drop_if_empty(forest, crowd);
}

void move_leaf(Forest *forest, int index, Box fat)
{
    Leaf *leaf = &forest->leaves.items[index];
    Tree *tree = &forest->trees[leaf->tree];
    /* Pymunk keeps the old box if that covers the new, and a leaf that jumps must be shuffled like a new one. */
    leaf->strayed |= box_covers(leaf->fat, fat) || !boxes_meet(leaf->fat, fat);
    leaf->fat = fat;
    tree->bounds = box_joined(tree->bounds, fat);
    if (!(leaf->stale >> leaf->tree & 1)) {
        PUSH(tree->stale, index);
    }
    leaf->stale |= 1 << leaf->tree;
}

static void shuffle(Forest *forest, int *items, int count)
{
    for (int i = count - 1; i > 0; i--) {
        forest->random = forest->random * 6364136223846793005u + 1442695040888963407u;
        int other = (int)((forest->random >> 32) * (uint64_t)(i + 1) >> 32);
        SWAP(items[i], items[other]);
    }
}

/* Pymunk does not check its allocations, so as much as it may need is asked for first. */
static int has_memory_for(const Tree *tree, int new_leaves)
{
    size_t table = 32 * (size_t)tree->members.count;
    void *volatile room = malloc(BYTES_A_SPACE + table + BYTES_A_LEAF * (size_t)new_leaves);
    int found = room != NULL;
    free(room);
    return found;
}

/* What a number stands for in a tree. The proxy is NULL if that has gone from the tree. */
typedef struct {
    cpShape *proxy;
    unsigned char *strayed;
} Planted;

static Planted planted_in(Forest *forest, int tree, int number)
{
    if (number < 0) {
        Crowd *crowd = crowd_at(&forest->crowds, -number);
        return (Planted){crowd->tree == tree ? crowd->proxy : NULL, &crowd->strayed};
    }
    Leaf *leaf = &forest->leaves.items[number];
    return (Planted){leaf->tree == tree ? leaf->proxy : NULL, &leaf->strayed};
}

static void reshuffle(Forest *forest, int number, int count)
{
    Tree *tree = &forest->trees[number];
    int *items = tree->recent.items + tree->recent.count - count, kept = 0;
    int *chosen = malloc((size_t)count * sizeof *chosen);
    for (int i = 0; chosen && i < count; i++) {
        Planted each = planted_in(forest, number, items[i]);
        if (!each.proxy || *each.strayed) {
            continue;
        }
        cpSpaceRemoveShape(tree->space, each.proxy);
        *each.strayed = 1;
        chosen[kept++] = items[i];
    }
    shuffle(forest, chosen, kept);
    for (int i = 0; i < kept; i++) {
        Planted each = planted_in(forest, number, chosen[i]);
        *each.strayed = 0;
        cpSpaceAddShape(tree->space, each.proxy);
    }
    free(chosen);
}

/* After `batch` leaves have gone in together. */
static void keep_balanced(Forest *forest, int number, int batch)
{
    Tree *tree = &forest->trees[number];
    int before = tree->planted, after = before + batch;
    for (int size = LARGEST_RESHUFFLE; size >= SMALLEST_RESHUFFLE; size /= 8) {
        if (before / size == after / size) {
            continue;
        }
        int count = after - before / size * size;
        if (count > 4 * batch && count <= tree->recent.count) {
            reshuffle(forest, number, count);
        }
        break;
    }
    tree->planted = after < LARGEST_RESHUFFLE ? after : 0;
    if (!tree->planted) {
        tree->recent.count = 0;
    }
}

/* Its number is a leaf's index, or a crowd's number negated. */
static cpShape *new_proxy(Tree *tree, Box box, int number)
{
    cpShape *proxy = cpSegmentShapeNew(cpSpaceGetStaticBody(tree->space), vec(box.l, box.b), vec(box.r, box.t), 0);
    cpShapeSetUserData(proxy, (void *)(intptr_t)number);
    return proxy;
}

/* Puts a stale leaf into a crowd if it is packed or its place is full, and returns whether it did. */
static int join_crowd(Forest *forest, int index, int packed)
{
    Leaf *leaf = &forest->leaves.items[index];
    Tree *tree = &forest->trees[leaf->tree];
    int before = forest->crowds.seats.items[index].crowd,
        number = take_seat(&forest->crowds, index, leaf->tree, leaf->fat, packed);
    drop_if_empty(forest, before);
    if (!number) {
        return 0;
    }
    if (leaf->proxy && !leaf->strayed) {
        cpSpaceRemoveShape(tree->space, leaf->proxy);
    }
    if (leaf->proxy) {
        cpShapeFree(leaf->proxy);
    }
    leaf->proxy = NULL, leaf->strayed = 0;
    Crowd *crowd = crowd_at(&forest->crowds, number);
    if (!crowd->proxy) {
        cpSpaceAddShape(tree->space, crowd->proxy = new_proxy(tree, crowd->box, -number)), PUSH(tree->recent, -number);
    }
    return 1;
}

static int update_proxies(Forest *forest, int number)
{
    Tree *tree = &forest->trees[number];
    int new_leaves = 0, earlier = tree->recent.count, failed = 0, kept = 0;
    EACH(index, tree->stale) {
        new_leaves += forest->leaves.items[*index].tree == number && !forest->leaves.items[*index].proxy;
    }
    if ((new_leaves && !has_memory_for(tree, new_leaves)) ||
        !RESERVE(failed, tree->recent, tree->recent.count + tree->stale.count) || !reserve_buckets(&forest->crowds)) {
        return 0;
    }
    if (!tree->space) {
        tree->space = cpSpaceNew();
    }
    EACH(index, tree->stale) {
        Leaf *leaf = &forest->leaves.items[*index];
        leaf->stale &= ~(1 << number);
        if (leaf->tree != number) {
            continue;
        }
        tree->stale.items[kept++] = *index;
        if (leaf->proxy && leaf->strayed) {
            cpSpaceRemoveShape(tree->space, leaf->proxy);
        }
    }
    tree->stale.count = kept;
    shuffle(forest, tree->stale.items, kept);
    int packed = STATIC_TREES >> number & 1 && tree->members.count >= FEWEST_TO_PACK && new_leaves &&
                 kept <= tree->members.count / 2;
    EACH(index, tree->stale) {
        Leaf *leaf = &forest->leaves.items[*index];
        if (join_crowd(forest, *index, packed)) {
            continue;
        }
        if (leaf->proxy) {
            cpSegmentShapeSetEndpoints(leaf->proxy, vec(leaf->fat.l, leaf->fat.b), vec(leaf->fat.r, leaf->fat.t));
        } else {
            leaf->proxy = new_proxy(tree, leaf->fat, *index);
            leaf->strayed = 1;
        }
        if (leaf->strayed) {
            cpSpaceAddShape(tree->space, leaf->proxy), PUSH(tree->recent, *index);
        } else {
            cpSpaceReindexShape(tree->space, leaf->proxy);
        }
        leaf->strayed = 0;
    }
    tree->stale.count = tree->put_off = 0;
    keep_balanced(forest, number, tree->recent.count - earlier);
    return !failed;
}

typedef struct {
    const Forest *forest;
    Box box;
    Sieve sieve;
    Ints *found;
} Search;

static void note_leaf(cpShape *proxy, void *context)
{
    const Search *search = context;
    int number = (int)(intptr_t)cpShapeGetUserData(proxy);
    if (number >= 0) {
        PUSH(*search->found, number);
        return;
    }
    const Crowds *crowds = &search->forest->crowds;
    if (!gets_through(search->sieve, crowd_at(crowds, -number)->badge)) {
        return;
    }
    for (int index = crowd_at(crowds, -number)->first; index >= 0; index = crowds->seats.items[index].next) {
        if (boxes_meet(search->forest->leaves.items[index].fat, search->box)) {
            PUSH(*search->found, index);
        }
    }
}

/* A level that comes in chunk by chunk is planted in large batches, which shuffle well. Until then its new leaves are
 * searched directly. Returns 0, having listed nothing, if it is time to plant them. */
static int search_waiting(Forest *forest, int number, Box box, Ints *found)
{
    Tree *tree = &forest->trees[number];
    int count = found->count;
    if (!(STATIC_TREES >> number & 1) || tree->stale.count > MOST_WAITING || tree->put_off++ >= MOST_PUT_OFF) {
        return 0;
    }
    EACH(index, tree->stale) {
        const Leaf *leaf = &forest->leaves.items[*index];
        if (leaf->tree != number) {
            continue;
        }
        if (leaf->proxy || forest->crowds.seats.items[*index].crowd) {
            return 0;
        }
        if (boxes_meet(leaf->fat, box)) {
            found->items[count++] = *index;
        }
    }
    found->count = count;
    return 1;
}

/* Lists the leaves whose fat boxes meet a box, in the trees whose bits are set, in no order. It may leave out
 * those that do not get through the sieve. Returns 0 if memory runs out. */
int sift_leaves(Forest *forest, int trees, Box box, Sieve sieve, Ints *found)
{
    int failed = found->count = 0;
    if (!RESERVE(failed, *found, forest->leaves.count + 1)) {
        return 0;
    }
    for (int number = 0; number < TREE_COUNT; number++) {
        Tree *tree = &forest->trees[number];
        if (!(trees >> number & 1) || !tree->members.count || !boxes_meet(tree->bounds, box)) {
            continue;
        }
        int seldom = number == SENSORS && tree->stale.count && forest->sensor_searches < FEW_SEARCHES;
        forest->sensor_searches += seldom;
        if (tree->members.count <= FEW || number == SWAPPED || seldom) {
            EACH(index, tree->members) {
                found->items[found->count] = *index;
                found->count += boxes_meet(forest->leaves.items[*index].fat, box);
            }
        } else if (!tree->stale.count || search_waiting(forest, number, box, found) || update_proxies(forest, number)) {
            if (tree->space) {
                cpSpaceBBQuery(tree->space, box, (cpShapeFilter){0, ~0u, ~0u}, note_leaf,
                               &(Search){forest, box, sieve, found});
            }
        } else {
            failed = 1;
        }
    }
    return !failed;
}

void free_forest(Forest *forest)
{
    for (Tree *tree = forest->trees; tree < forest->trees + TREE_COUNT; tree++) {
        if (tree->space) {
            cpSpaceFree(tree->space);
        }
        free(tree->members.block);
        free(tree->stale.block);
        free(tree->recent.block);
    }
    EACH(leaf, forest->leaves) {
        if (leaf->proxy) {
            cpShapeFree(leaf->proxy);
        }
    }
    EACH(crowd, forest->crowds.all) {
        if (crowd->proxy) {
            cpShapeFree(crowd->proxy);
        }
    }
    free_crowds(&forest->crowds);
    free(forest->leaves.block);
}
