#include "input.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>

static const char *const dataset_of[GEMM_OPERANDS] = {"/A", "/B", "/C"};

typedef struct {
    int64_t count, rows, columns; /* of the matrices as the product uses them */
    char text[128];               /* as "/A [10, 3, 4] transposed" */
} dataset_shape;

static qn_status read_shape(const qn_file *file, int which, bool transposed, gemm_input *input,
                            dataset_shape *shape) {
    qn_stored_matrices *stored = &input->operand[which];
    QN_TRY(qn_matrices_find(file, dataset_of[which], stored));
    const int64_t rows = stored->rows, columns = stored->columns;
    *shape = (dataset_shape){.count = stored->count,
                             .rows = transposed ? columns : rows,
                             .columns = transposed ? rows : columns};
    char count[32] = "";
    if (stored->is_batch) snprintf(count, sizeof count, "%" PRId64 ", ", shape->count);
    snprintf(shape->text, sizeof shape->text, "%s [%s%" PRId64 ", %" PRId64 "]%s",
             dataset_of[which], count, rows, columns, transposed ? " transposed" : "");
    if ((uint64_t)shape->count > GEMM_LARGEST_BATCH || (uint64_t)rows > GEMM_LARGEST_EXTENT ||
        (uint64_t)columns > GEMM_LARGEST_EXTENT)
        return qn_fail(QN_BAD_INPUT,
                       "%s: %s is beyond the limits of 2^48 matrices and 2^31 - 1 rows or columns",
                       qn_file_path(file), shape->text);
    return QN_OK;
}

static qn_status check_c(const qn_file *file, const gemm_settings *settings, gemm_input *input) {
    if (!qn_file_has(file, dataset_of[GEMM_OPERAND_C])) return QN_OK;
    dataset_shape c;
    QN_TRY(read_shape(file, GEMM_OPERAND_C, false, input, &c));
    if (c.count == settings->batch && c.rows == settings->m && c.columns == settings->n)
        return QN_OK;
    return qn_fail(QN_BAD_INPUT,
                   "%s: %s does not fit the product of /A and /B, which is [%" PRId64 ", %" PRId64
                   ", %" PRId64 "]",
                   qn_file_path(file), c.text, settings->batch, settings->m, settings->n);
}

qn_status gemm_input_find(const qn_file *file, gemm_settings *settings, gemm_input *input) {
    *input = (gemm_input){0};
    dataset_shape shape[2];
    for (int which = GEMM_OPERAND_A; which <= GEMM_OPERAND_B; which++)
        QN_TRY(read_shape(file, which, settings->transposed[which], input, &shape[which]));
    const dataset_shape *a = &shape[GEMM_OPERAND_A], *b = &shape[GEMM_OPERAND_B];
    if (a->columns != b->rows)
        return qn_fail(QN_BAD_INPUT,
                       "%s: %s has %" PRId64 " columns, but %s has %" PRId64
                       " rows; check the shapes, transa and transb",
                       qn_file_path(file), a->text, a->columns, b->text, b->rows);
    if (a->count != b->count && a->count != 1 && b->count != 1)
        return qn_fail(QN_BAD_INPUT,
                       "%s: %s and %s differ in batch size; they must agree, or one must be 1",
                       qn_file_path(file), a->text, b->text);
    settings->batch = a->count == 1 ? b->count : a->count;
    settings->m = a->rows;
    settings->n = b->columns;
    settings->k = a->columns;
    for (int which = GEMM_OPERAND_A; which <= GEMM_OPERAND_B; which++) {
        if (settings->stride[which] == 0 && shape[which].count > 1)
            return qn_fail(QN_BAD_INPUT, "%s: stride 0 shares one matrix, but there are more in %s",
                           qn_file_path(file), shape[which].text);
        if (shape[which].count < settings->batch) settings->stride[which] = 0;
    }
    return check_c(file, settings, input);
}

double gemm_input_bytes(const gemm_input *input) {
    int64_t most = 0;
    for (int which = 0; which < GEMM_OPERANDS; which++)
        most = QN_MAX(most, input->operand[which].buffer_bytes);
    return (double)most;
}

qn_status gemm_input_read(qn_app *app, const gemm_input *input, int which,
                          const gemm_operand *operand, qn_gemm_precision precision,
                          qn_f64_1d values) {
    if (!input->operand[which].file) return qn_view_fill(app->exec, values, 0);
    qn_f64_3d to;
    QN_TRY(qn_view_wrap(app->exec, &to, "incoming", QN_DEVICE, values.data, operand->count,
                        operand->rows, operand->columns));
    return qn_matrices_read(app, &input->operand[which], operand->first, 0, to,
                            precision == QN_GEMM_SINGLE ? FLT_MAX : DBL_MAX);
}
