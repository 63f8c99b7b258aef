/* Moves a copy into a workspace, and out again. */
#include "batch/copies.h"

#include "collision/broadphase.h"

#define BYTES_AT_ONCE 32

/* A window has room for the movers' fat boxes, which reach ahead of them. */
#define WINDOW_ROOM 0.5   /* Metres. */
#define WINDOW_AHEAD 0.4 /* Seconds. */

/* The compiler would copy a whole row with a string instruction, which takes longer to start than this does in all. */
INLINE void copy_body(BodyRow *to, const BodyRow *from)
{
#pragma GCC unroll 16
    for (size_t offset = 0; offset < sizeof *to; offset += BYTES_AT_ONCE) {
        size_t left = sizeof *to - offset;
        memcpy((char *)to + offset, (const char *)from + offset, left < BYTES_AT_ONCE ? left : BYTES_AT_ONCE);
    }
}

/* Makes room in a copy's block, which keeps what it has. Returns 0 if memory runs out. */
INLINE int reserve_block(Copy *copy, ContactTables tables)
{
    size_t size = contact_tables_size(tables);
    if (size <= copy->capacity) {
        return 1;
    }
    size_t capacity = size + size / 4;
    void *block = realloc(copy->block, capacity);
    if (!block) {
        return 0;
    }
    copy->block = block;
    copy->capacity = capacity;
    return 1;
}

INLINE void fill_block(Copy *copy, ContactTables tables)
{
    ASSERT(contact_tables_size(tables) <= copy->capacity);
#define KEEP_COUNT(table, count) copy->count = tables.count;
    CONTACT_TABLES(KEEP_COUNT)
    copy_contact_tables(contact_tables_in(copy), tables);
}

/* Gives the chosen copies these contacts and touches. Python gives them their rows. Returns 0,
 * with every copy as it was, if memory runs out. */
int load_copies(Copies *copies, const unsigned char *chosen, ContactTables tables)
{
    for (size_t index = 0; index < copies->count; index++) {
        if (chosen[index] && !reserve_block(&copies->copies[index], tables)) {
            return 0;
        }
    }
    for (size_t index = 0; index < copies->count; index++) {
        if (chosen[index]) {
            fill_block(&copies->copies[index], tables);
            copies->copies[index].began.count = 0;
        }
    }
    return 1;
}

static void free_copy(Copy *copy)
{
    free(copy->block);
    free(copy->began.block);
}

/* Returns 0 if memory runs out. The caller frees the duplicate either way. */
static int duplicate_copy(Copy *duplicate, const Copy *copy)
{
    int failed = 0;
    if (!reserve_block(duplicate, contact_tables_in(copy)) || !RESERVE(failed, duplicate->began, copy->began.count)) {
        return 0;
    }
    fill_block(duplicate, contact_tables_in(copy));
    COPY_ITEMS(duplicate->began.items, copy->began.items, copy->began.count);
    duplicate->began.count = copy->began.count;
    return !failed;
}

/* Gives each chosen copy what its source had beside its rows. Returns 0, with every copy as it was, if memory runs out.
 */
int resample_copies(Copies *copies, const int64_t *sources, const unsigned char *chosen)
{
    Copy *duplicates = calloc(copies->count, sizeof *duplicates);
    int is_done = duplicates != NULL;
    for (size_t index = 0; is_done && index < copies->count; index++) {
        is_done = !chosen[index] || duplicate_copy(&duplicates[index], &copies->copies[sources[index]]);
    }
    for (size_t index = 0; duplicates && index < copies->count; index++) {
        if (is_done && chosen[index]) {
            SWAP(copies->copies[index], duplicates[index]);
        }
        free_copy(&duplicates[index]);
    }
    free(duplicates);
    return is_done;
}

/* A large batch outgrows the processor's nearer caches, so a copy is sent for while the one before it is stepped. */
void prefetch_copy(World *workspace, const Copies *copies, size_t index)
{
    Prefetches *later = &workspace->prefetches;
    later->count = 0;
    const Copy *copy = &copies->copies[index];
    size_t mover_count = (size_t)copies->mover_count;
    prefetch_later(later, copies->bodies + index * mover_count, mover_count * sizeof(BodyRow));
    prefetch_later(later, copy->block, contact_tables_size(contact_tables_in(copy)));
    size_t joint_count = (size_t)copies->joint_count, constraint_count = MOST_CONSTRAINTS * joint_count;
    prefetch_later(later, copies->joints + index * joint_count, joint_count * sizeof(JointRow));
    prefetch_later(later, copies->constraints + index * constraint_count, constraint_count * sizeof(ConstraintRow));
    prefetch_later(later, copies->traits + index * mover_count, mover_count * sizeof(Traits));
    prefetch_later(later, copies->settings + index, sizeof(WorldRow));
    for (size_t i = 0; i < copies->fixture_count; i++) {
        int64_t number = copies->fixtures[index * copies->fixture_count + i].form;
        const Form *form = number >= 0 ? copies->forms.items[number] : NULL;
        if (form && form->run_count) {
            prefetch_later(later, form->runs, (size_t)form->run_count * sizeof(Box));
        } else if (form) {
            prefetch_later(later, form, sizeof *form + (size_t)form->count * sizeof(FormPiece));
        }
    }
}

