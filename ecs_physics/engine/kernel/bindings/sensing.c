/* The methods by which a group senses, and the one that paints pictures. Each is written once, for the world in a
 * kernel or for every copy in a batch. A batch's take two more arguments: the chosen copies or None, and the threads.
 */
#include "bindings/batch_type.h"
#include "bindings/kernel_type.h"
#include "bindings/querying.h"
#include "queries/raster.h"
#include "queries/senses.h"

#define LONGEST_SIDE (1 << 16) /* Of a picture, in pixels. */

/* One call's arguments. Its answers have the rows of one copy after another. */
typedef struct {
    Members members;
    Filter filter;
    Lidar lidar;
    Camera camera;
    Results hits;
    void *answers;
} Request;

/* Takes the arguments for a number of copies, each with a number of slots. */
typedef Request TakeRequest(Call *call, Arguments arguments, size_t slot_count, size_t copy_count);

/* Answers for the copy that is in a world. It needs no GIL. */
typedef void Answer(World *world, const Request *request, size_t copy);

static size_t product_of(Call *call, size_t a, size_t b)
{
    size_t product = 0;
    if (__builtin_mul_overflow(a, b, &product)) {
        refuse(call, PyExc_MemoryError, "the answer is too large");
    }
    return product;
}

static Request take_scan_from(Call *call, Arguments arguments, size_t slot_count, size_t copy_count)
{
    Request request = {.members = take_members(call, arguments[0], slot_count)};
    Items angles = take_angles(call, arguments[3]);
    request.lidar = (Lidar){
        .offset = take_vector(call, arguments[1]),
        .turns = take_flag(call, arguments[2]),
        .angles = angles.data,
        .ray_count = (int)angles.count,
        .range = take_number(call, arguments[4]),
        .mask = (uint32_t)take_integer(call, arguments[5]),
        .ignores_group = take_flag(call, arguments[6]),
    };
    size_t ray_count = product_of(call, product_of(call, copy_count, request.members.count), angles.count);
    if (PyTuple_Check(arguments[7])) {
        request.hits = take_results(call, arguments[7], ray_count);
    } else {
        request.answers = take_array(call, arguments[7], sizeof(double), ray_count, WRITABLE);
    }
    return request;
}

static void answer_scan_from(World *world, const Request *request, size_t copy)
{
    size_t first = copy * request->members.count * (size_t)request->lidar.ray_count;
    if (request->answers) {
        scan_distances(world, request->members, &request->lidar, (double *)request->answers + first);
    } else if (request->hits.hit) {
        scan_hits(world, request->members, &request->lidar, &request->hits, first);
    }
}

/* The slots, a mask, the ignored id, and an array with an item for each member. */
static Request take_filtered(Call *call, Arguments arguments, size_t slot_count, size_t copy_count, size_t item_size)
{
    Members members = take_members(call, arguments[0], slot_count);
    return (Request){
        .members = members,
        .filter = {.mask = (uint32_t)take_integer(call, arguments[1]), .ignored = take_integer(call, arguments[2])},
        .answers = take_array(call, arguments[3], item_size, product_of(call, copy_count, members.count), WRITABLE),
    };
}

static Request take_overlapping(Call *call, Arguments arguments, size_t slot_count, size_t copy_count)
{
    return take_filtered(call, arguments, slot_count, copy_count, 1);
}

static void answer_overlapping(World *world, const Request *request, size_t copy)
{
    unsigned char *flags = request->answers;
    find_overlapping(world, request->members, request->filter, flags + copy * request->members.count);
}

static Request take_contact_forces(Call *call, Arguments arguments, size_t slot_count, size_t copy_count)
{
    return take_filtered(call, arguments, slot_count, copy_count, sizeof(Vec));
}

static void answer_contact_forces(World *world, const Request *request, size_t copy)
{
    Vec *forces = request->answers;
    sum_contact_forces(world, request->members, request->filter, forces + copy * request->members.count);
}

INLINE size_t picture_size(const Camera *camera)
{
    return (size_t)camera->width * (size_t)camera->height * CHANNELS;
}

static Camera take_camera(Call *call, PyObject *tuple, size_t slot_count)
{
    if (!PyTuple_Check(tuple) || PyTuple_Size(tuple) != 9) {
        refuse(call, PyExc_TypeError, "the camera must be a tuple of nine fields");
        return (Camera){0};
    }
    Vec low = take_vector(call, PyTuple_GetItem(tuple, 3)), high = take_vector(call, PyTuple_GetItem(tuple, 4));
    PyObject *follow = PyTuple_GetItem(tuple, 5);
    Items layers = take_items(call, PyTuple_GetItem(tuple, 7), 1, READABLE);
    Camera camera = {
        .width = take_index(call, PyTuple_GetItem(tuple, 0), LONGEST_SIDE + 1),
        .height = take_index(call, PyTuple_GetItem(tuple, 1), LONGEST_SIDE + 1),
        .samples = take_index(call, PyTuple_GetItem(tuple, 2), MOST_SAMPLES + 1),
        .view = {.l = low.x, .b = low.y, .r = high.x, .t = high.y},
        .follow = take_integer(call, follow) == NO_BODY ? NO_BODY : take_index(call, follow, slot_count),
        .turns = take_flag(call, PyTuple_GetItem(tuple, 6)),
        .layers = layers.data,
        .colors = take_array(call, PyTuple_GetItem(tuple, 8), 1, (layers.count + 1) * CHANNELS, READABLE),
        .layer_count = (int)layers.count,
    };
    int is_sound = camera.width && camera.height && camera.samples && layers.count <= LAYER_COUNT;
    for (int i = 0; is_sound && i < camera.layer_count; i++) {
        is_sound = camera.layers[i] >= 1 && camera.layers[i] <= LAYER_COUNT;
    }
    if (!is_sound) {
        refuse(call, PyExc_ValueError, "the camera cannot be as given");
    }
    return camera;
}

