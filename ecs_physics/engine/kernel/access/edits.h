/* The one way to change a pose, a speed, a load or a motor. `access.py` lists the kinds of edit. */
#pragma once

#include "access/rows.h"

/* What an edit takes for each member: this many numbers, each from `low` to `high`. */
typedef struct {
    int width;
    double low, high;
} Operand;

/* For each kind of edit, its values and its extras. */
enum { VALUES, EXTRAS };

extern const Operand OPERANDS[][2];

/* An array that has been broadcast. The strides are in bytes, and are 0 along an axis that it lacks. */
typedef struct {
    const char *data; /* NULL if there is no such array. */
    ptrdiff_t by_copy, by_member, by_axis;
} Strided;

typedef struct {
    int kind;
    Members members;
    Strided values, extras;
    Strided chosen; /* One byte each. Without it, every member of every copy is chosen. */
} Edit;

#define ACCEPTED (-1)

int64_t first_refused(const Rows *rows, const Edit *edit, size_t copy);
int reaches_others(const Rows *rows, const Edit *edit, size_t copy);
void edit_rows(const Rows *rows, const Edit *edit, size_t copy);
void edit_world(World *world, const Edit *edit, size_t copy);
void edit_slot(World *world, int kind, int slot);