int place_of_workspace(const Copies *copies, const World *workspace)
{
    int place = 0;
    while (copies->workspaces.items[place] != workspace) {
        place++;
        ASSERT(place < copies->workspaces.count);
    }
    return place;
}

/* A guess at all that some work will look at, around the seated movers. It is not limited if one of them is a one-way
 * platform, whose contacts depend on all the pieces of the other body. */
static void choose_window(World *workspace, const Copies *copies, const BodyRow *rows, Outlook outlook)
{
    Box window = EMPTY_BOX;
    for (int column = 0; column < copies->mover_count; column++) {
        BodyCache *cache = &workspace->caches.items[copies->slots[column]];
        double reach = 0;
        for (int i = 0; i < cache->collider_count; i++) {
            const PieceRow *piece = workspace->colliders.items[colliders_of(cache)[i]].piece;
            if (!is_zero(piece->one_way)) {
                return;
            }
            reach = most(reach, piece->reach);
        }
        double travel = magnitude(rows[column].velocity) * (outlook.seconds ? outlook.seconds + WINDOW_AHEAD : 0);
        double room = 2 * reach + travel + outlook.distance + WINDOW_ROOM * workspace->settings->unit;
        window = box_joined(window, box_grown(box_at(rows[column].position), room));
    }
    workspace->forest.window = window;
    workspace->forest.has_window = 1;
}

/* Gives a workspace's bodies the pieces that they have in a copy. Returns 0, and sets `failed`, if memory runs out. */
static int seat_bodies(World *workspace, const Copies *copies, size_t index, Outlook outlook)
{
    Seat *seats = copies->seats.items[place_of_workspace(copies, workspace)];
    size_t first = index * (size_t)copies->mover_count;
    int is_done = 1;
    for (int column = 0; column < copies->mover_count; column++) {
        int slot = (int)copies->slots[column];
        Traits traits = copies->traits[first + (size_t)column];
        traits.form = copies->bodies[first + (size_t)column].disabled ? EMPTY_FORM : traits.form;
        if (!is_seated(&seats[slot], traits)) {
            is_done &= seat_mover(workspace, slot, &seats[slot], copies->forms.items, traits);
        }
    }
    workspace->forest.trees[SWAPPED].bounds = EMPTY_BOX;
    workspace->forest.has_window = workspace->forest.has_left_window = 0;
    for (size_t i = 0; i < copies->fixture_count; i++) {
        int slot = (int)copies->fixture_slots[i];
        Fixture fixture = copies->fixtures[index * copies->fixture_count + i];
        int64_t form = fixture.form < 0 ? copies->original_forms[i] : fixture.form;
        workspace->bodies[slot].disturbed_at = fixture.disturbed_at;
        if (form >= 0 && !workspace->bodies[slot].disabled) {
            if (copies->forms.items[form]->run_count && outlook.distance < INFINITY) {
                choose_window(workspace, copies, copies->bodies + first, outlook);
                outlook = EVERYWHERE; /* One window serves all the fixtures. */
            }
            is_done &= seat_static(workspace, slot, &seats[slot], copies->forms.items, form);
        }
    }
    workspace->failed |= !is_done;
    return is_done;
}

static void enter_body(World *workspace, int slot, const BodyRow *row)
{
    ASSERT(row->id == workspace->bodies[slot].id && row->motion == workspace->bodies[slot].motion);
    const BodyRow *old = &workspace->bodies[slot];
    workspace->figures.are_outdated |= old->disabled != row->disabled || old->inverse_mass != row->inverse_mass;
    copy_body(&workspace->bodies[slot], row);
    outdate_body(workspace, slot);
    unpair_body(workspace, slot);
}

/* Puts a copy's state in a workspace, and brings the caches up to date. Returns 0 if memory runs out. */
int enter_copy(World *workspace, const Copies *copies, size_t index, Purpose purpose)
{
    return enter_copy_near(workspace, copies, index, purpose, EVERYWHERE);
}

/* The same, but a long static form may be seated only near the movers. If the forest then `has_left_window`, the work
 * may have missed some pieces, and the caller must do it again with all of them. */
