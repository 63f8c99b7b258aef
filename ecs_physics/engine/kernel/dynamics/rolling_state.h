/* The part of a world that `rolling.c` owns. */
#pragma once

#include "array.h"

/* A contact that resists rolling in this engine step. */
typedef struct {
    int index; /* In the world's contacts. */
    int a, b;
    double inverse_moment_a, inverse_moment_b, moment, limit, impulse;
} Roller;

typedef struct {
    ARRAY(Roller) rollers;
    unsigned char is_used; /* Some piece has had a rolling resistance. It only saves time. */
} Rolling;
