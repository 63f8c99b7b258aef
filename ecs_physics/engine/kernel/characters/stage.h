/* The stage of a step that moves the characters. `stage.c` is the place to start reading. */
#pragma once

#include "world.h"

/* cast.c */
void cast_characters(World *world);
void order_actors(World *world);
Vec carry_of(World *world, const Actor *actor);

/* stage.c */
void move_characters(World *world, double dt);
void finish_characters(World *world);
void take_back_characters(World *world);
