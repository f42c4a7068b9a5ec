/* The compute styles. Each is in a file of this folder, or the runtime's. */
#ifndef SPARTA_SCAN_COMPUTES_STYLES_H
#define SPARTA_SCAN_COMPUTES_STYLES_H

#include "computes/context.h"
#include "computes/moments.h"

#define COMPUTE_STYLES(X)                                                                          \
    X(compute_temp, "temp")                                                                        \
    X(compute_grid, "grid")                                                                        \
    X(compute_thermal_grid, "thermal/grid")                                                        \
    X(compute_lambda_grid, "lambda/grid")                                                          \
    X(qn_compute_reduce, "reduce")

COMPUTE_STYLES(QN_STYLE_DECLARATION)

/* What the three computes of cells have: the values that the deck listed, by their places among the
 * style's names. The first two have those for each group of a mixture. */
enum { COMPUTE_VALUE_LIMIT = 32 };

typedef struct {
    qn_source source;
    int mixture, groups;
    int wanted[COMPUTE_VALUE_LIMIT], wanted_count;
} cell_compute;

/* The source as a compute of moments, or NULL if it is something else. */
static inline const cell_compute *as_moment_compute(const qn_source *source) {
    const bool is =
        source && (source->style == &compute_grid || source->style == &compute_thermal_grid);
    return is ? (const cell_compute *)source : NULL;
}

/* ---- grid.c ---- */

/* Local. Takes the rest of the words as `wanted`, counting from `first`. */
qn_status take_wanted(cell_compute *compute, qn_args *args, const char *names,
                      int first) QN_MUST_CHECK;

/* Local. Refuses a mixture whose groups are no longer those that the compute was defined with. */
qn_status require_same_groups(const qn_context *context, const cell_compute *compute) QN_MUST_CHECK;

/* ---- moments.c; all local ---- */

/* Borrows the moments of a mixture's groups, until the clock's version changes. */
qn_status mixture_moments(qn_context *context, int mixture_index,
                          cell_field *moments) QN_MUST_CHECK;

/* From moments that are sums over so many samples. */
qn_status form_cell_quantity(const qn_context *context, cell_field moments, int group,
                             cell_quantity quantity, int64_t samples,
                             qn_f64_1d values) QN_MUST_CHECK;

#endif
