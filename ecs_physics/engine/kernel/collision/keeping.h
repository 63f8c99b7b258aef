/* Which contacts the narrowphase can keep as they are. */
#pragma once

#include "world.h"

/* Whole pieces b that keep all their contacts as they are, and gain none. */
typedef struct {
    const Pair *end;
    int contact_count;
} QuietRun;

QuietRun find_quiet_run(const World *world, const Pair *pair, const Pair *end, const ContactRow *first_old,
                        const ContactRow *old_end, double dt);
int start_of_piece(const Pairs *pairs, int place);
void find_quiet_stretches(World *world, double dt);

/* A sweep would stop a whole figure for one of its bodies, so a jointed body has its contacts a step ahead. */
INLINE double margin_of(const World *world, const Pair *pair, double dt)
{
    const uint32_t *status = world->status.items;
    double margin = MARGIN * world->settings->unit;
    if (!((status[pair->a] | status[pair->b]) & JOINTED)) {
        return margin;
    }
    const BodyCache *caches = world->caches.items;
    if (!is_dynamic_status(status[pair->a])) {
        return margin + caches[pair->b].lookahead;
    }
    const Frame *frames = world->frames.items;
    Twist a = world->motions.items[pair->a].velocity;
    Twist b = world->motions.items[pair->b].velocity;
    double turning = fabs(a.angular) * frames[pair->a].reach + fabs(b.angular) * frames[pair->b].reach;
    double travel = (length_of(sub(a.linear, b.linear)) + turning) * dt;
    return most(margin, least(caches[pair->a].lookahead + caches[pair->b].lookahead, travel));
}

/* The pose of one body's centre of mass, as another's sees it. */
INLINE Pose centres_of(const Frame *a, const Frame *b)
{
    Axes axes = axes_against(a->pose.rotation);
    Vec between = vec_of(duo_of(b->pose.point) - duo_of(a->pose.point));
    return (Pose){.point = vec_of(duo_turned(between, axes)), .rotation = vec_of(duo_turned(b->pose.rotation, axes))};
}

/* Whether two bodies have moved so little against each other that their old manifold can be used again. */
INLINE int can_keep(const ContactRow *old, Pose centres, const Frame *b, double unit)
{
    Duo slid = duo_abs(duo_of(centres.point) - duo_of(old->offset));
    Duo turn = duo_abs(duo_of(centres.rotation) - duo_of(old->turn));
    double size = size_of_body(b, unit);
    double moved = slid[0] + slid[1] + (turn[0] + turn[1]) * size;
    /* Only the solver makes up for the distance that they have moved. */
    int is_unsolved = old->flags & INERT & ~GHOST || b->inverse_mass == 0;
    if (is_unsolved) {
        return moved == 0 && !(old->flags & PASSING);
    }
    return moved < least(KEEP_MANIFOLD * unit, KEEP_MANIFOLD_SHARE * b->inner_radius);
}
