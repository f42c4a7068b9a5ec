/* The matrix that a deck has set up, split evenly over the ranks, and its latest factors.
 * Every function but gs_problem_free is collective. */
#ifndef PROBLEM_H
#define PROBLEM_H

#include <quern/app.h>
#include <quern/qr.h>

#include "matrices.h"

/* All zeros is no matrix. */
typedef struct {
    qn_qr *qr;
    int64_t rows, cols, first_row;
    qn_f64_2d a, q; /* this rank's rows */
    qn_f64_2d r;
    gs_matrix_recipe arnoldi; /* the starting block and the operator; `block` is 0 for a matrix */
    char name[64];
    bool factored, has_room_for_copy;
} gs_problem;

/* These replace the problem's matrix, and refuse one that is too large before allocating it. */
qn_status gs_problem_generate(gs_problem *p, qn_app *app,
                              const gs_matrix_recipe *recipe) QN_MUST_CHECK;
qn_status gs_problem_pose_arnoldi(gs_problem *p, qn_app *app,
                                  const gs_matrix_recipe *recipe) QN_MUST_CHECK;
qn_status gs_problem_read(gs_problem *p, qn_app *app, const char *name,
                          const char *dataset) QN_MUST_CHECK;

/* Refuses a method whose plan will keep a whole copy of the matrix, if that does not fit. */
qn_status gs_problem_require_copy(gs_problem *p, qn_app *app) QN_MUST_CHECK;

/* Writes /Q and /R. It frees A, to make room for Q in the file's layout. */
qn_status gs_problem_write(gs_problem *p, qn_app *app, qn_file *file) QN_MUST_CHECK;

void gs_problem_free(gs_problem *p, qn_exec *exec);

#endif
