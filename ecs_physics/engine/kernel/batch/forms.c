/* Gives the bodies in a workspace the forms that they have in the copy which enters it.
 *
 * A static body's pieces may change with every copy, which pymunk's tree could not keep up with. So they are in a tree
 * that is searched directly, and a change only writes their colliders and boxes. Of a long form, only
 * the stretch that meets the forest's window is written, if that has one. */
#include "batch/forms.h"

#include "colliders.h"
#include "collision/broadphase.h"

#define POSITION_ROUNDING 1e-15 /* As a share of the distance from the origin. */
#define FEWEST_RUNS 4           /* A shorter form is written whole. */

INLINE double margin_for(const World *workspace, int slot)
{
    return MARGIN * workspace->settings->unit + POSITION_ROUNDING * magnitude(workspace->bodies[slot].position);
}

/* A form with sensors or with bouncy pieces gives its body a status, which a part of it might not. */
static void measure_runs(const World *workspace, Form *form, int run_count)
{
    if (form->slot == NO_BODY || run_count < FEWEST_RUNS || form->has_sensors || form->is_lively) {
        return;
    }
    form->run_count = run_count;
    form->runs = (Box *)(form->pieces + form->count);
    for (int i = 0; i < form->count; i++) {
        Box box = box_grown(form->pieces[i].box, margin_for(workspace, form->slot));
        form->runs[i / RUN_LENGTH] = i % RUN_LENGTH ? box_joined(form->runs[i / RUN_LENGTH], box) : box;
    }
}

/* A form for any mover, with NO_BODY, or else for one static body. A part's layer is 0 unless it has its own. The
 * caller frees the form. Returns NULL if memory runs out. */
Form *new_form(const World *workspace, int static_slot, const PieceRow *first, int count, const int *layer_of_part,
               int part_count)
{
    int run_count = (count + RUN_LENGTH - 1) / RUN_LENGTH;
    Form *form = malloc(sizeof *form + (size_t)count * sizeof(FormPiece) + (size_t)run_count * sizeof(Box));
    if (!form) {
        return NULL;
    }
    *form = (Form){.bounds = EMPTY_BOX, .slot = static_slot, .count = count};
    const PieceRow *piece = first;
    for (FormPiece *own = form->pieces; own < form->pieces + count; own++) {
        *own = (FormPiece){.collider.piece = piece};
        if (static_slot != NO_BODY) {
            own->collider = collider_for(workspace, static_slot, piece);
            own->box = box_of(piece, pose_of(&workspace->bodies[static_slot]));
            form->bounds = box_joined(form->bounds, own->box);
        }
        if (piece->sensor && piece->part < part_count && layer_of_part[piece->part]) {
            own->collider.layer = layer_of_part[piece->part];
            own->collider.layer_bit = 1u << (own->collider.layer - 1);
        }
        form->has_sensors |= piece->sensor != 0;
        form->is_lively |= piece->restitution >= LIVELY_RESTITUTION;
        form->size += (size_t)piece->size;
        piece = piece_after(piece);
    }
    measure_runs(workspace, form, run_count);
    return form;
}

/* Puts a body's colliders on their parts' layers, and tells the trees. */
static void take_up_layers(World *workspace, int slot, const FormPiece *pieces)
{
    const int *indices = colliders_of(&workspace->caches.items[slot]);
    for (int i = 0; i < workspace->caches.items[slot].collider_count; i++) {
        Collider *collider = &workspace->colliders.items[indices[i]];
        if (pieces[i].collider.layer) {
            collider->layer = pieces[i].collider.layer;
            collider->layer_bit = pieces[i].collider.layer_bit;
        }
        workspace->forest.trees[workspace->forest.leaves.items[indices[i]].tree].layers |= collider->layer_bit;
        give_badge(workspace, indices[i]);
    }
}

static int give_own_pieces(World *workspace, int slot, Seat *seat, const Form *form)
{
    PieceRow *pieces = form->count ? malloc(form->size) : NULL;
    if (pieces) {
        memcpy(pieces, form->pieces[0].collider.piece, form->size);
    }
    if ((form->count && !pieces) || !set_pieces(workspace, slot, pieces, form->count)) {
        free(pieces);
        return 0;
    }
    free(seat->pieces);
    seat->pieces = pieces;
    if (form->has_sensors) {
        take_up_layers(workspace, slot, form->pieces);
    }
    return 1;
}

