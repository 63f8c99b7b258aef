/* The goal is that of `direct_solver.c`, at a cost that is in line with the number of rows.
 *
 * The method is projected Gauss-Seidel. It starts from the last impulses, and goes through the rows NET_SWEEPS times.
 * Each row's impulse is changed by what would meet its own equation, within its bounds:
 *
 *     (trial - D J x - impulse) / (1 + D J M^-1 J').
 *
 * So few sweeps do not converge, and the warm start makes up for that over the next solves. That is stable only if the
 * rows give: at rest, a row must be no stiffer than the sweeps of one solve can make it. So a net's rows have at most
 * the stiffness D = NET_STIFFNESS m, and correct the share NET_CORRECTION of their error in a solve of length h. Under
 * a force F, a joint then opens by F h^2 / (NET_STIFFNESS NET_CORRECTION m). */
#include "dynamics/nets.h"

#include "dynamics/joints.h"
#include "dynamics/pins.h"

/* For a figure whose bodies have been listed. Only one with many bodies and many loops is put to the test. */
int is_net(World *world, const Figure *figure)
{
    if (figure->count <= SMALL_NET) {
        return 0;
    }
    const int *slots = world->figures.bodies.items + figure->first;
    int *vertex_of = world->survey.heap_numbers.items; /* That is free between surveys. */
    for (int i = 0; i < figure->count; i++) {
        vertex_of[slots[i]] = i;
    }
    Graph *graph = &world->system.passing_graph;
    graph->is_ordered = 0;
    graph->edges.count = 0;
    for (int i = 0; i < figure->count; i++) {
        for (int edge = first_joint_edge(world, slots[i]); edge != NO_INDEX; edge = next_joint_edge(world, edge)) {
            int other = other_end(world, edge);
            if (edge & 1 && status_of(world, other) & JOINTED) {
                APPEND(world->failed, graph->edges, (GraphEdge){.a = vertex_of[other], .b = i});
            }
        }
    }
    if (graph->edges.count < figure->count) {
        return 0; /* It is a tree. */
    }
    order_graph(graph, NET_WORK * figure->count, &world->failed);
    return !graph->is_ordered;
}

/* Makes the prepared rows of the nets give. Pins see to themselves. */
void soften_nets(World *world, double h)
{
    System *system = &world->system;
    EACH(island, system->islands) {
        if (!island->is_net) {
            continue;
        }
        EACH_ROW(row, system, island) {
            row->stiffness = least(row->stiffness, NET_STIFFNESS * row->mass);
            row->spring_rate = least(row->spring_rate, NET_STIFFNESS * NET_CORRECTION * row->mass / h);
        }
    }
}

/* What a pin's or a row's impulse is changed by, for each unit by which it misses its equation. */
INLINE double gain_for(double stiffness, double mobility)
{
    return 1 / (1 + stiffness * mobility);
}

/* Stiffening E adds E to a body's inertia, and gives it the impulse min(E, last E) slow - E v. */
static void start_bodies(System *system, const Island *island)
{
    EACH_NODE(node, system, island) {
        double inverse_moment = node->inverse_mass[ANGULAR_AXIS];
        if (node->stiffening != 0) {
            inverse_moment = 1 / (node->mass[ANGULAR_AXIS] + node->stiffening);
        }
        double slow_momentum = least(node->stiffening, node->last_stiffening) * node->slow_velocity[ANGULAR_AXIS];
        system->net_bodies.items[node - system->nodes.items] = (NetBody){
            .spin = both(inverse_moment * (slow_momentum - node->stiffening * node->velocity[ANGULAR_AXIS])),
            .inverse_mass = both(node->inverse_mass[0]),
            .inverse_moment = both(inverse_moment),
        };
    }
}

/* An immovable body stands still in the answer, so all have the one NetBody after the nodes'. */
INLINE NetBody *net_body(const System *system, int node)
{
    return &system->net_bodies.items[system->nodes.items[node].is_movable ? node : system->nodes.count];
}

/* The dot product, twice. */
INLINE Duo dot_in_both(Duo a, Duo b)
{
    return a * b + swapped(a * b);
}

INLINE void push_net_pin(const NetPin *pin, Duo impulse)
{
    NetBody *a = pin->a, *b = pin->b;
    Duo torque_a = dot_in_both(pin->swing_a, impulse), torque_b = dot_in_both(pin->swing_b, impulse);
    a->linear += impulse * a->inverse_mass;
    a->spin += torque_a * a->inverse_moment;
    b->linear -= impulse * b->inverse_mass;
    b->spin -= torque_b * b->inverse_moment;
}

INLINE void push_body(NetBody *body, Vec along, double lever, double impulse)
{
    body->linear += duo_of(along) * impulse * body->inverse_mass;
    body->spin += lever * impulse * body->inverse_moment;
}

INLINE void push_net_row(const NetRow *row, double impulse)
{
    push_body(row->a, row->along_a, row->lever_a, impulse);
    push_body(row->b, row->along_b, row->lever_b, impulse);
}

