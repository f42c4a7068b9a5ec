/* The loops that the host and check passes put around a kernel's body. Each works on a private copy
 * of the arguments, so that the compiler keeps them in registers. Nothing here is public. */
#ifndef QUERN_DETAIL_KERNEL_HOST_H
#define QUERN_DETAIL_KERNEL_HOST_H

/* A run of consecutive items along the last axis. */
typedef struct {
    int64_t leading[3], begin, end;
    int64_t left; /* items of the work that come after this row */
} qn_row;

static inline void qn_end_row(qn_row *row, const qn_shape *shape, int rank) {
    const int64_t length = QN_MIN(row->left, shape->end[rank - 1] - row->begin);
    row->end = row->begin + length;
    row->left -= length;
}

static inline qn_row qn_first_row(const qn_work *work, int rank) {
    const qn_shape *shape = work->shape;
    qn_row row = {{0, 0, 0}, 0, 0, work->end - work->begin};
    int64_t rest = work->begin;
    for (int axis = rank - 1; axis >= 0; axis--) {
        const int64_t extent = shape->end[axis] - shape->begin[axis];
        const int64_t index = shape->begin[axis] + (axis == 0 ? rest : rest % extent);
        *(axis == rank - 1 ? &row.begin : &row.leading[axis]) = index;
        if (axis > 0) rest /= extent;
    }
    qn_end_row(&row, shape, rank);
    return row;
}

static inline bool qn_next_row(qn_row *row, const qn_shape *shape, int rank) {
    if (rank == 1 || row->left == 0) return false;
    for (int axis = rank - 2; axis >= 0; axis--) {
        if (++row->leading[axis] < shape->end[axis]) break;
        row->leading[axis] = shape->begin[axis];
    }
    row->begin = shape->begin[rank - 1];
    qn_end_row(row, shape, rank);
    return true;
}

#if QN_PASS_CHECK
#define QN_FORM(name) QN_EXPORT const qn_kernel_form qn_check_form_##name
#else
#define QN_FORM(name) QN_EXPORT const qn_kernel_form qn_host_form_##name
#endif

#define QN_LOOP_SCALAR
#define QN_LOOP_VECTOR QN_SIMD

/* A vectorised reduction keeps this many separate values, whatever the vector width: enough to hide
 * the latency of an addition, and few enough for registers. */
#define QN_ACCUMULATORS_SCALAR(reducer) 1
#define QN_ACCUMULATORS_VECTOR(reducer) (sizeof(reducer) <= 8 ? 16 : 8)

#define QN_RUN(name) static void qn_loop_of_##name(const void *qn_untyped, const qn_work *work)
#define QN_COPY_ARGS(name) const name##_args args = *(const name##_args *)qn_untyped

