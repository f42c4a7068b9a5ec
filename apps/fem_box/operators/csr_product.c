/* The product of a CSR matrix. A thread's lanes share each of its rows, so that they load together.
 * They leave their parts in scratch memory, and then each adds up and stores a row. On a GPU a warp
 * has a slice, whose rows its four threads take by turns; on the CPU a thread has a whole one. */
#include <quern/cache.h>
#include <quern/kernel.h>

#include "operators/sparse.h"
#include "operators/team_energies.h"

enum {
    LANES = 8,
    BATCH = 4, /* entries that a lane loads at once */
    SHARERS = QN_PASS_HOST ? 1 : FEM_SLICE_ROWS / LANES,
    TURNS = FEM_SLICE_ROWS / SHARERS,
    PITCH = QN_PASS_HOST ? 1 : LANES + 1 /* of a row's parts; odd, for a GPU's banks */
};

typedef struct {
    fem_sparse_matrix matrix;
    fem_slice_set slices;
    qn_const_f64_1d in;
    qn_f64_1d out, energies;
} csr_product_args;
QN_DECLARE_KERNEL(csr_product);

/* Of every `lanes`-th entry from `first` on, but not past `count` of them all. */
QN_KERNEL_INLINE double batch_sum(const csr_product_args *k, int64_t first, int lanes, int count) {
    int32_t column[BATCH];
    double value[BATCH], sum = 0;
    QN_UNROLL(4)
    for (int n = 0; n < BATCH; n++) {
        column[n] = n * lanes < count ? qn_fetch(k->matrix.columns, first + n * lanes) : 0;
        value[n] = n * lanes < count ? qn_fetch(k->matrix.values, first + n * lanes) : 0;
    }
    QN_UNROLL(4)
    for (int n = 0; n < BATCH; n++) sum += value[n] * qn_fetch(k->in, column[n]);
    return sum;
}

QN_KERNEL_INLINE double lane_sum(const csr_product_args *k, int64_t row, int lane, int lanes) {
    int64_t first = qn_fetch(k->matrix.offsets, row) + lane;
    int count = (int)(qn_fetch(k->matrix.offsets, row + 1) - first);
    double sum = 0;
    QN_UNROLL(1)
    for (; count + lane > BATCH * lanes; first += BATCH * lanes, count -= BATCH * lanes) {
        qn_prefetch_stream(k->matrix.values.data + first, BATCH * sizeof(double));
        qn_prefetch_stream(k->matrix.columns.data + first, BATCH * sizeof(int32_t));
        sum += batch_sum(k, first, lanes, BATCH * lanes);
    }
    return sum + batch_sum(k, first, lanes, count);
}

QN_KERNEL_INLINE double multiply_rows(const csr_product_args *k, const qn_team *team, int lanes,
                                      int top, double *parts) {
    QN_UNROLL(1)
    for (int turn = 0; turn < TURNS; turn++)
        parts[turn * PITCH + QN_LANE(team)] =
            lane_sum(k, top + turn * SHARERS, QN_LANE(team), lanes);
    qn_vector_barrier(team);
    double energy = 0;
    for (int turn = QN_LANE(team); turn < TURNS; turn += lanes) {
        const int row = top + turn * SHARERS;
        double sum = 0;
        for (int lane = 0; lane < lanes; lane++) sum += parts[turn * PITCH + lane];
        qn_at(k->out, row) = sum;
        energy += sum * qn_fetch(k->in, row);
    }
    return energy;
}

QN_TEAM_KERNEL(csr_product, k, team) {
    const int lanes = QN_PASS_CUDA ? LANES : QN_LANES(team), each = TURNS * PITCH;
    double *parts = qn_team_scratch(team, double, (int64_t)team->size *each), energy = 0;
    const uint64_t thread = (uint64_t)(team->league_rank * team->size + team->rank);
    const int64_t member = (int64_t)(thread / SHARERS);
    if (member < k->slices.count) {
        const int top =
            (int)fem_slice_of(&k->slices, member) * FEM_SLICE_ROWS + (int)(thread % SHARERS);
        energy = multiply_rows(k, team, lanes, top, &parts[(ptrdiff_t)team->rank * each]);
    }
    qn_vector_reduce(team, qn_sum_f64, &energy);
    fem_energies_store(&k->energies, team, energy);
}

#if QN_PASS_HOST

qn_status fem_csr_product(qn_exec *exec, const fem_sparse_matrix *matrix, fem_slice_set slices,
                          qn_const_f64_1d in, qn_f64_1d out, double *energy) {
    const int size = qn_exec_backend(exec) == QN_BACKEND_CUDA ? 32 : qn_team_size(exec, LANES);
    const int sharers = qn_exec_is_host(exec) ? 1 : FEM_SLICE_ROWS / LANES;
    const int64_t teams = qn_ceil_div(slices.count * sharers, size);
    const int64_t parts = (int64_t)size * FEM_SLICE_ROWS / sharers * (LANES + 1);
    qn_f64_1d energies;
    QN_TRY(fem_energies_borrow(exec, teams, &energies));
    QN_TRY(
        qn_launch(exec, csr_product, qn_league(teams, size, LANES, qn_scratch_bytes(double, parts)),
                  .matrix = *matrix, .slices = slices, .in = in, .out = out, .energies = energies));
    return fem_energies_add(exec, energies.ro, energy);
}

#endif
