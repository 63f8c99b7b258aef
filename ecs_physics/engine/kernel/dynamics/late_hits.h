/* Reports the impacts at contacts that touch already, as when a box that topples slaps down flat. Every other impact
 * shows in the report of a contact that begins to touch. */
#pragma once

#include "world.h"

void report_late_hit(World *world, const ContactRow *contact, double impulse);
void foresee_late_hits(World *world, double dt);
void confirm_late_hits(World *world, int first_report);
