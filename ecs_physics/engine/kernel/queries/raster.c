/* A picture is a grid of samples, and each takes the colour of the last layer that has a piece around it.
 *
 * The pieces are taken to the grid's own coordinates, in which the sample in row r and column c is at (c, r). A piece
 * is convex, so it covers one span of each row: from the least to the greatest x at which its outline crosses that row.
 * The grid's scales along x and y may differ, so a round piece's corners become ellipses. A line gets corners of half a
 * pixel.
 *
 * Every sample is nudged by a hair, to the right and down. So none lies on a seam between two pieces, where rounding
 * could leave it to neither. With several samples to a pixel the grid is painted band by band, and then averaged. */
#include "queries/raster.h"

#include "queries/queries.h"

#define BAND_BYTES (1 << 18)
#define SUM_BITS 20 /* Of each channel, in a sum of packed colours. */

typedef struct {
    double low, high;
} Extent;

typedef struct {
    const Camera *camera;
    Pose eye;
    Vec scale, offset; /* From the eye's frame to the grid. */
    int columns;
    int first_row, end_row; /* Those of the band that is being painted. */
    Extent *extents;        /* For each of those rows, what the piece that is being painted covers. */
    int top, bottom;        /* The rows that it may cover. */
    unsigned char *pixels;
    unsigned char *samples; /* The band's, each as its colour's place. NULL if a sample is a pixel. */
} Canvas;

/* The first whole number that is at least a value, kept from `low` to `high`. */
INLINE int next_whole(double value, int low, int high)
{
    value = value > low ? least(value, high) : low;
    int whole = (int)value;
    return whole + (whole < value);
}

INLINE int row_from(const Canvas *canvas, double y)
{
    return next_whole(y, canvas->top, canvas->bottom);
}

INLINE void cover(const Canvas *canvas, int row, double low, double high)
{
    Extent *extent = &canvas->extents[row - canvas->first_row];
    extent->low = least(extent->low, low);
    extent->high = most(extent->high, high);
}

static void trace_side(const Canvas *canvas, Vec a, Vec b)
{
    if (b.y < a.y) {
        SWAP(a, b);
    }
    int row = row_from(canvas, a.y), end = row_from(canvas, b.y);
    double slope = row < end ? (b.x - a.x) / (b.y - a.y) : 0;
    for (; row < end; row++) {
        double x = a.x + (row - a.y) * slope;
        cover(canvas, row, x, x);
    }
}

static void trace_ellipse(const Canvas *canvas, Vec centre, Vec radii)
{
    int end = row_from(canvas, centre.y + radii.y);
    for (int row = row_from(canvas, centre.y - radii.y); row < end; row++) {
        double share = (row - centre.y) / radii.y;
        double half = radii.x * sqrt(most(1 - share * share, 0));
        cover(canvas, row, centre.x - half, centre.x + half);
    }
}

/* Each side is moved outwards to where it touches the ellipses at its ends. */
static void trace_outline(const Canvas *canvas, const Vec *points, int count, Vec radii)
{
    int is_round = radii.x > 0 && radii.y > 0;
    for (int i = 0; i < count; i++) {
        Vec a = points[i], b = points[i + 1 < count ? i + 1 : 0];
        if (!is_round) {
            trace_side(canvas, a, b);
            continue;
        }
        trace_ellipse(canvas, a, radii);
        Vec along = vec((b.x - a.x) / radii.x, (b.y - a.y) / radii.y);
        double length = length_of(along);
        if (length > 0) {
            Vec shift = vec(along.y / length * radii.x, -along.x / length * radii.y);
            trace_side(canvas, add(a, shift), add(b, shift));
        }
    }
}

/* It doubles what it has filled, so that a long run costs a few copies. */
INLINE void fill_pixels(unsigned char *pixels, size_t count, const unsigned char *color)
{
    size_t size = count * CHANNELS, done = 0;
    for (; done < size && done < 16 * CHANNELS; done += CHANNELS) {
        memcpy(pixels + done, color, CHANNELS);
    }
    for (; done < size; done *= 2) {
        memcpy(pixels + done, pixels, done < size - done ? done : size - done);
    }
}