int enter_copy_near(World *workspace, const Copies *copies, size_t index, Purpose purpose, Outlook outlook)
{
    ASSERT(copies->slot_count <= (size_t)workspace->slot_count && copies->joint_count <= workspace->joint_count);
    Rows rows = rows_of_copy(workspace, copies, index);
    ContactTables tables = contact_tables_in(&copies->copies[index]);
    workspace->failed = 0;
    if (!reserve_contact_tables(workspace, tables)) {
        return 0;
    }
    *workspace->settings = *rows.settings;
    load_contact_tables(workspace, tables);

    if (!seat_bodies(workspace, copies, index, outlook)) {
        return 0;
    }
    for (int column = 0; column < copies->mover_count; column++) {
        enter_body(workspace, (int)copies->slots[column], &rows.bodies[column]);
    }
    forget_pairs(workspace); /* Every pair has a body that moves. */

    /* The copies have the same joints, but for those that have broken. So they mostly have the same figures too. */
    for (int i = 0; i < copies->joint_count; i++) {
        const JointRow *old = &workspace->joints[i], *joint = &rows.joints[i];
        workspace->figures.are_outdated |=
            old->serial != joint->serial || old->a != joint->a || old->b != joint->b || old->collide != joint->collide;
    }
    COPY_ITEMS(workspace->joints, rows.joints, copies->joint_count);
    COPY_ITEMS(workspace->constraints, rows.constraints, MOST_CONSTRAINTS * copies->joint_count);

    if (purpose == TO_STEP) {
        update_caches_for_step(workspace);
    } else {
        update_caches(workspace);
    }
    return 1;
}

/* Takes a copy's state back from the workspace that it entered. Returns 0, with the copy as it was, if the work there
 * has failed or memory runs out. */
int leave_copy(World *workspace, Copies *copies, size_t index)
{
    Rows rows = rows_of_copy(workspace, copies, index);
    Copy *copy = &copies->copies[index];
    ContactTables tables = contact_tables_of(workspace);
    if (workspace->failed || !reserve_block(copy, tables)) {
        return 0;
    }
    fill_block(copy, tables);
    *rows.settings = *workspace->settings;
    for (int column = 0; column < copies->mover_count; column++) {
        copy_body(&rows.bodies[column], &workspace->bodies[copies->slots[column]]);
    }
    COPY_ITEMS(rows.joints, workspace->joints, copies->joint_count);
    COPY_ITEMS(rows.constraints, workspace->constraints, MOST_CONSTRAINTS * copies->joint_count);
    return 1;
}

/* Appends the entries of a copy's open touches, or sets `failed`. The copy need not have entered the workspace. */
void list_touches_in_copy(World *workspace, const Copies *copies, size_t index, TouchEntries *entries)
{
    ContactTables tables = contact_tables_in(&copies->copies[index]);
    Rows rows = rows_of_copy(workspace, copies, index);
    int has_sensors = 0; /* Only their layers depend on the pieces. */
    for (int i = 0; i < tables.touch_count; i++) {
        const TouchRow *touch = &tables.touches[i];
        has_sensors |= touch->sensor_part != SOLID;
        int ends[] = {touch->a, touch->b};
        for (int end = 0; end < 2; end++) {
            if ((size_t)ends[end] < copies->slot_count) {
                BodyRow *body = &workspace->bodies[ends[end]];
                workspace->figures.are_outdated |= body->disabled != body_in(&rows, ends[end])->disabled;
                body->disabled = body_in(&rows, ends[end])->disabled;
            }
        }
    }
    if (!has_sensors || seat_bodies(workspace, copies, index, EVERYWHERE)) {
        list_touch_entries(workspace, tables.touches, tables.touch_count, (int)index, entries);
    }
}

/* Returns 0, with nothing changed, if memory runs out. */
int add_workspace(Copies *copies, World *workspace)
{
    int failed = 0;
    Seat *seats = calloc(copies->slot_count + 1, sizeof *seats);
    if (!seats || !RESERVE(failed, copies->workspaces, copies->workspaces.count + 1) ||
        !RESERVE(failed, copies->seats, copies->seats.count + 1)) {
        free(seats);
        return 0;
    }
    for (size_t slot = 0; slot < copies->slot_count; slot++) {
        seats[slot].form = UNKNOWN_FORM;
    }
    PUSH(copies->workspaces, workspace);
    PUSH(copies->seats, seats);
    return !failed;
}

/* No copy may have it. The workspaces let go of it. */
void free_form(Copies *copies, int number)
{
    if (!copies->forms.items[number]) {
        return;
    }
    int slot_of_form = copies->forms.items[number]->slot;
    for (int place = 0; place < copies->workspaces.count; place++) {
        for (int column = 0; column < (slot_of_form == NO_BODY ? copies->mover_count : 1); column++) {
            int slot = slot_of_form == NO_BODY ? (int)copies->slots[column] : slot_of_form;
            if (copies->seats.items[place][slot].form == number) {
                unseat(copies->workspaces.items[place], slot, &copies->seats.items[place][slot]);
            }
        }
    }
    free(copies->forms.items[number]);
    copies->forms.items[number] = NULL;
}

void free_copies(Copies *copies)
{
    for (size_t index = 0; copies->copies && index < copies->count; index++) {
        free_copy(&copies->copies[index]);
    }
    EACH(form, copies->forms) {
        free(*form);
    }
    EACH(seats, copies->seats) {
        for (size_t slot = 0; slot < copies->slot_count; slot++) {
            free((*seats)[slot].pieces);
        }
        free(*seats);
    }
    free(copies->forms.block);
    free(copies->workspaces.block);
    free(copies->seats.block);
    free(copies->copies);
    *copies = (Copies){0};
}
