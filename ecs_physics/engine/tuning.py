"""The engine's constants, which the kernel gets through `kernel/layout.h`. Lengths are in metres.

They were found by experiment on the scenes of `make gauntlet`. Changing one changes the golden hashes.
"""

RUNAWAY = 1e15
"""World units. A body that gets further or faster than this is put to rest."""

DUST = 1e-14
"""Metres or radians a second. A lower speed is only rounding, and would decay into the slow denormal numbers."""

NEGLIGIBLE = 1e-9
"""The solvers take a share, or a number of metres or of radians, that is below this for rounding."""

EARTH_GRAVITY = 9.81

# Loads.
BALANCE = 0.05
"""A body is in balance while its velocity changes by less than this share of the kick that its load gives it."""
BALANCE_TIME = 0.1
"""The seconds of balance after which all of a load is steady. A swing passes through its balance sooner."""
RISING_SHARE = 0.5
"""A load that changes by more than this share in its second step has risen from nothing."""
SERIES_DAMPING = 1e-3
"""Below this product of damping and time, a free flight is worked out by series, as its closed form loses digits."""
MOST_STRETCH = 4.0
"""To make up for the age of its load, a body that is not free goes at most this many moves further."""
JUST_BEGUN = -1.0
"""The `balanced_for` of a load that has acted for one step."""

# Contacts.
MOST_PAIRS = 1_000_000
"""A step is refused if more pairs of pieces than this may collide and have boxes within the margin of each other."""
PAIRS_A_BODY = 16
"""In a huge world the limit is this many for each active body instead."""
MARGIN = 0.02
"""Pieces that are nearer than this have a contact, so that the solver can stop them before they overlap."""
MOST_LOOKAHEAD = 6.0
"""A jointed body's margin grows by its travel in a step up to this, since a sweep would open its joints."""
KEEP_MANIFOLD = 0.001
"""A manifold is used again until its bodies have moved this far against each other."""
KEEP_MANIFOLD_SHARE = 0.25
"""Or until they have moved by this share of the inner radius of body b, if that is less."""
WARM_START_FACING = 0.7
"""The cosine of the angle by which a contact's normal may turn and still inherit the last step's impulses."""
FEATURE_BITS = 15
"""The bits that each of a contact's two points has in its `features`."""
SECOND_SENSOR_SHIFT = 32
"""In the `sensor_part` of a touch between two sensors, b's part plus 1 starts at this bit."""
PARTING = 0.003
"""Pieces that touch go on touching until they are this far apart, so that resting contacts do not flicker."""
LINE_SKIN = 0.005
"""Two lines keep this far apart, since they have no thickness to overlap by."""
FACE_PREFERENCE = 1e-4
"""By how much a face of piece b must beat one of piece a to give the normal."""
FACE_ALIGNMENT = 0.999
"""The cosine of the angle within which two rounded corners still meet along a face's normal."""
SHORTEST_CLIP = 1e-12
"""A side that spans less of a face than this share of a metre, or of a run's width, is clipped as if it were level."""
OFF_CENTRE = 1e-6
"""A disc is off its body's centre of mass if it is further from that than this share of its radius."""
SLIVER = 0.0625
"""Two loose polygons meet by a sliver if that is narrower than `FLUSH` and than this share of their inner radii."""
FLUSH = 0.003
"""An immovable piece that stands out of its neighbour's face by less than this is flush with it."""
SEAM_LEEWAY = 1e-3
"""The sine of the angle by which an outline may lean past a true contact."""
SAME_DIRECTION = 1 - 1e-6
"""The cosine of the angle within which two sides of an outline face the same way."""
ON_OUTLINE = 1e-9
"""A point is on an outline if it is nearer to it than this share of the coordinates' size."""
FURTHEST_WAY_OUT = 8.0
"""A buried shape looks for its way out within this many times the reach of the geometry that it is in."""
SAME_PUSH, SAME_PUSH_AT_A_POINT = 0.99, 1 - 1e-9
"""The cosine of the angle within which a contact of two points, and of one, pushes the same way as a face."""
DEEPEST_TURN = 16.0
"""Turning a contact at a seam may deepen it by this factor, which is enough for a tip of 7 degrees."""
ONE_WAY_FACING = 0.1
"""A one-way shape is solid where its normal has more than this much of its direction."""
ONE_WAY_NEW_DEPTH = 0.05
"""A new contact with a one-way shape may be this deep, so that a body may be placed a little too low."""
ONE_WAY_PASSING_DEPTH = 0.0125
"""A body that has been passing through a one-way shape lands on it once it is within this of being clear."""
ONE_WAY_MOST_PIECES = 32
"""In a body of more pieces than this, each piece arrives at a one-way shape by itself."""