static void fill_extents(const Canvas *canvas, int place)
{
    size_t columns = (size_t)canvas->columns;
    for (int row = canvas->top; row < canvas->bottom; row++) {
        Extent extent = canvas->extents[row - canvas->first_row];
        int start = next_whole(extent.low, 0, canvas->columns);
        size_t count = (size_t)(next_whole(extent.high, start, canvas->columns) - start);
        if (canvas->samples) {
            memset(canvas->samples + (size_t)(row - canvas->first_row) * columns + start, place, count);
        } else {
            unsigned char *first = canvas->pixels + ((size_t)row * columns + (size_t)start) * CHANNELS;
            fill_pixels(first, count, canvas->camera->colors + place * CHANNELS);
        }
    }
}

static void paint_piece(Canvas *canvas, const PieceRow *piece, Pose body, int place)
{
    Pose pose = relative(canvas->eye, body);
    Vec points[MAX_CORNERS];
    double low = INFINITY, high = -INFINITY;
    for (int i = 0; i < piece->corner_count; i++) {
        Vec point = to_world(pose, corners_of(piece)[i].point);
        points[i] = vec(point.x * canvas->scale.x + canvas->offset.x, point.y * canvas->scale.y + canvas->offset.y);
        low = least(low, points[i].y);
        high = most(high, points[i].y);
    }
    double half_pixel = canvas->camera->samples / 2.0;
    Vec radii = is_line(piece) ? vec(half_pixel, half_pixel)
                               : times(vec(fabs(canvas->scale.x), fabs(canvas->scale.y)), piece->radius);
    canvas->top = next_whole(low - radii.y, canvas->first_row, canvas->end_row);
    canvas->bottom = next_whole(high + radii.y, canvas->first_row, canvas->end_row);
    for (int row = canvas->top; row < canvas->bottom; row++) {
        canvas->extents[row - canvas->first_row] = (Extent){.low = INFINITY, .high = -INFINITY};
    }
    trace_outline(canvas, points, piece->corner_count, radii);
    fill_extents(canvas, place);
}

/* The box in the world around the band, with a pixel to spare for the lines. */
static Box region_of(const Canvas *canvas)
{
    int spare = canvas->camera->samples;
    Box region = EMPTY_BOX;
    for (int corner = 0; corner < 4; corner++) {
        double column = corner & 1 ? canvas->columns + spare : -spare;
        double row = corner & 2 ? canvas->end_row + spare : canvas->first_row - spare;
        Vec seen = vec((column - canvas->offset.x) / canvas->scale.x, (row - canvas->offset.y) / canvas->scale.y);
        region = box_joined(region, box_at(to_world(canvas->eye, seen)));
    }
    return box_grown(region, margin_in(region));
}

static void paint_band(World *world, Canvas *canvas)
{
    const Camera *camera = canvas->camera;
    Filter filter = {0};
    for (int i = 0; i < camera->layer_count; i++) {
        filter.mask |= 1u << (camera->layers[i] - 1);
    }
    select_colliders(world, region_of(canvas), filter);
    for (int i = 0; i < camera->layer_count; i++) {
        EACH(index, world->found) {
            const Collider *collider = &world->colliders.items[*index];
            if (collider->layer == camera->layers[i]) {
                paint_piece(canvas, collider->piece, pose_of(&world->bodies[collider->body]), i + 1);
            }
        }
    }
}

/* Whether eight samples in each of some rows are all the background. */
INLINE int are_blank(const unsigned char *samples, size_t columns, int rows)
{
    uint64_t any = 0;
    for (int row = 0; row < rows; row++) {
        uint64_t eight;
        memcpy(&eight, samples + (size_t)row * columns, sizeof eight);
        any |= eight;
    }
    return !any;
}

/* The pixels have the background already, and most stay so. A mean is rounded to the nearest, and up from a half. */
INLINE void average_row(const unsigned char *samples, size_t width, const int side, const uint64_t *packed,
                        unsigned char *pixels)
{
    size_t columns = width * (size_t)side;
    unsigned count = (unsigned)(side * side);
    for (size_t x = 0; x < width; x++) {
        const unsigned char *first = samples + x * (size_t)side;
        if (side <= 8 && x * (size_t)side + 8 <= columns && are_blank(first, columns, side)) {
            x += (size_t)(8 / side - 1);
            continue;
        }
        uint64_t sums = 0;
        for (int row = 0; row < side; row++) {
            for (int column = 0; column < side; column++) {
                sums += packed[first[(size_t)row * columns + (size_t)column]];
            }
        }
        for (int channel = 0; channel < CHANNELS; channel++) {
            unsigned sum = sums >> (channel * SUM_BITS) & ((1 << SUM_BITS) - 1);
            pixels[x * CHANNELS + (size_t)channel] = (unsigned char)((sum + count / 2) / count);
        }
    }
}

