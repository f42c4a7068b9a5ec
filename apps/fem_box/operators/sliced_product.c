/* The product of a sliced matrix. An iteration takes one row on a GPU, so that a warp has a slice,
 * and a whole slice on the CPU, in packs. */
#include <quern/cache.h>
#include <quern/kernel.h>

#include "operators/sparse.h"

enum {
    ROWS = QN_PASS_CUDA ? 1 : FEM_SLICE_ROWS,
    PACKS = ROWS / QN_PACK,
    IN_FLIGHT = QN_PASS_CUDA ? 9 : 1 /* entries; on a CPU, more would break up the stream */
};

typedef struct {
    fem_sparse_matrix matrix;
    fem_slice_set slices;
    qn_const_f64_1d in;
    qn_f64_1d out;
} sliced_product_args;
QN_DECLARE_REDUCE(sliced_product, qn_sum_f64);

QN_KERNEL_INLINE void add_shared_entries(const sliced_product_args *k, const fem_sparse_row *row,
                                         qn_pack *sums) {
    const double *values = k->matrix.values.data + row->value, *in = k->in.data + row->shift;
    const int32_t *columns = k->matrix.columns.data + row->column;
    QN_UNROLL(IN_FLIGHT)
    for (int entry = 0; entry < row->entries; entry++, values += FEM_SLICE_ROWS) {
        qn_prefetch_stream(values, FEM_SLICE_ROWS * sizeof *values);
        QN_UNROLL(16)
        for (int place = 0; place < ROWS; place += QN_PACK)
            sums[place / QN_PACK] +=
                qn_pack_load(values + place) * qn_pack_load(in + columns[entry] + place);
    }
}

/* The values of `in` may be scattered, and then need the cache for themselves. */
QN_KERNEL_INLINE void add_own_entries(const sliced_product_args *k, const fem_sparse_row *row,
                                      qn_pack *sums) {
    const double *values = k->matrix.values.data + row->value;
    const int32_t *columns = k->matrix.columns.data + row->column;
    QN_UNROLL(1)
    for (int entry = 0; entry < row->entries;
         entry++, values += FEM_SLICE_ROWS, columns += FEM_SLICE_ROWS) {
        qn_prefetch_stream(values, FEM_SLICE_ROWS * sizeof *values);
        qn_prefetch_stream(columns, FEM_SLICE_ROWS * sizeof *columns);
        QN_UNROLL(16)
        for (int place = 0; place < ROWS; place += QN_PACK)
            sums[place / QN_PACK] +=
                qn_pack_load_once(values + place) *
                qn_pack_gather(k->in.data, qn_pack_index_load_once(columns + place));
    }
}

QN_REDUCE_KERNEL(sliced_product, k, item, energy, qn_sum_f64) {
    const int64_t slice =
        fem_slice_of(&k->slices, (int64_t)((uint64_t)item * ROWS / FEM_SLICE_ROWS));
    const int place = (int)((uint64_t)item * ROWS % FEM_SLICE_ROWS);
    const fem_sparse_row row = fem_sliced_row(&k->matrix, slice, place);
    qn_pack sums[PACKS], dot = qn_pack_of(0);
    for (int p = 0; p < PACKS; p++) sums[p] = qn_pack_of(0);
    if (row.column_step == 1) {
        add_shared_entries(k, &row, sums);
    } else {
        add_own_entries(k, &row, sums);
    }
    QN_UNROLL(16)
    for (int p = 0; p < PACKS; p++) {
        const int64_t first = slice * FEM_SLICE_ROWS + place + (int64_t)p * QN_PACK;
        dot += sums[p] * qn_pack_load(&qn_at(k->in, first));
        qn_pack_store(&qn_at(k->out, first), sums[p]);
    }
    *energy += qn_pack_sum(dot);
}

#if QN_PASS_HOST

qn_status fem_sliced_product(qn_exec *exec, const fem_sparse_matrix *matrix, fem_slice_set slices,
                             qn_const_f64_1d in, qn_f64_1d out, double *energy) {
    const int64_t items =
        slices.count * (qn_exec_backend(exec) == QN_BACKEND_CUDA ? FEM_SLICE_ROWS : 1);
    return qn_reduce_device(exec, sliced_product, items, energy, .matrix = *matrix,
                            .slices = slices, .in = in, .out = out);
}

#endif