static Request take_rasterize(Call *call, Arguments arguments, size_t slot_count, size_t copy_count)
{
    Camera camera = take_camera(call, arguments[0], slot_count);
    size_t size =
        product_of(call, product_of(call, copy_count, (size_t)camera.width * CHANNELS), (size_t)camera.height);
    return (Request){.camera = camera, .answers = take_array(call, arguments[1], 1, size, WRITABLE)};
}

static void answer_rasterize(World *world, const Request *request, size_t copy)
{
    rasterize(world, &request->camera, (unsigned char *)request->answers + copy * picture_size(&request->camera));
}

static PyObject *sense_in_world(Kernel *kernel, Call *call, Arguments arguments, TakeRequest *take, Answer *answer)
{
    Request request = take(call, arguments, (size_t)kernel->world.slot_count, 1);
    if (call->failed) {
        return NULL;
    }
    answer(&kernel->world, &request, 0);
    return unless_failed(&kernel->world, NONE);
}

typedef struct {
    const Copies *copies;
    Request request;
    Answer *answer;
    const unsigned char *chosen; /* NULL for all. */
} Sensing;

static int sense_job(World *workspace, size_t first, size_t end, void *context)
{
    const Sensing *sensing = context;
    const Camera *camera = &sensing->request.camera;
    for (size_t index = first; index < end; index++) {
        if (sensing->chosen && !sensing->chosen[index]) {
            if (sensing->answer == answer_rasterize) {
                clear_picture(camera, (unsigned char *)sensing->request.answers + index * picture_size(camera));
            }
            continue;
        }
        const Lidar *lidar = &sensing->request.lidar;
        Outlook outlook = {.distance = lidar->range + length_of(lidar->offset)};
        outlook = sensing->answer == answer_scan_from ? outlook : EVERYWHERE;
        do {
            if (!enter_copy_near(workspace, sensing->copies, index, FOR_ANYTHING, outlook)) {
                return 0;
            }
            sensing->answer(workspace, &sensing->request, index);
            outlook = EVERYWHERE;
        } while (workspace->forest.has_left_window);
        if (workspace->failed) {
            return 0;
        }
    }
    return 1;
}

/* `more` are the two arguments that only a batch takes. */
static PyObject *sense_in_copies(Batch *batch, Call *call, Arguments arguments, Arguments more, TakeRequest *take,
                                 Answer *answer)
{
    const Copies *copies = &batch->copies;
    Sensing sensing = {
        .copies = copies,
        .request = take(call, arguments, copies->slot_count, copies->count),
        .answer = answer,
    };
    if (more[0] != Py_None) {
        sensing.chosen = take_array(call, more[0], 1, copies->count, READABLE);
    }
    int64_t threads = take_integer(call, more[1]);
    if (call->failed) {
        return NULL;
    }
    return run_on_copies(batch, sense_job, &sensing, threads) ? NONE : PyErr_NoMemory();
}

#define DEFINE_SENSE(name, argument_count) \
    PyObject *kernel_##name(Kernel *kernel, Call *call, Arguments arguments) \
    { \
        return sense_in_world(kernel, call, arguments, take_##name, answer_##name); \
    } \
    PyObject *batch_##name(Batch *batch, Call *call, Arguments arguments) \
    { \
        return sense_in_copies(batch, call, arguments, arguments + argument_count, take_##name, answer_##name); \
    }
DEFINE_SENSE(scan_from, 8)
DEFINE_SENSE(overlapping, 4)
DEFINE_SENSE(contact_forces, 4)
DEFINE_SENSE(rasterize, 2)

/* It frees the entries. */
static PyObject *entries_to_python(World *world, TouchEntries *entries)
{
    Py_ssize_t size = (Py_ssize_t)((size_t)entries->count * sizeof(TouchEntry));
    PyObject *bytes = PyBytes_FromStringAndSize((const char *)entries->items, size);
    free(entries->block);
    return unless_failed(world, bytes);
}

PyObject *kernel_touch_entries(Kernel *kernel, Call *call, Arguments arguments)
{
    World *world = &kernel->world;
    TouchEntries entries = {0};
    list_touch_entries(world, world->touches.items, world->touches.count, 0, &entries);
    return entries_to_python(world, &entries);
}

PyObject *batch_touch_entries(Batch *batch, Call *call, Arguments arguments)
{
    World *workspace = first_workspace(batch);
    TouchEntries entries = {0};
    workspace->failed = 0;
    for (size_t index = 0; index < batch->copies.count && !workspace->failed; index++) {
        list_touches_in_copy(workspace, &batch->copies, index, &entries);
    }
    return entries_to_python(workspace, &entries);
}