static void average_band(const Canvas *canvas)
{
    const Camera *camera = canvas->camera;
    uint64_t packed[LAYER_COUNT + 1] = {0};
    for (int i = 0; i < (camera->layer_count + 1) * CHANNELS; i++) {
        packed[i / CHANNELS] |= (uint64_t)camera->colors[i] << (i % CHANNELS * SUM_BITS);
    }
    size_t width = (size_t)camera->width;
    size_t samples_a_row = (size_t)camera->samples * (size_t)canvas->columns; /* Of pixels, which often repeats. */
    for (int row = canvas->first_row; row < canvas->end_row; row += camera->samples) {
        const unsigned char *samples = canvas->samples + (size_t)(row - canvas->first_row) * (size_t)canvas->columns;
        unsigned char *pixels = canvas->pixels + (size_t)(row / camera->samples) * width * CHANNELS;
        if (row > canvas->first_row && memcmp(samples, samples - samples_a_row, samples_a_row) == 0) {
            memcpy(pixels, pixels - width * CHANNELS, width * CHANNELS);
        } else if (camera->samples == 2) { /* The usual number gets a loop of its own. */
            average_row(samples, width, 2, packed, pixels);
        } else {
            average_row(samples, width, camera->samples, packed, pixels);
        }
    }
}

static Canvas canvas_for(const World *world, const Camera *camera, unsigned char *pixels)
{
    Canvas canvas = {.camera = camera, .eye.rotation = {1, 0}, .pixels = pixels};
    if (camera->follow != NO_BODY) {
        canvas.eye.point = world->bodies[camera->follow].position;
        canvas.eye.rotation = camera->turns ? world->bodies[camera->follow].rotation : vec(1, 0);
    }
    Box view = camera->view;
    canvas.columns = camera->width * camera->samples;
    canvas.scale = vec(canvas.columns / (view.r - view.l), camera->height * camera->samples / (view.b - view.t));
    canvas.offset = vec(-view.l * canvas.scale.x - (0.5 + NUDGE_X), -view.t * canvas.scale.y - (0.5 + NUDGE_Y));
    return canvas;
}

void clear_picture(const Camera *camera, unsigned char *pixels)
{
    size_t count = (size_t)camera->width * (size_t)camera->height;
    const unsigned char *color = camera->colors;
    if (color[0] == color[1] && color[1] == color[2]) {
        memset(pixels, color[0], count * CHANNELS);
    } else {
        fill_pixels(pixels, count, color);
    }
}

/* It brings the caches up to date, and may set `failed`. */
void rasterize(World *world, const Camera *camera, unsigned char *pixels)
{
    ASSERT(camera->samples >= 1 && camera->samples <= MOST_SAMPLES && camera->layer_count <= LAYER_COUNT);
    update_caches(world);
    clear_picture(camera, pixels);
    Canvas canvas = canvas_for(world, camera, pixels);
    int side = camera->samples, rows = camera->height * side;
    int band_rows = side > 1 ? (BAND_BYTES / (canvas.columns * side) + 1) * side : rows;
    band_rows = band_rows < rows ? band_rows : rows;
    size_t sample_count = side > 1 ? (size_t)band_rows * (size_t)canvas.columns : 0;
    canvas.extents = malloc((size_t)band_rows * sizeof(Extent) + sample_count);
    if (!canvas.extents) {
        world->failed = OUT_OF_MEMORY;
        return;
    }
    canvas.samples = side > 1 ? (unsigned char *)(canvas.extents + band_rows) : NULL;
    for (; canvas.first_row < rows; canvas.first_row += band_rows) {
        canvas.end_row = rows - canvas.first_row < band_rows ? rows : canvas.first_row + band_rows;
        if (canvas.samples) {
            memset(canvas.samples, 0, sample_count);
        }
        paint_band(world, &canvas);
        if (canvas.samples) {
            average_band(&canvas);
        }
    }
    free(canvas.extents);
}
