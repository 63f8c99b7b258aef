/* Solves constraints exactly, at any ratio of masses. A system is ordered once, and can then be solved many times. */
#pragma once

#include "dynamics/system.h"

/* ordering.c */
int order_system(System *system, Graph *graph);

/* block_matrix.c */
void clear_matrix(System *system, const Island *island);
void add_to_matrix(System *system, const Row *row, double stiffness, double impulse);
void solve_matrix(System *system, const Island *island);

/* direct_solver.c */
void solve_island(System *system, const Island *island, double substep);

/* rows.c */
void free_system(System *system);
