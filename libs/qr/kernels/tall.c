#include "tall.h"

QN_SIMD_REDUCE_KERNEL(qr_dot, k, i, sum, qn_sum_f64) {
    *sum += k->x[i] * k->y[i];
}

QN_SIMD_KERNEL(qr_scale, k, i) {
    k->x[i] *= k->alpha;
}

QN_SIMD_KERNEL(qr_axpy, k, i) {
    k->y[i] += k->alpha * k->x[i];
}

QN_SIMD_KERNEL(qr_copy, k, i) {
    k->y[i] = k->x[i];
}

/* In two levels, which keeps the chains of additions short. */
QN_TEAM_KERNEL(qr_add_partials, k, team) {
    enum { BLOCK = 256 };
    const int64_t entry = team->league_rank, parts = k->partials.extent[1];
    double total = 0;
    if (k->upper_of == 0 || entry / k->upper_of <= entry % k->upper_of) {
        QN_TEAM_FOR(team, block, 0, qn_ceil_div(parts, BLOCK)) {
            const double *part = &qn_at(k->partials, entry, block * BLOCK);
            const int64_t count = QN_MIN(parts - block * BLOCK, (int64_t)BLOCK);
            double sum = 0;
            QN_VECTOR_SUM_FOR(team, i, 0, count, sum) sum += part[i];
            total += sum;
        }
        qn_vector_reduce(team, qn_sum_f64, &total);
        qn_team_reduce(team, qn_sum_f64, &total);
    }
    QN_ONCE_PER_TEAM(team) qn_at(k->sums, entry) = total;
}

QN_TEAM_REDUCE_KERNEL(qr_residual, k, team, total, qr_squares) {
    const qr_strip strip = qr_take_strip(team, team->league_rank, 0, k->a.extent[0]);
    const int64_t threads_rows = qn_ceil_div(strip.rows, team->size);
    const int64_t begin = team->rank * threads_rows, end = QN_MIN(begin + threads_rows, strip.rows);
    for (int64_t j = 0; j < k->a.extent[1]; j++) {
        qr_strip_clear(team, strip);
        qr_strip_add(team, strip, k->q, j + 1, k->r, 0, j);
        qn_team_barrier(team);
        const double *a = &qn_at(k->a, strip.first, j);
        double error = 0, size = 0;
        QN_VECTOR_SUM_FOR(team, i, begin, end, error, size) {
            const double entry = k->scale * a[i];
            error += (entry - strip.sum[i]) * (entry - strip.sum[i]);
            size += entry * entry;
        }
        total->error += error;
        total->size += size;
        qn_team_barrier(team);
    }
}

/* Evenly spaced runs could alias with a periodic matrix, so each place is a hash of its number. */
QN_KERNEL_2D(qr_sample, k, j, run) {
    const int64_t number = k->first_run + run;
    uint64_t hash = (uint64_t)number * 0x9E3779B97F4A7C15U;
    hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15U;
    const int64_t place = number * k->step + (int64_t)((hash >> 32) % (uint64_t)k->step);
    for (int i = 0; i < QR_SAMPLE_RUN; i++) {
        const int64_t row = place * QR_SAMPLE_RUN + i - k->first_row;
        qn_at(k->sample, run * QR_SAMPLE_RUN + i, j) =
            row >= 0 && row < k->a.extent[0] ? qn_at(k->a, row, j) : 0;
    }
}
