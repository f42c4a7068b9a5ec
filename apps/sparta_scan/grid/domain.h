/* The grid on the host: its partition among the ranks, and the fields that its cells have. Calls
 * are collective unless they say otherwise. */
#ifndef SPARTA_SCAN_GRID_DOMAIN_H
#define SPARTA_SCAN_GRID_DOMAIN_H

#include "geometry/surface.h"
#include "grid/grid.h"

/* A value for each local cell and column, with the columns contiguous. */
typedef qn_f64_2d sp_cell_field;

typedef struct {
    qn_app *app;
    const sp_surface *surface;
    bool exists;
    sp_cell_grid grid, host; /* the same, with the tables in device and in host memory */
    sp_grid_level level[SP_LEVEL_LIMIT];
    int levels;
    int64_t total_cells, total_leaves, total_splits, most_in_root; /* over all ranks */

    qn_pruned_partition partition;
    bool forwards; /* whether any rank's cuts lead to a forwarder in place of an owner */
    qn_cut_1d cuts;
    int64_t shapes;  /* how often the grid has been refined or cut */
    int64_t layouts; /* how often that, or a new partition, has given the ranks other cells */
    qn_columns set;  /* of the local cells */
} sp_grid_domain;

/* Both local. It has no grid yet, borrows the surface, and must stay where it is. */
qn_status sp_domain_create(qn_app *app, const sp_surface *surface,
                           sp_grid_domain *domain) QN_MUST_CHECK;
void sp_domain_destroy(sp_grid_domain *domain);

/* Cuts the box into so many cells along each axis, and shares them equally among the ranks. */
qn_status sp_domain_create_grid(sp_grid_domain *domain, const qn_script_box *box,
                                const int64_t cells[3]) QN_MUST_CHECK;

/* Local. Refuses a command that comes before that. */
qn_status sp_require_grid(const sp_grid_domain *domain, qn_args *args) QN_MUST_CHECK;

/* Shares the roots out anew, by a weight for each local cell in host memory, or by their cells if
 * that is NULL. Migrating fields follow their cells; *moved counts those of all ranks that changed
 * rank. */
qn_status sp_domain_rebalance(sp_grid_domain *domain, const int64_t *weights,
                              int64_t *moved) QN_MUST_CHECK;

/* Local. The ranks that a particle may reach in a step of sensible length; each of them finds this
 * one too. The caller frees *ranks. */
qn_status sp_domain_neighbours(const sp_grid_domain *domain, const bool periodic[3], int **ranks,
                               int *count) QN_MUST_CHECK;

/* Local. Makes a field of the set anew, zeroed, unless it has so many columns already. */
qn_status sp_field_fit(sp_grid_domain *domain, sp_cell_field *field, const char *name,
                       int64_t columns, int flags) QN_MUST_CHECK;

/* Local. A field outside the set, which the caller frees before the cells change. */
qn_status sp_field_create(const sp_grid_domain *domain, sp_cell_field *field, const char *name,
                          int64_t columns) QN_MUST_CHECK;

static inline qn_f64_1d sp_field_column(const sp_grid_domain *domain, sp_cell_field field,
                                        int64_t column) {
    return qn_field_column(&domain->set, field, column);
}

/* Local. Cells are in this order in files: by root, and then depth first. */
static inline int64_t sp_domain_cell_order(const sp_grid_domain *domain, int32_t cell) {
    const sp_cell_info info = sp_grid_cell_info(&domain->host, cell);
    return sp_grid_global_root(&domain->host, info.root) * domain->most_in_root + info.index;
}

/* ---- cells.c ---- */

/* Local. Defines how the cells of the last level are divided, or at first the box. Refuses cells
 * that are too small, or whose ids would not fit. */
qn_status sp_domain_add_level(sp_grid_domain *domain, const int64_t cells[3]) QN_MUST_CHECK;

/* Makes this rank's cells anew, and cuts them by the surface. The parents are the cells that `ids`,
 * in host memory, lie in; `leaves` is at least the number of leaves that this gives. Levels without
 * cells are forgotten. The second keeps the fields of the cells that have not changed, and gives
 * the others zeros. */
qn_status sp_domain_make_cells(sp_grid_domain *domain, qn_const_i64_1d ids,
                               double leaves) QN_MUST_CHECK;
qn_status sp_domain_reshape(sp_grid_domain *domain, qn_const_i64_1d ids,
                            double leaves) QN_MUST_CHECK;

/* The same with the leaves as they are, after the surface has changed. */
qn_status sp_domain_cut_again(sp_grid_domain *domain) QN_MUST_CHECK;

