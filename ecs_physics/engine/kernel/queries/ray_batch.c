/* Many unrelated rays.
 *
 * The broadphase is asked once for the box around them all. Its shapes are sorted into a grid that lasts for
 * this call, and each ray walks its cells until it has hit something nearer than the next cell. */
#include "queries/rays.h"

#define FEWEST_RAYS 64 /* Fewer rays, or more shapes a ray, are quicker through the tree. */
#define MOST_SHAPES_A_RAY 4
#define MOST_CELLS_A_SHAPE 32
#define BEAMS_AT_ONCE 128

typedef struct {
    Vec centre, half;
    Placed placed;
} Target;

typedef struct {
    Box box;
    double cell, cells_a_unit;
    int columns, rows;
    Target *targets;
    int *starts, *members;
} Grid;

static int column_of(const Grid *grid, double x)
{
    return (int)clamped((x - grid->box.l) * grid->cells_a_unit, 0, grid->columns - 1);
}

static int row_of(const Grid *grid, double y)
{
    return (int)clamped((y - grid->box.b) * grid->cells_a_unit, 0, grid->rows - 1);
}

/* Counts each cell's members or, once there is room for them, files them. Gives up beyond `budget` of them. */
static size_t file_targets(Grid *grid, int count, size_t budget)
{
    size_t total = 0;
    for (int i = 0; i < count && total <= budget; i++) {
        Vec low = sub(grid->targets[i].centre, grid->targets[i].half),
            high = add(grid->targets[i].centre, grid->targets[i].half);
        for (int row = row_of(grid, low.y), top = row_of(grid, high.y); row <= top; row++) {
            for (int column = column_of(grid, low.x), right = column_of(grid, high.x); column <= right;
                 column++, total++) {
                int *start = &grid->starts[row * grid->columns + column];
                if (grid->members) {
                    grid->members[--*start] = i;
                } else {
                    ++*start;
                }
            }
        }
    }
    return total;
}

static int build(const World *world, Grid *grid, Box region, double margin)
{
    int count = world->found.count;
    if (!(grid->targets = malloc((size_t)count * sizeof(Target)))) {
        return 0;
    }
    Box all = EMPTY_BOX;
    for (int i = 0; i < count; i++) {
        Box box = world->boxes.items[world->found.items[i]];
        box = box_grown(box, margin + margin_in(box));
        grid->targets[i] = (Target){{(box.l + box.r) / 2, (box.b + box.t) / 2},
                                    {(box.r - box.l) / 2, (box.t - box.b) / 2},
                                    placed_of(world, world->found.items[i])};
        all = box_joined(all, box);
    }
    grid->box = (Box){most(all.l, region.l), most(all.b, region.b), least(all.r, region.r), least(all.t, region.t)};
    double width = grid->box.r - grid->box.l, height = grid->box.t - grid->box.b;
    grid->cell = most(sqrt(width * height / count), most(width, height) / count);
    grid->cells_a_unit = 1 / grid->cell;
    grid->columns = (int)(width / grid->cell) + 1;
    grid->rows = (int)(height / grid->cell) + 1;

    int cells = grid->columns * grid->rows;
    if (!(grid->starts = calloc((size_t)cells + 1, sizeof(int)))) {
        return 0;
    }
    size_t budget = MOST_CELLS_A_SHAPE * (size_t)count, total = file_targets(grid, count, budget);
    if (total > budget || !(grid->members = malloc(total * sizeof(int)))) {
        return 0;
    }
    double crowding = 0;
    for (int cell = 0; cell < cells; cell++) {
        crowding += (double)grid->starts[cell] * grid->starts[cell];
    }
    /* A cluster with a few distant shapes crowds into a few cells, where the tree does better. */
    if (crowding > 64.0 * (double)total) {
        return 0;
    }
    for (int cell = 1; cell <= cells; cell++) {
        grid->starts[cell] += grid->starts[cell - 1];
    }
    file_targets(grid, count, budget);
    return 1;
}

static void try_cell(const Grid *grid, int cell, const Ray *ray, RayHit *best)
{
    Vec spread = vec(fabs(ray->direction.y), fabs(ray->direction.x));
    for (int i = grid->starts[cell]; i < grid->starts[cell + 1]; i++) {
        const Target *target = &grid->targets[grid->members[i]];
        Vec offset = sub(target->centre, ray->start);
        if (fabs(cross(ray->direction, offset)) > dot(spread, target->half)) {
            continue;
        }
        ray_meets(ray, &target->placed, fabs(offset.x) <= target->half.x && fabs(offset.y) <= target->half.y, best);
    }
}

static void walk(const Grid *grid, const Ray *ray, RayHit *best)
{
    Vec start = ray->start, direction = ray->direction;
    double enter = 0, leave;
    if (!box_holds(grid->box, start) && !clip_ray(ray, grid->box, &enter, &leave)) {
        return;
    }
    int column = column_of(grid, start.x + direction.x * enter), row = row_of(grid, start.y + direction.y * enter);
    int rightward = direction.x > 0, upward = direction.y > 0;
    Vec pace = vec(1 / direction.x, 1 / direction.y);
    while (column >= 0 && column < grid->columns && row >= 0 && row < grid->rows) {
        try_cell(grid, row * grid->columns + column, ray, best);
        double next_x =
            __builtin_isinf(pace.x) ? INFINITY : (grid->box.l + (column + rightward) * grid->cell - start.x) * pace.x;
        double next_y =
            __builtin_isinf(pace.y) ? INFINITY : (grid->box.b + (row + upward) * grid->cell - start.y) * pace.y;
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
    Grid grid = {0};
    int gridded = 0;
    filter = prepare_terrain(world, count, filter);
    if (count >= FEWEST_RAYS && member_count(world, filter)) {
        Box region = box_at(starts[0]);
        for (size_t i = 0; i < count; i++) {
            region = box_joined(region, box_joined(box_at(starts[i]), box_at(ends[i])));
        }
        double margin = margin_in(region);
        region = box_grown(region, margin);
        gridded = gather_if_few(world, region, MOST_SHAPES_A_RAY * count, filter) && world->found.count &&
                  world->found.count < INT32_MAX / MOST_CELLS_A_SHAPE && build(world, &grid, region, margin);
    }
    for (size_t done = 0; done < count; done += BEAMS_AT_ONCE) {
        Beam beams[BEAMS_AT_ONCE];
        int size = count - done < BEAMS_AT_ONCE ? (int)(count - done) : BEAMS_AT_ONCE;
        for (int i = 0; i < size; i++) {
            start_beam(&beams[i], ray_between(starts[done + i], ends[done + i]), filter.ignored);
        }
        cast_at_terrain(world, beams, size, filter);
        for (int i = 0; i < size; i++) {
            if (gridded) {
                walk(&grid, &beams[i].ray, &beams[i].best);
            } else {
                cast_in_trees(world, &beams[i], 0, filter);
            }
            write_result(world, results, done + i, &beams[i].ray, &beams[i].best);
        }
    }
    free(grid.targets);
    free(grid.starts);
    free(grid.members);
}
