#include "matrices.h"

#include <quern/quern.h>
#include <quern/random.h>

enum { STRIP_ROWS = 512, STRIP_LANES = 32 };
enum { FOR_ENTRIES, FOR_SIGNS, FOR_FREQUENCIES, FOR_ROTATION };

typedef struct {
    qn_f64_2d a;
    int64_t first_row, rows, block;
    qn_random_key key, frequency_key;
    double parameter;
} entries_args;

/* Each is launched over (columns, this rank's rows). */
typedef entries_args random_entries_args, cosine_entries_args, lauchli_entries_args,
    krylov_entries_args;
QN_DECLARE_KERNEL(random_entries);
QN_DECLARE_KERNEL(cosine_entries);
QN_DECLARE_KERNEL(lauchli_entries);
QN_DECLARE_KERNEL(krylov_entries);

typedef struct {
    qn_const_f64_2d u, weights;
    qn_f64_2d a;
} mix_columns_args;
QN_DECLARE_KERNEL(mix_columns);

typedef struct {
    qn_const_f64_2d from;
    qn_f64_2d to;
    int64_t first_row;
    double least, step;
} weigh_rows_args;
QN_DECLARE_KERNEL(weigh_rows);

/* In (-1, 1). */
QN_INLINE double random_entry(qn_random_key key, int64_t row, int64_t col) {
    return 2 * qn_uniform_of_u64(qn_random_block_at(key, (uint64_t)row, (uint32_t)col).first) - 1;
}

QN_SIMD_KERNEL_2D(random_entries, k, j, i) {
    k->a.data[j * k->a.stride[1] + i] = random_entry(k->key, k->first_row + i, j);
}

/* Columns of the discrete cosine transform, with a random sign for each row. They are orthonormal
 * without any sum over the rows. Column j takes one of its own `block` frequencies. */
QN_SIMD_KERNEL_2D(cosine_entries, k, j, i) {
    const int64_t row = k->first_row + i;
    const uint64_t bits = qn_random_block_at(k->frequency_key, (uint64_t)j, 0).first;
    const double frequency =
        qn_f64_of_u52((uint64_t)(j * k->block) + qn_below_of_u64(bits, (uint32_t)k->block));
    const double period = 4 * qn_f64_of_u52((uint64_t)k->rows), per_period = 1 / period;
    const double phase = qn_f64_of_u52((uint64_t)(2 * row + 1)) * frequency;
    const double rounder = 0x1.8p52, periods = fma(phase, per_period, rounder) - rounder;
    const double cosine = qn_direction_of_turns(fma(-periods, period, phase) * per_period).cos;
    const double entry = k->parameter * (frequency == 0 ? 0.7071067811865476 : cosine);
    k->a.data[j * k->a.stride[1] + i] = entry * copysign(1.0, random_entry(k->key, row, 0));
}

/* A = U W. Each team takes a strip of rows that stays in its cache. */
QN_TEAM_KERNEL(mix_columns, k, team) {
    const int64_t first = team->league_rank * STRIP_ROWS;
    const int64_t rows = QN_MIN(k->a.extent[0] - first, (int64_t)STRIP_ROWS);
    for (int64_t j = 0; j < k->a.extent[1]; j++) {
        double *QN_RESTRICT sum = &qn_at(k->a, first, j);
        QN_TEAM_VECTOR_FOR(team, i, 0, rows) sum[i] = 0;
        for (int64_t l = 0; l < k->u.extent[1]; l++) {
            const double *column = &qn_at(k->u, first, l), weight = qn_at(k->weights, l, j);
            QN_TEAM_VECTOR_FOR(team, i, 0, rows) sum[i] = fma(weight, column[i], sum[i]);
        }
    }
}

QN_KERNEL_2D(lauchli_entries, k, j, i) {
    const int64_t row = k->first_row + i;
    qn_at(k->a, i, j) = row == 0 ? 1 : row == j + 1 ? k->parameter : 0;
}

QN_KERNEL_2D(krylov_entries, k, j, i) {
    const int64_t row = k->first_row + i, power = (uint32_t)j % (uint32_t)k->block;
    const double eigenvalue = fma((double)row, k->parameter, 0.1);
    double entry = random_entry(k->key, row, j - power);
    for (int64_t p = 0; p < power; p++) entry *= eigenvalue;
    qn_at(k->a, i, j) = entry;
}

QN_SIMD_KERNEL_2D(weigh_rows, k, j, i) {
    const double weight = fma(qn_f64_of_u52((uint64_t)(k->first_row + i)), k->step, k->least);
    k->to.data[j * k->to.stride[1] + i] = weight * k->from.data[j * k->from.stride[1] + i];
}

