/* Finds the parts of a block, and checks that the kernel can follow every index in them. Python checks the rest. */
#include "bindings/saved_state.h"

#define COUNT_BITS 30 /* With no more in any count, no size overflows. */

/* In bytes. */
uint64_t saved_size(const RowCounts *counts)
{
    uint64_t size = sizeof(RowCounts) + sizeof(WorldRow);
    size += (uint64_t)counts->bodies * (sizeof(int64_t) + sizeof(BodyRow));
    size += (uint64_t)counts->joints * (sizeof(JointRow) + MOST_CONSTRAINTS * sizeof(ConstraintRow));
    size += (uint64_t)(counts->contacts + counts->resting + counts->spent) * sizeof(ContactRow);
    size += (uint64_t)counts->touches * sizeof(TouchRow);
    size += (uint64_t)counts->characters * sizeof(CharacterRow);
    size += (uint64_t)counts->character_contacts * sizeof(CharacterContactRow);
    return size;
}

/* For a block of `saved_size` that starts with these counts. */
SavedState saved_state_at(RowCounts *counts)
{
    SavedState state = {.body_count = (int)counts->bodies, .joint_count = (int)counts->joints};
    state.settings = (WorldRow *)(counts + 1);
    state.slots = (int64_t *)(state.settings + 1);
    state.bodies = (BodyRow *)(state.slots + counts->bodies);
    state.joints = (JointRow *)(state.bodies + counts->bodies);
    state.constraints = (ConstraintRow *)(state.joints + counts->joints);
    void *rest = state.constraints + MOST_CONSTRAINTS * counts->joints;
#define COUNT_OF_BLOCK(table, count) .count = (int)counts->table,
    state.contact_tables = contact_tables_at(rest, (ContactTables){CONTACT_TABLES(COUNT_OF_BLOCK)});
    return state;
}

static int are_two_slots(const World *world, int a, int b)
{
    return (unsigned)a < (unsigned)world->slot_count && (unsigned)b < (unsigned)world->slot_count && a != b;
}

static void check_contacts(Call *call, const World *world, const ContactRow *contacts, int count)
{
    for (int i = 0; i < count; i++) {
        if (!are_two_slots(world, contacts[i].a, contacts[i].b)) {
            refuse(call, PyExc_ValueError, "a contact names no two slots");
            return;
        }
    }
}

static void check_touches(Call *call, const World *world, const TouchRow *touches, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!are_two_slots(world, touches[i].a, touches[i].b)) {
            refuse(call, PyExc_ValueError, "a touch names no two slots");
            return;
        }
    }
}

/* Whether a character's slot and its run of contacts exist. The slots of other bodies are checked where they are used.
 */
static int fits_tables(const CharacterRow *row, int slot_count, int contact_count)
{
    return row->slot >= 0 && row->slot < slot_count && row->first_contact >= 0 && row->contact_count >= 0 &&
           row->contact_count <= contact_count - row->first_contact;
}

static int is_whole_block(const RowCounts *counts, size_t size)
{
    if (size < sizeof *counts) {
        return 0;
    }
    int64_t all_bits = counts->bodies | counts->joints | counts->contacts | counts->resting | counts->touches |
                       counts->characters | counts->character_contacts | counts->spent;
    return (uint64_t)all_bits >> COUNT_BITS == 0 && saved_size(counts) == size;
}

/* A state that fits a world's tables. It points into the bytes. */
SavedState take_saved_state(Call *call, PyObject *bytes, const World *world)
{
    Items block = take_bytes(call, bytes);
    if (!is_whole_block(block.data, block.count)) {
        refuse(call, PyExc_ValueError, "the bytes are not a saved state");
        return (SavedState){0};
    }
    SavedState state = saved_state_at(block.data);
    if (state.joint_count > world->joint_count) {
        refuse(call, PyExc_ValueError, "the state has more joints than the tables");
    }
    for (int i = 0; i < state.body_count; i++) {
        if ((uint64_t)state.slots[i] >= (uint64_t)world->slot_count) {
            refuse(call, PyExc_ValueError, "a body has no slot");
        }
    }
    const ContactTables *tables = &state.contact_tables;
    check_contacts(call, world, tables->contacts, tables->contact_count);
    check_contacts(call, world, tables->resting, tables->resting_count);
    check_touches(call, world, tables->touches, (size_t)tables->touch_count);
    for (int i = 0; i < tables->character_count; i++) {
        if (!fits_tables(&tables->characters[i], world->slot_count, tables->character_contact_count)) {
            refuse(call, PyExc_ValueError, "a character does not fit the tables");
        }
    }
    return state;
}
