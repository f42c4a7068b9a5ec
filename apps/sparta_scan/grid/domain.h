/* The grid on the host: its partition among the ranks, and the fields that its cells have. Calls
 * are collective unless they say otherwise. */
#ifndef SPARTA_SCAN_GRID_DOMAIN_H
#define SPARTA_SCAN_GRID_DOMAIN_H

#include <quern/script.h>

#include "grid/patch.h"

/* A value for each local cell and column, with the columns contiguous. */
typedef qn_f64_2d sp_cell_field;

typedef struct {
    qn_app *app;
    bool exists;
    sp_cell_grid grid;
    qn_pruned_partition partition;
    bool forwards;      /* whether any rank's cuts lead to a forwarder in place of an owner */
    int64_t partitions; /* how many it has had */
    qn_cut_1d cuts;
    qn_columns set;   /* of the local cells */
    qn_i64_1d number; /* global, while cells move */
} sp_grid_domain;

/* Both local. It has no grid yet, and must stay where it is. */
qn_status sp_domain_create(qn_app *app, sp_grid_domain *domain) QN_MUST_CHECK;
void sp_domain_destroy(sp_grid_domain *domain);

/* Cuts the box into so many cells along each axis, and shares them equally among the ranks. */
qn_status sp_domain_create_grid(sp_grid_domain *domain, const qn_script_box *box,
                                const int64_t cells[3]) QN_MUST_CHECK;

/* Local. Refuses a command that comes before that. */
qn_status sp_require_grid(const sp_grid_domain *domain, qn_args *args) QN_MUST_CHECK;

/* Shares the cells out anew, by a weight for each local cell in host memory, or equally if that is
 * NULL. Migrating fields follow their cells; *moved counts those of all ranks that changed rank. */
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

/* ---- patch.c; both local ---- */

/* The part of the box, or of one face, within a region (NULL: all of it). False if that is empty.
 */
bool sp_find_patch(const sp_grid_domain *domain, const qn_region *within, int face,
                   sp_source_patch *patch);

/* The part of a patch's weight that lies in this rank's cells. */
double sp_patch_local_weight(const sp_source_patch *patch);

/* ---- files.c: a field is a dataset [z, y, x, column] ---- */

/* The grid's part of a restart file. Reading makes the grid. */
qn_status sp_domain_write_restart(const sp_grid_domain *domain, qn_file *file);
qn_status sp_domain_read_restart(sp_grid_domain *domain, const qn_script_box *box,
                                 const qn_file *file) QN_MUST_CHECK;

/* Nothing is written for a field without columns. */
qn_status sp_field_write(const sp_grid_domain *domain, qn_file *file, const char *path,
                         sp_cell_field field) QN_MUST_CHECK;

/* Makes a migrating field, and refuses a value outside [least, most), unless both are infinite. */
qn_status sp_field_read(sp_grid_domain *domain, const qn_file *file, const char *path,
                        const char *name, double least, double most,
                        sp_cell_field *field) QN_MUST_CHECK;

/* The grid as VTKHDF, and a field of it under a name with a prefix. */
qn_status sp_domain_write_vtk(const sp_grid_domain *domain, qn_file *file) QN_MUST_CHECK;
qn_status sp_field_write_vtk(const sp_grid_domain *domain, qn_file *file, const char *prefix,
                             const char *name, sp_cell_field field) QN_MUST_CHECK;

#endif
