/* Many unrelated rays.
 *
 * The broadphase is asked once for the box around them all. Its shapes are sorted into a uniform grid, of about a cell
 * for each, that lasts for this call. Each ray walks from cell to cell until it has hit something nearer than the next.
 * Where a grid would not pay, or finds no memory, the rays go through the trees one by one. */
#include "queries/rays.h"

#define FEWEST_RAYS 64 /* Fewer rays, or more shapes a ray, are quicker through the tree. */
#define MOST_SHAPES_A_RAY 4
#define MOST_CELLS_A_SHAPE 32 /* On average. */
#define BEAMS_AT_ONCE 128
#define SAMPLE_SCALE 16  /* The region is this many times as wide and as high as the sample in its middle. */
#define SAMPLE_LEEWAY 4 /* A sample may hold this many more shapes than twice its share. */

/* A shape with its box, which is given by its centre and half of its size. */
typedef struct {
    Vec centre, half;
    PlacedPiece placed;
} Target;

typedef struct {
    Box box;
    double cell, cells_a_unit;
    int columns, rows;
    Target *targets;
    int target_count;
    int *members; /* The targets' numbers, cell by cell. */
    int *starts;  /* Where each cell's members start. */
} Grid;

/* Fills `found` with the colliders in a region, unless there are too many for that to pay. Merely to count a large
 * world's would cost more than a few rays through the trees, so a small box in the middle is counted first. */
static int gather_if_few(World *world, Box region, size_t most_colliders, Filter filter)
{
    if ((size_t)member_count(world, filter) > most_colliders) {
        Vec middle = vec((region.l + region.r) / 2, (region.b + region.t) / 2);
        Vec half = over(vec(region.r - region.l, region.t - region.b), 2 * SAMPLE_SCALE);
        size_t sampled = (size_t)select_colliders(world, box_between(sub(middle, half), add(middle, half)), filter);
        if (sampled > SAMPLE_LEEWAY + 2 * most_colliders / (SAMPLE_SCALE * SAMPLE_SCALE)) {
            return 0;
        }
    }
    return (size_t)select_colliders(world, region, filter) <= most_colliders;
}

static int column_of(const Grid *grid, double x)
{
    return (int)clamped((x - grid->box.l) * grid->cells_a_unit, 0, grid->columns - 1);
}

static int row_of(const Grid *grid, double y)
{
    return (int)clamped((y - grid->box.b) * grid->cells_a_unit, 0, grid->rows - 1);
}

/* Makes the targets of the colliders in `found`, and lays cells over the part of a region that they cover. */
static void lay_out_grid(const World *world, Grid *grid, Box region, double margin)
{
    int count = grid->target_count;
    Box all = EMPTY_BOX;
    for (int i = 0; i < count; i++) {
        Box box = world->boxes.items[world->found.items[i]];
        box = box_grown(box, margin + margin_in(box));
        grid->targets[i] = (Target){
            .centre = {(box.l + box.r) / 2, (box.b + box.t) / 2},
            .half = {(box.r - box.l) / 2, (box.t - box.b) / 2},
            .placed = placed_piece(world, world->found.items[i]),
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

/* The two passes of a counting sort. It counts each cell's members or, once there is room for them, files them from the
 * cell's end down to its start. Returns how many there are, but gives up beyond `budget`. */
static size_t file_targets(Grid *grid, size_t budget)
{
    size_t total = 0;
    for (int i = 0, count = grid->target_count; i < count && total <= budget; i++) {
        Vec low = sub(grid->targets[i].centre, grid->targets[i].half);
        Vec high = add(grid->targets[i].centre, grid->targets[i].half);
        int left = column_of(grid, low.x), right = column_of(grid, high.x);
        for (int row = row_of(grid, low.y), top = row_of(grid, high.y); row <= top; row++) {
            for (int column = left; column <= right; column++) {
                int *start = &grid->starts[row * grid->columns + column];
                if (grid->members) {
                    grid->members[--*start] = i;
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
static int fill_cells(Grid *grid)
{
    int cell_count = grid->columns * grid->rows;
    grid->starts = calloc((size_t)cell_count + 1, sizeof(int));
    if (!grid->starts) {
        return 0;
    }
    size_t budget = MOST_CELLS_A_SHAPE * (size_t)grid->target_count;
    size_t total = file_targets(grid, budget);
    if (total > budget || is_too_crowded(grid->starts, (size_t)cell_count, total)) {
        return 0;
    }
    grid->members = malloc(total * sizeof(int));
    if (!grid->members) {
        return 0;
    }
    for (int cell = 1; cell <= cell_count; cell++) {
        grid->starts[cell] += grid->starts[cell - 1];
    }
    file_targets(grid, budget);
    ASSERT(grid->starts[0] == 0 && (size_t)grid->starts[cell_count] == total);
    return 1;
}

/* Returns whether the rays have a grid. The caller frees its arrays either way. */
static int build_grid(World *world, Grid *grid, const Vec *starts, const Vec *ends, size_t count, Filter filter)
{
    if (count < FEWEST_RAYS || !member_count(world, filter)) {
        return 0;
    }
    Box region = box_at(starts[0]);
    for (size_t i = 0; i < count; i++) {
        region = box_joined(region, box_between(starts[i], ends[i]));
    }
    double margin = margin_in(region);
    region = box_grown(region, margin);
    if (!gather_if_few(world, region, MOST_SHAPES_A_RAY * count, filter)) {
        return 0;
    }
    grid->target_count = world->found.count;
    if (!grid->target_count || grid->target_count >= INT32_MAX / MOST_CELLS_A_SHAPE) {
        return 0;
    }
    grid->targets = malloc((size_t)grid->target_count * sizeof(Target));
    if (!grid->targets) {
        return 0;
    }
    lay_out_grid(world, grid, region, margin);
    return fill_cells(grid);
}

static void try_cell(const Grid *grid, int cell, const Ray *ray, RayHit *best)
{
    Vec spread = spread_of(ray);
    for (int i = grid->starts[cell]; i < grid->starts[cell + 1]; i++) {
        const Target *target = &grid->targets[grid->members[i]];
        Vec offset = sub(target->centre, ray->start);
        if (fabs(cross(ray->direction, offset)) > dot(spread, target->half)) {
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
static void walk_grid(const Grid *grid, const Ray *ray, RayHit *best)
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
        try_cell(grid, row * grid->columns + column, ray, best);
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

void cast_batch(World *world, const Vec *starts, const Vec *ends, size_t count, Filter filter, const Results *results)
{
    filter = prepare_terrain(world, count, filter);
    Grid grid = {0};
    int has_grid = build_grid(world, &grid, starts, ends, count, filter);
    for (size_t done = 0; done < count; done += BEAMS_AT_ONCE) {
        Beam beams[BEAMS_AT_ONCE];
        int size = count - done < BEAMS_AT_ONCE ? (int)(count - done) : BEAMS_AT_ONCE;
        for (int i = 0; i < size; i++) {
            start_beam(&beams[i], ray_between(starts[done + i], ends[done + i]), filter.ignored);
        }
        cast_at_terrain(world, beams, size, filter);
        for (int i = 0; i < size; i++) {
            if (has_grid) {
                walk_grid(&grid, &beams[i].ray, &beams[i].best);
            } else {
                cast_in_trees(world, &beams[i], 0, filter);
            }
            write_result(world, results, done + i, &beams[i]);
        }
    }
    free(grid.targets);
    free(grid.starts);
    free(grid.members);
}
