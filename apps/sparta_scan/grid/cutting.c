/* Finds the leaves that the surface touches by halving blocks of cells, each with the list of the
 * elements near it. A block that has none is all gas or all solid, so the work follows the cut
 * cells and the elements, and not the whole grid. */
#include "geometry/polygon.h"
#include "grid/tree.h"

typedef struct {
    sp_cell_tree *tree;
    const sp_surface_mesh *mesh;
    sp_leaf_cutter cutter;
    qn_i32_1d lists; /* those of the blocks in progress, one after another */
} cutting;

/* The children of a parent, or the roots, of which those in `held` have the nodes from `first`. */
typedef struct {
    sp_bounds box;
    int level;
    int32_t first;
    qn_box held;
} family;

static sp_tree_node *node_at(const cutting *c, const family *f, const int64_t place[3]) {
    return &qn_at(c->tree->nodes, f->first + qn_box_number(f->held, place[0], place[1], place[2]));
}

static void make_solid(sp_cell_tree *tree, sp_tree_node *node, int level) {
    node->kind = SP_CELL_SOLID;
    if (!node->first_child) return;
    for (int64_t child = 0; child < sp_level_children(&tree->levels[level + 1]); child++)
        make_solid(tree, &qn_at(tree->nodes, node->first_child + child), level + 1);
}

static void mark_untouched(const cutting *c, const family *f, qn_box block, const sp_bounds *box) {
    double centre[3];
    sp_bounds_centre(box, c->mesh->dimension, centre);
    if (sp_whereabouts_of(c->mesh, centre) != SP_IN_BODY) return;
    for (int64_t n = 0; n < qn_box_volume(block); n++) {
        int64_t place[3];
        qn_box_cell(block, n, place);
        make_solid(c->tree, node_at(c, f, place), f->level);
    }
}

/* Puts after a list those of its elements that touch a box, and gives where they are. */
static qn_status select_touching(cutting *c, qn_span list, const sp_bounds *box, bool only_opaque,
                                 qn_span *selected) {
    QN_TRY(qn_view_reserve(c->tree->exec, &c->lists, 2 * list.end - list.begin));
    *selected = (qn_span){list.end, list.end};
    for (int64_t n = list.begin; n < list.end; n++) {
        const sp_element *element = &qn_at(c->mesh->elements, qn_at(c->lists, n));
        if (!(only_opaque && element->transparent) &&
            sp_element_touches(element, c->mesh->dimension, box))
            qn_at(c->lists, selected->end++) = qn_at(c->lists, n);
    }
    return QN_OK;
}

static qn_status keep_split(sp_cell_tree *tree, const sp_leaf_cutter *cutter, sp_tree_node *leaf) {
    sp_cell_tables *tables = &tree->tables;
    const int64_t most = tree->fragment_count + cutter->fragment_count;
    if (most >= INT32_MAX) return qn_fail(QN_BAD_INPUT, "too many split cells; use more ranks");
    QN_TRY(qn_view_reserve(tree->exec, &tables->splits, tree->split_count + 1));
    QN_TRY(qn_view_reserve(tree->exec, &tables->fragments, most));
    leaf->split = (int32_t)tree->split_count++;
    sp_split_leaf *split = &qn_at(tables->splits, leaf->split);
    split->first = (int32_t)tree->fragment_count;
    for (int32_t n = 0; n < cutter->fragment_count; n++) {
        const sp_leaf_fragment *fragment = &qn_at(cutter->fragments, n);
        if (fragment->piece >= 0)
            qn_at(tables->fragments, tree->fragment_count++) =
                (sp_fragment){fragment->element, fragment->piece};
    }
    split->end = (int32_t)tree->fragment_count;
    sp_copy(qn_at(cutter->pieces, 0).landmark, split->goal);
    return QN_OK;
}

static qn_status cut_leaf(cutting *c, sp_tree_node *leaf, const sp_bounds *box, qn_span list) {
    sp_cell_tree *tree = c->tree;
    QN_TRY(
        sp_cut_leaf(&c->cutter, box, c->lists.data + list.begin, (int32_t)(list.end - list.begin)));
    leaf->kind = SP_CELL_CUT;
    leaf->first_piece = (int32_t)tree->piece_count;
    leaf->pieces = c->cutter.piece_count;
    QN_TRY(qn_view_reserve(tree->exec, &tree->pieces, tree->piece_count + leaf->pieces));
    for (int32_t n = 0; n < leaf->pieces; n++)
        qn_at(tree->pieces, tree->piece_count++) = qn_at(c->cutter.pieces, n);
    return leaf->pieces > 1 ? keep_split(tree, &c->cutter, leaf) : QN_OK;
}

