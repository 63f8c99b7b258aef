/* Copies the contacts' state out of one space and into another. */
#include "contacts.h"

#define NO_TIME 1e-30

/* A row of SAVED_CONTACT in `protocol.py`. */
typedef struct {
    int64_t pieces[4], status;
    uint64_t hashes[2];
    Vec impulses[2], normal;
} Saved;

typedef struct {
    cpArbiter *arbiter;
    const Saved *saved;
} Match;

/* Names both pieces, the older body's first. Returns whether that turns the arbiter's order round. */
static int name_pieces(const cpArbiter *arbiter, int64_t pieces[4])
{
    int turn = cpShapeGetFilter(arbiter->b).group < cpShapeGetFilter(arbiter->a).group;
    for (int i = 0; i < 2; i++) {
        const cpShape *shape = i == turn ? arbiter->a : arbiter->b;
        pieces[2 * i] = (int64_t)cpShapeGetFilter(shape).group;
        pieces[2 * i + 1] = (int64_t)((const Piece *)cpShapeGetUserData(shape))->index;
    }
    return turn;
}

static int by_pieces(const void *first, const void *second)
{
    const int64_t *a = first, *b = second;
    for (int i = 0; i < 4; i++)
        if (a[i] != b[i]) return a[i] < b[i] ? -1 : 1;
    return 0;
}

static void save(cpArbiter *arbiter, void *rows)
{
    Saved *row = status_of(arbiter) ? list_push(rows, sizeof *row) : NULL;
    if (!row) return;
    *row = (Saved){.status = (int64_t)status_of(arbiter)};
    row->normal = name_pieces(arbiter, row->pieces) ? negated(arbiter->n) : arbiter->n;
    for (int i = 0; i < arbiter->count; i++) {
        row->hashes[i] = arbiter->contacts[i].hash;
        row->impulses[i] = vec(arbiter->contacts[i].jnAcc, arbiter->contacts[i].jtAcc);
    }
}

/* A sleeper's contacts leave the space's cache. One between two sleepers is met twice, and kept once. */
static void save_sleeping(cpBody *body, cpArbiter *arbiter, void *rows)
{
    if (body == arbiter->body_a || !cpBodyIsSleeping(arbiter->body_a)) save(arbiter, rows);
}

METHOD(save_contacts)
{
    if (!is_open(kernel)) return NULL;
    List rows = {0};
    cpSpaceEachCachedArbiter(kernel->space, save, &rows);
    for (size_t slot = 0; slot < row_count(kernel); slot++) {
        cpBody *body = (cpBody *)(uintptr_t)((Row *)kernel->table.buf)[slot].address;
        if (body && cpBodyIsSleeping(body)) cpBodyEachArbiter(body, save_sleeping, &rows);
    }
    if (rows.count) qsort(rows.items, rows.count, sizeof(Saved), by_pieces);
    PyObject *result = rows.failed ? PyErr_NoMemory() : PyBytes_FromStringAndSize(rows.items, (Py_ssize_t)(rows.count * sizeof(Saved)));
    free(rows.items);
    return result;
}

/* Only a contact that was saved may join bodies into one sleeping island. */
static void recognise(cpArbiter *arbiter, cpSpace *space, void *matches)
{
    const Kernel *kernel = cpSpaceGetUserData(space);
    int64_t pieces[4];
    name_pieces(arbiter, pieces);
    const Saved *saved = kernel->saved_count ? bsearch(pieces, kernel->saved, kernel->saved_count, sizeof *saved, by_pieces) : NULL;
    arbiter->processCollision = saved && saved->status == LOGGED;
    arbiter->data = (void *)UNSETTLED;
    Match *match = list_push(matches, sizeof *match);
    if (match) *match = (Match){arbiter, saved};
}

static void load(Kernel *kernel, cpArbiter *arbiter, const Saved *saved)
{
    /* A cached arbiter begins anew at the next step. */
    arbiter->state = saved ? CP_ARBITER_STATE_NORMAL : CP_ARBITER_STATE_CACHED;
    arbiter->data = saved ? (void *)(uintptr_t)saved->status : NULL;
    if (!saved || saved->status != LOGGED) return;
    int64_t pieces[4];
    arbiter->n = name_pieces(arbiter, pieces) ? negated(saved->normal) : saved->normal;
    for (int i = 0; i < arbiter->count; i++) {
        cpContact *contact = &arbiter->contacts[i];
        Vec impulse = contact->hash == saved->hashes[0] ? saved->impulses[0]
                    : contact->hash == saved->hashes[1] ? saved->impulses[1] : vec(0, 0);
        contact->jnAcc = impulse.x;
        contact->jtAcc = impulse.y;
    }
    log_end(kernel, arbiter);
}

METHOD(load_contacts)
{
    PyObject *array;
    Py_buffer rows;
    if (!PyArg_ParseTuple(arguments, "O", &array) || !is_open(kernel) || !take_buffer(array, &rows, "T", sizeof(Saved), 0))
        return NULL;
    List matches = {0};
    cpCollisionHandler *handler = cpSpaceAddGlobalCollisionHandler(kernel->space);
    handler->beginFunc = recognise;
    handler->userData = &matches;
    kernel->saved = rows.buf;
    kernel->saved_count = (size_t)rows.len / sizeof(Saved);
    cpSpaceStep(kernel->space, NO_TIME);
    hook_contacts(kernel);
    for (size_t i = 0; i < matches.count; i++) load(kernel, ((Match *)matches.items)[i].arbiter, ((Match *)matches.items)[i].saved);
    free(matches.items);
    PyBuffer_Release(&rows);
    return matches.failed ? PyErr_NoMemory() : take_ends(kernel);
}