# The contact solver.
ITERATIONS_A_STRIDE, FEWEST_STRIDES = 2.5, 2
"""A step has `ISLAND_STRIDE` substeps for each so many of a world's `iterations`, and at least so many such strides."""
USUAL_RATE, MOST_USUAL_STEPS = 60.0, 4.0
"""A step that is as long as several at this many a second gets the substeps of them all, up to so many."""
MOST_WARM_START = 8.0
"""The last impulses are scaled to a substep that is up to this many times as long as theirs, and else not at all."""
SPECULATION_REACH = 1.25
"""Steps: how far ahead the solver can stop a contact. Its last pass looks a substep past the step's end."""
CONTACT_FREQUENCY = 0.125
"""The frequency of a contact's spring in cycles a substep, which is 60 Hz by default."""
WALL_FREQUENCY = 2.0
"""What that is multiplied by against an immovable body."""
JOINTED_FREQUENCY = 0.6
"""The same for a jointed body. Its figure follows a solve later, and on a stiffer spring that lag makes it flutter."""
STIFFEST_CONTACT = 1000.0
"""Hertz: the most that this frequency comes to in a short step."""
CONTACT_DAMPING_RATIO = 10.0
PUSH_OUT_SPEED = 1.0
"""Metres a second: the most that an overlap is undone with, plus `PUSH_OUT_RATE` times its depth."""
PUSH_OUT_RATE = 2.0
"""A rate a second. A flat cap would have no stiffness, and over-packed bodies would creep."""
MOST_LEAD = 0.1
"""Radians: how far ahead a loaded contact's geometry may be extrapolated."""
LEAD_CURVATURE = 4.0
"""Radians a metre: for that limit, how fast a contact's normal is taken to turn as its bodies slide."""
COLOURS = 32

# Effort.
MOST_SQUASH = 0.005
"""The share of the thinner body by which a load may squash a contact in a small heap."""
SMALL_HEAP = 5.0
"""In a heap of more contacts than this, the squash that is allowed grows with the square root of their number."""
MOST_BUCKLING = 0.25
"""The share of its buckling load that a stack may carry."""
LARGE_HEAP, LARGE_HEAP_BUCKLING = 256.0, 0.75
"""In a heap of more contacts than the first, that share is the second."""
HUGE_HEAP = 1024
"""In a heap of more contacts, a measured pressure counts for half."""
CHURNING, STIRRED_SPEED = 0.1, 0.25
"""A huge heap is not surveyed while over this share of its contacts join bodies whose speeds differ by so many m/s."""
WIDEST_GAP = 0.01
"""How far a body's turning may open its joint."""
WIDEST_TURN = 0.25
"""Radians: how far a body may turn about a joint in one solve."""
LEANING = 0.3
"""A contact carries a body, or holds it from one side, if more than this share of its normal points that way."""
FAR_HEAVIER = 8.0
"""The ratio of masses from which the force on a contact is watched at every step."""
SURVEY_PERIOD = 8
"""Every heap's weights are surveyed once in this many steps."""
EASING = 0.6
"""A heap's effort falls only once it needs less than this share of the next lower, so that it does not hunt."""
HIGHEST_LEVEL = 15
MOST_WORK = 32768.0
"""The most that a heap's contacts times its effort may come to."""
JOINT_WORK = 16
"""A jointed body costs as much as this many contacts."""
RAISED_PUSH_OUT_SPEED = 0.01
"""Metres a second: what takes the place of `PUSH_OUT_SPEED` at a raised effort, or a heavy load would be tossed."""

