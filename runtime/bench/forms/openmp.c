/* The native variant on the CPU: the loops that one would write without Quern. */
#include "bench/measurements/streams.h"

static qn_status copy(trial *t) {
    double *restrict a = t->a.data;
    const double *restrict b = t->b.data;
    const int64_t n = t->n;
#pragma omp parallel for simd num_threads(qn_exec_threads(t->exec))
    for (int64_t i = 0; i < n; i++) a[i] = b[i];
    return QN_OK;
}

static qn_status triad(trial *t) {
    double *restrict a = t->a.data;
    const double *restrict b = t->b.data, *restrict c = t->c.data;
    const int64_t n = t->n;
#pragma omp parallel for simd num_threads(qn_exec_threads(t->exec))
    for (int64_t i = 0; i < n; i++) a[i] = b[i] + STREAM_SCALE * c[i];
    return QN_OK;
}

static qn_status axpy(trial *t) {
    double *restrict a = t->a.data;
    const double *restrict b = t->b.data;
    const int64_t n = t->n;
#pragma omp parallel for simd num_threads(qn_exec_threads(t->exec))
    for (int64_t i = 0; i < n; i++) a[i] += STREAM_SCALE * b[i];
    return QN_OK;
}

static qn_status dot(trial *t) {
    const double *restrict b = t->b.data, *restrict c = t->c.data;
    const int64_t n = t->b.extent[0];
    double sum = 0;
#pragma omp parallel for simd reduction(+ : sum) num_threads(qn_exec_threads(t->exec))
    for (int64_t i = 0; i < n; i++) sum += b[i] * c[i];
    t->sum = sum;
    return QN_OK;
}

static qn_status launch(trial *t) {
#pragma omp parallel num_threads(qn_exec_threads(t->exec))
    __asm__ volatile(""); /* or the compiler would drop the region */
    return QN_OK;
}

static qn_status gather(trial *t) {
    double *restrict dest = t->gather.dest.data;
    const double *restrict source = t->gather.source.data;
    const int32_t *restrict index = t->gather.index.data;
    const int64_t rows = t->gather.index.extent[0], columns = t->gather.index.extent[1];
    const double weight = 0.5 * (double)(rows - columns);
#pragma omp parallel for num_threads(qn_exec_threads(t->exec))
    for (int64_t i = 0; i < rows; i++) {
        double sum = 0;
        for (int64_t j = 0; j < columns; j++) {
            const double v = source[index[i * columns + j]];
            sum += v * v + weight * v;
        }
        dest[i] += sum;
    }
    return QN_OK;
}

static qn_status row_gather(trial *t) {
    double *restrict out = t->row_gather.out.data;
    const double *restrict table = t->row_gather.table.data;
    const int32_t *restrict ids = t->row_gather.ids.data;
    const int64_t rows = t->row_gather.out.extent[0], columns = t->row_gather.out.extent[1];
#pragma omp parallel for num_threads(qn_exec_threads(t->exec))
    for (int64_t c = 0; c < rows; c++) {
        const double *row = table + ids[c] * columns;
#pragma omp simd
        for (int64_t i = 0; i < columns; i++) out[c * columns + i] = row[i];
    }
    return QN_OK;
}

const form openmp_forms[] = {{"copy", copy},
                             {"triad", triad},
                             {"axpy", axpy},
                             {"dot", dot},
                             {"launch", launch},
                             {"reduce_latency", dot},
                             {"gather", gather},
                             {"gather_read_only", gather},
                             {"row_gather", row_gather},
                             {0}};
