/* Mirrors the trees in pymunk. To keep and to search them is all that the kernel uses pymunk for.
 *
 * Each tree is the static tree of a pymunk space that is never stepped. A proxy is a segment in that space, along the
 * diagonal of a box. Its owner is a leaf's index, or a crowd's number negated.
 *
 * Pymunk's tree never rebalances, and users spawn in rows. So proxies go in shuffled, and whenever 64 more have gone in
 * one by one, those are taken out and put back shuffled, and likewise at 512, 4,096 and 32,768. Even so the tree
 * deepens with every batch, so pieces that trickle into a large static tree are packed into crowds.
 *
 * A proxy goes down the branch that it enlarges least, which is always that of a far larger one around it, such as a
 * drum's. That branch would grow into a list. So a few such *giants* get no proxy, and are compared directly. */
#include "collision/tree.h"

#define GIANT_RATIO 5 /* A giant is this many times the mean size. */
#define FEWEST_TO_PACK 2048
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

/* The fields of a leaf or of a crowd that a reshuffle needs. */
typedef struct {
    cpShape *proxy; /* NULL if the owner has gone from the tree. */
    unsigned char *must_reinsert;
} OwnedProxy;

static void shuffle(Forest *forest, int *items, int count)
{
    for (int i = count - 1; i > 0; i--) {
        forest->random = forest->random * RANDOM_MULTIPLIER + RANDOM_INCREMENT;
        int other = (int)((forest->random >> 32) * (uint64_t)(i + 1) >> 32); /* From 0 to i. */
        SWAP(items[i], items[other]);
    }
}

