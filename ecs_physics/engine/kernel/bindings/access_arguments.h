/* Takes the arguments of an edit or a reading from Python, for a world and for a batch alike. */
#pragma once

#include "bindings/call.h"

#include "access/edits.h"
#include "access/readings.h"

/* How many slots there are. A batch also has copies, which are the first axis of each array. */
typedef struct {
    size_t bodies, joints, copies;
    int is_batch;
} Extent;

/* An edit, and room for the numbers that were not given in an array. The edit points into that room. */
typedef struct {
    Edit edit;
    double plain_values[MOST_VALUES], plain_extras[MOST_VALUES];
} EditArguments;

typedef struct {
    int kind;
    Members members;
    Vec argument;
} Reading;

int take_edit(Call *call, Arguments arguments, Extent extent, EditArguments *taken);
Reading take_reading(Call *call, Arguments arguments, Extent extent);
