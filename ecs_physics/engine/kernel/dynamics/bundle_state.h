/* The parts of a world that `linkages.c` and `bundles.c` own. */
#pragma once

#include "dynamics/elimination.h"

enum { MOST_LANES = 4 };

/* The rows that a hinge or a weld has after its pin, in their order. */
enum { WELD_ROW = 1, LOWER_ROW = 2, UPPER_ROW = 4, MOTOR_ROW = 8 };

/* A joint in a linkage's pattern. */
typedef struct {
    int a, b; /* Its nodes. */
    int rows; /* A bit for each that it has in this engine step. */
} JointPattern;

/* A node of a linkage. */
typedef struct {
    int slot;
    int first_contact, contact_count; /* In this engine step: a run of the bundling's `wall_contacts`. */
} LinkageNode;

/* A figure whose joints make a tree. Its first nodes are its bodies, in the order of elimination. Then each joint to a
 * wall has a node for that. */
typedef struct {
    int body_count, node_count, joint_count;
    LinkageNode *nodes;
    int *joints; /* Their slots, in creation order. */

    /* Its pattern, which is all that the linkages of a bundle must share. */
    JointPattern *patterns;
    int *by_age; /* Its bodies' nodes, in the order of their ids, which is that of their contacts. */

    /* For this engine step. */
    struct World *world;
    int is_bundled; /* Only while its task is being split. */
    int is_coupled; /* The contact solver may push one of its bodies. */
    int contact_count;
    double impulse_scale;
} Linkage;

/* They are made anew with the figures. Each linkage has a run of each of the other arrays. */
typedef struct {
    ARRAY(Linkage) list;
    ARRAY(LinkageNode) nodes;
    ARRAY(JointPattern) patterns;
    Ints joints, by_age;
    Graph graph;      /* That of the last linkage, which the next is likely to share. */
    GraphEdges edges; /* Scratch. */
} Linkages;

/* The substeps that a task takes. */
typedef struct {
    double dt, substep;
    int count, effort;
} Substeps;

/* Linkages of one pattern, which are solved side by side. */
typedef struct {
    Linkage *linkages[MOST_LANES];
    int count;
    const struct BundleSolver *solver;
    void *memory;
} Bundle;

typedef ARRAY(Bundle) Bundles;

/* The work of `bundles.c`, for the task that is being solved. */
typedef struct {
    Substeps substeps;
    ARRAY(Linkage *) waiting; /* Those that are to be bundled, and are in no bundle yet. */
    Bundles bundles;
    Ints wall_contacts; /* The indices of the bundled bodies' contacts with walls. */
    Ints other_joints;  /* The task's joints that are left to the islands. */
    ARRAY(char) memory;
    int any_waited; /* In the latest task. If so, it pays to step several such worlds together. */
} Bundling;

#define LINKAGE_ARRAYS(X) \
    X(linkages.list) X(linkages.nodes) X(linkages.patterns) X(linkages.joints) X(linkages.by_age) X(linkages.edges)
#define BUNDLING_ARRAYS(X) \
    X(bundling.waiting) X(bundling.bundles) X(bundling.wall_contacts) X(bundling.other_joints) X(bundling.memory)
