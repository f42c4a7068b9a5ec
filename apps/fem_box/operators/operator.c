#include "operators/operator.h"

fem_operator_form fem_operator_form_of(fem_operator_kind kind, fem_equation equation) {
    if (kind == FEM_OPERATOR_CSR) return FEM_FORM_CSR;
    if (kind == FEM_OPERATOR_SLICED) return FEM_FORM_SLICED;
    if (kind == FEM_OPERATOR_STORED) return FEM_FORM_DIAGONALS;
    if (kind != FEM_OPERATOR_FREE) return FEM_FORM_TENSOR;
    return equation.reacts || fem_conductivity_varies(equation.kind) ? FEM_FORM_QUADRATURE
                                                                     : FEM_FORM_SEPARABLE;
}

/* The CPU's tuned products share out lines of nodes among the threads, so a numbered vector is cut
 * into lines too. Rows that this rank does not compute are empty. */
static fem_node_lattice lines_of_ids(const fem_node_space *space) {
    const qn_box ids = qn_box_of_size(FEM_NUMBERED_UNIT, 1, space->length / FEM_NUMBERED_UNIT);
    return (fem_node_lattice){
        .owned = ids, .used = ids, .line = FEM_NUMBERED_UNIT, .plane = FEM_NUMBERED_UNIT};
}

/* A vector ends with a guard or with padding, which holds the rest of the last slice, and usually a
 * few empty ones too: cuSPARSE is faster on a multiple of eight. */
static int64_t count_slices(const fem_node_space *space) {
    return QN_MIN(qn_round_up(qn_ceil_div(space->nodes.end, FEM_SLICE_ROWS), 8),
                  space->length / FEM_SLICE_ROWS);
}

static qn_status create_sparse(fem_operator *op) {
    const fem_node_space *space = op->space;
    qn_exec *exec = space->exec;
    fem_sparse_matrix *matrix = &op->sparse;
    op->slices.count = count_slices(space);
    QN_TRY(fem_csr_create(space, matrix));
    int64_t values = matrix->columns.extent[0];
    const int64_t entries = values - FEM_CSR_SPARE;
    if (op->form == FEM_FORM_SLICED)
        QN_TRY(fem_sparse_slice(exec, op->slices.count, op->vendor != NULL, matrix, &values));
    QN_TRY(qn_view_create(exec, &matrix->values, "matrix values", QN_DEVICE, values));
    if (!op->vendor) return space->overlaps ? fem_order_slices(op) : QN_OK;
    op->given = (fem_vendor_matrix){.exec = exec,
                                    .matrix = *matrix,
                                    .rows = op->slices.count * FEM_SLICE_ROWS,
                                    .entries = entries};
    return QN_OK;
}

static qn_status create(const fem_vendor *vendor, const fem_node_space *space,
                        fem_equation equation, fem_operator_kind kind, bool tuned,
                        fem_operator *op) {
    *op = (fem_operator){.space = space,
                         .equation = equation,
                         .form = fem_operator_form_of(kind, equation),
                         .tuned = tuned,
                         .swept = space->fixture ? lines_of_ids(space) : space->lattice,
                         .vendor = vendor};
    switch (op->form) {
    case FEM_FORM_CSR:
    case FEM_FORM_SLICED: return create_sparse(op);
    case FEM_FORM_DIAGONALS:
        return qn_view_create(space->exec, &op->diagonals, "matrix diagonals", QN_DEVICE,
                              fem_diagonal_count(space->lattice.order), fem_space_stride(space));
    case FEM_FORM_SEPARABLE: return fem_bands_create(space, equation.kind, &op->bands);
    case FEM_FORM_TENSOR:
        if (!fem_is_bake_off(equation.kind)) QN_TRY(fem_identity_create(space, &op->fixed_rows));
        return fem_tensor_create(space,
                                 (fem_tensor_method){.integral = fem_integral_of(equation.kind),
                                                     .kind = equation.kind,
                                                     .recomputed = kind == FEM_OPERATOR_RECOMPUTED,
                                                     .tuned = tuned},
                                 &op->tensor);
    default: return fem_action_create(space, &op->action);
    }
}

qn_status fem_operator_create(const fem_node_space *space, fem_equation equation,
                              fem_operator_kind kind, bool tuned, fem_operator *op) {
    return create(NULL, space, equation, kind, tuned, op);
}

qn_status fem_operator_create_for(const fem_vendor *vendor, const fem_node_space *space,
                                  fem_equation equation, fem_operator_kind kind, fem_operator *op) {
    return create(vendor, space, equation, kind, true, op);
}

void fem_operator_free(fem_operator *op) {
    if (!op->space) return;
    qn_exec *exec = op->space->exec;
    fem_vendor_release(op->vendor, &op->given);
    fem_sparse_free(exec, &op->sparse);
    qn_view_free(exec, &op->early.list);
    qn_view_free(exec, &op->late.list);
    qn_view_free(exec, &op->diagonals);
    qn_view_free(exec, &op->action.shares);
    qn_view_free(exec, &op->fixed_rows);
    fem_tensor_free(&op->tensor);
    for (int axis = 0; axis < 3; axis++) {
        qn_view_free(exec, &op->bands.stiffness[axis]);
        qn_view_free(exec, &op->bands.mass[axis]);
        qn_view_free(exec, &op->action.geometry[axis]);
    }
    *op = (fem_operator){0};
}

qn_status fem_operator_clear(const fem_operator *op) {
    if (fem_form_is_sparse(op->form)) return qn_view_fill(op->space->exec, op->sparse.values, 0);
    if (op->form == FEM_FORM_DIAGONALS) return qn_view_fill(op->space->exec, op->diagonals, 0);
    return QN_OK;
}

