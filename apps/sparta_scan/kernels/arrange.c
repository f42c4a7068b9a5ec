#include "kernels/arrange.h"

/* Rounding may put a new particle a hair outside the rank's box; its first flight mends that. */
QN_INLINE int32_t nearest_own_plane(const find_bins_args *k, int axis, int64_t i) {
    const int32_t plane = grid_plane(&k->grid, axis, qn_at(k->particles.x[axis], i));
    const int32_t first = k->grid.first[axis], last = first + k->grid.span[axis] - 1;
    return QN_MAX(first, QN_MIN(plane, last));
}

QN_INLINE void find_bin(const find_bins_args *k, int64_t i) {
    int32_t bin = grid_local_cell(&k->grid, nearest_own_plane(k, 0, i), nearest_own_plane(k, 1, i),
                                  nearest_own_plane(k, 2, i));
    if (k->groups > 1) {
        bin = bin * k->groups + qn_at(k->gas.species, qn_at(k->particles.species, i)).group;
    }
    qn_at(k->bin, i) = bin;
}

QN_SIMD_KERNEL(find_bins, k, i) {
    find_bin(k, i);
}

QN_KERNEL(find_listed_bins, k, n) {
    const int32_t i = qn_at(k->places, n);
    if (i < k->count) find_bin(&k->of, i);
}

/* Asks a CPU for the element that a later iteration will gather. */
QN_INLINE void fetch_ahead(QN_UNUSED const void *from, QN_UNUSED qn_const_i32_1d order,
                           QN_UNUSED int64_t n) {
#if !QN_PASS_CUDA
    enum { AHEAD = 96 };
    if (n + AHEAD < order.extent[0])
        __builtin_prefetch((const int64_t *)from + qn_at(order, n + AHEAD));
#endif
}

QN_KERNEL(gather_reals, k, n) {
    QN_STAY_SCALAR();
    fetch_ahead(k->from.data, k->order, n);
    qn_at(k->to, n) = qn_fetch(k->from, qn_at(k->order, n));
}

QN_KERNEL(gather_ids, k, n) {
    QN_STAY_SCALAR();
    fetch_ahead(k->from.data, k->order, n);
    qn_at(k->to, n) = qn_fetch(k->from, qn_at(k->order, n));
}

QN_KERNEL(gather_species, k, n) {
    QN_STAY_SCALAR();
    qn_at(k->to, n) = qn_fetch(k->from, qn_at(k->order, n));
}

QN_SIMD_KERNEL(count_up, k, n) {
    qn_at(k->order, n) = (int32_t)n;
}

QN_REDUCE_KERNEL(crossing_rate, k, n, rate, qn_sum_f64) {
    for (int axis = 0; axis < 3; axis++) {
        if (k->grid.cells[axis] == 1) continue;
        *rate += fabs(qn_at(k->particles.v[axis], n * k->stride)) * k->grid.per_length[axis];
    }
}

QN_KERNEL(find_particle_owners, k, i) {
    const particle_arrays *p = &k->particles;
    qn_at(k->owner, i) = qn_owner_of(k->cuts, grid_plane(&k->grid, 0, qn_at(p->x[0], i)),
                                     grid_plane(&k->grid, 1, qn_at(p->x[1], i)),
                                     grid_plane(&k->grid, 2, qn_at(p->x[2], i)));
}

QN_KERNEL(find_cell_owners, k, cell) {
    int32_t plane[3];
    grid_planes_of(&k->grid, (int32_t)cell, plane);
    qn_at(k->owner, cell) = qn_owner_of(k->cuts, plane[0], plane[1], plane[2]);
    qn_at(k->number, cell) = grid_number(&k->grid, plane);
}

QN_KERNEL(place_cells, k, row) {
    const int32_t *cells = k->grid.cells;
    int64_t plane[3];
    qn_box_cell(qn_box_of_size(cells[0], cells[1], cells[2]), qn_at(k->number, row), plane);
    const int32_t cell =
        grid_local_cell(&k->grid, (int32_t)plane[0], (int32_t)plane[1], (int32_t)plane[2]);
    for (int64_t column = 0; column < k->to.extent[1]; column++) {
        qn_at(k->to, cell, column) = qn_at(k->from, row, column);
    }
}
