/* The rows are sorted by their bodies' ids, which is the order in which a step takes them. */
#include "characters/commands.h"

#include "characters/momentum.h"

/* The place of the first row whose id is not below this one. */
static int place_of(const CharacterRow *characters, int count, int64_t id)
{
    int low = 0, high = count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (characters[middle].id < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static CharacterRow *row_of(const Rows *rows, const BodyRow *body)
{
    int place = place_of(rows->characters, rows->character_count, body->id);
    return place < rows->character_count && rows->characters[place].id == body->id ? &rows->characters[place] : NULL;
}

/* NULL if the body has no character. */
const CharacterRow *character_of(const Rows *rows, const BodyRow *body)
{
    return row_of(rows, body);
}

static void set_options(CharacterRow *row, const CharacterRow *from)
{
    size_t start = offsetof(CharacterRow, max_slope);
    memcpy((char *)row + start, (const char *)from + start, offsetof(CharacterRow, move) - start);
    row->inherit = from->inherit;
}

/* Gives the body in a slot a character with no contacts, or its character other options. Returns 0 if memory runs out.
 */
int put_character(World *world, int slot, CharacterRow row, int only_options)
{
    Characters *table = &world->characters;
    row.id = world->bodies[slot].id;
    row.slot = slot;
    row.first_contact = 0;
    row.contact_count = 0;
    int place = place_of(table->items, table->count, row.id);
    if (place == table->count || table->items[place].id != row.id) {
        if (!RESERVE(world->failed, *table, table->count + 1)) {
            return 0;
        }
        memmove(table->items + place + 1, table->items + place, (size_t)(table->count - place) * sizeof row);
        table->count++;
    } else if (only_options) {
        set_options(&table->items[place], &row);
        return 1;
    }
    follow_gravity(&row, world->settings, &world->bodies[slot]);
    table->items[place] = row;
    return 1;
}

void remove_character(World *world, int64_t id)
{
    Characters *table = &world->characters;
    int place = place_of(table->items, table->count, id);
    if (place < table->count && table->items[place].id == id) {
        table->count--;
        memmove(table->items + place, table->items + place + 1, (size_t)(table->count - place) * sizeof *table->items);
    }
}

static Vec velocity_change(const CharacterRow *row, const BodyRow *body, Vec impulse)
{
    return over(impulse, mass_of_character(row, body));
}

/* Whether an impulse would leave a character faster than any velocity that can be set. */
int is_too_hard_a_push(const Rows *rows, const BodyRow *body, Vec impulse)
{
    const CharacterRow *row = row_of(rows, body);
    if (!row || !row->enabled) {
        return 0;
    }
    Vec after = add(body->velocity, velocity_change(row, body, impulse));
    return !(fabs(after.x) <= LIMIT && fabs(after.y) <= LIMIT);
}

/* For the edits that every body takes. Returns whether that is all that the edit does. */
static int push_character(CharacterRow *row, BodyRow *body, int kind, Vec value, int has_weight)
{
    if (kind == SET_VELOCITY) {
        set_whole_velocity(row, value, body->velocity, has_weight);
        return 0;
    }
    if (kind == ADD_IMPULSE) {
        Vec change = velocity_change(row, body, value);
        add_momentum(row, change, has_weight);
        body->velocity = add(body->velocity, change);
    } else if (!body->disabled) {
        body->force = add(body->force, value);
    }
    return 1;
}

/* Does to a body's character what an edit does. Returns 0 if the edit must also go on as for any other body. */
int command_character(const Rows *rows, BodyRow *body, int kind, const double *value)
{
    int is_command = kind >= FIRST_CHARACTER_EDIT;
    int is_push = kind == SET_VELOCITY || kind == ADD_IMPULSE || kind == ADD_FORCE || kind == ADD_LOAD;
    CharacterRow *row = is_command || is_push ? row_of(rows, body) : NULL;
    if (!row || (is_push && !row->enabled) || ((kind == JUMP || kind == DROP) && value[0] == 0)) {
        return is_command;
    }
    follow_gravity(row, rows->settings, body);
    switch (kind) {
    case SET_MOVE:
        row->move = vec(value[0], value[1]);
        return 1;
    case SET_RISE:
    case JUMP:
        row->rise = value[0];
        row->given_rise = value[0];
        return 1;
    case SET_KNOCK:
        row->knock = vec(value[0], value[1]);
        return 1;
    case DROP:
        row->drops = 1;
        return 1;
    default:
        return push_character(row, body, kind, vec(value[0], value[1]), !is_zero(pull_on(rows->settings, body)));
    }
}

/* A reading of one number has it as its x. A body without a character reads as zero. */
Vec read_character(const Rows *rows, const BodyRow *body, int kind)
{
    const CharacterRow *row = row_of(rows, body);
    if (!row) {
        return vec(0, 0);
    }
    switch (kind) {
    case READ_MOVE:
        return row->move;
    case READ_KNOCK:
        return row->knock;
    case READ_RISE: {
        CharacterRow turned_row = *row;
        follow_gravity(&turned_row, rows->settings, body);
        return vec(turned_row.rise, 0);
    }
    case READ_GROUND: {
        int has_slot = row->ground_slot >= 0 && row->ground_slot < rows->slot_count;
        return vec(has_slot && body_in(rows, row->ground_slot)->id == row->ground_id ? (double)row->ground_id : 0, 0);
    }
    case READ_GROUND_NORMAL:
        return row->ground_normal;
    case READ_WALL_NORMAL:
        return row->wall_normal;
    case READ_ON_WALL:
        return vec(!is_zero(row->wall_normal), 0);
    case READ_ON_CEILING:
        return vec(row->on_ceiling, 0);
    default:
        ASSERT(kind == READ_CRUSHED);
        return vec(row->crushed, 0);
    }
}
