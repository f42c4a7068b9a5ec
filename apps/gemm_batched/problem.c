#include "problem.h"

#include "input.h"
#include "kernels.h"
#include "residual.h"

#include <quern/file.h>

#include <inttypes.h>

static bool is_read(const gemm_settings *settings, int which) {
    const double factor = which == GEMM_OPERAND_C ? settings->beta : settings->alpha;
    return qn_gemm_rounded(settings->precision, factor) != 0;
}

static int64_t entries_of(const gemm_operand *operand) {
    return operand->count * (operand->rows * operand->columns);
}

static gemm_operand shape_operand(const gemm_settings *settings, int which, qn_span share) {
    const int64_t rows = which == GEMM_OPERAND_B ? settings->k : settings->m;
    const int64_t columns = which == GEMM_OPERAND_A ? settings->k : settings->n;
    const bool transposed = settings->transposed[which], shared = settings->stride[which] == 0;
    const int64_t count = share.end - share.begin;
    return (gemm_operand){.rows = transposed ? columns : rows,
                          .columns = transposed ? rows : columns,
                          .first = shared ? 0 : share.begin,
                          .count = shared ? QN_MIN(count, 1) : count};
}

/* The room that an operand takes: `matrices` of `size` elements, with lines of `leading`. */
typedef struct {
    int64_t pack, leading, size, matrices;
} operand_room;

static qn_status measure_operand(const gemm_problem *problem, const qn_exec *exec, int which,
                                 operand_room *room) {
    const gemm_settings *settings = &problem->settings;
    const gemm_operand *operand = &problem->operand[which];
    const int64_t leading = settings->leading[which], stride = settings->stride[which];
    const bool packed = settings->layout == GEMM_INTERLEAVED && stride != 0;
    const int64_t length = settings->layout == GEMM_LEFT ? operand->rows : operand->columns;
    const int64_t lines = settings->layout == GEMM_LEFT ? operand->columns : operand->rows;
    room->pack = packed ? qn_gemm_best_pack(exec, settings->precision) : 1;
    room->leading = leading == GEMM_AUTOMATIC ? length : leading;
    room->size = stride > 0 ? stride : lines * room->leading;
    room->matrices = qn_round_up(operand->count, room->pack);
    if (room->leading < length)
        return qn_fail(QN_BAD_INPUT,
                       "the leading dimension of %c is %" PRId64 "; it must be at least %" PRId64,
                       gemm_operand_name(which), leading, length);
    if (room->size < lines * room->leading)
        return qn_fail(QN_BAD_INPUT,
                       "the stride of %c is %" PRId64 "; it must be at least %" PRId64,
                       gemm_operand_name(which), stride, lines * room->leading);
    return QN_OK;
}

static qn_gemm_strides strides_in(const operand_room *room, gemm_layout layout, bool shared) {
    qn_gemm_strides strides = qn_gemm_interleaved(room->pack, 1, room->leading);
    strides.batch = room->pack * room->size;
    if (layout == GEMM_LEFT) strides = qn_gemm_left(QN_MAX(room->matrices, 1), room->leading);
    if (shared) strides.batch = 0;
    return strides;
}

/* Sizes stay doubles until this has passed, because their products may not fit 64 bits. */
static qn_status require_memory(qn_app *app, const gemm_problem *problem,
                                const operand_room room[GEMM_OPERANDS], double reading) {
    const gemm_settings *settings = &problem->settings;
    double stored = 0, incoming = 0;
    for (int which = 0; which < GEMM_OPERANDS; which++) {
        const gemm_operand *operand = &problem->operand[which];
        stored += (double)room[which].matrices * (double)room[which].size;
        incoming =
            fmax(incoming, (double)operand->count * (double)(operand->rows * operand->columns));
    }
    stored *= (double)qn_gemm_element_bytes(settings->precision);
    incoming *= sizeof(double);
    const bool mirrored = !qn_exec_is_host(app->exec) && app->fields;
    return qn_require_memory(app, "this batch",
                             stored + incoming + reading +
                                 gemm_residual_bytes(settings->n, settings->k),
                             reading + (mirrored ? incoming : 0));
}

