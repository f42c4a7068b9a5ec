#include "grid/tree.h"

#include <inttypes.h>

enum { NODE_LIMIT = 1 << 30 }; /* for a node's code */

static qn_status refuse_size(void) {
    return qn_fail(QN_BAD_INPUT, "a rank can have at most %d cells and parents; use more ranks",
                   NODE_LIMIT);
}

static qn_status add_ancestors(sp_cell_tree *tree, int64_t id, double most_nodes) {
    const sp_grid_level *const last = &tree->levels[tree->level_count - 1];
    int64_t node = sp_grid_root_numbered(tree->grid, sp_id_child(id, tree->levels));
    bool sound = id > 0 && node >= 0 && id >> (last->shift + last->bits) == 0;
    for (const sp_grid_level *level = tree->levels + 1; sound && level <= last; level++) {
        if (id >> level->shift == 0) break;
        const int64_t child = sp_id_child(id, level), children = sp_level_children(level);
        if (!qn_at(tree->nodes, node).first_child) {
            if (tree->node_count + children >= NODE_LIMIT) return refuse_size();
            sound = (double)(tree->node_count + children) <= most_nodes;
            if (!sound) break;
            QN_TRY(qn_view_reserve(tree->exec, &tree->nodes, tree->node_count + children));
            qn_at(tree->nodes, node).first_child = (int32_t)tree->node_count;
            tree->node_count += children;
        }
        sound = child >= 0 && child < children;
        node = qn_at(tree->nodes, node).first_child + child;
    }
    return sound ? QN_OK : qn_fail(QN_BAD_INPUT, "the grid has no cell with the id %" PRId64, id);
}

qn_status sp_tree_grow(sp_cell_tree *tree, qn_const_i64_1d ids, double most_nodes) {
    qn_exec *exec = tree->exec;
    tree->node_count = sp_grid_local_roots(tree->grid);
    if (tree->node_count >= NODE_LIMIT) return refuse_size();
    QN_TRY(qn_view_create(exec, &tree->nodes, "cell tree", QN_HOST, tree->node_count));
    QN_TRY(qn_view_create(exec, &tree->pieces, "pieces", QN_HOST, 0));
    QN_TRY(qn_view_create(exec, &tree->tables.shields, "shields", QN_HOST, 0));
    QN_TRY(qn_view_create(exec, &tree->tables.splits, "split cells", QN_HOST, 0));
    QN_TRY(qn_view_create(exec, &tree->tables.fragments, "fragments", QN_HOST, 0));
    for (int64_t n = 0; n < ids.extent[0]; n++)
        QN_TRY(add_ancestors(tree, qn_at(ids, n), most_nodes));
    return QN_OK;
}

/* ---- Numbering ---- */

typedef struct {
    sp_cell_tree *tree;
    int32_t root, cells; /* the root's so far */
} numbering;

static int32_t cell_at(const numbering *n, int32_t index) {
    return index ? qn_at(n->tree->tables.later, n->root) + index - 1 : n->root;
}

/* Gives the leaf's entry among the nodes. */
static int32_t number_leaf(numbering *n, const sp_tree_node *leaf, int64_t id, int level,
                           double volume) {
    sp_cell_tables *tables = &n->tree->tables;
    const int32_t first = n->cells;
    for (int32_t piece = 0; piece < QN_MAX(leaf->pieces, 1); piece++, n->cells++) {
        const int32_t cell = cell_at(n, n->cells), anchor = leaf->first_piece + piece;
        qn_at(tables->volume, cell) = leaf->pieces ? qn_at(n->tree->pieces, anchor).volume
                                      : leaf->kind == SP_CELL_GAS ? volume
                                                                  : 0;
        qn_at(tables->info, cell) = (sp_cell_info){.id = id,
                                                   .root = n->root,
                                                   .index = n->cells,
                                                   .piece = leaf->pieces > 1 ? piece + 1 : 0,
                                                   .anchor = anchor,
                                                   .kind = leaf->kind,
                                                   .level = (uint8_t)level};
    }
    if (leaf->pieces < 2) return cell_at(n, first);
    sp_split_leaf *split = &qn_at(tables->splits, leaf->split);
    split->first_cell = cell_at(n, first);
    for (int32_t f = split->first; f < split->end; f++)
        qn_at(tables->fragments, f).cell = cell_at(n, first + qn_at(tables->fragments, f).cell);
    return sp_node_code(leaf->split, true);
}

static void number_node(numbering *n, int64_t at, int64_t id, int level, double volume) {
    const sp_tree_node *node = &qn_at(n->tree->nodes, at);
    int32_t *entry = &qn_at(n->tree->tables.nodes, at);
    qn_at(n->tree->tables.shield_of, at) = node->shield;
    if (!node->first_child) {
        *entry = number_leaf(n, node, id, level, volume);
        return;
    }
    const sp_grid_level *below = &n->tree->levels[level + 1];
    const int64_t children = sp_level_children(below);
    *entry = sp_node_code(node->first_child, false);
    for (int64_t child = 0; child < children; child++)
        number_node(n, node->first_child + child, id | (child + 1) << below->shift, level + 1,
                    volume / (double)children);
}

