/* The arguments of queries, for a world and for a batch alike. */
#pragma once

#include "bindings/call.h"
#include "queries/rays.h"

INLINE Filter take_filter(Call *call, PyObject *mask, PyObject *ignored)
{
    return (Filter){.mask = (uint32_t)take_integer(call, mask), .ignored = take_integer(call, ignored)};
}

Items take_angles(Call *call, PyObject *object);
Results take_results(Call *call, PyObject *arrays, size_t ray_count);
