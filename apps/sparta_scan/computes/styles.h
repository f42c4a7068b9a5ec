/* The compute styles. Each is in a file of this folder, or the runtime's. */
#ifndef SPARTA_SCAN_COMPUTES_STYLES_H
#define SPARTA_SCAN_COMPUTES_STYLES_H

#include <stdio.h>

#include "computes/context.h"
#include "computes/moments.h"

#define SP_COMPUTE_STYLES(X)                                                                       \
    X(sp_compute_temp, "temp")                                                                     \
    X(sp_compute_grid, "grid")                                                                     \
    X(sp_compute_thermal_grid, "thermal/grid")                                                     \
    X(sp_compute_pflux_grid, "pflux/grid")                                                         \
    X(sp_compute_eflux_grid, "eflux/grid")                                                         \
    X(sp_compute_surf, "surf")                                                                     \
    X(sp_compute_boundary, "boundary")                                                             \
    X(sp_compute_lambda_grid, "lambda/grid")                                                       \
    X(qn_compute_reduce, "reduce")

SP_COMPUTE_STYLES(QN_STYLE_DECLARATION)

/* What the computes of cells have: the values that the deck listed, by their places among the
 * style's names. Those of moments have them for each group of a mixture. */
enum { SP_COMPUTE_VALUE_LIMIT = 32 };

typedef struct {
    qn_source source;
    int mixture, groups;
    int moments; /* as sp_mixture_moments takes them */
    int wanted[SP_COMPUTE_VALUE_LIMIT], wanted_count;
} sp_cell_compute;

/* The source as a compute of moments, or NULL if it is something else. */
static inline const sp_cell_compute *sp_as_moment_compute(const qn_source *source) {
    const bool is = source && source->style->update == sp_compute_grid.update;
    return is ? (const sp_cell_compute *)source : NULL;
}

/* ---- grid.c ---- */

/* Local. Takes the rest of the words as `wanted`, counting from `first`. */
qn_status sp_arg_values(sp_cell_compute *compute, qn_args *args, const char *names,
                        int first) QN_MUST_CHECK;

/* Local. Refuses a mixture whose groups are no longer those that the compute was defined with. */
qn_status sp_require_same_groups(const qn_context *context, int mixture, int groups) QN_MUST_CHECK;

/* ---- walls.c ---- */

/* Local. Writes what a column of a compute measures, if that is one of the surface or the box's
 * faces.
 */
bool sp_describe_wall_column(FILE *text, const qn_source *source, int column);

/* ---- moments.c; all local ---- */

/* Borrows the moments of a mixture's groups, until the clock's version changes. `set` is its index,
 * plus SP_MIXTURE_LIMIT for those of fluxes. */
qn_status sp_mixture_moments(qn_context *context, int set, sp_cell_field *moments) QN_MUST_CHECK;

/* From moments that are sums over so many samples. */
qn_status sp_form_cell_quantity(const qn_context *context, sp_cell_field moments, int group,
                                sp_cell_quantity quantity, int64_t samples,
                                qn_f64_1d values) QN_MUST_CHECK;

#endif
