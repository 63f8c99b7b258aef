/* The rows that a contact has in the direct solver, during the substeps. */
#pragma once

#include "dynamics/rows.h"

void prepare_contact_rows(World *world, double h, double impulse_scale);
void aim_contact_rows(World *world, double h);
void store_contact_rows(World *world);
