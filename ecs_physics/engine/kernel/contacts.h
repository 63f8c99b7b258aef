/* What the contact hooks and the snapshot of contacts share. The names are explained in `protocol.py`. */
#ifndef ECS_PHYSICS_CONTACTS_H
#define ECS_PHYSICS_CONTACTS_H

#include "kernel.h"

enum { PLAIN, JUDGED, WATCHED };
enum { LOGGED = 1, PASSING = 2, UNSETTLED = 3 };

static inline uintptr_t status_of(const cpArbiter *arbiter) { return (uintptr_t)arbiter->data; }

void log_end(Kernel *kernel, const cpArbiter *arbiter);
PyObject *take_ends(Kernel *kernel);

#endif
