/* Particles that are inside bodies: counting them, and removing them when a body comes late. */
#include "grid/grid.h"
#include "particles/arrays.h"

/* Over particles. With a `destination`, those that count are dropped and the others stay. */
typedef struct {
    sp_particle_arrays particles;
    sp_cell_grid grid;
    bool doubts_cells;        /* whether to test those in gas cells too */
    qn_const_u8_1d condemned; /* cells all of whose particles count, if it has data */
    int32_t rank;
    qn_i32_1d destination;
} find_buried_args;
QN_DECLARE_REDUCE(find_buried, qn_sum_i64);

QN_REDUCE_KERNEL(find_buried, k, i, count, qn_sum_i64) {
    const sp_cell_grid *grid = &k->grid;
    double x[3];
    sp_position_of(&k->particles, i, x);
    const int32_t cell = sp_grid_nearest_cell(grid, x);
    const bool is_suspect = qn_at(grid->tables.info, cell).kind != SP_CELL_GAS ||
                            (k->doubts_cells && sp_mesh_has_bodies(&grid->mesh) &&
                             sp_distance_to_node(&qn_at(grid->mesh.opaque.nodes, 0), x) <= 0);
    const bool counts = (k->condemned.data && qn_at(k->condemned, cell)) ||
                        (is_suspect && sp_whereabouts_of(&grid->mesh, x) == SP_IN_BODY);
    if (k->destination.data) qn_at(k->destination, i) = counts ? QN_NO_RANK : k->rank;
    *count += counts;
}

#if QN_PASS_HOST
#include "particles/particles.h"

static qn_status find(sp_particle_store *p, find_buried_args args, int64_t *buried) {
    args.particles = p->arrays;
    args.grid = p->domain->grid;
    args.rank = p->app->rank;
    QN_TRY(qn_reduce_with(p->exec, find_buried, qn_uneven(qn_range(0, p->set.count)), buried,
                          QN_HOST, args));
    *buried = qn_comm_reduce_i64(p->comm, QN_OP_SUM, *buried);
    return QN_OK;
}

qn_status sp_count_buried(sp_particle_store *p, bool thoroughly, int64_t *buried) {
    *buried = 0;
    if (sp_surface_count(p->domain->surface) == 0) return QN_OK;
    return find(p, (find_buried_args){.doubts_cells = thoroughly}, buried);
}

static bool is_new_body(const void *first_new, int32_t number, const sp_element *element) {
    return number >= *(const int64_t *)first_new && !element->transparent;
}

qn_status sp_remove_buried(sp_particle_store *p, int64_t first_element, int64_t *removed) {
    const sp_cell_grid *grid = &p->domain->host;
    qn_u8_1d touched, condemned;
    QN_TRY(qn_view_create(p->exec, &touched, "touched cells", QN_HOST, grid->local_cells));
    for (int32_t cell = 0; cell < grid->local_cells; cell++) {
        if (qn_at(grid->tables.info, cell).kind != SP_CELL_CUT) continue;
        const sp_bounds box = sp_grid_cell_bounds(grid, cell);
        qn_at(touched, cell) =
            sp_surface_touches(p->domain->surface, &box, is_new_body, &first_element);
    }
    QN_TRY(qn_view_mirror_copy(p->exec, &condemned, touched, QN_DEVICE));
    sp_particles_rearranged(p);
    qn_i32_1d destination;
    QN_TRY(qn_columns_borrow(&p->set, QN_FIELD(&destination), "destinations", 1, 0));
    QN_TRY(find(p, (find_buried_args){.condemned = condemned.ro, .destination = destination},
                removed));
    QN_TRY(qn_columns_migrate(&p->set, destination.ro));
    qn_columns_return(&p->set, &destination);
    qn_view_free(p->exec, &condemned);
    qn_view_free(p->exec, &touched);
    return QN_OK;
}
#endif
