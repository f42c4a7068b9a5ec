/* Refining and coarsening leaves by one level. What decides it is the caller's business. */
#include "grid/domain.h"
#include "grid/tree.h"

qn_status sp_domain_list_leaves(const sp_grid_domain *domain, sp_leaf_1d *leaves) {
    const sp_cell_grid *grid = &domain->host;
    int64_t count = grid->local_cells;
    for (int32_t cell = 0; cell < grid->tables.info.extent[0]; cell++)
        count -= qn_at(grid->tables.info, cell).piece > 1;
    QN_TRY(qn_view_create(domain->app->exec, leaves, "leaves", QN_HOST | QN_UNINITIALIZED, count));
    count = 0;
    for (int32_t root = 0; root < sp_grid_local_roots(grid); root++) {
        for (int32_t index = 0; index < sp_grid_cells_in_root(grid, root); index++) {
            const sp_cell_info info =
                sp_grid_cell_info(grid, sp_grid_cell_of_root(grid, root, index));
            if (info.piece > 1)
                qn_at(*leaves, count - 1).pieces++;
            else
                qn_at(*leaves, count++) = (sp_leaf){info, 1, SP_LEAF_STAYS};
        }
    }
    return QN_OK;
}

/* Leaves are in depth-first order, so the last child is that far on only if none is refined. */
int64_t sp_leaf_family(const sp_grid_domain *domain, sp_const_leaf_1d leaves, int64_t first) {
    const sp_cell_info *leaf = &qn_at(leaves, first).info;
    const sp_grid_level *level = &domain->level[leaf->level];
    const int64_t children = sp_level_children(level);
    if (leaf->level == 0 || sp_id_child(leaf->id, level) != 0) return 0;
    const int64_t last = sp_parent_id(domain, leaf) | children << level->shift;
    return qn_at(leaves, first + children - 1).info.id == last ? children : 0;
}

qn_status sp_domain_change_leaves(sp_grid_domain *domain, sp_const_leaf_1d leaves) {
    qn_i64_1d ids;
    QN_TRY(qn_view_create(domain->app->exec, &ids, "cell ids", QN_HOST, leaves.extent[0]));
    double new_leaves = (double)leaves.extent[0];
    int64_t count = 0;
    for (int64_t n = 0; n < leaves.extent[0]; n++) {
        const sp_leaf *leaf = &qn_at(leaves, n);
        int64_t id =
            leaf->change == SP_LEAF_COARSENS ? sp_parent_id(domain, &leaf->info) : leaf->info.id;
        if (leaf->change == SP_LEAF_REFINES) {
            const sp_grid_level *below = &domain->level[leaf->info.level + 1];
            id |= INT64_C(1) << below->shift;
            new_leaves += (double)sp_level_children(below) - 1;
        }
        if (id >> domain->level[0].bits) qn_at(ids, count++) = id;
    }
    const qn_status status = sp_domain_reshape(domain, qn_view_range(ids, 0, count).ro, new_leaves);
    qn_view_free(domain->app->exec, &ids);
    return status;
}

bool sp_region_holds_cell(const sp_grid_domain *domain, const qn_region *region,
                          sp_region_rule rule, int64_t id) {
    const int dimension = domain->host.dimension;
    const sp_bounds box = sp_grid_id_bounds(&domain->host, id);
    double x[3];
    sp_bounds_centre(&box, dimension, x);
    if (rule == SP_CENTRE) return qn_region_contains(region, x);
    int held = 0;
    for (int corner = 0; corner < 1 << dimension; corner++) {
        for (int axis = 0; axis < dimension; axis++)
            x[axis] = corner >> axis & 1 ? box.hi[axis] : box.lo[axis];
        held += qn_region_contains(region, x);
    }
    return rule == SP_ONE_CORNER ? held > 0 : held == 1 << dimension;
}
