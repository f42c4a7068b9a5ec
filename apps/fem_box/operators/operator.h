/* The operator of a linear system, in one of the forms of formats.h or by quadrature. Rows and
 * columns of Dirichlet nodes are those of the identity. */
#ifndef FEM_OPERATORS_OPERATOR_H
#define FEM_OPERATORS_OPERATOR_H

#include "physics/problem.h"
#include "operators/formats.h"

QN_BEGIN_C

/* What a deck asks for. */
typedef enum { OPERATOR_CSR, OPERATOR_STORED, OPERATOR_FREE } operator_kind;

/* How that is done. */
typedef enum { FORM_CSR, FORM_DIAGONALS, FORM_SEPARABLE, FORM_QUADRATURE } operator_form;

/* For FORM_QUADRATURE, which applies each element's matrix without forming it. */
typedef struct {
    qn_f64_2d geometry[3]; /* (quantity and point, element) along each axis */
    qn_f64_2d shares;      /* (corner, row): what the element on that side adds to a row */
    qn_const_f64_1d state; /* borrowed: the u about which u^2 is linearised */
} element_action;

/* All zeros is an empty operator. */
typedef struct {
    const node_space *space;
    fem_equation equation;
    operator_form form;
    bool tuned;
    csr_matrix csr;
    qn_f64_2d diagonals;
    axis_bands bands;
    element_action action;
} fem_operator;

operator_form operator_form_of(operator_kind kind, fem_equation equation);

/* Local. Makes the form's structure; the coefficients of a matrix are zero until it is assembled.
 * It borrows `space`. The caller frees *op, even after a failure. */
qn_status operator_create(const node_space *space, fem_equation equation, operator_kind kind,
                          bool tuned, fem_operator *op) QN_MUST_CHECK;
void operator_free(fem_operator *op);

/* Local. Zeroes the coefficients of a matrix, for another assembly. */
qn_status operator_clear(const fem_operator *op) QN_MUST_CHECK;

/* This rank's part of the dot product of `in` and `out` comes in this many terms. */
enum { ENERGY_TERMS = 3 };

/* Collective. out = A in, which also updates the ghosts of `in`. The terms of the dot product go to
 * `energy`, in device memory, where any that the operator has no use for must stay zero. */
qn_status operator_apply(const fem_operator *op, qn_f64_1d in, qn_f64_1d out,
                         double *energy) QN_MUST_CHECK;

/* ---- For operator.c: each form's set-up, and its products ---- */

qn_status csr_create(const node_space *space, csr_matrix *matrix) QN_MUST_CHECK;
qn_status bands_create(const node_space *space, problem_kind kind, axis_bands *bands) QN_MUST_CHECK;
qn_status action_create(const node_space *space, element_action *action) QN_MUST_CHECK;

typedef qn_status rows_product(const fem_operator *op, qn_const_f64_1d in, qn_f64_1d out,
                               double *energy);

/* The same for a box of owned rows. */
typedef qn_status box_product(const fem_operator *op, qn_box box, qn_const_f64_1d in, qn_f64_1d out,
                              double *energy);

box_product portable_box, cpu_box, gpu_box;
rows_product portable_shell;

/* The quadrature form first computes the elements that have no ghost, and then all the rest. */
qn_status action_interior(const fem_operator *op, qn_const_f64_1d in) QN_MUST_CHECK;
rows_product action_finish;

QN_END_C

#endif
