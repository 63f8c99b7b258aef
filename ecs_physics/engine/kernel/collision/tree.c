/* Keeps the leaves of each tree, and searches them. `proxies.c` mirrors them in pymunk, which has the real trees.
 *
 * To tell pymunk of a box costs as much as many direct comparisons. So a change only marks a leaf as stale, and a
 * search goes to pymunk, and first brings it up to date, only where it is not quicker to look at the leaves directly.
 */
#include "collision/tree.h"

#define FEW_LEAVES 24            /* A tree of no more is always searched directly. */
#define FEW_SENSOR_SEARCHES 4    /* So many direct searches in a step cost less than keeping pymunk up to date. */

typedef struct {
    const Forest *forest;
    Box box;
    SearchFilter filter;
    Ints *found;
} Search;

/* Makes room for this many leaves in all. Returns 0 if memory runs out. */
int reserve_leaves(Forest *forest, size_t count)
{
    if (!HAS_ROOM_FOR(forest->leaves, count) || !HAS_ROOM_FOR(forest->crowds.memberships, count)) {
        return 0;
    }
    while ((size_t)forest->leaves.count < count) {
        PUSH(forest->leaves, (Leaf){.tree = NO_TREE});
        PUSH(forest->crowds.memberships, (Membership){.crowd = NO_CROWD});
    }
    return 1;
}

/* Makes room to add more leaves to a tree, and to move them all. Returns 0 if memory runs out. */
int reserve_members(Forest *forest, int number, int more)
{
    Tree *tree = &forest->trees[number];
    return HAS_ROOM_FOR(tree->members, (size_t)tree->members.count + (size_t)more) &&
           HAS_ROOM_FOR(tree->stale, forest->leaves.count);
}

/* Its box is empty until `move_leaf`. */
void add_leaf(Forest *forest, int number, int index, uint32_t layers)
{
    ASSERT(number >= 0 && number < TREE_COUNT && index >= 0 && index < forest->leaves.count);
    Tree *tree = &forest->trees[number];
    Leaf *leaf = &forest->leaves.items[index];
    ASSERT(leaf->tree == NO_TREE);
    tree->layers |= layers;
    if (!tree->members.count) {
        tree->bounds = EMPTY_BOX;
    }
    *leaf = (Leaf){.fat = EMPTY_BOX, .tree = number, .member_at = tree->members.count, .stale_in = leaf->stale_in};
    PUSH(tree->members, index);
}

void remove_leaf(Forest *forest, int index)
{
    Leaf *leaf = &forest->leaves.items[index];
    ASSERT(leaf->tree != NO_TREE && forest->trees[leaf->tree].members.items[leaf->member_at] == index);
    Ints *members = &forest->trees[leaf->tree].members;
    members->count--;
    int last = members->items[members->count];
    members->items[leaf->member_at] = last;
    forest->leaves.items[last].member_at = leaf->member_at;
    withdraw_leaf(forest, index);
    leaf->tree = NO_TREE;
}

void move_leaf(Forest *forest, int index, Box fat)
{
    Leaf *leaf = &forest->leaves.items[index];
    ASSERT(leaf->tree != NO_TREE);
    Tree *tree = &forest->trees[leaf->tree];
    leaf->fat = fat;
    tree->bounds = box_joined(tree->bounds, fat);
    if (!has_tree(leaf->stale_in, leaf->tree)) {
        PUSH(tree->stale, index);
    }
    leaf->stale_in |= 1 << leaf->tree;
}

/* Pymunk calls this for each proxy that a search finds. */
static void list_leaves_of(cpShape *proxy, void *context)
{
    const Search *search = context;
    const Crowd *crowd = crowd_at(&search->forest->crowds, (int)(intptr_t)cpShapeGetUserData(proxy));
    if (passes_filter(search->filter, crowd->filter)) {
        search_crowd(crowd, search->box, search->found);
    }
}

/* Adds the leaves that pymunk finds in a box to `found`, which has room for all. */
INLINE void search_proxies(const Forest *forest, int number, Box box, SearchFilter filter, Ints *found)
{
    Search search = {.forest = forest, .box = box, .filter = filter, .found = found};
    cpShapeFilter everything = {.group = 0, .categories = ~0u, .mask = ~0u};
    const Tree *tree = &forest->trees[number];
    if (tree->space) {
        cpSpaceBBQuery(tree->space, box, everything, list_leaves_of, &search);
    }
    for (int i = 0; i < tree->giant_count; i++) {
        found->items[found->count] = tree->giants[i];
        found->count += boxes_meet(forest->leaves.items[tree->giants[i]].fat, box);
    }
}

INLINE void search_directly(const Forest *forest, const Tree *tree, Box box, Ints *found)
{
    EACH(index, tree->members) {
        found->items[found->count] = *index;
        found->count += boxes_meet(forest->leaves.items[*index].fat, box);
    }
}

/* Adds one tree's leaves to `found`. Returns 0 if memory runs out. */
INLINE int search_tree(Forest *forest, int number, Box box, SearchFilter filter, Ints *found)
{
    const Tree *tree = &forest->trees[number];
    int is_seldom_searched = number == SENSORS && tree->stale.count && forest->sensor_searches < FEW_SENSOR_SEARCHES;
    forest->sensor_searches += is_seldom_searched;
    if (tree->members.count <= FEW_LEAVES || number == SWAPPED || is_seldom_searched) {
        search_directly(forest, tree, box, found);
        return 1;
    }
    int is_ready = !tree->stale.count || update_proxies(forest, number);
    if (is_ready) {
        search_proxies(forest, number, box, filter, found);
    }
    return is_ready;
}

/* Lists the leaves whose fat boxes meet a box, in a set of trees, in no order. It may leave out those that do not pass
 * the filter. Returns 0 if memory runs out. */
int find_filtered_leaves(Forest *forest, int trees, Box box, SearchFilter filter, Ints *found)
{
    found->count = 0;
    if (!HAS_ROOM_FOR(*found, forest->leaves.count + 1)) {
        return 0;
    }
    if (has_tree(trees, SWAPPED)) {
        check_window(forest, box);
    }
    int is_whole = 1;
    for (int number = 0; number < TREE_COUNT; number++) {
        const Tree *tree = &forest->trees[number];
        if (has_tree(trees, number) && tree->members.count && boxes_meet(tree->bounds, box)) {
            is_whole &= search_tree(forest, number, box, filter, found);
        }
    }
    ASSERT(found->count <= forest->leaves.count);
    return is_whole;
}

void free_forest(Forest *forest)
{
    free_proxies(forest);
    for (Tree *tree = forest->trees; tree < forest->trees + TREE_COUNT; tree++) {
        free(tree->members.block);
        free(tree->stale.block);
        free(tree->recent.block);
    }
    free_crowds(&forest->crowds);
    free(forest->leaves.block);
}