/* A pin's two rows are solved together, so its gain is the inverse of the matrix 1 + D J M^-1 J'. */
INLINE void set_net_pin(const System *system, const Pin *pin, NetPin *net_pin)
{
    NetBody *a = net_body(system, pin->node[0]), *b = net_body(system, pin->node[1]);
    Duo u = duo_of(pin->swing[0]), w = duo_of(pin->swing[1]), stiffness = duo_of(pin->stiffness);
    Duo scaled_u = u * a->inverse_moment, scaled_w = w * b->inverse_moment;
    Duo diagonal = 1 + stiffness * ((a->inverse_mass + b->inverse_mass) + (scaled_u * u + scaled_w * w));
    Duo across = stiffness * (scaled_u[0] * u[1] + scaled_w[0] * w[1]);
    Duo inverse = 1 / (diagonal * swapped(diagonal) - across * swapped(across));
    *net_pin = (NetPin){
        .a = a,
        .b = b,
        .swing_a = u,
        .swing_b = w,
        .trial = duo_of(pin->trial),
        .stiffness = stiffness,
        .gain = swapped(diagonal) * inverse,
        .cross_gain = across * -inverse,
        .impulse = duo_of(pin->impulse),
    };
}

static NetRow net_row_for(const System *system, const Row *row)
{
    NetBody *a = net_body(system, row->node[0]), *b = net_body(system, row->node[1]);
    Twist of_a = as_twist(row->jacobian[0]), of_b = as_twist(row->jacobian[1]);
    double of_mass =
        a->inverse_mass[0] * dot(of_a.linear, of_a.linear) + b->inverse_mass[0] * dot(of_b.linear, of_b.linear);
    double of_moment =
        a->inverse_moment[0] * of_a.angular * of_a.angular + b->inverse_moment[0] * of_b.angular * of_b.angular;
    return (NetRow){
        .a = a,
        .b = b,
        .along_a = of_a.linear,
        .along_b = of_b.linear,
        .lever_a = of_a.angular,
        .lever_b = of_b.angular,
        .trial = row->trial,
        .stiffness = row->stiffness,
        .gain = gain_for(row->stiffness, of_mass + of_moment),
        .low = row->low,
        .high = row->high,
        .impulse = clamped(row->impulse, row->low, row->high),
    };
}

/* Lists the island's pins and rows in their order, and after them a row across each rod that has stiffening. */
static void start_constraints(System *system, const Island *island)
{
    NetPin *net_pin = system->net_pins.items;
    system->net_pins.count = island->end_pin - island->first_pin;
    system->net_rows.count = 0;
    EACH_PIN(pin, system, island) {
        set_net_pin(system, pin, net_pin);
        push_net_pin(net_pin, net_pin->impulse);
        net_pin++;
    }
    EACH_ROW(row, system, island) {
        PUSH(system->net_rows, net_row_for(system, row));
    }
    EACH_ROW(row, system, island) {
        if (row->stiffening != 0) {
            Row sideways = stiffening_row_of(system, row);
            PUSH(system->net_rows, net_row_for(system, &sideways));
        }
    }
    EACH(row, system->net_rows) {
        push_net_row(row, row->impulse);
    }
}

INLINE void solve_net_pin(NetPin *pin)
{
    Duo at_a = pin->a->linear + pin->swing_a * pin->a->spin;
    Duo at_b = pin->b->linear + pin->swing_b * pin->b->spin;
    Duo miss = (pin->trial - pin->impulse) - pin->stiffness * (at_a - at_b);
    Duo added = pin->gain * miss + pin->cross_gain * swapped(miss);
    push_net_pin(pin, added);
    pin->impulse += added;
}

INLINE void solve_net_row(NetRow *row)
{
    double at_a = dot(row->along_a, vec_of(row->a->linear)) + row->lever_a * row->a->spin[0];
    double at_b = dot(row->along_b, vec_of(row->b->linear)) + row->lever_b * row->b->spin[0];
    double miss = (row->trial - row->impulse) - row->stiffness * (at_a + at_b);
    double impulse = clamped(row->impulse + row->gain * miss, row->low, row->high);
    push_net_row(row, impulse - row->impulse);
    row->impulse = impulse;
}

/* Neighbours in the lists often share a body, and the processor would wait for each in turn. So the sweep takes one
 * from each of several stretches of a list. */
INLINE void sweep(System *system)
{
    NetPin *pins = system->net_pins.items;
    int count = system->net_pins.count;
    int stretch = (count + NET_STRETCHES - 1) / NET_STRETCHES;
    for (int first = 0; first < stretch; first++) {
        for (ptrdiff_t i = first; i < count; i += stretch) {
            solve_net_pin(&pins[i]);
        }
    }
    count = system->net_rows.count;
    stretch = (count + NET_STRETCHES - 1) / NET_STRETCHES;
    for (int first = 0; first < stretch; first++) {
        for (int i = first; i < count; i += stretch) {
            solve_net_row(&system->net_rows.items[i]);
        }
    }
}

/* Leaves the answer in the nodes' `change`, and the pins' and the rows' `impulse`. It sets the nodes'
 * `needed_inertia` to what the pins need. */
void sweep_net(System *system, const Island *island, double substep)
{
    system->net_bodies.items[system->nodes.count] = (NetBody){0};
    start_bodies(system, island);
    start_constraints(system, island);
    for (int i = 0; i < NET_SWEEPS; i++) {
        sweep(system);
    }
    EACH_NODE(node, system, island) {
        const NetBody *body = &system->net_bodies.items[node - system->nodes.items];
        set_axes(node->change, vec_of(body->linear), body->spin[0]);
        node->needed_inertia = 0;
    }
    const NetPin *net_pin = system->net_pins.items;
    EACH_PIN(pin, system, island) {
        pin->impulse = vec_of(net_pin->impulse);
        add_pull(system, pin, substep);
        net_pin++;
    }
    const NetRow *net_row = system->net_rows.items;
    EACH_ROW(row, system, island) {
        row->impulse = net_row->impulse;
        row->state = row->impulse <= row->low ? AT_LOW : row->impulse >= row->high ? AT_HIGH : FREE;
        net_row++;
    }
}
