/* Builds and walks the grids of `ray_grid.h`. */
#include "queries/rays.h"

#define MOST_CELLS_A_SHAPE 32 /* On average. */

/* A kept grid is built after this many queries, and one more for so many shapes. That is about what it costs. */
#define FEWEST_QUERIES 4
#define SHAPES_A_QUERY 32
#define RETRY_FACTOR 16 /* It waits this much longer where the shapes did not spread well. */
#define MARGIN_ROOM 64  /* It serves queries that reach this many times as far from the origin as its shapes do. */

#define MOVING_TREES (1 << KINEMATIC | DYNAMIC_TREES)

static int column_of(const RayGrid *grid, double x)
{
    return (int)clamped((x - grid->box.l) * grid->cells_a_unit, 0, grid->columns - 1);
}

static int row_of(const RayGrid *grid, double y)
{
    return (int)clamped((y - grid->box.b) * grid->cells_a_unit, 0, grid->rows - 1);
}

/* Makes the targets of the colliders in `found`, and lays cells over the part of a region that they cover. */
static void lay_out_grid(const World *world, RayGrid *grid, Box region)
{
    int count = grid->targets.count;
    Box all = EMPTY_BOX;
    for (int i = 0; i < count; i++) {
        int index = world->found.items[i];
        Box box = world->boxes.items[index];
        box = box_grown(box, grid->margin + margin_in(box));
        grid->targets.items[i] = (GridTarget){
            .centre = {(box.l + box.r) / 2, (box.b + box.t) / 2},
            .half = {(box.r - box.l) / 2, (box.t - box.b) / 2},
            .placed = placed_piece(world, index),
            .collider = index,
        };
        all = box_joined(all, box);
    }
    grid->box = (Box){
        .l = most(all.l, region.l),
        .b = most(all.b, region.b),
        .r = least(all.r, region.r),
        .t = least(all.t, region.t),
    };
    double width = grid->box.r - grid->box.l, height = grid->box.t - grid->box.b;
    grid->cell = most(sqrt(width * height / count), most(width, height) / count);
    ASSERT(grid->cell > 0);
    grid->cells_a_unit = 1 / grid->cell;
    grid->columns = (int)(width / grid->cell) + 1;
    grid->rows = (int)(height / grid->cell) + 1;
}

/* The two passes of a counting sort. It counts each cell's members or, given room for them, files them from the cell's
 * end down to its start. Returns how many there are, but gives up beyond `budget`. */
INLINE size_t file_targets(RayGrid *grid, int *members, size_t budget)
{
    const RayGrid own = *grid; /* So that the compiler knows that no write changes it. */
    size_t total = 0;
    for (int i = 0; i < own.targets.count && total <= budget; i++) {
        Vec low = sub(own.targets.items[i].centre, own.targets.items[i].half);
        Vec high = add(own.targets.items[i].centre, own.targets.items[i].half);
        int left = column_of(&own, low.x), right = column_of(&own, high.x);
        for (int row = row_of(&own, low.y), top = row_of(&own, high.y); row <= top; row++) {
            for (int column = left; column <= right; column++) {
                int *start = &own.starts.items[row * own.columns + column];
                if (members) {
                    members[--*start] = i;
                } else {
                    ++*start;
                }
                total++;
            }
        }
    }
    return total;
}

/* Sorts the targets into the cells. Returns 0 if they do not spread well, or memory runs out. */
static int fill_cells(RayGrid *grid)
{
    int cell_count = grid->columns * grid->rows;
    int failed = 0;
    if (!RESERVE(failed, grid->starts, (size_t)cell_count + 1)) {
        return 0;
    }
    int *starts = grid->starts.items;
    memset(starts, 0, ((size_t)cell_count + 1) * sizeof *starts);
    size_t budget = MOST_CELLS_A_SHAPE * (size_t)grid->targets.count;
    size_t total = file_targets(grid, NULL, budget);
    if (total > budget || is_too_crowded(starts, (size_t)cell_count, total) || !RESERVE(failed, grid->members, total)) {
        return 0;
    }
    for (int cell = 1; cell <= cell_count; cell++) {
        starts[cell] += starts[cell - 1];
    }
    file_targets(grid, grid->members.items, budget);
    ASSERT(starts[0] == 0 && (size_t)starts[cell_count] == total);
    return !failed;
}

