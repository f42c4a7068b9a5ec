#include "trial.h"

#include <stdlib.h>

enum { MARGIN = 40 };

static qn_gemm_strides strides_for(const qn_exec *exec, const qn_gemm *gemm, placement where,
                                   int64_t rows, int64_t columns) {
    const int64_t lines = where.transposed ? columns : rows;
    const int64_t length = (where.transposed ? rows : columns) + where.padding;
    qn_gemm_strides strides = qn_gemm_right(lines, length);
    switch (where.arrangement) {
    case LEFT: strides = qn_gemm_left(gemm->batch + where.padding, lines); break;
    case INTERLEAVED:
        strides = qn_gemm_interleaved(qn_gemm_best_pack(exec, gemm->precision), lines, length);
        break;
    case ODD_PACKS: strides = qn_gemm_interleaved(3, lines, length); break;
    case SCATTERED: strides = (qn_gemm_strides){2 * length, 2 * length * gemm->batch, 2, 1}; break;
    case SHARED: strides.batch = 0; break;
    default: strides.batch += where.padding;
    }
    return where.transposed ? qn_gemm_transposed(strides) : strides;
}

static void copy_array(const trial *of, const trial_array *array, bool to_device) {
    const bool single = of->gemm.precision == QN_GEMM_SINGLE;
    const int64_t bytes = array->size * qn_gemm_element_bytes(of->gemm.precision);
    float *floats = malloc(array->size * sizeof(float));
    void *host = single ? (void *)floats : (void *)array->host;
    if (to_device) {
        for (int64_t i = 0; i < array->size; i++) floats[i] = (float)array->host[i];
        assert_ok(qn_copy_bytes(of->exec, array->device, QN_DEVICE, host, QN_HOST, bytes));
    } else {
        assert_ok(qn_copy_bytes(of->exec, host, QN_HOST, array->device, QN_DEVICE, bytes));
        for (int64_t i = 0; single && i < array->size; i++) array->host[i] = floats[i];
    }
    free(floats);
}

static void fill(const trial *of, double *first, qn_gemm_strides strides, int64_t rows,
                 int64_t columns, entry_kind entries, uint32_t purpose) {
    qn_random random = qn_random_start(qn_random_key_for(1, purpose, 0), 0);
    for (int64_t p = 0; p < of->gemm.batch; p++)
        for (int64_t i = 0; i < rows; i++)
            for (int64_t j = 0; j < columns; j++)
                first[qn_gemm_offset(strides, p, i, j)] =
                    entries == REALS
                        ? qn_gemm_rounded(of->gemm.precision, 2 * qn_random_uniform(&random) - 1)
                        : (double)qn_random_below(&random, 15) - 7;
}

static void *create_array(const trial *of, trial_array *array, qn_gemm_strides strides,
                          int64_t rows, int64_t columns, entry_kind entries, uint32_t purpose) {
    const int64_t element_bytes = qn_gemm_element_bytes(of->gemm.precision);
    /* A and B have no margin, so that a sanitizer sees a read past their ends. */
    array->size = array->shift + qn_gemm_span(strides, of->gemm.batch, rows, columns) +
                  (array == &of->c ? MARGIN : 0);
    array->host = malloc(array->size * sizeof(double));
    for (int64_t i = 0; i < array->size; i++) array->host[i] = NAN;
    if ((array == &of->c ? of->gemm.beta : of->gemm.alpha) != 0)
        fill(of, array->host + array->shift, strides, rows, columns, entries, purpose);
    assert_ok(
        qn_alloc(of->exec, "operand", QN_DEVICE, array->size * element_bytes, &array->device));
    copy_array(of, array, true);
    return (char *)array->device + array->shift * element_bytes;
}

trial trial_create(qn_exec *exec, qn_gemm gemm, const placement where[3], entry_kind entries) {
    gemm.a_strides = strides_for(exec, &gemm, where[0], gemm.m, gemm.k);
    gemm.b_strides = strides_for(exec, &gemm, where[1], gemm.k, gemm.n);
    gemm.c_strides = strides_for(exec, &gemm, where[2], gemm.m, gemm.n);
    trial made = {exec,
                  gemm,
                  {.shift = where[0].shift},
                  {.shift = where[1].shift},
                  {.shift = where[2].shift}};
    made.gemm.a = create_array(&made, &made.a, gemm.a_strides, gemm.m, gemm.k, entries, 0);
    made.gemm.b = create_array(&made, &made.b, gemm.b_strides, gemm.k, gemm.n, entries, 1);
    made.gemm.c = create_array(&made, &made.c, gemm.c_strides, gemm.m, gemm.n, entries, 2);
    return made;
}

void trial_free(trial *of) {
    trial_array *arrays[] = {&of->a, &of->b, &of->c};
    for (int i = 0; i < QN_COUNT_OF(arrays); i++) {
        free(arrays[i]->host);
        qn_free(of->exec, arrays[i]->device);
    }
}

void trial_send_c(const trial *of) {
    copy_array(of, &of->c, true);
}

void trial_fetch_c(const trial *of) {
    copy_array(of, &of->c, false);
}

double *trial_c(const trial *of, int64_t matrix, int64_t i, int64_t j) {
    return of->c.host + of->c.shift + qn_gemm_offset(of->gemm.c_strides, matrix, i, j);
}

void trial_multiply_on_host(const trial *of) {
    const qn_gemm *g = &of->gemm;
    for (int64_t p = 0; p < g->batch; p++)
        for (int64_t i = 0; i < g->m; i++)
            for (int64_t j = 0; j < g->n; j++) {
                const int64_t a = of->a.shift + qn_gemm_offset(g->a_strides, p, i, 0);
                const int64_t b = of->b.shift + qn_gemm_offset(g->b_strides, p, 0, j);
                double sum = 0, *c = trial_c(of, p, i, j);
                for (int64_t l = 0; g->alpha != 0 && l < g->k; l++)
                    sum += of->a.host[a + l * g->a_strides.column] *
                           of->b.host[b + l * g->b_strides.row];
                *c = g->alpha * sum + (g->beta == 0 ? 0 : g->beta * *c);
            }
}
