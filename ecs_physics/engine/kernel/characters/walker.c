/* The moves that one step of a character is made of. Every one is a sweep, so none can end inside a solid. Each updates
 * the stride's `position`, and notes what was in the way. */
#include "characters/stride.h"

static void add_blocker(Stride *stride, Obstacle obstacle)
{
    APPEND(stride->world->failed, *stride->blockers, obstacle);
}

/* Whether an obstacle goes along with the velocity that the character has inherited. */
int is_alongside(const Stride *stride, const Obstacle *obstacle)
{
    Vec inherited = stride->row->inherited;
    return !is_zero(inherited) &&
           length_of(sub(velocity_of_obstacle(stride->world, obstacle), inherited)) * stride->dt <=
               harmless_travel(&stride->seeker);
}

/* Whether a hit at a position is on the far side of what follows the character, such as the rear wall of a wagon that
 * it jumps in. That is already where it will be at the end of the step. */
static int is_following(const Stride *stride, const Obstacle *hit, Vec position)
{
    if (!is_alongside(stride, hit)) {
        return 0;
    }
    double harmless = harmless_travel(&stride->seeker);
    Vec travel = times(velocity_of_obstacle(stride->world, hit), stride->dt);
    Vec in_step = add(stride->world->bodies[stride->actor->slot].position, travel);
    return dot(travel, hit->normal) < -harmless && dot(sub(in_step, position), hit->normal) < -harmless;
}

/* What stops a move, `skin` short of it. */
Obstacle first_obstacle(Stride *stride, Vec start, Vec move, double skin, Passable *passable)
{
    Obstacles *hits = &stride->world->cast.hits;
    list_hits(&stride->seeker, start, move, skin, hits);
    const Obstacle *first = NULL;
    EACH(hit, *hits) {
        if ((!first || is_met_before(hit, first)) && !is_following(stride, hit, add(start, times(move, hit->share))) &&
            !(passable && passable(stride, hit, move))) {
            first = hit;
        }
    }
    return first ? *first : (Obstacle){0};
}

static Obstacle go_within(Stride *stride, Vec move, double skin, Passable *passable)
{
    Obstacle obstacle = first_obstacle(stride, stride->position, move, skin, passable);
    stride->position = add(stride->position, obstacle.collider ? times(move, obstacle.share) : move);
    return obstacle;
}

/* Moves in a straight line, as far as it can. */
Obstacle go(Stride *stride, Vec move, Passable *passable)
{
    return go_within(stride, move, stride->skin, passable);
}

/* What is left of a move along an obstacle. */
static Vec rest_along(Vec move, const Obstacle *obstacle)
{
    return across(times(move, 1 - obstacle->share), obstacle->normal);
}

/* Moves, and goes on along whatever is in the way. */
void slide(Stride *stride, Vec move, Passable *passable)
{
    Vec wanted = move;
    for (int slides = 0; slides < MOST_SLIDES && dot(move, wanted) > 0; slides++) {
        Obstacle obstacle = go(stride, move, passable);
        if (!obstacle.collider) {
            return;
        }
        add_blocker(stride, obstacle);
        move = rest_along(move, &obstacle);
    }
}

/* An obstacle as ground, or none. A round foot on the corner of a step stands on the step's top. */
static Obstacle footing_on(Stride *stride, Obstacle obstacle, double reach)
{
    if (!obstacle.collider || is_floor(stride, obstacle.normal)) {
        return obstacle;
    }
    double height = dot(sub(obstacle.point, stride->position), stride->up) + depth_below(&stride->seeker, stride->up);
    if (dot(obstacle.normal, stride->up) > 1e-3 && height <= most(stride->step_height + stride->skin, reach)) {
        obstacle.normal = face_normal(&stride->seeker, &obstacle, stride->up);
        if (is_floor(stride, obstacle.normal)) {
            return obstacle;
        }
    }
    return (Obstacle){0};
}

/* Goes forward and down. Returns whether it may stay there. `landing` is what it came down on, if that is low enough.
 */
