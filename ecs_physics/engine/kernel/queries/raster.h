/* Paints the pieces on some layers into a picture. */
#pragma once

#include "world.h"

#define CHANNELS 3
#define MOST_SAMPLES 16 /* Along each side of a pixel. */

/* `Camera` in `protocol.py` explains the fields. */
typedef struct {
    int width, height, samples;
    Box view;
    int follow, turns;
    const unsigned char *layers; /* Their numbers, in the order of painting. */
    const unsigned char *colors; /* The background's, and then one for each of the layers. */
    int layer_count;
} Camera;

void clear_picture(const Camera *camera, unsigned char *pixels);
void rasterize(World *world, const Camera *camera, unsigned char *pixels);