# Sweeps.
FAST = 0.027
"""A body is swept if it travels further than this in a step, or than half its inner radius."""
SWEEP_DEPTH = 0.002
"""A sweep stops a body between half of this and all of it inside its target."""
TOUCH_DEPTH = 1e-6
"""To find whether two pieces touch at all on their paths, they are moved towards an overlap this deep."""
MOST_SUNK = 0.25
"""A piece that has sunk into a floor may go as deep into the next, up to this share of its inner radius."""
CENTROID_CLEARANCE, LEAST_CENTROID_CLEARANCE = 0.25, 0.0625
"""The share of its inner radius by which a piece's centroid is kept out of a wall, and the least after a wide turn."""
MOST_ADVANCES = 32
MOST_STRIDES = 256
"""How many more advances two dynamic pieces get, if those leave their time of impact undecided."""
MOST_LEGS = 8
"""The most times that one body's path is changed in a step."""
WIDE_TURN = 0.2
"""Radians. In a wider turn, a sweep along a point's chord strays too far from its arc."""
MOST_UNTURNS = 4
"""The most times that such a turn is halved."""
GLANCING = 0.5
"""The sine of the steepest hit that a body which is already in contact slides on from."""
DEAD_LEEWAY = 0.25
"""Two dynamic bodies may run into each other by this share of the thinner one's inner radius before a sweep acts."""
LIVELY_LEEWAY = 0.05
"""The same if they bounce well, where the depth would show in the direction of the bounce."""
LIVELY_RESTITUTION = 0.3
PRESSED_LEEWAY = 0.5
"""The same if they start in contact, or are both in a heap."""
JOINTED_LEEWAY = 3.0
"""What that is multiplied by if both have joints."""
SAME_FACE = 0.98
"""The cosine of the angle by which the normal may turn while they do so."""
OUTWEIGHS = 4.0
"""A sweep lets a body carry one off that it outweighs by this factor."""
STILL_MASS = 1e100
"""The mass that a body has behind it if that stands still. A wall that moves is still harder to stop."""
MOST_YIELDS = 2
"""A body that has been stopped this often in a step is trapped, so what it meets next stops too."""
MOST_ENCOUNTER_ROUNDS = 16

# Impacts.
BOUNCE_TIME = 0.11
"""By default an impact bounces if it is as fast as gravity makes a body in this many seconds, or as 1 m/s."""
SETTLED_SPEED = 0.005
"""Metres a second. A new contact that closes more slowly than this needs no impact."""
LEAST_REBOUND = 0.25
"""Metres a second. A contact that is not new never bounces below this, or a bouncy pile could not rest."""
HARD_IMPACT = 4.0
"""Metres a second. An impact that is this hard, or bounces, reaches into a heap instead of moving one body of it."""
HEMMED_IN = 3
"""Two bodies that jostle each other are solved alone if both have this many contacts."""
MOST_STRUCK = 8
"""The most loose bodies and figures that one impact is solved with."""
BODIES_A_FIGURE = 4
"""Each this many bodies count as one more of those, since a large figure costs more."""
MOST_SOFTLY_STRUCK = 2 * MOST_STRUCK
"""The most bodies that an impact which is not hard is solved with."""
MOST_IMPACT_ROUNDS = 32
PAIR_PASSES, GROUP_PASSES = 4, 3
"""How often the normal and the friction are solved in turn, for one contact and for several."""
IMPACT_STIFFNESS = 1e3
"""This multiplies the group's mass. Each pass starts from the last, which makes up for the give."""
STIFFEST_IMPACT = 1e9
"""The most that this comes to as a multiple of a row's own mass, which keeps the matrix well conditioned."""
MOST_WEDGING = 2.0
"""A body that a kinematic one jams gains at most this many times the speed that a contact lacked."""