static int step_over(Stride *stride, Vec move, Vec down, double highest, Obstacle *landing)
{
    Vec raised = stride->position;
    *landing = (Obstacle){0};
    go(stride, move, NULL);
    if (length_of(sub(stride->position, raised)) <= stride->skin / 100) {
        return 0;
    }
    Obstacle below = go(stride, down, NULL);
    if (!below.collider || dot(below.point, stride->up) > highest) {
        return !below.collider;
    }
    *landing = below;
    int is_past_the_top = dot(below.normal, move) > 0;
    return is_past_the_top || footing_on(stride, below, 0).collider;
}

/* Tries to go up, over and down onto a step. */
static int climb(Stride *stride, Vec move, const Obstacle *obstacle)
{
    Vec start = stride->position, up = stride->up;
    double highest = dot(start, up) - depth_below(&stride->seeker, up) + stride->step_height + stride->skin / 2;
    if (dot(obstacle->point, up) > highest) {
        return 0;
    }
    go(stride, times(up, stride->step_height + stride->skin), NULL);
    Vec raised = stride->position;
    Obstacle landing, further;
    int fits = step_over(stride, move, sub(start, raised), highest, &landing);
    if (landing.collider && !fits && !gives_way(stride->world, &landing)) {
        /* On the steep side of something low, it may go on if a longer stride would reach the top. */
        Vec short_of_it = stride->position, ahead = over(move, length_of(move));
        stride->position = raised;
        Vec longer = times(ahead, stride->step_height + depth_below(&stride->seeker, negated(ahead)));
        fits = step_over(stride, longer, sub(start, raised), highest, &further);
        landing.normal = up;
        stride->position = short_of_it;
        stride->ground = fits ? landing : (Obstacle){0};
    }
    if (!fits) {
        stride->position = start;
    }
    return fits;
}

/* Gives up the skin underfoot, if that gets it into a passage that is just as high as it is. */
static int duck(Stride *stride, const Obstacle *obstacle)
{
    double top = depth_below(&stride->seeker, negated(stride->up));
    if (dot(sub(obstacle->point, stride->position), stride->up) < top - 2.001 * stride->skin) {
        return 0;
    }
    go_within(stride, times(stride->up, -stride->skin), 0, NULL);
    return 1;
}

static int only_brushes(Stride *stride, const Obstacle *obstacle, Vec path)
{
    return is_loose(obstacle) && is_ceiling(stride, obstacle->normal) &&
           -dot(obstacle->normal, path) < BRUSHING * length_of(path);
}

/* Moves across gravity, up and down slopes. `floor` is the normal of what it stands on, or zero in the air. */
void walk(Stride *stride, Vec move, Vec floor)
{
    int is_on_ground = !is_zero(floor), has_ducked = 0;
    for (int slides = 0; slides < MOST_SLIDES; slides++) {
        Vec path = along_floor(stride, move, floor);
        Obstacle obstacle = go(stride, path, NULL);
        if (obstacle.collider && only_brushes(stride, &obstacle, path)) {
            move = times(move, 1 - obstacle.share);
            obstacle = go(stride, along_floor(stride, move, floor), only_brushes);
        }
        if (!obstacle.collider) {
            return;
        }
        move = times(move, 1 - obstacle.share);
        if (is_floor(stride, obstacle.normal)) {
            floor = obstacle.normal;
        } else if (obstacle.share != 0 && length_of(move) < stride->skin / 50) {
            return; /* Too little is left to tell a step from a wall. */
        } else if (is_on_ground && !has_ducked && duck(stride, &obstacle)) {
            has_ducked = 1;
        } else if (is_on_ground && climb(stride, move, &obstacle)) {
            return;
        } else {
            add_blocker(stride, obstacle);
            if (is_on_ground || !is_ceiling(stride, obstacle.normal)) {
                return;
            }
            floor = obstacle.normal;
        }
    }
}

/* Goes down onto ground within reach, or else stays. */
void keep_to_ground(Stride *stride, double reach)
{
    Vec start = stride->position;
    Obstacle below = go(stride, times(stride->up, -reach), NULL);
    stride->ground = footing_on(stride, below, reach);
    if (!is_grounded(stride)) {
        stride->position = start;
    }
}

