/* The gas in one leaf that elements touch: its pieces, and their volumes. All is local. */
#ifndef SPARTA_SCAN_GRID_PIECES_H
#define SPARTA_SCAN_GRID_PIECES_H

#include "geometry/surface.h"

/* The part of an element that is strictly inside the leaf. */
typedef struct {
    int32_t element, piece;
    int32_t sheet, next; /* in its sheet, or -1 */
    double area;
} sp_leaf_fragment;

/* Fragments that are joined inside the leaf. A sheet ends only on the leaf's faces, so it parts the
 * leaf in two. */
typedef struct {
    int32_t first, largest, piece;
    bool is_closed;
    double area, volume_term, front, back; /* the last two are volumes */
    double landmark[3];
    uint64_t sides; /* a hash of the sheets that it is in front of */
} sp_leaf_sheet;

typedef struct {
    double volume;
    double landmark[3]; /* on its boundary */
    double anchor[3];   /* in it */
    int32_t sheet;
} sp_leaf_piece;

QN_DECLARE_VIEWS(sp, leaf_fragment, sp_leaf_fragment);
QN_DECLARE_VIEWS(sp, leaf_sheet, sp_leaf_sheet);
QN_DECLARE_VIEWS(sp, leaf_piece, sp_leaf_piece);

/* Memory that serves one leaf after another, and the results for the last. */
typedef struct {
    const sp_surface *surface;
    sp_bounds box;
    const int32_t *elements;
    sp_leaf_fragment_1d fragments;
    sp_leaf_sheet_1d sheets;
    sp_leaf_piece_1d pieces;
    qn_i32_1d leaders;
    int32_t fragment_count, sheet_count, piece_count;
} sp_leaf_cutter;

/* The cutter borrows the surface. */
qn_status sp_cutter_create(const sp_surface *surface, sp_leaf_cutter *cutter) QN_MUST_CHECK;
void sp_cutter_destroy(sp_leaf_cutter *cutter);

/* `elements` are all those, not transparent, that touch the box, in rising order. Pieces are in the
 * order of their lowest elements, and a leaf without gas has none. Specks of gas that are only
 * rounding error come last, with no volume and no fragments. */
qn_status sp_cut_leaf(sp_leaf_cutter *cutter, const sp_bounds *box, const int32_t *elements,
                      int32_t count) QN_MUST_CHECK;

#endif
