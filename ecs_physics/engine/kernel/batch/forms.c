/* Gives the bodies in a workspace the forms that they have in the copy which enters it.
 *
 * A static body's pieces may change with every copy, which pymunk's tree could not keep up with. So they are in a tree
 * that is searched directly, and a change only writes their colliders and boxes. */
#include "batch/forms.h"

#include "colliders.h"
#include "collision/broadphase.h"

#define POSITION_ROUNDING 1e-15 /* As a share of the distance from the origin. */

/* A form for any mover, with NO_BODY, or else for one static body. A part's layer is 0 unless it has its own. The
 * caller frees the form. Returns NULL if memory runs out. */
Form *new_form(const World *workspace, int static_slot, const PieceRow *first, int count, const int *layer_of_part,
               int part_count)
{
    Form *form = malloc(sizeof *form + (size_t)count * sizeof(FormPiece));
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
    return form;
}

/* Puts a body's colliders on their parts' layers, and tells the trees. */
static void take_up_layers(World *workspace, int slot, const Form *form)
{
    const int *indices = colliders_of(&workspace->caches.items[slot]);
    for (int i = 0; i < form->count; i++) {
        Collider *collider = &workspace->colliders.items[indices[i]];
        if (form->pieces[i].collider.layer) {
            collider->layer = form->pieces[i].collider.layer;
            collider->layer_bit = form->pieces[i].collider.layer_bit;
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
        take_up_layers(workspace, slot, form);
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

static void write_colliders(World *workspace, int slot, const Form *form, double margin)
{
    const int *indices = colliders_of(&workspace->caches.items[slot]);
    Collider *colliders = workspace->colliders.items;
    Box *boxes = workspace->boxes.items, *swept_boxes = workspace->swept_boxes.items;
    Box *near_boxes = workspace->broadphase.near_boxes.items;
    Leaf *leaves = workspace->forest.leaves.items;
    for (int i = 0; i < form->count; i++) {
        int index = indices[i];
        ASSERT(leaves[index].tree == SWAPPED);
        Box box = form->pieces[i].box;
        unsigned char unpaired = colliders[index].unpaired;
        colliders[index] = form->pieces[i].collider;
        colliders[index].unpaired = unpaired;
        boxes[index] = box;
        swept_boxes[index] = box;
        leaves[index].fat = box_grown(box, margin);
        near_boxes[index] = leaves[index].fat;
    }
}

static int swap_form(World *workspace, int slot, Seat *seat, const Form *old, const Form *form, double margin)
{
    if (!seat->is_swapped && !set_pieces(workspace, slot, NULL, 0)) {
        return 0;
    }
    seat->is_swapped = 1;
    const PieceRow *any = form->count ? form->pieces[0].collider.piece : NULL;
    if (form->count != workspace->caches.items[slot].collider_count &&
        !resize_colliders(workspace, slot, any, form->count)) {
        return 0;
    }
    write_colliders(workspace, slot, form, margin);
    int has_same_kinds = old && !old->has_sensors && !form->has_sensors && old->is_lively == form->is_lively;
    if (!has_same_kinds) {
        take_up_layers(workspace, slot, form);
        outdate_body(workspace, slot);
    }
    return 1;
}

/* It adds to the bounds of the tree of swapped pieces. Returns 0 if memory runs out. */
int seat_static(World *workspace, int slot, Seat *seat, Form *const *forms, int64_t number)
{
    const BodyRow *body = &workspace->bodies[slot];
    ASSERT(body->motion == STATIC);
    const Form *form = forms[number];
    double margin = MARGIN * workspace->settings->unit + POSITION_ROUNDING * magnitude(body->position);
    if (seat->form != number) {
        const Form *old = seat->form == UNKNOWN_FORM ? NULL : forms[seat->form];
        if (!swap_form(workspace, slot, seat, old, form, margin)) {
            return 0;
        }
        seat->form = number;
    }
    Tree *tree = &workspace->forest.trees[SWAPPED];
    tree->bounds = box_joined(tree->bounds, box_grown(form->bounds, margin));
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