/* Builds a grid of the colliders in `found`, over the part of a region that they cover. Returns whether it could. */
int build_ray_grid(World *world, RayGrid *grid, Box region, double margin)
{
    int count = world->found.count;
    int failed = !count || count >= INT32_MAX / MOST_CELLS_A_SHAPE;
    grid->targets.count = 0;
    if (failed || !RESERVE(failed, grid->targets, count)) {
        return 0;
    }
    grid->targets.count = count;
    grid->margin = margin;
    lay_out_grid(world, grid, region);
    return fill_cells(grid);
}

INLINE int selects_target(Filter filter, const GridTarget *target)
{
    return (filter.mask >> (target->placed.layer - 1) & 1) && target->placed.id != filter.ignored;
}

INLINE void try_cell(const RayGrid *grid, int cell, const Ray *ray, Filter filter, RayHit *best)
{
    Vec spread = spread_of(ray);
    for (int i = grid->starts.items[cell]; i < grid->starts.items[cell + 1]; i++) {
        const GridTarget *target = &grid->targets.items[grid->members.items[i]];
        Vec offset = sub(target->centre, ray->start);
        if (fabs(cross(ray->direction, offset)) > dot(spread, target->half) || !selects_target(filter, target)) {
            continue;
        }
        int may_start_within = fabs(offset.x) <= target->half.x && fabs(offset.y) <= target->half.y;
        cast_at_piece(ray, &target->placed, may_start_within, best);
    }
}

/* The distance along a ray to a line of the grid, given how far off that is on its axis and 1 / the direction there. */
INLINE double distance_to_line(double offset, double pace)
{
    return __builtin_isinf(pace) ? INFINITY : offset * pace;
}

/* Goes through the cells on a ray in order, each time over the nearer of the next two lines of the grid. */
void walk_ray_grid(const RayGrid *grid, const Ray *ray, Filter filter, RayHit *best)
{
    Vec start = ray->start, direction = ray->direction;
    double enter = 0, leave;
    if (!box_holds(grid->box, start) && !clip_ray(ray, grid->box, &enter, &leave)) {
        return;
    }
    int column = column_of(grid, start.x + direction.x * enter);
    int row = row_of(grid, start.y + direction.y * enter);
    int rightward = direction.x > 0, upward = direction.y > 0;
    Vec pace = vec(1 / direction.x, 1 / direction.y);
    while (column >= 0 && column < grid->columns && row >= 0 && row < grid->rows) {
        try_cell(grid, row * grid->columns + column, ray, filter, best);
        double next_x = distance_to_line(grid->box.l + (column + rightward) * grid->cell - start.x, pace.x);
        double next_y = distance_to_line(grid->box.b + (row + upward) * grid->cell - start.y, pace.y);
        if (least(next_x, next_y) > best->distance) {
            break;
        }
        if (next_x < next_y) {
            column += 2 * rightward - 1;
        } else {
            row += 2 * upward - 1;
        }
    }
}

static int build_kept_grid(World *world, RayGrid *grid, int trees, int count)
{
    int failed = 0;
    if (!RESERVE(failed, world->found, count)) {
        return 0;
    }
    Box all = EMPTY_BOX;
    world->found.count = 0;
    for (int number = 0; number < TREE_COUNT; number++) {
        if (has_tree(trees, number)) {
            EACH(index, world->forest.trees[number].members) {
                PUSH(world->found, *index);
                all = box_joined(all, world->boxes.items[*index]);
            }
        }
    }
    double margin = MARGIN_ROOM * margin_in(all);
    return !failed && build_ray_grid(world, grid, box_grown(all, 2 * margin), margin);
}