/* One sweep of the chessboard distance transform (Rosenfeld and Pfaltz, 1966): each root learns
 * from the neighbours that come before it in the direction `step`. */
static void sweep_clearance(const sp_cell_grid *grid, uint8_t *clearance, int step) {
    const int32_t nx = grid->span[0], ny = grid->span[1], rows = ny * grid->span[2];
    for (int32_t row = step > 0 ? 0 : rows - 1; row >= 0 && row < rows; row += step) {
        uint8_t *here = clearance + (int64_t)row * nx;
        for (int n = 0; n < 4; n++) {
            const int32_t j = row % ny + (n < 3 ? n - 1 : -step), k = row / ny - (n < 3 ? step : 0);
            if (j < 0 || j >= ny || k < 0 || k >= grid->span[2]) continue;
            const uint8_t *there = clearance + ((int64_t)k * ny + j) * nx;
            for (int32_t i = 0; i < nx; i++) {
                const int32_t beside = QN_MIN(there[i - (i > 0)], there[i + (i + 1 < nx)]);
                here[i] = (uint8_t)QN_MIN(here[i], 1 + QN_MIN(there[i], beside));
            }
        }
        for (int32_t i = step > 0 ? 1 : nx - 2; i >= 0 && i < nx; i += step)
            here[i] = (uint8_t)QN_MIN(here[i], 1 + here[i - step]);
    }
}

static qn_status find_clearances(sp_cell_tree *tree) {
    const int32_t roots = sp_grid_local_roots(tree->grid);
    qn_u32_1d *words = &tree->tables.clearances;
    qn_u8_1d own;
    QN_TRY(qn_view_create(tree->exec, &own, "clearances", QN_HOST | QN_UNINITIALIZED, roots));
    QN_TRY(qn_view_create(tree->exec, words, "clearances", QN_HOST,
                          roots / SP_CLEARANCES_IN_WORD + 1));
    for (int32_t root = 0; root < roots; root++) {
        const sp_tree_node *node = &qn_at(tree->nodes, root);
        qn_at(own, root) = node->shield || node->first_child ? 0 : SP_MOST_CLEARANCE;
    }
    sweep_clearance(tree->grid, own.data, 1);
    sweep_clearance(tree->grid, own.data, -1);
    for (int32_t root = 0; root < roots; root++)
        qn_at(*words, root / SP_CLEARANCES_IN_WORD) |=
            (uint32_t)qn_at(own, root) << root % SP_CLEARANCES_IN_WORD * SP_CLEARANCE_BITS;
    qn_view_free(tree->exec, &own);
    return QN_OK;
}

static qn_status create_tables(sp_cell_tree *tree, int64_t cells) {
    enum { FLAGS = QN_HOST | QN_UNINITIALIZED };
    qn_exec *exec = tree->exec;
    sp_cell_tables *tables = &tree->tables;
    const int64_t roots = sp_grid_local_roots(tree->grid);
    QN_TRY(qn_view_create(exec, &tables->nodes, "cell tree", FLAGS, tree->node_count));
    QN_TRY(qn_view_create(exec, &tables->shield_of, "cell tree", FLAGS, tree->node_count));
    QN_TRY(qn_view_create(exec, &tables->later, "roots' cells", FLAGS, roots + 1));
    QN_TRY(qn_view_create(exec, &tables->volume, "gas volumes", FLAGS, cells));
    QN_TRY(qn_view_create(exec, &tables->info, "cells", FLAGS, cells));
    QN_TRY(qn_view_create(exec, &tables->levels, "levels", FLAGS, tree->level_count));
    QN_TRY(qn_view_create(exec, &tables->anchors, "anchors", FLAGS, tree->piece_count, 3));
    for (int n = 0; n < tree->level_count; n++) qn_at(tables->levels, n) = tree->levels[n];
    for (int64_t n = 0; n < tree->piece_count; n++)
        sp_copy(qn_at(tree->pieces, n).anchor, &qn_at(tables->anchors, n, 0));
    return QN_OK;
}

qn_status sp_tree_number(sp_cell_tree *tree) {
    sp_cell_tables *tables = &tree->tables;
    const int32_t roots = sp_grid_local_roots(tree->grid);
    int64_t cells = 0;
    for (const sp_tree_node *node = tree->nodes.data; node < tree->nodes.data + tree->node_count;
         node++)
        cells += node->first_child ? 0 : QN_MAX(node->pieces, 1);
    if (cells >= NODE_LIMIT) return refuse_size();
    QN_TRY(create_tables(tree, cells));
    qn_at(tables->later, 0) = roots;
    sp_grid_cursor cursor = {0};
    for (int32_t root = 0; root < roots; root++) {
        numbering n = {tree, root, 0};
        number_node(&n, root, sp_grid_next_global_cell(tree->grid, &cursor, root) + 1, 0,
                    tree->grid->cell_volume);
        qn_at(tables->later, root + 1) = qn_at(tables->later, root) + n.cells - 1;
    }
    QN_TRY(find_clearances(tree));
    qn_view_free(tree->exec, &tree->nodes);
    qn_view_free(tree->exec, &tree->pieces);
    return QN_OK;
}