# The direct solver. A stiffness is a multiple of a row's effective mass.
ISLAND_STRIDE = 2
"""The contact solver takes this many substeps for each solve of the islands."""
RIGID_STIFFNESS = 1e5
MOTOR_STIFFNESS = 1e6
JAM_LOAD = 250.0
"""Metres a second squared. An island is jammed while walls push on it with more than this times its mass."""
JAM_EFFORT = 2000.0
"""Metres a second squared. In a jammed island a motor or a winch gives at most this times that mass."""
MOST_CORRECTION = 4.0
"""Metres or radians a second: the most that a joint's error is undone with."""
FASTEST_CORRECTION = 4000.0
"""A rate a second. All of an error is undone in each substep, unless that is so short that it would be a kick."""
ISLAND_PUSH_OUT_SPEED = 1.5
"""Metres a second: the most that the direct solver undoes an overlap with."""
STICKING_SHARE = 0.99
"""A contact's friction starts a step as sticking if its last impulse was below this share of its limit."""
LEAST_WHIRL = 0.03
"""Radians. A body whirls if its mean turn in a solve is more than this."""
PULL_RATE = 12.0
"""A rate a second, at which a drag closes on its target."""
PULL_SPARE = 0.7
"""Each axis of a drag may use this share of the force that is to spare. It is just under the root of a half."""
HEAVY_RATIO = 20.0
"""A contact is solved directly if both of its sides outweigh the lighter of the two bodies by this much."""
SLOW_SHARE = 0.02
"""How much of the way a body's slow velocity goes to its velocity at each solve."""
SMALL_NET = 150
"""A figure of no more bodies is always solved exactly."""
NET_WORK = 80.0
"""A larger one is a net if factoring it takes more work than this for each body, as a grid of 18 by 18 does."""
NET_SWEEPS = 6
NET_STRETCHES = 4
"""A sweep goes through this many stretches of a net's rows side by side."""
NET_STIFFNESS = 20.0
"""Of a net's rows, as a multiple of their own effective mass."""
NET_CORRECTION = 0.2
"""The share of its error that a net's row corrects in one solve."""
MOST_PIVOTS = 12
"""For this many solves in one substep, an island takes whole steps to find which rows are at their bounds."""
MOST_SOLVES = 30
"""After this many, it frees no more rows."""
BISECTIONS = 24
"""How often the line search halves its interval."""
MOST_RETRIES = 2
"""How often a solve is repeated because its pulls needed more geometric stiffness than it had."""
RETRY_RATIO = 2.0
"""It is repeated if a body or a rod needed this many times the inertia that it had."""
STALLED_SPEED = 1e-4
"""Metres or radians a second. A motor at its limit whose joint is slower than this has stalled."""
SNAP_ERROR = 0.1
"""Metres or radians. A joint that is this far out is closed by moving its bodies, which changes no velocity."""
SNAPPED_ERROR = SNAP_ERROR / 100
"""Those moves go on until it is this near."""
MOST_SNAPS = 8
MOST_SNAP_TURN = 0.5
"""Radians: how far one of those moves may turn a body."""
HELD_STEPS = 2
"""A joint may hold both ways while `settling` is at least this: in its glide, on arriving, and for a step at rest."""
GLIDING_STEPS, CHANGED_STEPS = HELD_STEPS + 2, 2
"""A joint's `settling` in its glide, and the least after a change, which leaves a step to make up a small one."""
HELD_LEAD = 2.5
"""It lets go of a load that would need more than this many steps of braking, as when a winch stops dead."""
GLIDE_BRAKING = 9.0
"""Metres a second squared: how hard a joint brakes on its way to a new length or new limits."""
GLIDE_GRAVITY = 0.9
"""In a world of strong gravity it brakes with this share of that."""
GLIDE_START = 10.0
"""It gets up to speed this many times as hard as it brakes. To start at once would toss its cargo."""
SAME_POSE = 1e-3
"""Radians: how near to a whole number of turns a change of angle must be to leave the pose the same."""
WINDING_SLACK = 0.25
"""Radians. A hinge that is whole turns from being this near to its limits counts as there."""
PULLEY_STOP = 0.01
"""How near an anchor may be hauled to the point that its rope runs over."""

# Queries.
SLACK = 1e-13
"""Nearer than this share of the coordinates' size counts as touching, or as a tie."""
RAY_PARALLEL, PROBE_PARALLEL = 1e-12, 1e-9
"""The sine of the angle within which a ray, and a moving probe, runs along a side."""
AS_SQUARE = 1e-9
"""Faces whose squareness to a ray differs by less are equal, so that rounding does not pick one at a corner."""
QUERY_MARGIN = 1e-10
"""A query's box grows by this share of the coordinates' size, so that rounding cannot hide a shape from it."""
SEAM_SLACKS = 0.0625
"""A point that is no more than this many slacks beyond a seam is inside."""
LOOK_AHEAD_SLACKS = 1e4
"""A ray that starts in a hollow corner heads in if it is inside after this many slacks."""
STARTS_INSIDE = 2.0
"""The opposition of a ray that starts inside a piece. That beats any surface's, which is 1 at the most."""
LEAST_OPPOSITION = 1e-3
"""A ray hits what it ends within a slack of. Along the ray, that is at most the slack divided by this."""
FACE_SLACKS = 16.0
"""The corners that are within this many slacks of the foremost make up the face that a probe touches."""
PROBE_TIE_SLACKS = 2.0
"""A moving probe gives up on a piece once that is this many slacks further on than its nearest hit."""
PATH_WIDENING = 1 + 1e-6
"""The strip that a probe moves along is widened by this factor, which is more than its rounding."""
MOST_PROBE_ADVANCES = 48
NUDGE_X, NUDGE_Y = 1.0e-7, 0.618e-7
"""A picture's samples are moved by these shares of their spacing. No seam is likely to lie along that way."""

# Sleep.
IDLE_SPEED = 0.05
"""Metres a second. A body that is slower than this counts as at rest."""
DRIFT_SPEED = 0.001
"""The same for a body that nothing holds or slows."""
WAKE_MARGIN = 2 * MARGIN
"""A change to an immovable piece wakes the bodies whose boxes are this near to its box."""
IDLE_TIME = 0.5
"""The seconds for which bodies must be at rest before they fall asleep."""
