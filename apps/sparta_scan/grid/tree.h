/* The stages by which a rank's tables are made on the host: growing the trees below its roots,
 * cutting their leaves by the surface, and numbering the cells. All is local. */
#ifndef SPARTA_SCAN_GRID_TREE_H
#define SPARTA_SCAN_GRID_TREE_H

#include "grid/grid.h"
#include "grid/pieces.h"

typedef struct {
    int32_t first_child;         /* 0 for a leaf */
    int32_t first_piece, pieces; /* of a cut leaf */
    int32_t split;               /* of one with several pieces */
    int32_t shield;              /* as in the tables */
    uint8_t kind;
} sp_tree_node;

QN_DECLARE_VIEWS(sp, tree_node, sp_tree_node);

typedef struct {
    qn_exec *exec;
    const sp_cell_grid *grid; /* of which only the roots are read */
    const sp_grid_level *levels;
    int level_count;
    sp_tree_node_1d nodes;
    sp_leaf_piece_1d pieces;
    sp_cell_tables tables; /* in host memory; a fragment names a piece until cells are numbered */
    int64_t node_count, piece_count, split_count, fragment_count, shield_count;
} sp_cell_tree;

static inline int64_t sp_level_children(const sp_grid_level *level) {
    return (int64_t)level->cells[0] * level->cells[1] * level->cells[2];
}

/* Starts a tree that has its first four members. Its parents are those that the ids lie in. Refuses
 * an id that is none of this rank's, and more than `most_nodes`. */
qn_status sp_tree_grow(sp_cell_tree *tree, qn_const_i64_1d ids, double most_nodes) QN_MUST_CHECK;

/* cutting.c */
qn_status sp_tree_cut(sp_cell_tree *tree, const sp_surface *surface) QN_MUST_CHECK;

/* Finishes `tables`, which the caller then owns, and frees the rest. */
qn_status sp_tree_number(sp_cell_tree *tree) QN_MUST_CHECK;

#endif
