/* What the operators know before assembly: the graph of a CSR matrix, and the axes' bands. */
#include <quern/kernel.h>
#include <quern/scan.h>

#include "basis/basis.h"
#include "operators/operator.h"

typedef struct {
    fem_node_lattice lattice;
    fem_sparse_matrix matrix;
} count_columns_args, list_columns_args;
QN_DECLARE_KERNEL(count_columns);
QN_DECLARE_KERNEL(list_columns);

QN_KERNEL_3D(count_columns, k, z, y, x) {
    const qn_span sx = fem_lattice_reach(&k->lattice, 0, x),
                  sy = fem_lattice_reach(&k->lattice, 1, y),
                  sz = fem_lattice_reach(&k->lattice, 2, z);
    qn_at(k->matrix.offsets, fem_lattice_index(&k->lattice, x, y, z)) =
        (sx.end - sx.begin) * (sy.end - sy.begin) * (sz.end - sz.begin);
}

QN_KERNEL_INLINE void list_block(const list_columns_args *k, int64_t entry, int64_t first,
                                 int64_t nx, int64_t ny, int64_t nz) {
    for (int64_t z = 0; z < nz; z++)
        for (int64_t y = 0; y < ny; y++)
            for (int64_t x = 0; x < nx; x++)
                qn_at(k->matrix.columns, entry++) =
                    (int32_t)(first + x + k->lattice.line * y + k->lattice.plane * z);
}

QN_KERNEL_3D(list_columns, k, z, y, x) {
    const qn_span sx = fem_lattice_reach(&k->lattice, 0, x),
                  sy = fem_lattice_reach(&k->lattice, 1, y),
                  sz = fem_lattice_reach(&k->lattice, 2, z);
    const int64_t nx = sx.end - sx.begin, ny = sy.end - sy.begin, nz = sz.end - sz.begin;
    const int64_t entry = qn_at(k->matrix.offsets, fem_lattice_index(&k->lattice, x, y, z));
    const int64_t first = fem_lattice_index(&k->lattice, sx.begin, sy.begin, sz.begin);
    if (nx == 3 && ny == 3 && nz == 3) {
        list_block(k, entry, first, 3, 3, 3); /* the usual row, which the compiler unrolls */
    } else {
        list_block(k, entry, first, nx, ny, nz);
    }
}

typedef struct {
    fem_mesh_spec spec;
    fem_line_basis basis;
    fem_node_lattice lattice;
    fem_problem_kind kind;
    int axis;
    qn_f64_2d stiffness, mass;
} assemble_bands_args;
QN_DECLARE_KERNEL(assemble_bands);

QN_KERNEL(assemble_bands, k, node) {
    const int order = k->spec.order, axis = k->axis;
    const int64_t first = k->lattice.used.lo[axis];
    const qn_span unknown = {k->lattice.unknown.lo[axis], k->lattice.unknown.hi[axis]};
    if (node < unknown.begin || node >= unknown.end) return;
    const qn_pack anywhere = qn_pack_of(0),
                  scale = fem_conductivity(k->kind, anywhere, anywhere, anywhere);
    const qn_span reach = fem_lattice_reach(&k->lattice, axis, node);
    for (int64_t start = reach.begin; start + 1 < reach.end; start += order) {
        const fem_line_element element =
            fem_element_line_matrices(&k->spec, &k->basis, axis, start / order);
        const int64_t a = node - start;
        for (int b = 0; b <= order; b++) {
            if (start + b < unknown.begin || start + b >= unknown.end) continue;
            qn_at(k->stiffness, order + b - a, node - first) +=
                qn_pack_lane(scale, 0) * element.stiffness.of[a][b];
            qn_at(k->mass, order + b - a, node - first) += element.mass.of[a][b];
        }
    }
}

#if QN_PASS_HOST

qn_status fem_csr_make_columns(qn_exec *exec, fem_sparse_matrix *matrix) {
    const qn_i64_1d counts = qn_view_range(matrix->offsets, 0, matrix->offsets.extent[0] - 1);
    int64_t entries = 0;
    QN_TRY(qn_offset_scan_i64(exec, counts.ro, matrix->offsets, &entries));
    return qn_view_create(exec, &matrix->columns, "matrix columns", QN_DEVICE | QN_UNINITIALIZED,
                          entries + FEM_CSR_SPARE);
}

static qn_status graph_from_lattice(const fem_node_space *space, fem_sparse_matrix *matrix) {
    qn_exec *exec = space->exec;
    const qn_shape rows = fem_box_shape(space->lattice.rows);
    QN_TRY(qn_launch(exec, count_columns, rows, .lattice = space->lattice, .matrix = *matrix));
    QN_TRY(fem_csr_make_columns(exec, matrix));
    return qn_launch(exec, list_columns, rows, .lattice = space->lattice, .matrix = *matrix);
}

qn_status fem_csr_create(const fem_node_space *space, fem_sparse_matrix *matrix) {
    qn_exec *exec = space->exec;
    QN_TRY(qn_view_create(exec, &matrix->offsets, "row offsets", QN_DEVICE, space->length + 1));
    return (space->fixture ? fem_graph_from_table : graph_from_lattice)(space, matrix);
}

qn_status fem_bands_create(const fem_node_space *space, fem_problem_kind kind,
                           fem_axis_bands *bands) {
    const fem_node_lattice *lattice = &space->lattice;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t width = 2 * lattice->order + 1;
        const int64_t nodes =
            qn_round_up(qn_box_length(lattice->used, axis) + QN_MAX_PACK, QN_MAX_PACK);
        qn_f64_2d *stiffness = &bands->stiffness[axis], *mass = &bands->mass[axis];
        QN_TRY(qn_view_create(space->exec, stiffness, "stiffness band", QN_DEVICE, width, nodes));
        QN_TRY(qn_view_create(space->exec, mass, "mass band", QN_DEVICE, width, nodes));
        QN_TRY(qn_launch(space->exec, assemble_bands,
                         qn_range(lattice->used.lo[axis], lattice->used.hi[axis]),
                         .spec = space->layout.spec, .basis = fem_basis_of_order(lattice->order),
                         .lattice = *lattice, .kind = kind, .axis = axis, .stiffness = *stiffness,
                         .mass = *mass));
    }
    return QN_OK;
}

#endif