static OwnedProxy proxy_of(Forest *forest, int tree, int owner)
{
    if (owner < 0) {
        Crowd *crowd = crowd_at(&forest->crowds, -owner);
        return (OwnedProxy){.proxy = crowd->tree == tree ? crowd->proxy : NULL, .must_reinsert = &crowd->must_reinsert};
    }
    Leaf *leaf = &forest->leaves.items[owner];
    return (OwnedProxy){.proxy = leaf->tree == tree ? leaf->proxy : NULL, .must_reinsert = &leaf->must_reinsert};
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
        OwnedProxy owned = proxy_of(forest, number, tree->recent.items[i]);
        /* An owner may be listed twice. */
        if (owned.proxy && !*owned.must_reinsert) {
            cpSpaceRemoveShape(tree->space, owned.proxy);
            *owned.must_reinsert = 1;
            removed[removed_count++] = tree->recent.items[i];
        }
    }
    shuffle(forest, removed, removed_count);
    for (int i = 0; i < removed_count; i++) {
        OwnedProxy owned = proxy_of(forest, number, removed[i]);
        *owned.must_reinsert = 0;
        cpSpaceAddShape(tree->space, owned.proxy);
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

static cpShape *new_proxy(Tree *tree, Box box, int owner)
{
    cpShape *proxy = cpSegmentShapeNew(cpSpaceGetStaticBody(tree->space), vec(box.l, box.b), vec(box.r, box.t), 0);
    cpShapeSetUserData(proxy, (void *)(intptr_t)owner);
    return proxy;
}

static void insert_proxy(Tree *tree, cpShape *proxy, int owner)
{
    cpSpaceAddShape(tree->space, proxy);
    PUSH(tree->recent, owner);
}

static void drop_crowd_if_empty(Forest *forest, int number)
{
    if (number == NO_CROWD) {
        return;
    }
    Crowd *crowd = crowd_at(&forest->crowds, number);
    if (crowd->first == NO_LEAF) {
        cpSpaceRemoveShape(forest->trees[crowd->tree].space, crowd->proxy);
        cpShapeFree(crowd->proxy);
        free_crowd(&forest->crowds, number);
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

/* Takes a leaf out of pymunk, whether it is there alone or in a crowd, or out of the giants. */
void remove_proxy(Forest *forest, int index)
{
    Leaf *leaf = &forest->leaves.items[index];
    if (leaf->is_giant) {
        drop_giant(&forest->trees[leaf->tree], index);
        leaf->is_giant = 0;
    }
    if (leaf->proxy) {
        cpSpaceRemoveShape(forest->trees[leaf->tree].space, leaf->proxy);
        cpShapeFree(leaf->proxy);
        leaf->proxy = NULL;
    }
    int crowd = forest->crowds.memberships.items[index].crowd;
    leave_crowd(&forest->crowds, index);
    drop_crowd_if_empty(forest, crowd);
}

/* A leaf that has just joined a crowd gives up its own proxy, and a new crowd gets one. */
static void share_proxy(Forest *forest, Tree *tree, Leaf *leaf, int number)
{
    if (leaf->proxy) {
        if (!leaf->must_reinsert) {
            cpSpaceRemoveShape(tree->space, leaf->proxy);
        }
        cpShapeFree(leaf->proxy);
        leaf->proxy = NULL;
    }
    Crowd *crowd = crowd_at(&forest->crowds, number);
    if (!crowd->proxy) {
        crowd->proxy = new_proxy(tree, crowd->box, -number);
        insert_proxy(tree, crowd->proxy, -number);
    }
}

/* Tells pymunk of a stale leaf. If its proxy must be reinserted, that is out of the space already. */
static void update_proxy(Forest *forest, Tree *tree, int index, int is_packed)
{
    Leaf *leaf = &forest->leaves.items[index];
    int old_crowd = forest->crowds.memberships.items[index].crowd;
    int crowd = assign_crowd(&forest->crowds, index, leaf->tree, leaf->fat, is_packed);
    drop_crowd_if_empty(forest, old_crowd);
    if (crowd != NO_CROWD) {
        share_proxy(forest, tree, leaf, crowd);
    } else if (!leaf->proxy) {
        leaf->proxy = new_proxy(tree, leaf->fat, index);
        insert_proxy(tree, leaf->proxy, index);
    } else {
        cpSegmentShapeSetEndpoints(leaf->proxy, vec(leaf->fat.l, leaf->fat.b), vec(leaf->fat.r, leaf->fat.t));
        if (leaf->must_reinsert) {
            insert_proxy(tree, leaf->proxy, index);
        } else {
            cpSpaceReindexShape(tree->space, leaf->proxy);
        }
    }
    leaf->must_reinsert = 0;
}

/* Pymunk does not check its allocations, so as much as it may need is asked for first. */
static int has_memory_for(const Tree *tree, int new_count)
{
    size_t size = BYTES_A_SPACE + BYTES_A_MEMBER * (size_t)tree->members.count + BYTES_A_PROXY * (size_t)new_count;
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
        remove_proxy(forest, index);
        leaf->is_giant = (unsigned char)is_giant;
        if (is_giant) {
            tree->giants[tree->giant_count++] = index;
        }
    }
    return is_giant;
}

/* Drops from the stale list the giants and the leaves that have left the tree, and takes out the proxies that must be
 * reinserted. */
static void take_out_stale(Forest *forest, int number)
{
    Tree *tree = &forest->trees[number];
    int kept = 0;
    EACH(index, tree->stale) {
        Leaf *leaf = &forest->leaves.items[*index];
        leaf->stale_in &= ~(1 << number);
        if (leaf->tree != number || sort_out_giant(forest, tree, *index)) {
            continue;
        }
        tree->stale.items[kept++] = *index;
        if (leaf->proxy && leaf->must_reinsert) {
            cpSpaceRemoveShape(tree->space, leaf->proxy);
        }
    }
    tree->stale.count = kept;
}

/* Tells pymunk of all of a tree's stale leaves. Returns 0, with nothing changed, if memory runs out. */
int update_proxies(Forest *forest, int number)
{
    ASSERT(number != SWAPPED);
    Tree *tree = &forest->trees[number];
    int new_count = 0;
    EACH(index, tree->stale) {
        new_count += forest->leaves.items[*index].tree == number && !forest->leaves.items[*index].proxy;
    }
    int has_room = (!new_count || has_memory_for(tree, new_count)) &&
                   HAS_ROOM_FOR(tree->recent, tree->recent.count + tree->stale.count) &&
                   reserve_buckets(&forest->crowds);
    if (!has_room) {
        return 0;
    }
    if (!tree->space) {
        tree->space = cpSpaceNew();
    }

    update_mean_size(forest, number, tree);
    take_out_stale(forest, number);
    shuffle(forest, tree->stale.items, tree->stale.count);
    int is_trickle = new_count && tree->stale.count <= tree->members.count / 2;
    int is_packed = is_trickle && has_tree(STATIC_TREES, number) && tree->members.count >= FEWEST_TO_PACK;
    int earlier = tree->recent.count;
    EACH(index, tree->stale) {
        update_proxy(forest, tree, *index, is_packed);
    }
    tree->stale.count = 0;
    tree->direct_searches = 0;
    keep_balanced(forest, number, tree->recent.count - earlier);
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
}
