#include "mesh/layout.h"

#include <stdlib.h>

static qn_status allocate(const fem_mesh_spec *spec, int rank, int ranks, fem_mesh_layout *layout) {
    qn_box *boxes = calloc(2 * (size_t)ranks, sizeof *boxes);
    if (!boxes) return qn_fail(QN_SYSTEM_FAILED, "out of memory for the boxes of %d ranks", ranks);
    *layout = (fem_mesh_layout){
        .spec = *spec, .rank = rank, .ranks = ranks, .owned = boxes, .used = boxes + ranks};
    return QN_OK;
}

/* `share` is a box of vertices or of elements, as the decomposition says. */
static void assign(fem_mesh_layout *layout, int rank, qn_box share) {
    const fem_mesh_spec *spec = &layout->spec;
    qn_box vertices = share, elements = share;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t count = spec->elements[axis], order = spec->order;
        if (spec->decompose == FEM_DECOMPOSE_ELEM) {
            vertices.hi[axis] += share.hi[axis] == count;
        } else {
            elements.lo[axis] = QN_MAX(share.lo[axis] - 1, 0);
            elements.hi[axis] = QN_MIN(share.hi[axis], count);
        }
        layout->owned[rank].lo[axis] = order * vertices.lo[axis];
        layout->owned[rank].hi[axis] = QN_MIN(order * vertices.hi[axis], order * count + 1);
        layout->used[rank].lo[axis] = order * elements.lo[axis];
        layout->used[rank].hi[axis] = order * elements.hi[axis] + 1;
    }
    if (rank == layout->rank) layout->elements = elements;
}

qn_status fem_layout_create(const fem_mesh_spec *spec, int rank, int ranks,
                            fem_mesh_layout *layout) {
    const int64_t *count = spec->elements, extra = spec->decompose == FEM_DECOMPOSE_NODE;
    const qn_box whole = qn_box_of_size(count[0] + extra, count[1] + extra, count[2] + extra);
    qn_partition partition = {0};
    QN_TRY(qn_partition_recursive(whole, ranks, &partition));
    const qn_status status = allocate(spec, rank, ranks, layout);
    for (int r = 0; status == QN_OK && r < ranks; r++) assign(layout, r, partition.box[r]);
    qn_partition_free(&partition);
    return status;
}

qn_status fem_layout_coarsen(const fem_mesh_layout *fine, const int64_t elements[3],
                             fem_mesh_layout *coarse) {
    fem_mesh_spec spec = fine->spec;
    spec.order = 1;
    spec.decompose = FEM_DECOMPOSE_NODE;
    for (int axis = 0; axis < 3; axis++) spec.elements[axis] = elements[axis];
    QN_TRY(allocate(&spec, fine->rank, fine->ranks, coarse));
    for (int r = 0; r < fine->ranks; r++) {
        qn_box share = fine->owned[r];
        for (int axis = 0; axis < 3; axis++) {
            const int64_t intervals = fem_mesh_intervals(&fine->spec, axis);
            share.lo[axis] = qn_ceil_div(share.lo[axis] * elements[axis], intervals);
            share.hi[axis] = qn_ceil_div(share.hi[axis] * elements[axis], intervals);
        }
        assign(coarse, r, share);
    }
    return QN_OK;
}

void fem_layout_free(fem_mesh_layout *layout) {
    free(layout->owned);
    *layout = (fem_mesh_layout){0};
}

qn_box fem_layout_owned_elements(const fem_mesh_layout *layout) {
    qn_box box = fem_layout_owned(layout);
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] /= layout->spec.order;
        box.hi[axis] /= layout->spec.order;
    }
    return qn_box_intersection(box, layout->elements);
}

void fem_box_shell(qn_box outer, qn_box inner, qn_box shell[FEM_SHELL_BOXES]) {
    inner = qn_box_intersection(outer, inner);
    for (int s = 0; s < FEM_SHELL_BOXES; s++) shell[s] = qn_box_of_size(0, 0, 0);
    if (qn_box_volume(inner) == 0) {
        shell[0] = outer;
        return;
    }
    /* Peeling z first keeps the lines along x as long as they can be. */
    for (int axis = 2; axis >= 0; axis--, shell += 2) {
        shell[0] = shell[1] = outer;
        shell[0].hi[axis] = outer.lo[axis] = inner.lo[axis];
        shell[1].lo[axis] = outer.hi[axis] = inner.hi[axis];
    }
}