/* Returns 0 if memory runs out. */
int seat_mover(World *workspace, int slot, Seat *seat, Form *const *forms, Traits traits)
{
    const Form *form = forms[traits.form];
    if (seat->form != traits.form && !give_own_pieces(workspace, slot, seat, form)) {
        return 0;
    }
    seat->form = traits.form;
    seat->friction = traits.friction;
    seat->restitution = traits.restitution;
    const int *indices = colliders_of(&workspace->caches.items[slot]);
    for (int i = 0; i < form->count; i++) {
        Collider *collider = &workspace->colliders.items[indices[i]];
        const PieceRow *shared = form->pieces[i].collider.piece;
        PieceRow *own = (PieceRow *)collider->piece; /* It is in the seat's memory. */
        own->friction = traits.friction < 0 ? shared->friction : traits.friction;
        own->restitution = traits.restitution < 0 ? shared->restitution : traits.restitution;
        collider->friction = own->friction;
    }
    return 1;
}

/* Some of a form's pieces. */
typedef struct {
    int first, count;
} Stretch;

/* The pieces that may meet the window, and always some. It is made as long as the last, `usual`, where that costs less
 * than to change the body's number of colliders. */
static Stretch stretch_for(const Forest *forest, const Form *form, int usual)
{
    if (!forest->has_window || !form->run_count) {
        return (Stretch){.count = form->count};
    }
    int first = 0, last = form->run_count - 1;
    while (first < last && !boxes_meet(form->runs[first], forest->window)) {
        first++;
    }
    while (first < last && !boxes_meet(form->runs[last], forest->window)) {
        last--;
    }
    int count = (last - first + 1) * RUN_LENGTH;
    count = count <= usual && usual <= 3 * count ? usual : count;
    count = count < form->count ? count : form->count;
    first *= RUN_LENGTH;
    return (Stretch){.first = first < form->count - count ? first : form->count - count, .count = count};
}

static void write_colliders(World *workspace, int slot, const FormPiece *pieces, int count)
{
    const int *indices = colliders_of(&workspace->caches.items[slot]);
    Collider *colliders = workspace->colliders.items;
    Box *boxes = workspace->boxes.items, *swept_boxes = workspace->swept_boxes.items;
    Leaf *leaves = workspace->forest.leaves.items;
    double margin = margin_for(workspace, slot);
    for (int i = 0; i < count; i++) {
        int index = indices[i];
        ASSERT(leaves[index].tree == SWAPPED);
        Box box = pieces[i].box, fat = box_grown(box, margin);
        unsigned char unpaired = colliders[index].unpaired;
        colliders[index] = pieces[i].collider;
        colliders[index].unpaired = unpaired;
        boxes[index] = box;
        swept_boxes[index] = box;
        leaves[index].fat = fat;
        set_near_box(workspace, index, fat);
    }
}

static int swap_form(World *workspace, int slot, Seat *seat, const Form *old, const Form *form, Stretch stretch)
{
    if (!seat->is_swapped && !set_pieces(workspace, slot, NULL, 0)) {
        return 0;
    }
    seat->is_swapped = 1;
    const FormPiece *pieces = form->pieces + stretch.first;
    const PieceRow *any = stretch.count ? pieces->collider.piece : NULL;
    if (stretch.count != workspace->caches.items[slot].collider_count &&
        !resize_colliders(workspace, slot, any, stretch.count)) {
        return 0;
    }
    write_colliders(workspace, slot, pieces, stretch.count);
    int has_same_kinds = old && !old->has_sensors && !form->has_sensors && old->is_lively == form->is_lively;
    if (!has_same_kinds) {
        take_up_layers(workspace, slot, pieces);
        outdate_body(workspace, slot);
    }
    return 1;
}

/* It adds to the bounds of the tree of swapped pieces. Returns 0 if memory runs out. */
int seat_static(World *workspace, int slot, Seat *seat, Form *const *forms, int64_t number)
{
    ASSERT(workspace->bodies[slot].motion == STATIC);
    const Form *form = forms[number];
    int count = workspace->caches.items[slot].collider_count;
    Stretch stretch = stretch_for(&workspace->forest, form, count);
    int is_there =
        seat->form == number && seat->first <= stretch.first && stretch.first + stretch.count <= seat->first + count;
    if (!is_there) {
        const Form *old = seat->form == UNKNOWN_FORM ? NULL : forms[seat->form];
        if (!swap_form(workspace, slot, seat, old, form, stretch)) {
            return 0;
        }
        seat->form = number;
        seat->first = stretch.first;
    }
    Tree *tree = &workspace->forest.trees[SWAPPED];
    tree->bounds = box_joined(tree->bounds, box_grown(form->bounds, margin_for(workspace, slot)));
    return 1;
}

/* For a form that is about to be freed. */
void unseat(World *workspace, int slot, Seat *seat)
{
    if (seat->is_swapped) {
        resize_colliders(workspace, slot, NULL, 0); /* That needs no memory. */
    }
    seat->form = UNKNOWN_FORM;
}