static qn_status allocate(qn_app *app, gemm_problem *problem, double reading) {
    const gemm_settings *settings = &problem->settings;
    const qn_span share = qn_even_share(settings->batch, app->rank, app->ranks);
    operand_room room[GEMM_OPERANDS];
    for (int which = 0; which < GEMM_OPERANDS; which++) {
        problem->operand[which] = shape_operand(settings, which, share);
        QN_TRY(measure_operand(problem, app->exec, which, &room[which]));
    }
    QN_TRY(require_memory(app, problem, room, reading));

    int64_t incoming = 0;
    for (int which = 0; which < GEMM_OPERANDS; which++) {
        gemm_operand *operand = &problem->operand[which];
        const char label[] = {gemm_operand_name(which), '\0'};
        const int64_t elements = room[which].matrices * room[which].size;
        if (elements > 0)
            operand->strides =
                strides_in(&room[which], settings->layout, settings->stride[which] == 0);
        else
            operand->strides = qn_gemm_right(0, 0);
        incoming = QN_MAX(incoming, entries_of(operand));
        QN_TRY(qn_view_create(app->exec, &operand->storage, label, QN_DEVICE,
                              elements * qn_gemm_element_bytes(settings->precision)));
    }
    return qn_view_create(app->exec, &problem->incoming, "incoming", QN_UNINITIALIZED, incoming);
}

static qn_gemm_strides strides_in_product(const gemm_problem *problem, int which) {
    const qn_gemm_strides stored = problem->operand[which].strides;
    return problem->settings.transposed[which] ? qn_gemm_transposed(stored) : stored;
}

static qn_gemm describe_product(const gemm_problem *problem) {
    const gemm_settings *settings = &problem->settings;
    return (qn_gemm){.precision = settings->precision,
                     .batch = problem->operand[GEMM_OPERAND_C].count,
                     .m = settings->m,
                     .n = settings->n,
                     .k = settings->k,
                     .alpha = qn_gemm_rounded(settings->precision, settings->alpha),
                     .beta = qn_gemm_rounded(settings->precision, settings->beta),
                     .a = problem->operand[GEMM_OPERAND_A].storage.data,
                     .b = problem->operand[GEMM_OPERAND_B].storage.data,
                     .c = problem->operand[GEMM_OPERAND_C].storage.data,
                     .a_strides = strides_in_product(problem, GEMM_OPERAND_A),
                     .b_strides = strides_in_product(problem, GEMM_OPERAND_B),
                     .c_strides = strides_in_product(problem, GEMM_OPERAND_C)};
}

typedef enum { TO_STORAGE, FROM_STORAGE } direction;

/* Between an operand's storage and row-major matrices of `precision` in problem->incoming. */
static qn_status convert(qn_exec *exec, const gemm_problem *problem, int which, direction way,
                         qn_gemm_precision precision) {
    const gemm_operand *operand = &problem->operand[which];
    if (entries_of(operand) == 0) return QN_OK;
    const gemm_matrices stored = {operand->storage.data, problem->settings.precision,
                                  operand->strides};
    const gemm_matrices plain = {problem->incoming.data, precision,
                                 qn_gemm_right(operand->rows, operand->columns)};
    return qn_launch(exec, gemm_convert, gemm_all_rows(operand->count, operand->rows),
                     .to = way == TO_STORAGE ? stored : plain,
                     .from = way == TO_STORAGE ? plain : stored, .count = operand->count,
                     .columns = operand->columns);
}

