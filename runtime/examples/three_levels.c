/* Teams, threads and lanes: a team takes a plane of data[i][j][l], a thread a row, and a lane an
 * element. They count the neighbouring rows that hold equally many multiples of 4. */
#include "examples.h"

enum { ROWS = 64, COLUMNS = 128, LANES = 16 };

typedef struct {
    qn_const_i32_3d data;
    qn_i64_1d total; /* one element */
} count_equal_rows_args;
QN_DECLARE_KERNEL(count_equal_rows);

QN_TEAM_KERNEL(count_equal_rows, k, team) {
    const int64_t i = team->league_rank, rows = k->data.extent[1], columns = k->data.extent[2];
    int32_t *multiples = qn_team_scratch(team, int32_t, rows);
    QN_TEAM_FOR(team, j, 0, rows) {
        int32_t count = 0;
        QN_VECTOR_SUM_FOR(team, l, 0, columns, count) {
            count += qn_at(k->data, i, j, l) % 4 == 0;
        }
        qn_vector_reduce(team, qn_sum_i32, &count);
        QN_ONCE_PER_THREAD(team) {
            multiples[j] = count;
        }
    }
    qn_team_barrier(team);

    int64_t equal = 0;
    QN_TEAM_FOR(team, j, 1, rows) {
        equal += multiples[j] == multiples[j - 1];
    }
    qn_team_reduce(team, qn_sum_i64, &equal);
    QN_ONCE_PER_TEAM(team) {
        qn_atomic_add(&qn_at(k->total, 0), equal);
    }
}

/* Rows 2m and 2m + 1 of plane i have the same count, unless m is i modulo ROWS. */
QN_INLINE int64_t multiples_in_row(int64_t i, int64_t j) {
    return j / 2 * 2 + (j % 2 == 1 && j / 2 == i % ROWS);
}

typedef struct {
    qn_i32_3d data;
} fill_planes_args;
QN_DECLARE_KERNEL(fill_planes);

QN_SIMD_KERNEL_3D(fill_planes, k, i, j, l) {
    const bool multiple = (37 * l + i) % COLUMNS < multiples_in_row(i, j);
    qn_at(k->data, i, j, l) = (int32_t)(4 * l + (multiple ? 0 : 1 + l % 2));
}

#if QN_PASS_HOST
qn_status three_levels_example(qn_exec *exec, int64_t n, example_result *result) {
    const int64_t planes = qn_ceil_div(n, (int64_t)ROWS * COLUMNS);
    qn_i32_3d data;
    qn_i64_1d total;
    QN_TRY(qn_view_create(exec, &data, "data", QN_UNINITIALIZED, planes, ROWS, COLUMNS));
    QN_TRY(qn_view_create(exec, &total, "total", QN_DEVICE, 1));
    QN_TRY(qn_launch(exec, fill_planes, qn_range_3d(planes, ROWS, COLUMNS), .data = data));

    const qn_shape league = qn_league(planes, 0, LANES, qn_scratch_bytes(int32_t, ROWS));
    QN_TRY(start_clock(exec, result));
    QN_TRY(qn_launch(exec, count_equal_rows, league, .data = data.ro, .total = total));
    QN_TRY(stop_clock(exec, result));

    int64_t found, expected = 0;
    QN_TRY(qn_copy_bytes(exec, &found, QN_HOST, total.data, QN_DEVICE, sizeof found));
    for (int64_t i = 0; i < planes; i++) expected += ROWS / 2 - (i % ROWS < ROWS / 2);
    result->items = qn_view_size(data);
    result->errors = found != expected;
    qn_view_free(exec, &data);
    qn_view_free(exec, &total);
    return QN_OK;
}
#endif
