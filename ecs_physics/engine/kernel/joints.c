/* Adds up each constraint's impulse over the substeps of a step. */
#include "kernel.h"

typedef struct { double stamp, sum, count; } Tally;

static void add_impulse(cpConstraint *constraint, cpSpace *space)
{
    Tally *tally = cpConstraintGetUserData(constraint);
    double stamp = (double)((const Kernel *)cpSpaceGetUserData(space))->stamp;
    if (tally->stamp != stamp) *tally = (Tally){stamp, 0, 0};
    tally->sum += fabs(cpConstraintGetImpulse(constraint));
    tally->count += 1;
}

METHOD(tally)
{
    unsigned long long constraint;
    if (!PyArg_ParseTuple(arguments, "K", &constraint) || !is_open(kernel)) return NULL;
    cpConstraintSetPostSolveFunc((cpConstraint *)(uintptr_t)constraint, add_impulse);
    Py_RETURN_NONE;
}