/* An operand that BLAS's rules forbid reading is NaN, so that the check would notice a read. */
static qn_status fill(qn_app *app, const gemm_problem *problem, const gemm_input *input,
                      int which) {
    qn_exec *exec = app->exec;
    const gemm_settings *settings = &problem->settings;
    const gemm_operand *operand = &problem->operand[which];
    const qn_f64_1d values = qn_view_range(problem->incoming, 0, entries_of(operand));
    if (!is_read(settings, which))
        QN_TRY(qn_view_fill(exec, values, NAN));
    else if (input)
        QN_TRY(gemm_input_read(app, input, which, operand, settings->precision, values));
    else
        QN_TRY(qn_launch(exec, gemm_random, values.extent[0], .values = values,
                         .key = qn_random_key_for((uint64_t)settings->seed, (uint32_t)which, 0),
                         .first_id = operand->first * (operand->rows * operand->columns)));
    return convert(exec, problem, which, TO_STORAGE, QN_GEMM_DOUBLE);
}

static qn_status allocate_and_fill(qn_app *app, gemm_problem *problem, const qn_file *file) {
    gemm_input input = {0};
    if (file) QN_TRY(gemm_input_find(file, &problem->settings, &input));
    QN_TRY(allocate(app, problem, gemm_input_bytes(&input)));
    problem->gemm = describe_product(problem);
    for (int which = 0; which < GEMM_OPERANDS; which++)
        QN_TRY(fill(app, problem, file ? &input : NULL, which));
    return QN_OK;
}

qn_status gemm_problem_create(qn_app *app, const gemm_settings *settings, gemm_problem *problem) {
    *problem = (gemm_problem){.settings = *settings};
    qn_file *file = NULL;
    if (settings->input[0]) QN_TRY(qn_matrix_file_open(app, settings->input, &file));
    const qn_status status = allocate_and_fill(app, problem, file);
    qn_file_close(file);
    return status;
}

void gemm_problem_free(qn_exec *exec, gemm_problem *problem) {
    for (int which = 0; which < GEMM_OPERANDS; which++)
        qn_view_free(exec, &problem->operand[which].storage);
    qn_view_free(exec, &problem->incoming);
    *problem = (gemm_problem){0};
}

qn_status gemm_problem_restore_c(qn_exec *exec, const gemm_problem *problem) {
    return convert(exec, problem, GEMM_OPERAND_C, TO_STORAGE, QN_GEMM_DOUBLE);
}

qn_status gemm_problem_write_c(qn_app *app, const gemm_problem *problem) {
    const gemm_operand *c = &problem->operand[GEMM_OPERAND_C];
    const qn_gemm_precision precision = problem->settings.precision;
    const int64_t bytes = entries_of(c) * qn_gemm_element_bytes(precision);
    qn_f64_1d on_host;
    QN_TRY(convert(app->exec, problem, GEMM_OPERAND_C, FROM_STORAGE, precision));
    QN_TRY(qn_view_mirror_copy(
        app->exec, &on_host,
        qn_view_range(problem->incoming, 0, qn_ceil_div(bytes, sizeof(double))), QN_HOST));
    const qn_status status =
        qn_file_write_rows(app->fields, "/C", precision == QN_GEMM_SINGLE ? QN_F32 : QN_F64,
                           QN_DIMS(c->count, c->rows, c->columns), NULL, on_host.data);
    qn_view_free(app->exec, &on_host);
    return status;
}

double gemm_problem_flops(const gemm_problem *problem) {
    const gemm_settings *s = &problem->settings;
    if (!is_read(s, GEMM_OPERAND_A)) return 0;
    return 2 * (double)s->batch * (double)s->m * (double)s->n * (double)s->k;
}

double gemm_problem_bytes(const gemm_problem *problem) {
    const gemm_settings *settings = &problem->settings;
    if (settings->batch == 0 || settings->m == 0 || settings->n == 0) return 0;
    const bool changes_c = gemm_problem_flops(problem) > 0 || settings->beta != 1;
    double entries = 0;
    for (int which = 0; changes_c && which < GEMM_OPERANDS; which++) {
        const gemm_operand *operand = &problem->operand[which];
        const int passes = is_read(settings, which) + (which == GEMM_OPERAND_C);
        const int64_t count = settings->stride[which] == 0 ? 1 : settings->batch;
        entries += passes * (double)count * (double)(operand->rows * operand->columns);
    }
    return entries * (double)qn_gemm_element_bytes(settings->precision);
}