/* Goes down until it lands, sliding off what is too steep. */
void fall(Stride *stride, double distance)
{
    Vec up = stride->up, move = times(up, -distance);
    Obstacle steep = {0};
    for (int slides = 0; slides < MOST_SLIDES; slides++) {
        Obstacle obstacle = go(stride, move, NULL);
        stride->ground = footing_on(stride, obstacle, 0);
        if (!obstacle.collider || is_grounded(stride)) {
            return;
        }
        add_blocker(stride, obstacle);
        move = rest_along(move, &obstacle);
        if (steep.collider && (dot(move, up) > 0 || dot(move, steep.normal) < -1e-6 * length_of(move))) {
            /* It is wedged between two steep sides. That must count as ground, or it could never jump out. */
            stride->ground = dot(obstacle.normal, up) > dot(steep.normal, up) ? obstacle : steep;
            stride->ground.normal = up;
            return;
        }
        steep = obstacle;
    }
}

/* Of the floors that it stands on at once, it takes the one most under its middle, and a fixed one if it can. */
void choose_ground(Stride *stride)
{
    const Obstacle *best = NULL;
    double least_offset = 0;
    EACH(floor, *stride->touched) {
        if (!(floor->gap < 1.1 * stride->skin && is_floor(stride, floor->normal))) {
            continue;
        }
        double offset = fabs(cross(stride->up, sub(floor->point, stride->position)));
        if (!best || (is_loose(floor) != is_loose(best) ? is_loose(best) : offset < least_offset)) {
            best = floor;
            least_offset = offset;
        }
    }
    if (best && is_grounded(stride)) {
        stride->ground = *best;
    }
}

static int is_dynamic_obstacle(Stride *stride, const Obstacle *obstacle, Vec move)
{
    return is_loose(obstacle);
}

/* Goes sideways by the least that clears something overhead, if that is no more than its `corner_nudge`. The distance
 * is found by sweeping in from each side, with the character's middle as high as the corner. */
static int slip_past(Stride *stride, const Obstacle *corner, double rest)
{
    Vec start = stride->position, up = stride->up;
    double skin = stride->skin;
    if (is_loose(corner) || dot(corner->normal, up) > -BRUSHING) {
        return 0;
    }
    Vec level = add(start, times(up, most(dot(sub(corner->point, start), up), 4 * skin)));
    Vec shifts[2];
    int count = 0;
    for (int sign = 1; sign >= -1; sign -= 2) {
        Vec side = times(left_of(up), sign * (stride->row->corner_nudge + 1.01 * skin));
        Obstacle edge = first_obstacle(stride, add(level, side), negated(side), skin, is_dynamic_obstacle);
        if (edge.collider && edge.share > 0) {
            shifts[count++] = times(side, 1 - edge.share);
        }
    }
    if (count == 2 && length_of(shifts[1]) < length_of(shifts[0])) {
        SWAP(shifts[0], shifts[1]);
    }
    for (int i = 0; i < count; i++) {
        if (!go(stride, shifts[i], NULL).collider &&
            !first_obstacle(stride, stride->position, times(up, least(rest, 4 * skin)), skin, NULL).collider) {
            return 1;
        }
        stride->position = start;
    }
    return 0;
}

/* Goes up, sliding along walls and slipping past a corner. Returns 0 if something stops it. */
int rise(Stride *stride, double distance)
{
    Vec move = times(stride->up, distance);
    int may_slip = stride->row->corner_nudge != 0;
    for (int slides = 0; slides < MOST_SLIDES; slides++) {
        Obstacle obstacle = go(stride, move, NULL);
        if (!obstacle.collider) {
            return 1;
        }
        if (may_slip && slip_past(stride, &obstacle, length_of(move) * (1 - obstacle.share))) {
            move = times(move, 1 - obstacle.share);
            may_slip = 0;
            continue;
        }
        add_blocker(stride, obstacle);
        move = rest_along(move, &obstacle);
        if (is_ceiling(stride, obstacle.normal) || dot(move, stride->up) < 0) {
            return 0;
        }
    }
    return 0;
}