qn_status fem_operator_inspect(fem_operator *op) {
    return op->vendor ? fem_vendor_update(op->vendor, &op->given) : QN_OK;
}

qn_status fem_operator_linearise(fem_operator *op, qn_const_f64_1d state) {
    op->action.state = state;
    if (op->form != FEM_FORM_TENSOR || !op->equation.reacts) return QN_OK;
    return fem_tensor_linearise(&op->tensor, state);
}

static qn_status multiply_box(const fem_operator *op, qn_box box, qn_const_f64_1d in, qn_f64_1d out,
                              double *energy) {
    if (!op->tuned || qn_box_volume(box) == 0) return fem_portable_box(op, box, in, out, energy);
    return (qn_exec_is_host(op->space->exec) ? fem_cpu_box : fem_gpu_box)(op, box, in, out, energy);
}

/* Only the CPU's tuned product of CSR goes by boxes. */
static bool goes_by_slices(const fem_operator *op) {
    return op->form == FEM_FORM_SLICED ||
           (op->form == FEM_FORM_CSR && !(op->tuned && qn_exec_is_host(op->space->exec)));
}

static qn_status multiply_slices(const fem_operator *op, fem_slice_set slices, qn_const_f64_1d in,
                                 qn_f64_1d out, double *energy) {
    fem_sparse_product *product = op->form == FEM_FORM_CSR ? fem_csr_product : fem_sliced_product;
    return product(op->space->exec, &op->sparse, slices, in, out, energy);
}

static bool has_ghost_rows(const fem_node_space *space) {
    return space->layout.spec.decompose == FEM_DECOMPOSE_ELEM && space->layout.ranks > 1;
}

static qn_status collect_rows(const fem_node_space *space, qn_f64_1d out) {
    return has_ghost_rows(space) ? fem_space_collect(space, out) : QN_OK;
}

/* Here and below, every rank writes the same terms of the energy, even if it has no rows, since
 * the sum over the ranks takes their place. */
qn_status fem_operator_apply_shared(const fem_operator *op, qn_const_f64_1d in, qn_f64_1d out,
                                    double *energy) {
    const fem_node_space *space = op->space;
    if (op->form == FEM_FORM_TENSOR) {
        QN_TRY(fem_tensor_apply(&op->tensor,
                                (fem_tensor_product){.in = in, .out = out, .energy = energy}));
        return fem_is_bake_off(op->equation.kind) ? QN_OK
                                                  : fem_identity_product(op, in, out, energy + 1);
    }
    if (op->vendor) {
        QN_TRY(fem_vendor_product(op->vendor, &op->given, in, out, NULL));
    } else if (goes_by_slices(op)) {
        QN_TRY(multiply_slices(op, op->slices, in, out, energy));
    } else if (op->form == FEM_FORM_QUADRATURE) {
        QN_TRY(fem_action_on_box(op, space->layout.elements, in));
        QN_TRY(fem_action_add_shares(op, in, out, energy));
    } else {
        QN_TRY(multiply_box(op, op->swept.owned, in, out, energy));
        if (has_ghost_rows(space))
            QN_TRY(fem_portable_shell(op, space->ghost_rows, in, out, energy + 1));
    }
    return collect_rows(space, out);
}

static qn_box elements_without_ghosts(const fem_node_space *space) {
    const fem_node_lattice *lattice = &space->lattice;
    qn_box box = space->layout.elements;
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] += lattice->used.lo[axis] < lattice->owned.lo[axis];
        box.hi[axis] -= lattice->used.hi[axis] > lattice->owned.hi[axis];
    }
    return box;
}

qn_status fem_operator_apply(const fem_operator *op, qn_f64_1d in, qn_f64_1d out, double *energy) {
    const fem_node_space *space = op->space;
    if (op->vendor) {
        QN_TRY(fem_space_share(space, in));
        QN_TRY(fem_vendor_product(op->vendor, &op->given, in.ro, out, energy));
        return collect_rows(space, out);
    }
    if (!space->overlaps) {
        QN_TRY(fem_space_share(space, in));
        return fem_operator_apply_shared(op, in.ro, out, energy);
    }
    QN_TRY(fem_space_share_begin(space, in));
    if (goes_by_slices(op)) {
        QN_TRY(multiply_slices(op, op->early, in.ro, out, energy));
        QN_TRY(fem_space_share_end(space));
        QN_TRY(multiply_slices(op, op->late, in.ro, out, energy + 1));
    } else if (op->form == FEM_FORM_QUADRATURE) {
        qn_box shell[FEM_SHELL_BOXES];
        fem_box_shell(space->layout.elements, elements_without_ghosts(space), shell);
        QN_TRY(fem_action_on_box(op, elements_without_ghosts(space), in.ro));
        QN_TRY(fem_space_share_end(space));
        for (int s = 0; s < FEM_SHELL_BOXES; s++) QN_TRY(fem_action_on_box(op, shell[s], in.ro));
        QN_TRY(fem_action_add_shares(op, in.ro, out, energy));
    } else {
        QN_TRY(multiply_box(op, space->interior, in.ro, out, energy));
        QN_TRY(fem_space_share_end(space));
        QN_TRY(fem_portable_shell(op, space->shell.extent[0], in.ro, out, energy + 1));
        QN_TRY(multiply_box(op, space->later, in.ro, out, energy + 2));
    }
    return collect_rows(space, out);
}

qn_status fem_operator_multiply(const fem_operator *op, qn_f64_1d in, qn_f64_1d out,
                                double *energy) {
    if (!op->vendor) return fem_operator_apply(op, in, out, energy);
    QN_TRY(fem_space_share(op->space, in));
    return fem_operator_apply_shared(op, in.ro, out, energy);
}