/* Counts some queries towards a kept grid, and returns whether it is there for them. */
INLINE int keep_grid(World *world, KeptGrid *kept, int trees, size_t queries)
{
    int count = member_count(world, (Filter){.skipped = ~trees});
    int has_moved = trees == MOVING_TREES && kept->tick != world->settings->tick;
    size_t price = (FEWEST_QUERIES + (size_t)count / SHAPES_A_QUERY) * (kept->has_failed ? RETRY_FACTOR : 1);
    int is_due = 0;
    if (kept->has_changed || has_moved || count != kept->member_count) {
        is_due = kept->queries >= 2 * price; /* A game asks about as much in each frame. */
        kept->has_changed = kept->was_tried = kept->is_built = 0;
        kept->queries = 0;
        kept->tick = world->settings->tick;
        kept->member_count = count;
    }
    kept->queries += queries;
    if (!kept->was_tried && (is_due || kept->queries >= price)) {
        kept->is_built = (unsigned char)build_kept_grid(world, &kept->grid, trees, count);
        kept->was_tried = 1;
        kept->has_failed = count && !kept->is_built;
    }
    return kept->is_built;
}

/* To be called before some queries within a region, between two steps. The filter that it returns skips the trees for
 * which a kept grid stands in. */
Filter prepare_kept_grids(World *world, size_t queries, Box region, Filter filter)
{
    ASSERT(!filter.group);
    KeptGrid *still = &world->queries.still, *moving = &world->queries.moving;
    double margin = margin_in(region);
    int wanted = trees_with(&world->forest, filter.mask);
    if (has_tree(wanted, STATIC) && keep_grid(world, still, 1 << STATIC, queries) && margin <= still->grid.margin) {
        filter.skipped |= 1 << STATIC;
    }
    if (wanted & MOVING_TREES && keep_grid(world, moving, MOVING_TREES, queries) && margin <= moving->grid.margin) {
        filter.skipped |= MOVING_TREES;
    }
    return filter;
}

/* Betters a beam's hit with the shapes in the kept grids that `prepare_kept_grids` has chosen. */
void cast_in_kept_grids(const World *world, Beam *beam, Filter filter)
{
    if (has_tree(filter.skipped, DYNAMIC)) {
        walk_ray_grid(&world->queries.moving.grid, &beam->ray, filter, &beam->best);
    }
    if (has_tree(filter.skipped, STATIC)) {
        walk_ray_grid(&world->queries.still.grid, &beam->ray, filter, &beam->best);
    }
}

/* A target is in several cells, and is listed from the first of them that the box has too. */
static void list_targets_in(const RayGrid *grid, Box box, Filter filter, Ints *found)
{
    if (!boxes_meet(grid->box, box)) {
        return;
    }
    int left = column_of(grid, box.l), right = column_of(grid, box.r), bottom = row_of(grid, box.b);
    for (int row = bottom, top = row_of(grid, box.t); row <= top; row++) {
        const int *starts = grid->starts.items + row * grid->columns;
        for (int i = starts[left], column = left; i < starts[right + 1]; i++) {
            const GridTarget *target = &grid->targets.items[grid->members.items[i]];
            Vec low = sub(target->centre, target->half), high = add(target->centre, target->half);
            if (!boxes_meet(box, (Box){.l = low.x, .b = low.y, .r = high.x, .t = high.y})) {
                continue;
            }
            while (i >= starts[column + 1]) {
                column++;
            }
            int is_first =
                (column == left || column == column_of(grid, low.x)) && (row == bottom || row == row_of(grid, low.y));
            if (is_first && selects_target(filter, target)) {
                PUSH(*found, target->collider);
            }
        }
    }
}

/* Adds to `found` the colliders in the chosen kept grids that may meet a box. It must have room for all. */
void find_in_kept_grids(World *world, Box box, Filter filter)
{
    if (has_tree(filter.skipped, DYNAMIC)) {
        list_targets_in(&world->queries.moving.grid, box, filter, &world->found);
    }
    if (has_tree(filter.skipped, STATIC)) {
        list_targets_in(&world->queries.still.grid, box, filter, &world->found);
    }
}