/* Across the elements' mean normal, which leaves nearly all the gas beside a smooth body in front.
 */
static qn_status add_shield(const cutting *c, sp_tree_node *node, qn_span list) {
    sp_cell_tree *tree = c->tree;
    sp_shield shield = {.height = -INFINITY};
    for (int64_t n = list.begin; n < list.end; n++)
        for (int axis = 0; axis < 3; axis++)
            shield.normal[axis] += qn_at(c->mesh->elements, qn_at(c->lists, n)).normal[axis] /
                                   (double)(list.end - list.begin);
    for (int64_t n = list.begin; n < list.end; n++) {
        for (int v = 0; v < 3; v++) {
            const double *x = qn_at(c->mesh->elements, qn_at(c->lists, n)).vertex[v];
            shield.height = QN_MAX(shield.height, sp_dot(shield.normal, x) + 4 * c->mesh->skin);
        }
    }
    QN_TRY(qn_view_reserve(tree->exec, &tree->tables.shields, tree->shield_count + 1));
    qn_at(tree->tables.shields, tree->shield_count) = shield;
    node->shield = (int32_t)++tree->shield_count;
    return QN_OK;
}

/* The recursion is at most as deep as an id has bits. */
static qn_status cut_block(cutting *c, const family *f, qn_box block, qn_span list) {
    const sp_bounds box =
        sp_children_bounds(&f->box, c->tree->levels[f->level].cells, block.lo, block.hi);
    sp_bounds wider = box;
    int longest = 0;
    for (int axis = 0; axis < c->mesh->dimension; axis++) {
        wider.lo[axis] -= 4 * c->mesh->skin;
        wider.hi[axis] += 4 * c->mesh->skin;
        if (qn_box_length(block, axis) > qn_box_length(block, longest)) longest = axis;
    }
    QN_TRY(select_touching(c, list, &wider, false, &list));
    if (list.end > list.begin && qn_box_length(block, longest) > 1) {
        qn_box upper = block;
        upper.lo[longest] = block.hi[longest] = (block.lo[longest] + block.hi[longest]) / 2;
        QN_TRY(cut_block(c, f, block, list));
        return cut_block(c, f, upper, list);
    }
    if (list.end > list.begin) {
        sp_tree_node *node = node_at(c, f, block.lo);
        QN_TRY(add_shield(c, node, list));
        if (node->first_child) {
            const int32_t *cells = c->tree->levels[f->level + 1].cells;
            const family children = {box, f->level + 1, node->first_child,
                                     qn_box_of_size(cells[0], cells[1], cells[2])};
            return cut_block(c, &children, children.held, list);
        }
        QN_TRY(select_touching(c, list, &box, true, &list));
        if (list.end > list.begin) return cut_leaf(c, node, &box, list);
    }
    mark_untouched(c, f, block, &box);
    return QN_OK;
}

qn_status sp_tree_cut(sp_cell_tree *tree, const sp_surface *surface) {
    const sp_cell_grid *grid = tree->grid;
    const int64_t count = sp_surface_count(surface);
    if (count == 0 || sp_grid_local_roots(grid) == 0) return QN_OK;
    cutting c = {.tree = tree, .mesh = &surface->host};
    family roots = {.box = sp_grid_box(grid)};
    for (int axis = 0; axis < 3; axis++) {
        roots.held.lo[axis] = grid->first[axis];
        roots.held.hi[axis] = grid->first[axis] + grid->span[axis];
    }
    QN_TRY(sp_cutter_create(surface, &c.cutter));
    QN_TRY(
        qn_view_create(tree->exec, &c.lists, "near elements", QN_HOST | QN_UNINITIALIZED, count));
    for (int32_t n = 0; n < count; n++) qn_at(c.lists, n) = n;
    const qn_status status = cut_block(&c, &roots, roots.held, (qn_span){0, count});
    qn_view_free(tree->exec, &c.lists);
    sp_cutter_destroy(&c.cutter);
    return status;
}