#define QN_FOR_FORM(name, rank, vectorised)                                                        \
    QN_FORM(name) = {#name, QN_PATTERN_FOR,    rank, vectorised,         0, NULL,                  \
                     NULL,  qn_loop_of_##name, NULL, sizeof(name##_args)}

#define QN_VALUE_FORM(name, symbol, pattern, rank, vectorised, reducer)                            \
    static void qn_init_of_##name(void *value) {                                                   \
        reducer##_init((reducer *)value);                                                          \
    }                                                                                              \
    static void qn_join_of_##name(void *value, const void *other) {                                \
        reducer##_join((reducer *)value, (const reducer *)other);                                  \
    }                                                                                              \
    QN_FORM(symbol) = {#name,                                                                      \
                       pattern,                                                                    \
                       rank,                                                                       \
                       vectorised,                                                                 \
                       sizeof(reducer),                                                            \
                       qn_init_of_##name,                                                          \
                       qn_join_of_##name,                                                          \
                       qn_loop_of_##name,                                                          \
                       NULL,                                                                       \
                       sizeof(name##_args)}

#define QN_WRAP_FOR(name, rank, width)                                                             \
    QN_RUN(name) {                                                                                 \
        QN_COPY_ARGS(name);                                                                        \
        qn_row row = qn_first_row(work, rank);                                                     \
        do {                                                                                       \
            const qn_row now = row;                                                                \
            QN_LOOP_##width for (int64_t i = now.begin; i < now.end; i++)                          \
                name##_body(&args, QN_INDICES_##rank(now.leading, i));                             \
        } while (qn_next_row(&row, work->shape, rank));                                            \
    }                                                                                              \
    QN_FOR_FORM(name, rank, QN_VECTORISED_##width)

#define QN_WRAP_REDUCE(name, rank, width, reducer)                                                 \
    QN_RUN(name) {                                                                                 \
        QN_COPY_ARGS(name);                                                                        \
        enum { WAYS = QN_ACCUMULATORS_##width(reducer) };                                          \
        reducer values[WAYS];                                                                      \
        for (int way = 0; way < WAYS; way++) reducer##_init(&values[way]);                         \
        qn_row row = qn_first_row(work, rank);                                                     \
        do {                                                                                       \
            const qn_row now = row;                                                                \
            int64_t i = now.begin;                                                                 \
            for (; i + WAYS <= now.end; i += WAYS) {                                               \
                QN_LOOP_##width for (int64_t way = 0; way < WAYS; way++)                           \
                    name##_body(&args, QN_INDICES_##rank(now.leading, i + way), &values[way]);     \
            }                                                                                      \
            const int64_t rest = WAYS > 1 ? now.end - i : 0;                                       \
            QN_LOOP_##width for (int64_t way = 0; way < rest; way++)                               \
                name##_body(&args, QN_INDICES_##rank(now.leading, i + way), &values[way]);         \
        } while (qn_next_row(&row, work->shape, rank));                                            \
        for (int way = 1; way < WAYS; way++) reducer##_join(&values[0], &values[way]);             \
        *(reducer *)work->value = values[0];                                                       \
    }                                                                                              \
    QN_VALUE_FORM(name, name##_reduce_by_##reducer, QN_PATTERN_REDUCE, rank,                       \
                  QN_VECTORISED_##width, reducer)

#define QN_WRAP_SCAN(name, reducer)                                                                \
    QN_RUN(name) {                                                                                 \
        QN_COPY_ARGS(name);                                                                        \
        const qn_row row = qn_first_row(work, 1);                                                  \
        reducer value = *(reducer *)work->value;                                                   \
        if (work->final) {                                                                         \
            for (int64_t i = row.begin; i < row.end; i++) name##_body(&args, i, &value, true);     \
        } else {                                                                                   \
            for (int64_t i = row.begin; i < row.end; i++) name##_body(&args, i, &value, false);    \
        }                                                                                          \
        *(reducer *)work->value = value;                                                           \
    }                                                                                              \
    QN_VALUE_FORM(name, name##_scan_by_##reducer, QN_PATTERN_SCAN, 1, false, reducer)

#define QN_EACH_TEAM(call)                                                                         \
    for (int64_t league_rank = work->begin, stop = work->end; league_rank < stop; league_rank++) { \
        qn_team team = *work->team;                                                                \
        team.league_rank = league_rank;                                                            \
        call;                                                                                      \
        if (QN_PASS_CHECK || team.size > 1) qn_team_finish(work->team);                            \
    }

#define QN_WRAP_TEAM(name)                                                                         \
    QN_RUN(name) {                                                                                 \
        QN_COPY_ARGS(name);                                                                        \
        QN_EACH_TEAM(name##_body(&args, &team))                                                    \
    }                                                                                              \
    QN_FOR_FORM(name, QN_TEAM_RANK, false)

#define QN_WRAP_TEAM_REDUCE(name, reducer)                                                         \
    QN_RUN(name) {                                                                                 \
        QN_COPY_ARGS(name);                                                                        \
        reducer value = *(reducer *)work->value;                                                   \
        QN_EACH_TEAM(name##_body(&args, &team, &value))                                            \
        *(reducer *)work->value = value;                                                           \
    }                                                                                              \
    QN_VALUE_FORM(name, name##_reduce_by_##reducer, QN_PATTERN_REDUCE, QN_TEAM_RANK, false, reducer)

#endif