#if QN_PASS_HOST
/* Multiplies the rows of v from `first` on by the reflection in a random direction. */
static void reflect_randomly(qn_f64_2d v, int64_t first, qn_random random, double *direction) {
    const int64_t n = v.extent[0];
    double square = 0;
    for (int64_t j = first; j < n; j++) {
        direction[j] = qn_random_normal(&random);
        square = fma(direction[j], direction[j], square);
    }
    double *projection = direction + n;
    for (int64_t j = first; j < n; j++) projection[j] = 0;
    for (int64_t i = first; i < n; i++)
        for (int64_t j = first; j < n; j++)
            projection[j] = fma(direction[i], v.data[i * n + j], projection[j]);
    for (int64_t i = first; i < n; i++) {
        const double weight = -2 * direction[i] / square;
        for (int64_t j = first; j < n; j++)
            v.data[i * n + j] = fma(weight, projection[j], v.data[i * n + j]);
    }
}

/* S V', for a random orthogonal V and singular values from 1 down to 1 / condition. The two rows
 * after it are workspace. */
static void fill_weights(const gs_matrix_recipe *recipe, qn_f64_2d weights) {
    const int64_t n = recipe->cols;
    const qn_random_key key = qn_random_key_for(recipe->seed, FOR_ROTATION, 0);
    weights.extent[0] = n;
    for (int64_t i = n - 1; i >= 0; i--) {
        qn_at(weights, i, i) = 1;
        reflect_randomly(weights, i, qn_random_start(key, (uint64_t)i), weights.data + n * n);
    }
    for (int64_t i = 1; i < n; i++) {
        const double singular_value = pow(recipe->condition, -(double)i / (double)(n - 1));
        for (int64_t j = 0; j < n; j++) qn_at(weights, i, j) *= singular_value;
    }
}

static qn_status generate_prescribed(qn_exec *exec, const gs_matrix_recipe *recipe,
                                     entries_args entries, qn_f64_2d u) {
    enum { FREQUENCIES = 4096 };
    const int64_t n = recipe->cols;
    const qn_f64_2d a = entries.a;
    entries.a = u;
    entries.key = qn_random_key_for(recipe->seed, FOR_SIGNS, 0);
    entries.frequency_key = qn_random_key_for(recipe->seed, FOR_FREQUENCIES, 0);
    entries.block = QN_MAX(1, QN_MIN(recipe->rows, FREQUENCIES) / n);
    entries.parameter = sqrt(2 / (double)recipe->rows);
    QN_TRY(qn_launch_with(exec, cosine_entries, qn_range_2d(n, u.extent[0]), entries));

    qn_f64_2d on_host, weights = {0};
    QN_TRY(qn_view_create(exec, &on_host, "weights", QN_HOST, n + 2, n));
    fill_weights(recipe, on_host);
    qn_status status = qn_view_mirror_copy(exec, &weights, on_host, QN_DEVICE);
    const qn_shape strips = qn_league(qn_ceil_div(a.extent[0], STRIP_ROWS), 0, STRIP_LANES, 0);
    if (status == QN_OK)
        status = qn_launch(exec, mix_columns, strips, .u = u.ro, .weights = weights.ro, .a = a);
    qn_view_free(exec, &weights);
    qn_view_free(exec, &on_host);
    return status;
}

qn_status gs_matrix_generate(qn_exec *exec, const gs_matrix_recipe *recipe, int64_t first_row,
                             qn_f64_2d a, qn_f64_2d spare) {
    const qn_shape shape = qn_range_2d(recipe->cols, a.extent[0]);
    entries_args entries = {.a = a,
                            .first_row = first_row,
                            .rows = recipe->rows,
                            .block = recipe->block,
                            .key = qn_random_key_for(recipe->seed, FOR_ENTRIES, 0)};
    switch (recipe->kind) {
    case GS_MATRIX_PRESCRIBED: return generate_prescribed(exec, recipe, entries, spare);
    case GS_MATRIX_LAUCHLI:
        entries.parameter = sqrt((double)recipe->cols) / recipe->condition;
        return qn_launch_with(exec, lauchli_entries, shape, entries);
    case GS_MATRIX_KRYLOV:
        entries.parameter = 0.9 / (double)QN_MAX(1, recipe->rows - 1);
        return qn_launch_with(exec, krylov_entries, shape, entries);
    default: return qn_launch_with(exec, random_entries, shape, entries);
    }
}

qn_status gs_matrix_weigh_rows(qn_exec *exec, double least, double step, int64_t first_row,
                               qn_const_f64_2d from, qn_f64_2d to) {
    return qn_launch(exec, weigh_rows, qn_range_2d(to.extent[1], to.extent[0]), .from = from,
                     .to = to, .first_row = first_row, .least = least, .step = step);
}
#endif
