#include "input.h"

#include "kernels.h"

#include <quern/file.h>

#include <inttypes.h>
#include <stdio.h>

static const char *const dataset_of[OPERANDS] = {"/A", "/B", "/C"};

typedef struct {
    int64_t count, rows, columns; /* of the matrices as the product uses them */
    char text[128];               /* as "/A [10, 3, 4] transposed" */
} dataset_shape;

static qn_status read_shape(const qn_file *file, int which, bool transposed, dataset_shape *shape) {
    qn_dims dims;
    QN_TRY(qn_file_dims(file, dataset_of[which], &dims));
    if (dims.rank != 2 && dims.rank != 3)
        return qn_fail(
            QN_BAD_INPUT,
            "%s: %s has %d dimension%s; it must be [batch, rows, columns] or [rows, columns]",
            qn_file_path(file), dataset_of[which], dims.rank, dims.rank == 1 ? "" : "s");
    const int64_t rows = dims.of[dims.rank - 2], columns = dims.of[dims.rank - 1];
    *shape = (dataset_shape){.count = dims.rank == 3 ? dims.of[0] : 1,
                             .rows = transposed ? columns : rows,
                             .columns = transposed ? rows : columns};
    char count[32] = "";
    if (dims.rank == 3) snprintf(count, sizeof count, "%" PRId64 ", ", shape->count);
    snprintf(shape->text, sizeof shape->text, "%s [%s%" PRId64 ", %" PRId64 "]%s",
             dataset_of[which], count, rows, columns, transposed ? " transposed" : "");
    if ((uint64_t)shape->count > LARGEST_BATCH || (uint64_t)rows > LARGEST_EXTENT ||
        (uint64_t)columns > LARGEST_EXTENT)
        return qn_fail(QN_BAD_INPUT,
                       "%s: %s is beyond the limits of 2^48 matrices and 2^31 - 1 rows or columns",
                       qn_file_path(file), shape->text);
    return QN_OK;
}

static qn_status check_c(const qn_file *file, const gemm_settings *settings) {
    if (!qn_file_has(file, dataset_of[OPERAND_C])) return QN_OK;
    dataset_shape c;
    QN_TRY(read_shape(file, OPERAND_C, false, &c));
    if (c.count == settings->batch && c.rows == settings->m && c.columns == settings->n)
        return QN_OK;
    return qn_fail(QN_BAD_INPUT,
                   "%s: %s does not fit the product of /A and /B, which is [%" PRId64 ", %" PRId64
                   ", %" PRId64 "]",
                   qn_file_path(file), c.text, settings->batch, settings->m, settings->n);
}

qn_status input_sizes(const qn_file *file, gemm_settings *settings) {
    dataset_shape shape[2];
    for (int which = OPERAND_A; which <= OPERAND_B; which++)
        QN_TRY(read_shape(file, which, settings->transposed[which], &shape[which]));
    const dataset_shape *a = &shape[OPERAND_A], *b = &shape[OPERAND_B];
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
    for (int which = OPERAND_A; which <= OPERAND_B; which++) {
        if (settings->stride[which] == 0 && shape[which].count > 1)
            return qn_fail(QN_BAD_INPUT, "%s: stride 0 shares one matrix, but there are more in %s",
                           qn_file_path(file), shape[which].text);
        if (shape[which].count < settings->batch) settings->stride[which] = 0;
    }
    return check_c(file, settings);
}

static qn_status read_values(const qn_file *file, int which, const gemm_operand *operand,
                             double *values) {
    const char *dataset = dataset_of[which];
    qn_dims dims;
    QN_TRY(qn_file_dims(file, dataset, &dims));
    if (dims.rank == 2) return qn_file_read(file, dataset, QN_F64, dims, values);
    return qn_file_read_rows(file, dataset, QN_F64, operand->first,
                             QN_DIMS(operand->count, operand->rows, operand->columns), values);
}

static qn_status require_finite(qn_exec *exec, const qn_file *file, int which,
                                const gemm_operand *operand, qn_gemm_precision precision,
                                qn_f64_1d values) {
    int64_t at = 0;
    QN_TRY(qn_reduce(exec, gemm_find_not_finite, values.extent[0], &at, .values = values.ro,
                     .precision = precision));
    if (at >= values.extent[0]) return QN_OK;
    const int64_t row = at / operand->columns;
    return qn_fail(
        QN_BAD_INPUT,
        "%s: entry [%" PRId64 ", %" PRId64 "] of matrix %" PRId64
        " in %s is not a finite number in %s precision, so the product cannot be checked",
        qn_file_path(file), row % operand->rows, at % operand->columns,
        operand->first + row / operand->rows, dataset_of[which], precision_names[precision]);
}

qn_status input_read(qn_exec *exec, const qn_file *file, int which, const gemm_operand *operand,
                     qn_gemm_precision precision, qn_f64_1d values) {
    if (values.extent[0] == 0) return QN_OK;
    if (!qn_file_has(file, dataset_of[which])) return qn_view_fill(exec, values, 0);
    qn_f64_1d on_host;
    QN_TRY(qn_view_mirror(exec, &on_host, values, QN_HOST));
    qn_status status = read_values(file, which, operand, on_host.data);
    if (status == QN_OK) status = qn_view_copy(exec, values, on_host);
    qn_view_free(exec, &on_host);
    QN_TRY(status);
    return require_finite(exec, file, which, operand, precision, values);
}
