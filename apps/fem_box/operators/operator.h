/* The operator of a linear system, in one of the forms of sparse.h or formats.h, or by quadrature.
 * Rows and columns of Dirichlet nodes are those of the identity, or zero in the bake-off problems,
 * whose vectors vanish there. */
#ifndef FEM_OPERATORS_OPERATOR_H
#define FEM_OPERATORS_OPERATOR_H

#include "operators/formats.h"
#include "operators/tensor/tensor.h"
#include "operators/vendor.h"

QN_BEGIN_C

/* What a deck asks for. */
typedef enum {
    FEM_OPERATOR_CSR,
    FEM_OPERATOR_SLICED,
    FEM_OPERATOR_STORED,
    FEM_OPERATOR_FREE,
    FEM_OPERATOR_TENSOR,
    FEM_OPERATOR_RECOMPUTED /* the same, with `geometry recomputed` */
} fem_operator_kind;

/* How that is done. */
typedef enum {
    FEM_FORM_CSR,
    FEM_FORM_SLICED,
    FEM_FORM_DIAGONALS,
    FEM_FORM_SEPARABLE,
    FEM_FORM_QUADRATURE,
    FEM_FORM_TENSOR
} fem_operator_form;

/* For FEM_FORM_QUADRATURE, which applies each element's matrix without forming it. */
typedef struct {
    qn_f64_2d geometry[3]; /* (quantity and point, element) along each axis */
    qn_f64_2d shares;      /* (corner, row): what the element on that side adds to a row */
    qn_const_f64_1d state; /* borrowed: the u about which u^2 is linearised */
} fem_element_action;

/* All zeros is an empty operator. */
typedef struct {
    const fem_node_space *space;
    fem_equation equation;
    fem_operator_form form;
    bool tuned;
    fem_node_lattice swept; /* by the row-wise products: the space's, or a numbered one's ids */
    fem_sparse_matrix sparse;
    fem_slice_set slices, early,
        late;                 /* all of its rows, and the two parts of a product that overlaps */
    const fem_vendor *vendor; /* that multiplies by it, or NULL */
    fem_vendor_matrix given;
    qn_f64_2d diagonals;
    fem_axis_bands bands;
    fem_element_action action;
    fem_tensor_operator tensor;
    qn_i32_1d fixed_rows; /* those of the identity that the tensor form leaves out */
} fem_operator;

fem_operator_form fem_operator_form_of(fem_operator_kind kind, fem_equation equation);

QN_INLINE bool fem_form_is_sparse(fem_operator_form form) {
    return form == FEM_FORM_CSR || form == FEM_FORM_SLICED;
}

/* Local. Makes the form's structure; the coefficients of a matrix are zero until it is assembled.
 * It borrows `space`. The caller frees *op, even after a failure. */
qn_status fem_operator_create(const fem_node_space *space, fem_equation equation,
                              fem_operator_kind kind, bool tuned, fem_operator *op) QN_MUST_CHECK;

/* The same for a loaded vendor's products, of a kind that it takes. */
qn_status fem_operator_create_for(const fem_vendor *vendor, const fem_node_space *space,
                                  fem_equation equation, fem_operator_kind kind,
                                  fem_operator *op) QN_MUST_CHECK;

void fem_operator_free(fem_operator *op);

/* Bytes that finding the CSR graph of a numbered space takes beside the offsets and the columns.
 * They are freed before the values are made. */
double fem_graph_work_bytes(int order, double elements, double nodes);

/* Local. Zeroes the coefficients of a matrix, for another assembly. */
qn_status fem_operator_clear(const fem_operator *op) QN_MUST_CHECK;

/* Local. Comes between each assembly and the next product, for a vendor's sake. */
qn_status fem_operator_inspect(fem_operator *op) QN_MUST_CHECK;

/* Local. Makes a matrix-free form take u^2 about `state`, ghosts included, which it may borrow. */
qn_status fem_operator_linearise(fem_operator *op, qn_const_f64_1d state) QN_MUST_CHECK;

/* This rank's part of the dot product of `in` and `out` comes in this many terms. */
enum { FEM_ENERGY_TERMS = 3 };

/* Collective. out = A in, which also updates the ghosts of `in`. The terms of the dot product go to
 * `energy`, in device memory, where any that the operator has no use for must stay zero. */
qn_status fem_operator_apply(const fem_operator *op, qn_f64_1d in, qn_f64_1d out,
                             double *energy) QN_MUST_CHECK;

/* Collective. The same, but `energy` is only work space, so a vendor need not find it. */
qn_status fem_operator_multiply(const fem_operator *op, qn_f64_1d in, qn_f64_1d out,
                                double *energy) QN_MUST_CHECK;

/* Collective. That again, for an `in` whose ghosts are up to date already. */
qn_status fem_operator_apply_shared(const fem_operator *op, qn_const_f64_1d in, qn_f64_1d out,
                                    double *energy) QN_MUST_CHECK;

/* ---- For operator.c: each form's set-up, and its products ---- */

qn_status fem_csr_create(const fem_node_space *space,
                         fem_sparse_matrix *matrix) QN_MUST_CHECK; /* without values */
qn_status fem_order_slices(fem_operator *op) QN_MUST_CHECK;
qn_status fem_bands_create(const fem_node_space *space, fem_problem_kind kind,
                           fem_axis_bands *bands) QN_MUST_CHECK;
qn_status fem_action_create(const fem_node_space *space, fem_element_action *action) QN_MUST_CHECK;

/* Given zeroed offsets, fills in those and the columns. */
qn_status fem_graph_from_table(const fem_node_space *space,
                               fem_sparse_matrix *matrix) QN_MUST_CHECK;

/* Turns each row's count of entries into its offset, and makes room for the columns. */
qn_status fem_csr_make_columns(qn_exec *exec, fem_sparse_matrix *matrix) QN_MUST_CHECK;

/* Lists the owned Dirichlet nodes, and copies their values to a product. */
qn_status fem_identity_create(const fem_node_space *space, qn_i32_1d *rows) QN_MUST_CHECK;
qn_status fem_identity_product(const fem_operator *op, qn_const_f64_1d in, qn_f64_1d out,
                               double *energy) QN_MUST_CHECK;

/* The product for a box of owned rows. */
typedef qn_status fem_box_product(const fem_operator *op, qn_box box, qn_const_f64_1d in,
                                  qn_f64_1d out, double *energy);
fem_box_product fem_portable_box, fem_cpu_box, fem_gpu_box, fem_gpu_separable_box;

/* The same for the first `rows` of the space's shell. */
qn_status fem_portable_shell(const fem_operator *op, int64_t rows, qn_const_f64_1d in,
                             qn_f64_1d out, double *energy) QN_MUST_CHECK;

/* The quadrature form computes boxes of elements, and then adds up their shares of each row. */
qn_status fem_action_on_box(const fem_operator *op, qn_box elements,
                            qn_const_f64_1d in) QN_MUST_CHECK;
qn_status fem_action_add_shares(const fem_operator *op, qn_const_f64_1d in, qn_f64_1d out,
                                double *energy) QN_MUST_CHECK;

QN_END_C

#endif