/* The sum over the cells. */
double sp_domain_gas_volume(const sp_grid_domain *domain);

/* Prints SPARTA's lines on the cells that a surface cuts, if there is one. */
qn_status sp_domain_describe_cuts(const sp_grid_domain *domain) QN_MUST_CHECK;

/* Local. */
void sp_tables_free(qn_exec *exec, sp_cell_tables *tables);

/* ---- refine.c ---- */

/* What a pass does with a leaf. A parent is coarsened only if all its children are leaves and say
 * so. */
typedef enum { SP_LEAF_STAYS, SP_LEAF_REFINES, SP_LEAF_COARSENS } sp_leaf_change;

/* A leaf has the `info` of its first piece. */
typedef struct {
    sp_cell_info info;
    int32_t pieces;
    sp_leaf_change change;
} sp_leaf;

QN_DECLARE_VIEWS(sp, leaf, sp_leaf);

/* Local. This rank's leaves in their order, in a new host view that the caller frees. */
qn_status sp_domain_list_leaves(const sp_grid_domain *domain, sp_leaf_1d *leaves) QN_MUST_CHECK;

/* Local. For a leaf below the roots. */
static inline int64_t sp_parent_id(const sp_grid_domain *domain, const sp_cell_info *leaf) {
    return leaf->id & ((INT64_C(1) << domain->level[leaf->level].shift) - 1);
}

/* Local. How many leaves from this one on are all the children of one parent, or else 0. */
int64_t sp_leaf_family(const sp_grid_domain *domain, sp_const_leaf_1d leaves, int64_t first);

/* Makes the changes, on levels that are defined. */
qn_status sp_domain_change_leaves(sp_grid_domain *domain, sp_const_leaf_1d leaves) QN_MUST_CHECK;

/* Which points of a cell or an element a region must hold. */
#define SP_REGION_RULE_NAMES "one|all|center"
typedef enum { SP_ONE_CORNER, SP_ALL_CORNERS, SP_CENTRE } sp_region_rule;

/* Local. */
bool sp_region_holds_cell(const sp_grid_domain *domain, const qn_region *region,
                          sp_region_rule rule, int64_t id);

/* ---- offsets.c: all views are in host memory ---- */

/* Replaces each item's weight by the sum of the weights before it on all ranks, in the order of the
 * keys, which are under `key_limit`. Items with the same key must follow each other on one rank. */
qn_status sp_offsets_by_key(qn_comm *comm, qn_const_i64_1d keys, int64_t key_limit,
                            qn_i64_1d weights, int64_t *total) QN_MUST_CHECK;

/* The same for this rank's rows of roots along x, in the order of the cells. */
qn_status sp_offsets_by_row(const sp_grid_domain *domain, qn_i64_1d weights,
                            int64_t *total) QN_MUST_CHECK;

static inline int32_t sp_domain_rows(const sp_grid_domain *domain) {
    return domain->grid.span[0] ? domain->grid.span[1] * domain->grid.span[2] : 0;
}

/* ---- files.c: a field is a dataset [z, y, x, column] on a plain grid, and else [cell, column]
 * ----
 */

/* The grid's part of a restart file. Reading makes the roots; and once the surface has been read,
 * the cells. */
qn_status sp_domain_write_restart(const sp_grid_domain *domain, qn_file *file);
qn_status sp_domain_read_roots(sp_grid_domain *domain, const qn_script_box *box,
                               const qn_file *file) QN_MUST_CHECK;
qn_status sp_domain_read_cells(sp_grid_domain *domain, const qn_file *file) QN_MUST_CHECK;

/* Nothing is written for a field without columns. For VTK, a single column has no axis. */
qn_status sp_field_write(const sp_grid_domain *domain, qn_file *file, const char *path,
                         sp_cell_field field, bool for_vtk) QN_MUST_CHECK;

/* Makes a migrating field, and refuses a value outside [least, most), unless both are infinite. */
qn_status sp_field_read(sp_grid_domain *domain, const qn_file *file, const char *path,
                        const char *name, double least, double most,
                        sp_cell_field *field) QN_MUST_CHECK;

/* The grid as VTKHDF: an image if it is plain, and else the first block. Gives the path under which
 * its fields go. */
qn_status sp_domain_write_vtk(const sp_grid_domain *domain, qn_file *file,
                              const char **fields) QN_MUST_CHECK;

/* SPARTA's text file of the levels and the leaves' ids. */
qn_status sp_domain_write_text(const sp_grid_domain *domain, const char *path) QN_MUST_CHECK;

#endif
